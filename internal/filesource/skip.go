package filesource

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/storage"
)

// A corruptError marks an error as the fault of a file's bytes.
type corruptError struct {
	error
	file storage.Location
}

func (e *corruptError) Unwrap() error { return e.error }

// corrupt says that a file is damaged, or is not in the source's format, so
// that ignoreCorruptFiles may skip it. It is not for a sound file that does not
// fit the table or the options, and never for a failure of storage.
func corrupt(file storage.Location, err error) error { return &corruptError{err, file} }

func isCorrupt(err error) bool {
	_, ok := errors.AsType[*corruptError](err)
	return ok
}

// A skipRule says which unreadable files are left out, rather than fail a read.
type skipRule struct{ corrupt, missing bool }

func (r skipRule) any() bool { return r.corrupt || r.missing }

// excuse returns why f may be left out after reading it gave err, or nil.
func (f file) excuse(ctx context.Context, err error) error {
	switch {
	case f.skips.missing && errors.Is(err, fs.ErrNotExist), f.skips.corrupt && isCorrupt(err):
		return err
	case f.skips.corrupt && inContent(err) && f.decompressor() != nil:
		// Damage can come out as bad rows long before the checksum shows it.
		if err := f.readThrough(ctx); isCorrupt(err) {
			return err
		}
	}
	return nil
}

func (f file) readThrough(ctx context.Context) error {
	s, err := f.open(ctx, 0)
	if err != nil {
		return err
	}
	defer s.close()
	_, err = io.Copy(io.Discard, s)
	return err
}

// inferSkipping calls infer again without each file that it trips over and that may be left out.
func inferSkipping(ctx context.Context, files []file, infer func([]file) (*arrow.Schema, error)) (*arrow.Schema, error) {
	for {
		columns, err := infer(files)
		if err == nil || len(files) == 0 || !files[0].skips.any() {
			return columns, err
		}
		rest := slices.DeleteFunc(slices.Clone(files), func(f file) bool { return f.caused(ctx, err) && f.excuse(ctx, err) != nil })
		if len(rest) == len(files) || len(rest) == 0 {
			return nil, err
		}
		files = rest
	}
}

// caused reports whether err is about f.
func (f file) caused(ctx context.Context, err error) bool {
	if e, ok := errors.AsType[*corruptError](err); ok {
		return e.file == f.Location
	}
	if e, ok := errors.AsType[*contentError](err); ok {
		return e.file == f.Location
	}
	if e, ok := errors.AsType[*RowError](err); ok {
		return e.File == f.Location
	}
	if !f.skips.missing || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	name, _ := f.scope.Location().Rel(f.Location)
	_, err = f.scope.Stat(ctx, name)
	return errors.Is(err, fs.ErrNotExist)
}

// soundFiles reads files once, and returns those that were not left out.
func soundFiles(ctx context.Context, f format, files []file, columns *arrow.Schema) ([]file, error) {
	runs, err := readFiles(ctx, f, files, columns, func() Sink { return discard{} }, ReadOptions{})
	var sound []file
	for _, r := range runs {
		for _, p := range r.pieces {
			if p.skipped == nil {
				sound = append(sound, p.file)
			}
		}
	}
	return sound, err
}

type discard struct{}

func (discard) Write(context.Context, arrow.RecordBatch) error { return nil }
func (discard) Close(context.Context) error                    { return nil }
func (discard) Abort(context.Context)                          {}
