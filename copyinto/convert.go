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
	if texts, ok := values.(*array.String); ok && !arrow.IsBaseBinary(to.Type.ID()) && !arrow.IsNested(to.Type.ID()) && texts.NullN() < texts.Len() {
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
	data, wanted := values.Data(), to.Type.(arrow.NestedType).Fields()
	fields := values.DataType().(arrow.NestedType).Fields()
	isList := to.Type.ID() == arrow.LIST
	if isList {
		if wanted[0].Name = fields[0].Name; types.IsInferred(to) {
			wanted[0] = types.SetInferred(wanted[0], true)
		}
	}
	parts := make([]arrow.ArrayData, len(fields))
	for i, part := range data.Children() {
		parts[i] = part
		if k := indexOf(wanted, fields[i].Name); k >= 0 {
			converted, err := convert(array.MakeFromData(part), wanted[k], parse)
			if err != nil {
				return nil, inColumn(fields[i].Name, err)
			}
			parts[i], fields[i].Type = converted.Data(), converted.DataType()
		}
	}
	var t arrow.DataType = arrow.StructOf(fields...)
	if isList {
		t = arrow.ListOfField(fields[0])
	}
	return array.MakeFromData(array.NewData(t, data.Len(), data.Buffers(), parts, data.NullN(), data.Offset())), nil
}

func inColumn(name string, err error) error { return fmt.Errorf("column %q: %w", name, err) }
