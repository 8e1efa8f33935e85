package arrays

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

// Relabel gives an array a type that differs from its own in the names,
// metadata and nullability of nested fields alone. It copies no values.
func Relabel(arr arrow.Array, t arrow.DataType) arrow.Array {
	if _, nested := t.(arrow.NestedType); !nested {
		return arr
	}
	return Retype(arr, t)
}

// Retype is Relabel, and also changes a type that is not nested to one that is stored alike.
func Retype(arr arrow.Array, t arrow.DataType) arrow.Array {
	return array.MakeFromData(retype(arr.Data(), t))
}

func retype(data arrow.ArrayData, t arrow.DataType) arrow.ArrayData {
	var children []arrow.ArrayData
	if nested, ok := t.(arrow.NestedType); ok {
		for i, field := range nested.Fields() {
			children = append(children, retype(data.Children()[i], field.Type))
		}
	} else if arrow.TypeEqual(data.DataType(), t) {
		return data
	}
	return WithChildren(data, t, children...)
}

// WithChildren gives the buffers of data another type and other children.
func WithChildren(data arrow.ArrayData, t arrow.DataType, children ...arrow.ArrayData) arrow.ArrayData {
	return array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// MapParts replaces the values of each of the [types.Parts] of a nested array by
// as many others, of any type. It returns arr itself if change returns each part.
func MapParts(arr arrow.Array, change func(i int, f arrow.Field, part arrow.Array) (arrow.Array, error)) (arrow.Array, error) {
	data, holder := arr.Data(), arr.Data()
	if arr.DataType().ID() == arrow.MAP {
		holder = data.Children()[0]
	}
	fields, children, changed := types.Parts(arr.DataType()), slices.Clone(holder.Children()), false
	for i, f := range fields {
		part := array.MakeFromData(children[i])
		other, err := change(i, f, part)
		if err != nil {
			return nil, err
		}
		fields[i].Type, children[i], changed = other.DataType(), other.Data(), changed || other != part
	}
	if !changed {
		return arr, nil
	}
	t := types.WithParts(arr.DataType(), fields)
	if m, ok := t.(*arrow.MapType); ok {
		children = []arrow.ArrayData{WithChildren(holder, m.Elem(), children...)}
	}
	return array.MakeFromData(WithChildren(data, t, children...)), nil
}

// WithField returns structs in which the field at a path of indexes has new
// values. A struct that was null becomes one whose other fields are null. An
// empty path gives the values themselves.
func WithField(structs arrow.Array, path []int, values arrow.Array) arrow.Array {
	if len(path) == 0 {
		return values
	}
	s, rows := structs.(*array.Struct), Sequence(structs.Len())
	for row := range rows {
		if s.IsNull(row) {
			rows[row] = -1
		}
	}
	fields := make([]arrow.ArrayData, s.NumField())
	for i := range fields {
		field := Take(s.Field(i), rows)
		if i == path[0] {
			field = Relabel(WithField(field, path[1:], values), field.DataType())
		}
		fields[i] = field.Data()
	}
	return assemble(s.DataType(), s.Len(), validity{}, nil, fields...)
}

// Share makes arrays safe for concurrent reads. Arrow counts an array's nulls when it is first
// asked, and stores the count.
func Share(columns ...arrow.Array) {
	for _, column := range columns {
		if column == nil {
			continue
		}
		column.NullN()
		switch nested := column.(type) {
		case *array.Struct:
			for i := range nested.NumField() {
				Share(nested.Field(i))
			}
		case *array.Map:
			Share(nested.ListValues(), nested.Keys(), nested.Items())
		case array.ListLike:
			Share(nested.ListValues())
		}
	}
}
