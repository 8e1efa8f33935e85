package driver

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/storage"
)

// A corruptError marks an error as the fault of a file's bytes.
type corruptError struct {
	error
	file storage.Location
}

func (e *corruptError) Unwrap() error { return e.error }

// Corrupt says that a file is damaged, or is not in the source's format, so
// that ignoreCorruptFiles may skip it. It is not for a sound file that does not
// fit the table or the options, and never for a failure of storage.
func Corrupt(file storage.Location, err error) error { return &corruptError{err, file} }

func isCorrupt(err error) bool {
	_, ok := errors.AsType[*corruptError](err)
	return ok
}

// A SkipRule says which unreadable files are left out, rather than fail a read.
type SkipRule struct{ Corrupt, Missing bool }

// Any reports whether some files may be left out.
func (r SkipRule) Any() bool { return r.Corrupt || r.Missing }

// SkipReason returns why f may be left out after reading it gave err, or nil.
func (f File) SkipReason(ctx context.Context, err error) error {
	switch {
	case f.Skips.Missing && errors.Is(err, fs.ErrNotExist), f.Skips.Corrupt && isCorrupt(err):
		return err
	case f.Skips.Corrupt && InContent(err) && f.Compressed():
		// Damage can come out as bad rows long before the checksum shows it.
		if err := f.readThrough(ctx); isCorrupt(err) {
			return err
		}
	}
	return nil
}

func (f File) readThrough(ctx context.Context) error {
	s, err := f.Open(ctx, 0)
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = io.Copy(io.Discard, s)
	return err
}

// InferSkipping calls infer again without each file that it trips over and that may be left out.
func InferSkipping(ctx context.Context, files []File, infer func([]File) (*arrow.Schema, error)) (*arrow.Schema, error) {
	for {
		columns, err := infer(files)
		if err == nil || len(files) == 0 || !files[0].Skips.Any() {
			return columns, err
		}
		rest := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.caused(ctx, err) && f.SkipReason(ctx, err) != nil })
		if len(rest) == len(files) || len(rest) == 0 {
			return nil, err
		}
		files = rest
	}
}

// caused reports whether err is about f.
func (f File) caused(ctx context.Context, err error) bool {
	if e, ok := errors.AsType[*corruptError](err); ok {
		return e.file == f.Location
	}
	if e, ok := errors.AsType[*ContentError](err); ok {
		return e.File == f.Location
	}
	if e, ok := errors.AsType[*badrow.RowError](err); ok {
		return e.File == f.Location
	}
	if !f.Skips.Missing || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	name, _ := f.scope.Location().Rel(f.Location)
	_, err = f.scope.Stat(ctx, name)
	return errors.Is(err, fs.ErrNotExist)
}
