package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// TakeBatch is Take on every column.
func TakeBatch(batch arrow.RecordBatch, rows []int32) arrow.RecordBatch {
	columns, runs := make([]arrow.Array, batch.NumCols()), longRuns(rows)
	for i, column := range batch.Columns() {
		if runs != nil {
			columns[i] = takeRuns(column, rows, runs)
		} else {
			columns[i] = Take(column, rows)
		}
	}
	return array.NewRecordBatch(batch.Schema(), columns, int64(len(rows)))
}

// Take copies the given rows, in that order. A negative row gives a null. The
// result shares nothing with arr, and must hold less than 2 GB of text.
func Take(arr arrow.Array, rows []int32) arrow.Array {
	if arr.DataType().ID() == arrow.NULL {
		return array.NewNull(len(rows))
	}
	t, valid := arr.DataType(), takeValidity(arr, rows)
	switch a := arr.(type) {
	case *array.Boolean:
		bits := make([]byte, bitutil.BytesForBits(int64(len(rows))))
		if a.Len() > 0 {
			gatherBits(bits, a.Data().Buffers()[1].Bytes(), a.Data().Offset(), rows)
		}
		return assemble(t, len(rows), valid, buffers(bits))
	case *array.String, *array.Binary:
		return assemble(t, len(rows), valid, takeBytes(arr.Data(), rows))
	case *array.Struct:
		fields := make([]arrow.ArrayData, a.NumField())
		for i := range fields {
			fields[i] = Take(a.Field(i), rows).Data()
		}
		return assemble(t, len(rows), valid, nil, fields...)
	case array.ListLike:
		offsets, elements := listRows(a, rows)
		return assemble(t, len(rows), valid, buffers(arrow.GetBytes(offsets)), Take(a.ListValues(), elements).Data())
	}
	return assemble(t, len(rows), valid, buffers(takeFixed(arr.Data(), rows)))
}

type validity struct {
	bits  *memory.Buffer // nil if there are no nulls
	nulls int
}

func takeValidity(arr arrow.Array, rows []int32) validity {
	hasNulls, signs := arr.NullN() > 0, int32(0)
	for i := 0; i < len(rows) && !hasNulls; i++ {
		signs |= rows[i]
	}
	if !hasNulls && signs >= 0 {
		return validity{}
	}
	bits := make([]byte, bitutil.BytesForBits(int64(len(rows))))
	if hasNulls {
		gatherBits(bits, arr.NullBitmapBytes(), arr.Data().Offset(), rows)
	} else {
		for i, row := range rows {
			bits[i>>3] |= byte(uint32(^row)>>31) << (i & 7)
		}
	}
	return validity{memory.NewBufferBytes(bits), len(rows) - bitutil.CountSetBits(bits, 0, len(rows))}
}

// gatherBits fills taken with the bits of some rows, and 0 for a negative one.
func gatherBits(taken, source []byte, offset int, rows []int32) {
	for i := range taken {
		var eight byte
		for j, row := range rows[8*i : min(8*i+8, len(rows))] {
			if at := uint(offset + int(row)); row >= 0 {
				eight |= source[at>>3] >> (at & 7) & 1 << (j & 7)
			}
		}
		taken[i] = eight
	}
}

func buffers(contents ...[]byte) []*memory.Buffer {
	wrapped := make([]*memory.Buffer, len(contents))
	for i, content := range contents {
		wrapped[i] = memory.NewBufferBytes(content)
	}
	return wrapped
}

func assemble(t arrow.DataType, rows int, valid validity, values []*memory.Buffer, children ...arrow.ArrayData) arrow.Array {
	all := append([]*memory.Buffer{valid.bits}, values...)
	return array.MakeFromData(array.NewData(t, rows, all, children, valid.nulls, 0))
}

func takeFixed(data arrow.ArrayData, rows []int32) []byte {
	switch data.DataType().(arrow.FixedWidthDataType).Bytes() {
	case 1:
		return gather[int8](data, rows)
	case 2:
		return gather[int16](data, rows)
	case 4:
		return gather[int32](data, rows)
	case 8:
		return gather[int64](data, rows)
	}
	return gather[decimal128.Num](data, rows)
}

func gather[T arrow.FixedWidthType](data arrow.ArrayData, rows []int32) []byte {
	taken := make([]T, len(rows))
	if data.Len() > 0 {
		values := arrow.GetValues[T](data, 1)
		for i, row := range rows {
			if row >= 0 {
				taken[i] = values[row]
			}
		}
	}
	return arrow.GetBytes(taken)
}

func takeBytes(data arrow.ArrayData, rows []int32) []*memory.Buffer {
	offsets, source := byteRanges(data)
	takenOffsets := make([]int32, len(rows)+1)
	size := int32(0)
	for i, row := range rows {
		if row >= 0 {
			size += offsets[row+1] - offsets[row]
		}
		takenOffsets[i+1] = size
	}
	taken := make([]byte, size)
	for i, row := range rows {
		if row >= 0 {
			CopyText(taken, int(takenOffsets[i]), source, int(offsets[row]), int(takenOffsets[i+1]-takenOffsets[i]))
		}
	}
	return buffers(arrow.GetBytes(takenOffsets), taken)
}

// byteRanges gives the offsets of a string or binary array, and what they index.
func byteRanges(data arrow.ArrayData) (offsets []int32, content []byte) {
	if data.Len() == 0 {
		return []int32{0}, nil
	}
	if values := data.Buffers()[2]; values != nil {
		content = values.Bytes()
	}
	return arrow.GetOffsets[int32](data, 1), content
}

// listRows gives the offsets of the taken lists, and the rows of their elements.
func listRows(list array.ListLike, rows []int32) (offsets, elements []int32) {
	offsets, hasNulls := make([]int32, len(rows)+1), list.NullN() > 0
	for i, row := range rows {
		if offsets[i+1] = offsets[i]; row >= 0 && (!hasNulls || list.IsValid(int(row))) {
			start, end := list.ValueOffsets(int(row))
			offsets[i+1] += int32(end - start)
		}
	}
	elements = make([]int32, offsets[len(rows)])
	for i, row := range rows {
		if taken := elements[offsets[i]:offsets[i+1]]; len(taken) > 0 {
			start, _ := list.ValueOffsets(int(row))
			for j := range taken {
				taken[j] = int32(start) + int32(j)
			}
		}
	}
	return offsets, elements
}

// Sequence gives the rows 0 to n-1.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
