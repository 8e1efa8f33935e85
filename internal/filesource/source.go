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
	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/storage"
)

// A Source is a file or a folder of files in one format. It is safe for
// concurrent use, and each of its operations is authorized afresh.
type Source struct {
	scope      *credentials.Scope
	formatName string
	format     format

	subfolders subfolderRule
	folders    folderRules
	selected   selection
	filter     filter
	named      []string // the files of FILES, or nil
	skips      skipRule
}

// Open returns the source at the scope's location. It checks the format and
// the options, whose names ignore case, and does no I/O.
// The formats are "csv", "json", "parquet", "avro", "text" and "binaryfile".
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
	if err := applyOptions(append(s.format.options(), s.fileOptions()...), options); err != nil {
		return nil, err
	}
	if err := s.format.check(); err != nil {
		return nil, err
	}
	s.folders.zone = s.spelling().Zone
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
	return s.infer(ctx, files, in, sampleRows)
}

func (s *Source) infer(ctx context.Context, objects []storage.Object, files []file, from evidence) (*arrow.Schema, error) {
	columns, err := inferSkipping(ctx, files, func(files []file) (*arrow.Schema, error) { return s.format.schema(ctx, files, from) })
	if err != nil {
		return nil, err
	}
	return s.withPartitions(objects, columns)
}

// Widen returns schema with the types that fit every row of files. Call it when
// [Source.Read] gives a [*RowError] under a schema from [Source.Schema].
// For CSV without the option inferSchema, it returns schema as it is.
func (s *Source) Widen(ctx context.Context, files []storage.Object, schema *arrow.Schema) (*arrow.Schema, error) {
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	in, err := s.begin(ctx, files)
	if err != nil {
		return nil, err
	}
	return inferSkipping(ctx, in, func(in []file) (*arrow.Schema, error) { return s.widenWithFolders(ctx, files, in, schema) })
}

// begin authorizes one operation on objects.
func (s *Source) begin(ctx context.Context, objects []storage.Object) ([]file, error) {
	scope, err := s.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, err
	}
	files, units := make([]file, len(objects)), new(logical.Units)
	for i, obj := range objects {
		files[i] = file{Object: obj, scope: scope, skips: s.skips, units: units}
	}
	return files, nil
}

func checkSchema(schema *arrow.Schema) error {
	if schema == nil || schema.NumFields() == 0 {
		return errors.New("external: the schema has no columns")
	}
	return nil
}
