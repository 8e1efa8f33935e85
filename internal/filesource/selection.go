package filesource

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/json/jsonread"
)

// Selecting returns a source whose reader uses only the named columns, so that
// no other can block a file. Files and folders may then have columns that the
// schema lacks. Those of the schema that are not named keep their places in
// batches, but their types and values mean nothing.
func (s *Source) Selecting(columns ...string) *Source {
	own := *s
	own.selected = selection{only: append([]string{}, columns...)}
	own.format = selecting(s.format, own.selected)
	return &own
}

// A selection is the columns that a reader uses. The zero value is all of them.
type selection struct {
	only   []string // nil for all
	except []string
}

func (s selection) takes(column string) bool {
	return (s.only == nil || indexFold(s.only, column) >= 0) && indexFold(s.except, column) < 0
}

// of leaves the other columns out.
func (s selection) of(columns *arrow.Schema) *arrow.Schema {
	kept, _ := without(columns, func(_ int, f arrow.Field) bool { return !s.takes(f.Name) })
	return kept
}

// selecting returns f for a reader that uses only some columns.
func selecting(f format, columns selection) format {
	switch f := f.(type) {
	case *parquetFormat:
		own := *f
		own.selected = columns
		return &own
	case *avroFormat:
		own := *f
		own.selected = columns
		return &own
	case binaryFileFormat:
		f.selected = columns
		return f
	case *csvFormat:
		own := *f
		own.layout.KeepUnknown = columns.only != nil
		if f.rescuedColumn == "" {
			own.layout.Needed = columns.only
		}
		return &own
	case *jsonFormat:
		own := *f
		own.config.SkipUnknown = columns.only != nil && f.rescuedColumn == ""
		return &own
	}
	return f
}

// loosen makes the columns that are not selected take any value. It leaves them
// be where a bad value is tolerated, since rows would then depend on the selection.
func (s *Source) loosen(columns *arrow.Schema) *arrow.Schema {
	if t := toleranceOf(s.format); t.mode != jsonread.FailFast || t.rescuedColumn != "" {
		return columns
	}
	fields := columns.Fields()
	if !slices.ContainsFunc(fields, func(f arrow.Field) bool { return !s.selected.takes(f.Name) }) {
		return columns
	}
	for i, f := range fields {
		if !s.selected.takes(f.Name) {
			fields[i] = anyText(f.Name)
		}
	}
	return arrow.NewSchema(fields, nil)
}

// anyText is a column that takes whatever CSV and JSON hold.
func anyText(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}
