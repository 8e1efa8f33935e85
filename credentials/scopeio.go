package credentials

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/levee/levee/storage"
)

// reach authorizes an action on a name, and says where to carry it out.
func (s *Scope) reach(ctx context.Context, action Action, name string) (storage.Store, storage.Location, error) {
	a, err := s.access(ctx, action)
	if err != nil {
		return nil, storage.Location{}, err
	}
	loc, err := a.named(name)
	return a.Store, loc, err
}

// Stat describes a file. For a folder it fails with fs.ErrNotExist.
func (s *Scope) Stat(ctx context.Context, name string) (storage.Object, error) {
	store, loc, err := s.reach(ctx, Read, name)
	if err != nil {
		return storage.Object{}, err
	}
	return store.Stat(ctx, loc)
}

// Get streams a whole file.
func (s *Scope) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	store, loc, err := s.reach(ctx, Read, name)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, storage.Object{Location: loc}, 0, -1)
}

// ReadFile returns a whole file.
func (s *Scope) ReadFile(ctx context.Context, name string) ([]byte, error) {
	r, err := s.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	return io.ReadAll(r)
}

// GetRange streams length bytes of a file inside the Scope, or all from offset
// on if length is negative. If obj has an ETag and the file has changed since,
// reading fails with storage.ErrChanged.
func (s *Scope) GetRange(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	if offset < 0 {
		return nil, errors.New("credentials: read of " + obj.Location.String() + " at a negative offset")
	}
	a, err := s.access(ctx, Read)
	if err != nil {
		return nil, err
	}
	if obj.Location, err = a.locate(obj.Location); err != nil {
		return nil, err
	}
	return a.Store.Get(ctx, obj, offset, length)
}

// ReaderAt reads a file with one GetRange for each ReadAt.
func (s *Scope) ReaderAt(ctx context.Context, obj storage.Object) io.ReaderAt {
	return &rangeReader{ctx, s, obj}
}

type rangeReader struct {
	ctx   context.Context
	scope *Scope
	obj   storage.Object
}

func (r *rangeReader) ReadAt(p []byte, offset int64) (n int, err error) {
	body, err := r.scope.GetRange(r.ctx, r.obj, offset, int64(len(p)))
	if err != nil {
		return 0, err
	}
	defer func() { _ = body.Close() }()
	// Not io.ReadFull, which could not tell the end of the file from a cut reply.
	for n < len(p) && err == nil {
		var read int
		read, err = body.Read(p[n:])
		n += read
	}
	if n == len(p) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// KeepOpen gives a reader of a local file that opens it once for all reads, and is the caller's
// to close. Like a stream, it is authorized once. It gives nil if the store has no such reader.
func (r *rangeReader) KeepOpen() (io.ReaderAt, io.Closer, error) {
	if r.obj.Location.Scheme() != "file" {
		return nil, nil, nil
	}
	body, err := r.scope.GetRange(r.ctx, r.obj, 0, -1)
	if err != nil {
		return nil, nil, err
	}
	if file, ok := body.(io.ReaderAt); ok {
		return file, body, nil
	}
	return nil, nil, body.Close()
}

// Put writes a file atomically and durably, replacing any that is there.
func (s *Scope) Put(ctx context.Context, name string, data []byte) error {
	store, loc, err := s.reach(ctx, Write, name)
	if err != nil {
		return err
	}
	return store.Put(ctx, loc, data)
}

// PutIfAbsent is Put, but fails with fs.ErrExist if the name is taken.
func (s *Scope) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	store, loc, err := s.reach(ctx, Write, name)
	if err != nil {
		return err
	}
	return store.PutIfAbsent(ctx, loc, data)
}

// PreparePutIfAbsent spares a later PutIfAbsent the wait for what a [storage.Preparer] does first.
func (s *Scope) PreparePutIfAbsent(ctx context.Context, name string) error {
	a, err := s.access(ctx, Write)
	if err != nil {
		return err
	}
	store, ok := a.Store.(storage.Preparer)
	if !ok {
		return nil
	}
	loc, err := a.named(name)
	if err != nil {
		return err
	}
	return store.PreparePutIfAbsent(ctx, loc)
}

// Create is Put for content that is produced piece by piece.
func (s *Scope) Create(ctx context.Context, name string) (storage.Writer, error) {
	store, loc, err := s.reach(ctx, Write, name)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, loc)
}

// Delete removes files and empty folders, and passes over missing ones. If any
// name is refused, it removes nothing.
func (s *Scope) Delete(ctx context.Context, names ...string) error {
	if len(names) == 0 {
		return nil
	}
	a, err := s.access(ctx, Write)
	if err != nil {
		return err
	}
	locs := make([]storage.Location, len(names))
	for i, name := range names {
		if locs[i], err = a.named(name); err != nil {
			return err
		}
	}
	return a.Store.Delete(ctx, locs...)
}

// DeleteAll removes a folder and all below it, and follows no link. It refuses a
// folder with a hole of the grant in it.
func (s *Scope) DeleteAll(ctx context.Context, folder string) error {
	a, err := s.access(ctx, Write)
	if err != nil {
		return err
	}
	loc, err := a.named(folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(a.Holes, loc.Contains) {
		return a.deny(loc, "it holds something that the grant does not reach")
	}
	if store, ok := a.Store.(storage.FolderRemover); ok {
		return store.RemoveAll(ctx, loc)
	}
	var batch []storage.Location
	for obj, err := range a.Store.List(ctx, loc, storage.ListOptions{Recursive: true}) {
		if batch = append(batch, obj.Location); err == nil && len(batch) == deleteBatch {
			err, batch = a.Store.Delete(ctx, batch...), nil
		}
		if err != nil {
			return err
		}
	}
	return a.Store.Delete(ctx, batch...)
}

const deleteBatch = 1000

// List yields what a folder holds, in byte order, without the grant's holes.
// A symbolic link that leads out of the Scope ends it with an error.
func (s *Scope) List(ctx context.Context, folder string, opts *storage.ListOptions) iter.Seq2[storage.Object, error] {
	if opts == nil {
		opts = &storage.ListOptions{}
	}
	return func(yield func(storage.Object, error) bool) {
		if err := s.list(ctx, folder, *opts, yield); err != nil {
			yield(storage.Object{}, err)
		}
	}
}

func (s *Scope) list(ctx context.Context, folder string, opts storage.ListOptions, yield func(storage.Object, error) bool) error {
	a, err := s.access(ctx, Read)
	if err != nil {
		return err
	}
	loc, err := a.named(folder)
	if err != nil {
		return err
	}
	for obj, err := range a.Store.List(ctx, loc, opts) {
		switch {
		case err != nil:
			return err
		case a.inHole(obj.Location):
		case !obj.Target.IsZero() && !a.reaches(obj.Target):
			return a.denyLink(obj.Location)
		case !yield(obj, nil):
			return nil
		}
	}
	return nil
}
