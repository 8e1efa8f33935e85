package rules

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
)

// A formula computes a column: its default, or its generated value.
type formula struct {
	def        *tabledef.Definition
	column     int
	text, what string
	value      *expr.Expr
	err        error      // why there is no value
	fieldRule  *fieldRule // of a generated column; may be nil
}

func newDefault(def *tabledef.Definition, column int, opts *expr.Options) formula {
	return newFormula(def, column, types.DefaultKey, "the default of column", nil, opts)
}

func newGenerated(def *tabledef.Definition, column int, opts *expr.Options) formula {
	return newFormula(def, column, types.GenerationKey, "the generated column", []expr.Input{{Schema: def.Logical}}, opts)
}

func newFormula(def *tabledef.Definition, column int, key, kind string, inputs []expr.Input, opts *expr.Options) formula {
	f := formula{def: def, column: column}
	f.text, _ = def.Fields[column].Metadata.Text(key)
	f.what = fmt.Sprintf("%s %s (%s)", kind, def.Fields[column].Name, f.text)
	e, err := expr.Compile(f.text, inputs, opts)
	if err == nil {
		f.value, err = e.AssignTo(def.Logical.Field(column).Type)
	}
	if err != nil {
		f.err = f.fault(err)
	}
	return f
}

func (f formula) fault(err error) error {
	return arrays.OfColumn(f.def.Fields[f.column].Name, fmt.Errorf("%s: %w", f.what, err))
}

func (f formula) eval(columns []arrow.Array, rows int) (arrow.Array, error) {
	if f.err != nil {
		return nil, unsupported(f.err)
	}
	values, err := f.value.Eval(columns, rows)
	if err != nil {
		return nil, f.fault(err)
	}
	return arrays.Relabel(values, f.def.Logical.Field(f.column).Type), nil
}

// verify holds the values that were given for a generated column to the computed ones.
func (f formula) verify(columns []arrow.Array, computed arrow.Array) error {
	given := columns[f.column]
	row, err := firstDifference(given, computed)
	if err != nil {
		return f.fault(err)
	}
	if row < 0 {
		return nil
	}
	return &Violation{
		Rule: Generated, Column: f.def.Fields[f.column].Name, Expression: f.text,
		Values: valuesAt(f.def, columns, append(f.value.Columns(), f.column), row),
	}
}
