package copyinto

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// A parser reads texts as a column's type.
type parser func(texts *array.String, to arrow.Field) (arrow.Array, error)

func parseDefault(texts *array.String, to arrow.Field) (arrow.Array, error) {
	return textconv.ParseColumn(texts, to, textconv.Format{})
}

// convert takes values as if a file held them: 12.0 and "12" are integers, and
// 12.5, which CAST would cut short, is an error.
func convert(values arrow.Array, to arrow.Field, parse parser) (arrow.Array, error) {
	if texts, ok := values.(*array.String); ok && to.Type.ID() != arrow.STRING && !arrow.IsNested(to.Type.ID()) && texts.NullN() < texts.Len() {
		return parse(texts, to)
	}
	exact, err := arrays.ConformArray(values, to.Type)
	switch {
	case err == nil:
		return exact, nil
	case values.NullN() == values.Len(): // its type says nothing
		return arrays.Nulls(to.Type, values.Len()), nil
	case arrow.IsNested(to.Type.ID()) || arrow.IsNested(values.DataType().ID()):
		if values, err = convertParts(values, to, parse); err != nil {
			return nil, err
		}
		return arrays.ConformArray(values, to.Type)
	}
	if values, err = expr.Cast(values, arrow.BinaryTypes.String, false); err != nil {
		return nil, err
	}
	return parseDefault(values.(*array.String), to)
}

// convertParts converts the elements of arrays, or the fields that two structs share.
func convertParts(values arrow.Array, to arrow.Field, parse parser) (arrow.Array, error) {
	if values.DataType().ID() != to.Type.ID() || to.Type.ID() == arrow.MAP {
		return values, nil
	}
	wanted := types.Parts(to.Type)
	if to.Type.ID() == arrow.LIST {
		if wanted[0].Name = types.Parts(values.DataType())[0].Name; types.IsInferred(to) {
			wanted[0] = types.SetInferred(wanted[0], true)
		}
	}
	return arrays.MapParts(values, func(i int, f arrow.Field, part arrow.Array) (_ arrow.Array, err error) {
		if k := types.Namesake(wanted, f.Name, i); k >= 0 {
			if part, err = convert(part, wanted[k], parse); err != nil {
				return nil, inColumn(f.Name, err)
			}
		}
		return part, nil
	})
}

func inColumn(name string, err error) error {
	return arrays.OfColumn(name, fmt.Errorf("column %q: %w", name, err))
}
