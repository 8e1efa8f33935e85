package azstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/levee/levee/storage"
)

// A hierarchical namespace sorts "a/1" before "a-1", where byte order has it
// after. In either order, whatever comes later is no less than the first segment
// of a name already seen, so entries are held back until that floor passes them.

func (s *store) List(ctx context.Context, folder storage.Location, opts storage.ListOptions) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		l := listing{store: s, folder: folder, prefix: strings.TrimPrefix(blobName(folder)+"/", "/"), opts: opts}
		for more := true; more; {
			if err := l.fetch(ctx); err != nil {
				yield(storage.Object{}, opError("list", folder, err))
				return
			}
			more = l.marker != nil
			for _, e := range l.ready() {
				if !yield(e.Object, nil) {
					return
				}
			}
		}
	}
}

type listing struct {
	store  *store
	folder storage.Location
	prefix string
	opts   storage.ListOptions

	marker      *string // of the next page
	held        []entry
	floor, done string // keys up to done have been given out
}

type entry struct {
	key string // relative to the folder, with a slash after a folder
	storage.Object
}

func (l *listing) ready() []entry {
	if l.marker != nil && l.floor == l.done {
		return nil
	}
	slices.SortFunc(l.held, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	// A folder can end one page and start the next.
	l.held = slices.CompactFunc(l.held, func(a, b entry) bool { return a.key == b.key })
	n := slices.IndexFunc(l.held, func(e entry) bool { return e.key > l.floor })
	if n < 0 || l.marker == nil {
		n = len(l.held)
	}
	ready := l.held[:n]
	l.held, l.done = l.held[n:], l.floor
	return ready
}

// startFrom is a name that, in either order, precedes all that follow After.
func (l *listing) startFrom() *string {
	start := l.opts.After
	if i := strings.IndexFunc(start, func(r rune) bool { return r <= '/' }); i >= 0 {
		start = start[:i]
	}
	if start == "" {
		return nil
	}
	return new(l.prefix + start)
}

// fetch holds the entries of the next page.
func (l *listing) fetch(ctx context.Context) error {
	if err := l.store.check(ctx, l.folder, toRead); err != nil {
		return err
	}
	c, err := l.store.client(ctx, false)
	if err != nil {
		return err
	}
	page, marker, err := l.page(ctx, c)
	switch {
	case err != nil:
		return err
	case page == nil && marker == nil: // the SDK reads an empty body as a listing of nothing
		return errors.New("the reply is not a listing")
	case l.marker != nil && value(marker) == *l.marker:
		return errors.New("the server cut the listing short, and gave no way to go on")
	}
	if l.marker = marker; value(marker) == "" {
		l.marker = nil
	}
	for _, folder := range value(page).BlobPrefixes {
		if err := l.hold(value(folder.Name), storage.Object{Folder: true}); err != nil {
			return err
		}
	}
	for _, item := range value(page).BlobItems {
		if err := l.holdBlob(item); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) page(ctx context.Context, c *container.Client) (*container.BlobHierarchyListSegment, *string, error) {
	include := container.ListBlobsInclude{Metadata: true}
	if l.opts.Recursive {
		opts := &container.ListBlobsFlatOptions{Include: include, Prefix: &l.prefix, StartFrom: l.startFrom(), Marker: l.marker}
		page, err := c.NewListBlobsFlatPager(opts).NextPage(ctx)
		if page.Segment == nil {
			return nil, page.NextMarker, err
		}
		return &container.BlobHierarchyListSegment{BlobItems: page.Segment.BlobItems}, page.NextMarker, err
	}
	opts := &container.ListBlobsHierarchyOptions{Include: include, Prefix: &l.prefix, StartFrom: l.startFrom(), Marker: l.marker}
	page, err := c.NewListBlobsHierarchyPager("/", opts).NextPage(ctx)
	return page.Segment, page.NextMarker, err
}

func (l *listing) holdBlob(item *container.BlobItem) error {
	name, props := value(item.Name), value(item.Properties)
	size := value(props.ContentLength)
	if value(props.ResourceType) == "directory" || isDirectory(item.Metadata) || size == 0 && strings.HasSuffix(name, "/") {
		return nil
	}
	return l.hold(name, storage.Object{Size: size, ModTime: value(props.LastModified), ETag: bare(props.ETag)})
}

func (l *listing) hold(name string, obj storage.Object) (err error) {
	key, inside := strings.CutPrefix(name, l.prefix)
	first, _, _ := strings.Cut(key, "/")
	l.floor = max(l.floor, first)
	if key <= l.opts.After {
		return nil
	}
	obj.Location, err = l.folder.Join(key)
	if obj.Folder {
		name = strings.TrimSuffix(name, "/")
	}
	if err != nil || !inside || blobName(obj.Location) != name {
		return fmt.Errorf("the blob %q has an empty, \".\" or \"..\" segment in its name", name)
	}
	l.held = append(l.held, entry{key, obj})
	return nil
}
