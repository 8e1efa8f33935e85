package delta

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// A mergeStep is a compiled clause.
type mergeStep struct {
	action     seam.MergeAction
	conditions []*expr.Expr
	setter     *setter
	// byName maps nested target columns to the source columns that they get
	// whole, with fields matched by name where a cast would go by position.
	byName map[int]int
}

// mergeSteps are the clauses of one case, in order.
type mergeSteps []mergeStep

// values gives the columns that the step sets, by index.
func (s mergeStep) values(def *tabledef.Definition, rows join.Rows) (map[int]arrow.Array, error) {
	inputs := slices.Clone(rows.Columns)
	for _, path := range s.setter.paths {
		if len(path) > 1 && s.action == seam.Insert {
			inputs[path[0]] = arrays.Nulls(def.Logical.Field(path[0]).Type, rows.Len)
		}
	}
	values, err := s.setter.values(inputs, rows.Len)
	if err != nil {
		return nil, err
	}
	for column, from := range s.byName {
		field := def.Logical.Field(column)
		if values[column], err = arrays.ConformArray(inputs[from], field.Type); err != nil {
			return nil, arrays.OfColumn(field.Name, fmt.Errorf("column %s: %w", field.Name, err))
		}
	}
	return values, nil
}

// replaces reports whether the step gives a column a value whole.
func (s mergeStep) replaces(column int) bool {
	_, ok := s.byName[column]
	return ok || slices.ContainsFunc(s.setter.paths, func(path []int) bool { return len(path) == 1 && path[0] == column })
}

// alwaysDelete reports whether the result is the same however many source rows match.
func (steps mergeSteps) alwaysDelete() bool {
	return len(steps) == 1 && steps[0].action == seam.Delete && len(steps[0].conditions) == 0
}

// conditionColumns lists, with repeats, the columns that choose among the steps.
func (steps mergeSteps) conditionColumns() (columns []int) {
	for _, s := range steps {
		for _, condition := range s.conditions {
			columns = append(columns, condition.Columns()...)
		}
	}
	return columns
}

// columns lists, with repeats, all that the steps need. With oldRows, that is
// every column of a target row that they change.
func (steps mergeSteps) columns(targetWidth int, oldRows bool) []int {
	columns := steps.conditionColumns()
	for _, s := range steps {
		for _, value := range s.setter.exprs {
			columns = append(columns, value.Columns()...)
		}
		for _, from := range s.byName {
			columns = append(columns, from)
		}
		for column := range targetWidth {
			if oldRows || s.action == seam.Update && (s.setter.setsMasked || !s.replaces(column)) {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// each gives every step the rows that it is the first to apply to, and their indexes.
func (steps mergeSteps) each(rows join.Rows, apply func(s mergeStep, chosen join.Rows, indexes []int32) error) error {
	open := arrays.Sequence(rows.Len)
	for _, s := range steps {
		chosen, indexes := rows.Keep(open), slices.Clone(open)
		for _, condition := range s.conditions {
			hits, err := chosen.Select(condition)
			if err != nil {
				return err
			}
			chosen, indexes = chosen.Keep(hits), join.Pick(indexes, hits)
		}
		if chosen.Len == 0 {
			continue
		}
		if err := apply(s, chosen, indexes); err != nil || chosen.Len == len(open) {
			return err
		}
		open = slices.DeleteFunc(open, func(row int32) bool {
			_, taken := slices.BinarySearch(indexes, row)
			return taken
		})
	}
	return nil
}
