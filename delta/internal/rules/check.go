package rules

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// A Check is a compiled CHECK constraint or invariant.
type Check struct {
	def       *tabledef.Definition
	condition tabledef.Condition
	predicate *expr.Expr
}

// NewCheck compiles a condition on a table's columns.
func NewCheck(def *tabledef.Definition, condition tabledef.Condition, opts *expr.Options) (*Check, error) {
	predicate, err := expr.CompilePredicate(condition.Text, []expr.Input{{Schema: def.Logical}}, opts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", condition, err)
	}
	return &Check{def, condition, predicate}, nil
}

// Columns lists the columns that Verify needs, ascending.
func (c *Check) Columns() []int { return c.predicate.Columns() }

// Verify returns a *Violation for the first row that makes the condition false or null.
func (c *Check) Verify(columns []arrow.Array, rows int) error {
	columns = slices.Clone(columns)
	for _, i := range c.def.Partitions {
		if slices.Contains(c.Columns(), i) {
			columns[i] = emptyAsNull(columns[i])
		}
	}
	passed, err := c.predicate.Select(columns, rows)
	if err != nil {
		return fmt.Errorf("%s: %w", c.condition, err)
	}
	row := firstMissing(passed, rows)
	if row < 0 {
		return nil
	}
	return &Violation{
		Rule: Constraint, Name: c.condition.Name, Column: c.condition.Column, Expression: c.condition.Text,
		Values: valuesAt(c.def, columns, c.Columns(), row),
	}
}

// emptyAsNull gives a partition column as it will be read.
func emptyAsNull(column arrow.Array) arrow.Array {
	text, ok := column.(array.BinaryLike)
	if !ok {
		return column
	}
	rows := arrays.Sequence(column.Len())
	for i := range rows {
		if text.ValueLen(i) == 0 {
			rows[i] = -1
		}
	}
	return arrays.Take(column, rows)
}

// firstMissing gives the first row that an ascending selection lacks, or -1.
func firstMissing(selected []int32, rows int) int {
	if len(selected) == rows {
		return -1
	}
	for i, row := range selected {
		if int(row) != i {
			return i
		}
	}
	return len(selected)
}

// firstDifference gives the first row for which a <=> b is false, or -1.
func firstDifference(a, b arrow.Array) (int, error) {
	if array.Equal(a, b) {
		return -1, nil
	}
	pair := arrow.NewSchema([]arrow.Field{{Name: "a", Type: a.DataType(), Nullable: true}, {Name: "b", Type: b.DataType(), Nullable: true}}, nil)
	same, err := expr.CompilePredicate("a <=> b", []expr.Input{{Schema: pair}}, nil)
	if err != nil {
		return 0, fmt.Errorf("the given values are not the computed ones: %w", err)
	}
	equal, err := same.Select([]arrow.Array{a, b}, a.Len())
	return firstMissing(equal, a.Len()), err
}
