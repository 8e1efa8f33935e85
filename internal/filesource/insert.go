package filesource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

// An InsertResult says what [Source.Insert] wrote.
type InsertResult struct {
	Rows, Files, Bytes int64
}

// Insert adds rows to a folder of CSV or Parquet files whose table has the given
// columns. Rows match the columns by name, and are null where they lack one.
//
// The rows become one new file, which appears whole or not at all; no rows make
// no file. No other file changes. CSV is written as the source's options
// describe it, and a value that would not read back the same is an error.
//
// A single file, a folder with key=value subfolders, a source that reads only
// some of its folder's files and any other format are [errors.ErrUnsupported].
func (s *Source) Insert(ctx context.Context, columns *arrow.Schema, rows array.RecordReader) (*InsertResult, error) {
	id, err := uuid.NewV7() // so that names sort in the order of the inserts
	if err != nil {
		return nil, err
	}
	return s.InsertAs(ctx, s.InsertName(id.String()), columns, rows)
}

// InsertName is the name of the file of the insert that has an id.
func (s *Source) InsertName(id string) string {
	return "part-" + id + driver.InsertedMark + "." + s.formatName
}

// InsertAs is [Source.Insert] under a file name of the caller's, by which a program
// that crashed can find its file. It should come from [Source.InsertName].
// It replaces any file of that name in the folder.
func (s *Source) InsertAs(ctx context.Context, name string, columns *arrow.Schema, rows array.RecordReader) (*InsertResult, error) {
	res, err := s.insert(ctx, name, columns, rows)
	if err != nil {
		return nil, fmt.Errorf("insert into %s: %w", s.Location(), err)
	}
	return res, nil
}

func (s *Source) insert(ctx context.Context, name string, columns *arrow.Schema, rows array.RecordReader) (*InsertResult, error) {
	if name == "" || strings.Contains(name, "/") || isHidden(name) {
		return nil, fmt.Errorf("a file named %q would not be read as one of the folder's", name)
	}
	if err := checkSchema(columns); err != nil {
		return nil, err
	}
	fields, err := types.FromArrow(columns)
	if err != nil {
		return nil, err
	}
	scope, err := s.scope.Begin(ctx, credentials.Write)
	if err != nil {
		return nil, err
	}
	format, ok := s.format.(driver.Writable)
	if !ok {
		return nil, noInsertf("only folders of CSV or Parquet take new rows, and the format is %s", s.formatName)
	}
	sibling, err := s.checkInsertFolder(ctx, scope)
	if err != nil {
		return nil, err
	}
	stored, err := scope.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	defer stored.Abort()
	out := &countingWriter{w: stored}
	enc, err := format.NewEncoder(ctx, out, fields.Arrow(), sibling)
	if err != nil {
		return nil, err
	}
	n, err := encodeRows(ctx, enc, fields.Arrow(), rows)
	if err != nil || n == 0 {
		return &InsertResult{}, err
	}
	if _, err := s.scope.Begin(ctx, credentials.Write); err != nil { // as a commit does, ask once more
		return nil, err
	}
	return &InsertResult{Rows: n, Files: 1, Bytes: out.n}, stored.Close()
}

func noInsertf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// checkInsertFolder refuses a place where a new file would not be read as part
// of the source. It returns one of the folder's files, or nil.
func (s *Source) checkInsertFolder(ctx context.Context, scope *credentials.Scope) (sibling *driver.File, err error) {
	if s.filter != (filter{}) || s.named != nil {
		return nil, noInsertf("the source chooses its files by name or time, and might not read a new one")
	}
	if !s.folders.base.IsZero() && s.folders.base != s.Location() {
		return nil, noInsertf("the source takes columns from the folders below its basePath, which new rows might contradict")
	}
	if _, err := scope.Stat(ctx, ""); err == nil {
		return nil, noInsertf("a single file is read only; only a folder takes new rows")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for obj, err := range scope.List(ctx, "", nil) {
		if err != nil {
			return nil, err
		}
		switch name := obj.Location.Base(); {
		case obj.Folder && name == deltaLog:
			return nil, deltaTableError("the folder")
		case isHidden(name):
		case obj.Folder && strings.Contains(name, "="):
			return nil, noInsertf("the folder is partitioned into subfolders such as %q", name)
		case !obj.Folder && obj.Size > 0 && sibling == nil:
			sibling = &driver.NewFiles(scope, []storage.Object{obj}, driver.SkipRule{})[0]
		}
	}
	return sibling, nil
}

func encodeRows(ctx context.Context, enc driver.Encoder, columns *arrow.Schema, rows array.RecordReader) (n int64, err error) {
	if err := structs.Fit(rows, columns); err != nil {
		return 0, err
	}
	for rows.Next() {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		batch, err := arrays.Conform(rows.RecordBatch(), columns)
		if err != nil {
			return 0, arrays.Blame(err, rows.RecordBatch(), n, func(part arrow.RecordBatch) error {
				_, err := arrays.Conform(part, columns)
				return err
			})
		}
		if err := enc.Write(ctx, batch); err != nil {
			return 0, err
		}
		n += batch.NumRows()
	}
	if err := errors.Join(rows.Err(), ctx.Err()); err != nil || n == 0 {
		return 0, err
	}
	return n, enc.Finish(ctx)
}

type countingWriter struct {
	w io.Writer
	n int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}
