// Package arrays has the few operations on Arrow arrays that tables need:
// picking rows, making constants, and fitting a batch to a schema.
//
// It works on the canonical types of package types. What it makes lives on
// the Go heap and need not be released; a result may share its input's buffers.
//
// A single value is an any that holds nil, a bool, an int64 (integers, days of
// a date, microseconds of a timestamp), a float64, a string (text and binary)
// or a decimal128.Num (unscaled).
package arrays

import (
	"bytes"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// IsNull is arr.IsNull(row), but also right for the null type, which has no validity bitmap.
func IsNull(arr arrow.Array, row int) bool {
	_, void := arr.(*array.Null)
	return void || arr.IsNull(row)
}

// Value returns a row of an array that is not nested. It shares no memory with it.
func Value(arr arrow.Array, row int) any {
	if arr.IsNull(row) {
		return nil
	}
	switch a := arr.(type) {
	case *array.Boolean:
		return a.Value(row)
	case *array.Int8:
		return int64(a.Value(row))
	case *array.Int16:
		return int64(a.Value(row))
	case *array.Int32:
		return int64(a.Value(row))
	case *array.Int64:
		return a.Value(row)
	case *array.Date32:
		return int64(a.Value(row))
	case *array.Timestamp:
		return int64(a.Value(row))
	case *array.Float32:
		return float64(a.Value(row))
	case *array.Float64:
		return a.Value(row)
	case *array.Decimal128:
		return a.Value(row)
	case *array.String:
		return strings.Clone(a.Value(row))
	case *array.Binary:
		return string(a.Value(row))
	}
	return nil
}

// Append adds a value to a builder whose type holds it.
func Append(builder array.Builder, value any) {
	if value == nil {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(value.(bool))
	case *array.Int8Builder:
		b.Append(int8(value.(int64)))
	case *array.Int16Builder:
		b.Append(int16(value.(int64)))
	case *array.Int32Builder:
		b.Append(int32(value.(int64)))
	case *array.Int64Builder:
		b.Append(value.(int64))
	case *array.Date32Builder:
		b.Append(arrow.Date32(value.(int64)))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(value.(int64)))
	case *array.Float32Builder:
		b.Append(float32(value.(float64)))
	case *array.Float64Builder:
		b.Append(value.(float64))
	case *array.Decimal128Builder:
		b.Append(value.(decimal128.Num))
	case *array.StringBuilder:
		b.Append(value.(string))
	case *array.BinaryBuilder:
		b.AppendString(value.(string))
	}
}

// Repeat makes an array of one value. A nested type takes only nil.
func Repeat(t arrow.DataType, value any, rows int) arrow.Array {
	if value == nil {
		return Nulls(t, rows)
	}
	if text, ok := value.(string); ok {
		offsets := make([]int32, rows+1)
		for i := range offsets {
			offsets[i] = int32(i * len(text))
		}
		return assemble(t, rows, validity{}, buffers(arrow.GetBytes(offsets), bytes.Repeat([]byte(text), rows)))
	}
	one := array.NewBuilder(memory.DefaultAllocator, t)
	Append(one, value)
	return Take(one.NewArray(), make([]int32, rows))
}

// Nulls makes an array of nulls.
func Nulls(t arrow.DataType, rows int) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, t)
	b.Reserve(rows)
	b.AppendNulls(rows)
	return b.NewArray()
}

// Size is the memory behind a batch, in bytes.
func Size(batch arrow.RecordBatch) (size int64) {
	for _, column := range batch.Columns() {
		size += int64(column.Data().SizeInBytes())
	}
	return size
}
