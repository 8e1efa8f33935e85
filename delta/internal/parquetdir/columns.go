package parquetdir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// sameColumns holds files to the same types and spellings, since other engines would not read them otherwise.
var sameColumns = types.Uniter{SameCase: true, Settle: func(path string, have, other types.Type) (types.Type, error) {
	return have, fmt.Errorf("column %q is %s, and %s in an earlier file", path, other, have)
}}

// Columns gives the files' columns and then the partition columns. The type of
// one of those is the given one, or else the files', or else inferred.
func (f *Folder) Columns(given types.Fields) (types.Fields, error) {
	if given != nil && !slices.EqualFunc(given.Names(), f.Keys, strings.EqualFold) {
		return nil, fmt.Errorf("the folders are partitioned by %q, not by %q", f.Keys, given.Names())
	}
	columns := f.Fields.Clone()
	for i, key := range f.Keys {
		at := columns.Index(key)
		if at < 0 {
			at, columns = len(columns), append(columns, types.Field{Name: key, Type: f.infer(i), Nullable: true})
		}
		if given != nil {
			columns[at].Type = given[i].Type
		}
	}
	return columns, nil
}

// infer keeps to the types that a folder's name spells in one way only.
func (f *Folder) infer(key int) types.Type {
	guess := textconv.NewGuess(textconv.Format{})
	for _, file := range f.files {
		if value := file.values[key]; value != strings.TrimSpace(value) {
			return types.Type{Name: "string"}
		} else if value != "" {
			guess.Add([]byte(value))
		}
	}
	switch id := guess.Type().ID(); {
	case arrow.IsInteger(id):
		return types.Type{Name: "long"}
	case id == arrow.DATE32:
		return types.Type{Name: "date"}
	}
	return types.Type{Name: "string"}
}

// summarize adds the leaves below fields for which every row group counts its nulls.
func summarize(s *pqwrite.Summary, file *pqread.File, all *arrow.Schema, fields []arrow.Field, parent []string) {
	for _, field := range fields {
		path := append(slices.Clip(parent), field.Name)
		switch t := field.Type.(type) {
		case *arrow.StructType:
			summarize(s, file, all, t.Fields(), path)
		case arrow.NestedType:
		default:
			if column, known := leafStats(file, all, path); known {
				column.Type = t
				s.Columns = append(s.Columns, column)
			}
		}
	}
}

func leafStats(file *pqread.File, all *arrow.Schema, path []string) (c pqwrite.ColumnStats, known bool) {
	c.Path = path
	first := true
	for i, group := range file.RowGroups() {
		if group.Rows == 0 {
			continue
		}
		s := file.Stats(i, all, path, false)
		if s.Nulls < 0 {
			return c, false
		}
		if c.Nulls += s.Nulls; s.Nulls == group.Rows {
			continue
		}
		// A bound that one group lacks stays unknown.
		if first || s.Min == nil || c.Min != nil && arrays.Compare(s.Min, c.Min) < 0 {
			c.Min = s.Min
		}
		if first || s.Max == nil || c.Max != nil && arrays.Compare(s.Max, c.Max) > 0 {
			c.Max = s.Max
		}
		first = false
	}
	return c, true
}
