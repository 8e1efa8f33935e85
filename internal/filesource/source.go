// Package filesource reads users' files as tables: it lists them, turns key=value
// folders into columns, and shares their bytes among workers. Package external
// is its public face. It reaches storage only through a [credentials.Scope].
package filesource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/storage"
)

// ErrNoFiles reports a source that does not exist or has no file to read.
var ErrNoFiles = driver.ErrNoFiles

// These are in the signatures of a Source, and are described where they are defined.
type (
	BadRecord = driver.BadRecord
	Sink      = parallel.Sink
	Reject    = parallel.Reject
)

// A Source is a file or a folder of files in one format. Package external has the
// contract of the type, and of the methods that it shows.
type Source struct {
	predicate *expr.Expr // see Matching

	scope      *credentials.Scope
	formatName string
	format     driver.Format

	subfolders subfolderRule
	folders    folderRules
	selected   driver.Selection
	filter     filter
	named      []string // the files of FILES, or nil
	skips      driver.SkipRule
}

// Open checks the format and the options, and does no I/O.
func Open(scope *credentials.Scope, format string, options map[string]string) (*Source, error) {
	if scope == nil {
		return nil, errors.New("external: the scope is nil")
	}
	s := &Source{scope: scope, formatName: strings.ToLower(format)}
	newFormat, ok := formats[s.formatName]
	if !ok {
		return nil, fmt.Errorf("the source format %q is not supported; use one of %s", format, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	s.format = newFormat()
	if err := applyOptions(append(s.format.Options(), s.fileOptions()...), options); err != nil {
		return nil, err
	}
	if err := s.format.Check(); err != nil {
		return nil, err
	}
	s.folders.zone = s.format.Traits().Spelling.Zone
	return s, nil
}

// Location returns the file or folder that the source reads.
func (s *Source) Location() storage.Location { return s.scope.Location() }

// Format returns the name of the source's format, in lower case.
func (s *Source) Format() string { return s.formatName }

// Schema returns the columns of files, which come from [Source.Files].
//
// The names are those of the first file that is not empty, or with the option
// mergeSchema those of all files. Without a header they are _c0, _c1 and so on.
// Every column is a string unless inferSchema is set. Types are then inferred
// from a sample, and [Source.Widen] corrects them if a later row disagrees.
// The modes that tolerate bad rows would hide such a row, so for them Schema
// reads every row. The columns that key=value folders give come last.
func (s *Source) Schema(ctx context.Context, files []storage.Object) (*arrow.Schema, error) {
	in, err := s.begin(ctx, files)
	if err != nil {
		return nil, err
	}
	return s.infer(ctx, files, in, driver.SampleRows)
}

func (s *Source) infer(ctx context.Context, objects []storage.Object, files []driver.File, from driver.Evidence) (*arrow.Schema, error) {
	if len(files) == 0 {
		return nil, ErrNoFiles
	}
	columns, err := driver.InferSkipping(ctx, files, func(files []driver.File) (*arrow.Schema, error) { return s.format.Schema(ctx, files, from) })
	if err != nil {
		return nil, err
	}
	return s.withPartitions(objects, columns)
}

// Widen returns schema with the types that fit every row of files. Call it when
// [Source.Read] gives a [*badrow.RowError] under a schema from [Source.Schema].
// For CSV without the option inferSchema, it returns schema as it is.
func (s *Source) Widen(ctx context.Context, files []storage.Object, schema *arrow.Schema) (*arrow.Schema, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	in, err := s.begin(ctx, files)
	if err != nil {
		return nil, err
	}
	return driver.InferSkipping(ctx, in, func(in []driver.File) (*arrow.Schema, error) { return s.widenWithFolders(ctx, files, in, schema) })
}

// begin authorizes one operation on objects.
func (s *Source) begin(ctx context.Context, objects []storage.Object) ([]driver.File, error) {
	scope, err := s.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, err
	}
	return driver.NewFiles(scope, objects, s.skips), nil
}

func checkSchema(schema *arrow.Schema) error {
	if schema == nil || schema.NumFields() == 0 {
		return errors.New("external: the schema has no columns")
	}
	return nil
}

// BadRecordsPath returns the option badRecordsPath, or "" if it is not set. A
// source writes nothing there: that is for whoever sets [ReadOptions.Rejected].
func (s *Source) BadRecordsPath() string { return s.format.Traits().BadRecordsPath }

// IsStrict reports whether a bad row ends a read, and whether the option mode says so itself.
func (s *Source) IsStrict() (strict, stated bool) {
	t := s.format.Traits()
	return t.Mode == textrows.FailFast, t.IsFailFastStated()
}

// Dropping returns a source whose mode is DROPMALFORMED, if its format has modes.
func (s *Source) Dropping() *Source {
	own := *s
	own.format = s.format.For(driver.Use{Selected: s.selected, Mode: textrows.DropMalformed})
	return &own
}

// RawColumns names the columns that the source fills with the text of others: the
// values that did not fit them, or a whole bad record.
func (s *Source) RawColumns() []string { return s.format.Traits().RawColumns }

// ByPosition reports whether the fields of a file go to columns by their order.
func (s *Source) ByPosition() bool { return s.format.Traits().ByPosition }

// Selecting returns a source whose reader uses only the named columns, so that
// no other can block a file. Files and folders may then have columns that the
// schema lacks. Those of the schema that are not named keep their places in
// batches, but their types and values mean nothing.
func (s *Source) Selecting(columns ...string) *Source {
	own := *s
	own.selected = driver.Select(columns)
	own.format = s.format.For(driver.Use{Selected: own.selected})
	return &own
}
