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

// merge adds a file's fields to those so far. Types and spellings must be the
// same, since other engines would not read the files otherwise.
func merge(all, more types.Fields, prefix string) (types.Fields, error) {
	for position, f := range more {
		i := position
		if i >= len(all) || all[i].Name != f.Name {
			i = all.Index(f.Name)
		}
		if i < 0 {
			i, all = len(all), append(all, types.Field{Name: f.Name, Type: types.Type{Name: "void"}, Nullable: true})
		}
		have := &all[i]
		if have.Type.Name == "void" {
			have.Type.Name = f.Type.Name
		}
		switch {
		case have.Name != f.Name:
			return nil, fmt.Errorf("column %q is spelled %q in an earlier file", prefix+f.Name, have.Name)
		case have.Type.Name != f.Type.Name && f.Type.Name != "void":
			return nil, fmt.Errorf("column %q is %s, and %s in an earlier file", prefix+f.Name, f.Type, have.Type)
		}
		var err error
		if have.Type.Fields, err = merge(have.Type.Fields, f.Type.Fields, prefix+f.Name+"."); err != nil {
			return nil, err
		}
		if have.Type.Name == types.Map {
			have.Type.Fields[0].Nullable = false
		}
	}
	return all, nil
}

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
