package azstore

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/directory"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/file"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/storage"
)

const (
	batchSize       = 256 // the most that Blob Batch takes
	parallelDeletes = 16
)

// A deletion is a location and what has come of the last try to delete it.
type deletion struct {
	loc storage.Location
	err error
}

var errUntried = errors.New("the reply to a batch left it out")

func (s *store) Delete(ctx context.Context, locs ...storage.Location) error {
	var errs []error
	var all []*deletion
	for _, loc := range locs {
		if err := s.check(ctx, loc, toWrite); err != nil {
			errs = append(errs, opError("delete", loc, err))
		} else if blobName(loc) != "" {
			all = append(all, &deletion{loc, errUntried})
		}
	}
	for batch := range slices.Chunk(all, batchSize) {
		s.deleteBatch(ctx, batch)
		s.deleteEach(ctx, batch)
	}
	// Directories go last and deepest first, when what they held is gone.
	slices.SortFunc(all, func(a, b *deletion) int { return strings.Compare(b.loc.Path(), a.loc.Path()) })
	for _, d := range all {
		if d.metDirectory() {
			d.err = s.deleteEmptyDirectory(ctx, d.loc)
		}
		if !d.gone() && refused(d.err).code != "DirectoryNotEmpty" {
			errs = append(errs, opError("delete", d.loc, d.err))
		}
	}
	return errors.Join(errs...)
}

func (d *deletion) gone() bool { return d.err == nil || errors.Is(translate(d.err), fs.ErrNotExist) }

func (d *deletion) metDirectory() bool { return strings.Contains(refused(d.err).code, "Directory") }

// deleteBatch is a short cut: what it leaves, deleteEach tries again. Azure takes
// no batch under a SAS for less than a container, and retries none of its parts.
func (s *store) deleteBatch(ctx context.Context, batch []*deletion) {
	if len(batch) == 1 {
		return
	}
	p, err := s.pass(ctx, false)
	if err != nil || isDirectorySAS(p.sas) {
		return
	}
	c, err := s.account.container(s.container, p)
	if err != nil {
		return
	}
	builder, err := c.NewBatchBuilder()
	for i := 0; i < len(batch) && err == nil; i++ {
		err = builder.Delete(blobName(batch[i].loc), nil)
	}
	if err != nil {
		return
	}
	reply, _ := c.SubmitBatch(ctx, builder, nil)
	for _, part := range reply.Responses {
		if part.ContentID != nil {
			batch[*part.ContentID].err = part.Error
		}
	}
}

func (s *store) deleteEach(ctx context.Context, batch []*deletion) {
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, d := range batch {
		if d.gone() || d.metDirectory() {
			continue
		}
		group.Go(func() error {
			b, err := s.blob(ctx, d.loc, toWrite)
			if err == nil {
				_, err = b.Delete(ctx, nil)
			}
			d.err = err
			return nil
		})
	}
	_ = group.Wait()
}

// RemoveAll removes a folder and all below it. A missing folder is no error.
func (s *store) RemoveAll(ctx context.Context, folder storage.Location) error {
	if err := s.check(ctx, folder, toWrite); err != nil {
		return opError("delete", folder, err)
	}
	hierarchical, err := s.account.isHierarchical(ctx, s.container)
	if err != nil {
		return opError("delete", folder, err)
	}
	if hierarchical && blobName(folder) != "" {
		if err = translate(s.deleteDirectory(ctx, folder)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return opError("delete", folder, err)
	}
	var files []storage.Location
	for obj, err := range s.List(ctx, folder, storage.ListOptions{Recursive: !hierarchical}) {
		switch {
		case err != nil:
		case obj.Folder:
			err = s.RemoveAll(ctx, obj.Location)
		case len(files) == batchSize:
			err, files = s.Delete(ctx, files...), []storage.Location{obj.Location}
		default:
			files = append(files, obj.Location)
		}
		if err != nil {
			return err
		}
	}
	return s.Delete(ctx, files...)
}

// deleteEmptyDirectory uses the client for files, whose Delete is not recursive.
func (s *store) deleteEmptyDirectory(ctx context.Context, loc storage.Location) error {
	c, err := pathClient(ctx, s, loc, file.NewClientWithSharedKeyCredential, file.NewClientWithNoCredential)
	if err == nil {
		_, err = c.Delete(ctx, nil)
	}
	return err
}

func (s *store) deleteDirectory(ctx context.Context, loc storage.Location) error {
	c, err := pathClient(ctx, s, loc, directory.NewClientWithSharedKeyCredential, directory.NewClientWithNoCredential)
	if err == nil {
		_, err = c.Delete(ctx, nil)
	}
	return err
}

type dfsOptions interface {
	file.ClientOptions | directory.ClientOptions
}

// pathClient makes one of azdatalake's clients, which talk to the dfs endpoint.
func pathClient[Client any, Options dfsOptions](ctx context.Context, s *store, loc storage.Location,
	withKey func(string, *azdatalake.SharedKeyCredential, *Options) (*Client, error),
	withSAS func(string, *Options) (*Client, error),
) (*Client, error) {
	p, err := s.pass(ctx, false)
	if err != nil {
		return nil, err
	}
	opts := Options(file.ClientOptions{ClientOptions: p.client})
	// azdatalake turns the first ".blob." of a URL into ".dfs.", wherever it stands.
	path := strings.ReplaceAll((&url.URL{Path: loc.Path()}).EscapedPath(), ".", "%2E")
	target := s.account.url + "/" + s.container + path
	if s.account.key == nil {
		return withSAS(target+"?"+p.sas, &opts)
	}
	key, err := azdatalake.NewSharedKeyCredential(s.accountName, s.account.rawKey)
	if err != nil {
		return nil, err
	}
	return withKey(target, key, &opts)
}
