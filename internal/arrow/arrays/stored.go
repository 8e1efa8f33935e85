package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A column that is left as a file stores it may be a dictionary with 32-bit indexes,
// and its decimals may be 32 or 64 bits wide.

// Expand gives such a column in its canonical type, t.
func Expand(arr arrow.Array, t arrow.DataType) arrow.Array {
	var wide []decimal128.Num
	switch arr = Undictionary(arr); arr.DataType().ID() {
	case arrow.DECIMAL32:
		wide = widenDecimals(arrow.GetValues[int32](arr.Data(), 1))
	case arrow.DECIMAL64:
		wide = widenDecimals(arrow.GetValues[int64](arr.Data(), 1))
	default:
		return arr
	}
	valid := validity{arr.Data().Buffers()[0], arr.NullN()}
	if arr.Data().Offset() > 0 {
		valid = takeValidity(arr, Sequence(arr.Len()))
	}
	return assemble(t, arr.Len(), valid, buffers(arrow.GetBytes(wide)))
}

func widenDecimals[T int32 | int64](narrow []T) []decimal128.Num {
	wide := make([]decimal128.Num, len(narrow))
	for i, v := range narrow {
		wide[i] = decimal128.New(int64(v)>>63, uint64(v))
	}
	return wide
}

// Undictionary gives the values that a dictionary's indexes stand for, and any other array as it is.
func Undictionary(arr arrow.Array) arrow.Array {
	d, ok := arr.(*array.Dictionary)
	if !ok {
		return arr
	}
	indexes := d.Indices().(*array.Int32)
	rows := indexes.Values()
	if indexes.NullN() > 0 {
		rows = make([]int32, len(rows))
		for i := range rows {
			if rows[i] = -1; indexes.IsValid(i) {
				rows[i] = indexes.Value(i)
			}
		}
	}
	return Take(d.Dictionary(), rows)
}

// TakeStored is [Take] that leaves a dictionary one.
func TakeStored(arr arrow.Array, rows []int32) arrow.Array {
	if d, ok := arr.(*array.Dictionary); ok {
		return array.NewDictionaryArray(d.DataType(), Take(d.Indices(), rows), d.Dictionary())
	}
	return Take(arr, rows)
}

// SchemaOf gives a schema with the types that the columns have: s itself, if that has them.
func SchemaOf(s *arrow.Schema, columns []arrow.Array) *arrow.Schema {
	var fields []arrow.Field
	for i, column := range columns {
		if t := column.DataType(); t != s.Field(i).Type && !arrow.TypeEqual(t, s.Field(i).Type) {
			if fields == nil {
				fields = s.Fields()
			}
			fields[i].Type = t
		}
	}
	if fields == nil {
		return s
	}
	return arrow.NewSchema(fields, new(s.Metadata()))
}
