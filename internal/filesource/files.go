package filesource

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/storage"
)

const maxNamedFiles = 1000

func (s *Source) fileOptions() []driver.Option {
	return append(append(s.filter.Options(), s.folderOptions()...),
		driver.Option{Names: "recursiveFileLookup", Set: driver.SetEither(&s.subfolders, enterSubfolders, skipSubfolders)},
		driver.Option{Names: "ignoreCorruptFiles", Set: driver.SetBool(&s.skips.Corrupt)},
		driver.Option{Names: "ignoreMissingFiles", Set: driver.SetBool(&s.skips.Missing)},
	)
}

// Only returns a source of just the named files of the folder, hidden ones too.
func (s *Source) Only(names ...string) (*Source, error) {
	if len(names) == 0 || len(names) > maxNamedFiles {
		return nil, fmt.Errorf("FILES takes 1 to %d names, not %d", maxNamedFiles, len(names))
	}
	if s.filter.glob != nil {
		return nil, errors.New("FILES cannot be combined with a pattern")
	}
	for _, name := range names {
		if name == "." || !fs.ValidPath(name) {
			return nil, fmt.Errorf("%q in FILES is not a path below the source, such as a.csv or 2024/a.csv", name)
		}
	}
	only := *s
	only.named = slices.Compact(slices.Sorted(slices.Values(names)))
	return &only, nil
}

// Files lists the source: its one file, or the files of its folder, sorted by name.
// Within a folder, names that start with "." or "_" are hidden and left out,
// as are the markers that Hadoop, EMR and their like leave.
//
// Subfolders named key=value are entered. Files in others are an error unless
// the pattern or the option recursiveFileLookup says whether to read them. So is
// a Delta table, whose folder also holds rows that were deleted. If there is
// nothing to read, the error is [ErrNoFiles].
//
// What lies in one of the except folders is passed over.
func (s *Source) Files(ctx context.Context, except ...storage.Location) ([]storage.Object, error) {
	return s.FilesAfter(ctx, func() {}, except...)
}

// FilesAfter is Files, and calls authorized once it may list them.
func (s *Source) FilesAfter(ctx context.Context, authorized func(), except ...storage.Location) ([]storage.Object, error) {
	scope, err := s.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, err
	}
	authorized()
	return s.list(ctx, scope, except)
}

// Lister authorizes once, and gives Files under that grant, which it renews before it expires.
func (s *Source) Lister(ctx context.Context, except ...storage.Location) (func(context.Context) ([]storage.Object, error), error) {
	scope, err := s.scope.Begin(ctx, credentials.Read)
	return func(ctx context.Context) ([]storage.Object, error) { return s.list(ctx, scope, except) }, err
}

func (s *Source) list(ctx context.Context, scope *credentials.Scope, except []storage.Location) ([]storage.Object, error) {
	l := &listing{Source: s, scope: scope, except: except}
	if err := l.find(ctx); err != nil {
		return nil, err
	}
	if l.named == nil {
		l.files = withoutFolderMarkers(s.Location(), l.files)
	}
	if len(l.files) == 0 {
		return nil, l.whyEmpty()
	}
	slices.SortFunc(l.files, func(a, b storage.Object) int { return strings.Compare(a.Location.Path(), b.Location.Path()) })
	if _, err := s.partitionKeys(l.files); err != nil {
		return nil, err
	}
	return l.files, nil
}

func (l *listing) find(ctx context.Context) error {
	if l.named != nil {
		return l.findNamed(ctx)
	}
	obj, err := l.scope.Stat(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		return l.walk(ctx)
	}
	if err == nil && obj.Size == 0 && obj.Location.Scheme() != "file" { // it may mark a folder of the same name
		if err := l.walk(ctx); err != nil || l.exists {
			return err
		}
	}
	if err == nil && l.passes(obj, obj.Location.Base()) {
		l.files = append(l.files, obj)
	}
	return err
}

// findNamed asks for each file rather than list a folder that may hold millions.
func (l *listing) findNamed(ctx context.Context) error {
	objects, errs := driver.ReadEach(l.named, func(name string) (storage.Object, error) { return l.scope.Stat(ctx, name) })
	for i, name := range l.named {
		switch obj, err := objects[i], errs[i]; {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("FILES names %q, which is not a file in %s: %w", name, l.Location(), fs.ErrNotExist)
		case err != nil:
			return err
		case l.excepts(obj):
			return fmt.Errorf("FILES names %q, which lies in a folder that the load writes to", name)
		case l.passes(obj, name):
			l.files = append(l.files, obj)
		}
	}
	return nil
}
