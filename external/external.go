// Package external reads the user's own files, where they lie, as a table.
//
// A [Source] is a file or a folder of them, in CSV, JSON, Parquet, Avro or text.
// It changes no file, and reaches storage only through the [credentials.Scope] it
// was opened with. [Source.Scan] gives its rows in order; package copyinto loads
// them into a Delta table on every core.
//
// A file gives the rows that its author meant, or an error that names the cause
// and the option that settles it. The options are listed in docs/sources.md,
// and those of each format in the pages that it links to.
package external

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/storage"
)

// ErrNoFiles reports a source that does not exist or has no file to read.
// Object stores cannot tell a missing folder from an empty one.
var ErrNoFiles = filesource.ErrNoFiles

type (
	// A RowError reports the first row, in the order of the files, that cannot be read.
	// It has the File and the Line, and the Column, Value and Type if one value is at fault.
	RowError = badrow.RowError
	// A BadRecord is a Record that the mode PERMISSIVE or DROPMALFORMED tolerated,
	// with its File, its Line, the Reason, and whether it was Dropped.
	BadRecord = filesource.BadRecord
	// An InsertResult counts the Rows, Files and Bytes that [Source.Insert] wrote.
	InsertResult = filesource.InsertResult
)

// A Source is a file or a folder of files in one format. It is safe for
// concurrent use, and each of its operations is authorized afresh.
type Source filesource.Source

func (s *Source) engine() *filesource.Source { return (*filesource.Source)(s) }

// Open returns the source at the scope's location. It checks the format and
// the options, whose names ignore case, and does no I/O.
// The formats are "csv", "json", "parquet", "avro", "text" and "binaryfile".
func Open(scope *credentials.Scope, format string, options map[string]string) (*Source, error) {
	s, err := filesource.Open(scope, format, options)
	return (*Source)(s), err
}

// Location returns the file or folder that the source reads.
func (s *Source) Location() storage.Location { return s.engine().Location() }

// Format returns the name of the source's format, in lower case.
func (s *Source) Format() string { return s.engine().Format() }

// Only returns a source of just the named files of the folder, as FILES does in
// COPY INTO. It takes 1 to 1,000 paths below the folder, and cannot be combined
// with a pattern. A file that is named is read even if it is hidden.
func (s *Source) Only(names ...string) (*Source, error) {
	only, err := s.engine().Only(names...)
	return (*Source)(only), err
}

// Selecting returns a source that reads only the named columns, so that no other
// can block a file. The others keep their places in batches, but mean nothing.
func (s *Source) Selecting(columns ...string) *Source {
	return (*Source)(s.engine().Selecting(columns...))
}

// Files lists the files that a read would take, sorted by name. If there are
// none, the error is [ErrNoFiles].
func (s *Source) Files(ctx context.Context) ([]storage.Object, error) { return s.engine().Files(ctx) }

// Schema returns the columns of some of the source's files. Types that are
// inferred may come from a sample of the rows.
func (s *Source) Schema(ctx context.Context, files []storage.Object) (*arrow.Schema, error) {
	return s.engine().Schema(ctx, files)
}

// Scan returns the source's rows in order, under the given schema. A nil schema
// means the files' own, with any types inferred from every row in a first pass.
// The reader uses ctx until the caller releases it. Its batches may be retained.
func (s *Source) Scan(ctx context.Context, schema *arrow.Schema) (array.RecordReader, error) {
	return s.engine().Scan(ctx, schema)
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
	return s.engine().Insert(ctx, columns, rows)
}
