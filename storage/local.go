package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// NewLocal returns a store for the files at and below root, which may be a
// folder or a file and need not exist yet. No symbolic link leads out of it.
//
// PutIfAbsent needs a file system with hard links. Folders are made as needed,
// and those that the store made go away with the last file in them.
func NewLocal(root Location) Store { return &localStore{root: root} }

type localStore struct {
	root Location
	// Sets of the Locations of folders: those that this store created, and
	// those whose own names it has made durable.
	made, anchored sync.Map
}

// within runs do on loc, given as a name inside a directory that confines it.
func (s *localStore) within(ctx context.Context, loc Location, do func(dir *os.Root, name string) error) error {
	if err := s.check(ctx, loc); err != nil {
		return err
	}
	top := s.root
	if loc == top {
		top = top.Parent()
	}
	dir, err := os.OpenRoot(top.osPath())
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	name, _ := top.Rel(loc)
	return do(dir, filepath.Clean(name))
}

func (s *localStore) check(ctx context.Context, loc Location) error {
	if loc.scheme != schemeFile || !s.root.Contains(loc) {
		return fmt.Errorf("outside the local store at %s: %w", s.root, fs.ErrPermission)
	}
	return ctx.Err()
}

// opError names the whole location, where the os package gave a part of it.
func opError(op string, loc Location, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return &fs.PathError{Op: op, Path: loc.String(), Err: err}
}

func readError(op string, loc Location, err error) error {
	if isMissing(err) {
		err = fs.ErrNotExist
	}
	return opError(op, loc, err)
}

func describe(loc Location, info fs.FileInfo) Object {
	if info.IsDir() {
		return Object{Location: loc, ModTime: info.ModTime(), Folder: true}
	}
	etag := fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
	return Object{Location: loc, Size: info.Size(), ModTime: info.ModTime(), ETag: etag, ChangeTime: changeTime(info)}
}

// statFile refuses pipes and devices, which have no size and can be read once.
func statFile(dir *os.Root, name string) (fs.FileInfo, error) {
	info, err := dir.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fs.ErrNotExist
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	}
	return info, nil
}

func (s *localStore) Stat(ctx context.Context, loc Location) (obj Object, err error) {
	err = s.within(ctx, loc, func(dir *os.Root, name string) error {
		info, err := statFile(dir, name)
		if err == nil {
			obj = describe(loc, info)
		}
		return err
	})
	return obj, readError("stat", loc, err)
}

func (s *localStore) Get(ctx context.Context, obj Object, offset, length int64) (io.ReadCloser, error) {
	r := &localReader{ctx: ctx, obj: obj}
	err := s.within(ctx, obj.Location, func(dir *os.Root, name string) (err error) {
		if r.opened, err = statFile(dir, name); err != nil {
			return err
		}
		if obj.ETag != "" && obj.ETag != describe(obj.Location, r.opened).ETag {
			return ErrChanged
		}
		r.file, err = dir.Open(name)
		return err
	})
	if err != nil {
		return nil, readError("read", obj.Location, err)
	}
	r.section = io.NewSectionReader(r.file, offset, rangeLength(offset, length))
	return r, nil
}

// rangeLength turns "all the rest" into a length.
func rangeLength(offset, length int64) int64 {
	if length < 0 {
		return 1<<63 - 1 - max(offset, 0)
	}
	return length
}

type localReader struct {
	ctx     context.Context
	obj     Object
	file    *os.File
	opened  fs.FileInfo
	section *io.SectionReader
}

func (r *localReader) Read(p []byte) (int, error) { return r.checked(p, r.section.Read) }

// ReadAt takes offsets from the start of the range.
func (r *localReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.checked(p, func(p []byte) (int, error) { return r.section.ReadAt(p, offset) })
}

func (r *localReader) checked(p []byte, read func([]byte) (int, error)) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, opError("read", r.obj.Location, err)
	}
	if r.obj.ETag != "" {
		// A file can be rewritten in place, so every read is checked afterwards.
		now, statErr := r.file.Stat()
		if statErr == nil && (now.Size() != r.opened.Size() || !now.ModTime().Equal(r.opened.ModTime())) {
			statErr = ErrChanged
		}
		if statErr != nil {
			return 0, opError("read", r.obj.Location, statErr)
		}
	}
	return n, err
}

func (r *localReader) Close() error { return r.file.Close() }

func (s *localStore) Delete(ctx context.Context, locs ...Location) error {
	var errs []error
	for _, loc := range locs {
		remove := (*os.Root).Remove
		if IsTemporary(loc) {
			remove = removeUnlessWritten
		}
		err := s.within(ctx, loc, remove)
		if err != nil && !isMissing(err) && !errors.Is(err, syscall.ENOTEMPTY) {
			errs = append(errs, opError("delete", loc, err))
			continue
		}
		s.prune(loc.Parent())
	}
	return errors.Join(errs...)
}

func (s *localStore) RemoveAll(ctx context.Context, folder Location) error {
	if err := s.within(ctx, folder, (*os.Root).RemoveAll); !isMissing(err) {
		return opError("delete", folder, err)
	}
	return nil
}
