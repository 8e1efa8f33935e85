// Package pushdown has a scan's predicate tested on a file's constants, such as partition values,
// and while a Parquet file is read.
package pushdown

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// A Column is where a file's rows get one of the predicate's columns.
type Column struct {
	// Field is how the file is asked for it.
	arrow.Field
	// Constant says that the file is not asked, and that every row has Value.
	Constant bool
	Value    any
}

// Bounds are those of a column's value, and know nothing unless it is constant.
func (c Column) Bounds() expr.Bounds {
	if !c.Constant {
		return expr.Bounds{}
	}
	return expr.Bounds{Min: c.Value, Max: c.Value, NoNulls: c.Value != nil, AllNull: c.Value == nil, Exact: c.Value != nil}
}

// BoundsOf gives what Parquet's statistics say of so many rows.
func BoundsOf(s pqread.Stats, rows int64) expr.Bounds {
	return expr.Bounds{Min: s.Min, Max: s.Max, NoNulls: s.Nulls == 0, AllNull: s.Nulls == rows}
}

// A File has the predicate's columns, by their numbers. It lacks any that get their values after it is read.
type File map[int]Column

// Bounds gives what the constants and some statistics say of the columns.
func (f File) Bounds(stats pqread.StatsFunc) func(expr.Column) expr.Bounds {
	return func(c expr.Column) expr.Bounds {
		column, known := f[c.Index]
		if !known || column.Constant && len(c.Fields) == 0 {
			return column.Bounds()
		}
		field, path := column.Field, []string{column.Name}
		for _, i := range c.Fields {
			parent, ok := field.Type.(*arrow.StructType)
			if !ok {
				return expr.Bounds{}
			}
			field = parent.Field(i)
			path = append(path, field.Name)
		}
		// Writers differ on the null count of a column that holds others.
		if _, nested := field.Type.(arrow.NestedType); nested || column.Constant || stats == nil {
			return expr.Bounds{}
		}
		return BoundsOf(stats(path))
	}
}

// Filter gives the predicate, whose [expr.Expr.Conditions] the caller keeps for all files, as
// this file's reader takes it, or nil if there is nothing to test. Conditions on a column that the File
// lacks are left out. The tests' errors are [seam.Harmless].
func (f File) Filter(predicate *expr.Expr, conditions []*expr.Condition) *pqread.Filter {
	filter := &pqread.Filter{MayMatch: func(stats pqread.StatsFunc) bool { return predicate.MayMatch(f.Bounds(stats)) }}
	var stored []int
	var fields []arrow.Field
	lacks, leftOut := func(column int) bool { return f[column].Type == nil }, false
	for _, c := range conditions {
		if c.MustMatch(f.Bounds(nil)) {
			continue
		} else if slices.ContainsFunc(c.Columns(), lacks) || leftOut && !c.Infallible {
			leftOut = true
			continue
		}
		test := &pqread.Test{Infallible: c.Infallible, Select: f.selector(c)}
		for _, column := range c.Columns() {
			if f[column].Constant {
				continue
			}
			if !slices.Contains(stored, column) {
				stored, fields = append(stored, column), append(fields, f[column].Field)
			}
			test.Fields = append(test.Fields, slices.Index(stored, column))
		}
		filter.Tests = append(filter.Tests, test)
	}
	if filter.Tests == nil {
		return nil
	}
	filter.Schema = arrow.NewSchema(fields, nil)
	return filter
}

func (f File) selector(c *expr.Condition) func([]arrow.Array, int, []int32) ([]int32, error) {
	numbers := c.Columns()
	return func(stored []arrow.Array, rows int, dst []int32) ([]int32, error) {
		columns := make([]arrow.Array, len(numbers))
		for i, number := range numbers {
			if column := f[number]; column.Constant {
				columns[i] = arrays.Repeat(column.Type, column.Value, rows)
			} else {
				columns[i], stored = stored[0], stored[1:]
			}
		}
		passed, err := c.Select(columns, rows, dst)
		if err != nil {
			return nil, seam.Harmless{Err: err}
		}
		return passed, nil
	}
}
