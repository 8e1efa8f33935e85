package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Extent is about the bytes that a copy of the rows from start to end takes.
func Extent(arr arrow.Array, start, end int) int64 {
	rows := int64(end - start)
	if rows <= 0 {
		return 0
	}
	switch a := arr.(type) {
	case *array.String, *array.Binary:
		offsets, _ := byteRanges(arr.Data())
		return 4*rows + int64(offsets[end]-offsets[start])
	case interface{ ValueLen(int) int }: // the other forms of text and bytes
		size := 4 * rows
		for row := start; row < end; row++ {
			if arr.IsValid(row) {
				size += int64(a.ValueLen(row))
			}
		}
		return size
	case *array.Struct:
		size := rows
		for i := range a.NumField() {
			size += Extent(a.Field(i), start, end)
		}
		return size
	case array.ListLike:
		first, _ := a.ValueOffsets(start)
		_, last := a.ValueOffsets(end - 1)
		return 4*rows + Extent(a.ListValues(), int(first), int(last))
	}
	if fixed, ok := arr.DataType().(arrow.FixedWidthDataType); ok {
		return rows * int64(max(fixed.Bytes(), 1))
	}
	return rows
}

// RowsWithin is how many of a batch's rows, on average, a copy of so many bytes has room for:
// one at least. A slice is judged by its own rows, and not by the buffers behind it.
func RowsWithin(batch arrow.RecordBatch, bytes int64) int64 {
	size := int64(1)
	for _, column := range batch.Columns() {
		size += Extent(column, 0, column.Len())
	}
	return max(1, batch.NumRows()*bytes/size)
}

// TakeExtent is the [Extent] of what [Take] would give. Rows may repeat, so it can dwarf the array.
func TakeExtent(arr arrow.Array, rows []int32) int64 {
	size := 4 * int64(len(rows))
	switch a := arr.(type) {
	case *array.String, *array.Binary:
		offsets, _ := byteRanges(arr.Data())
		for _, row := range rows {
			if row >= 0 {
				size += int64(offsets[row+1] - offsets[row])
			}
		}
	case *array.Struct:
		for i := range a.NumField() {
			size += TakeExtent(a.Field(i), rows)
		}
	case array.ListLike:
		for _, row := range rows {
			if row >= 0 {
				start, end := a.ValueOffsets(int(row))
				size += 4*(end-start) + Extent(a.ListValues(), int(start), int(end)) // Take lists the elements first
			}
		}
	default:
		return int64(len(rows)) * Extent(arr, 0, 1)
	}
	return size
}

// CopyText copies so many bytes between two buffers, and may overwrite the 16 after them.
// Most values are short, and for those a block of fixed size is faster than a call of copy.
func CopyText(to []byte, at int, from []byte, start, size int) {
	if size <= 16 && start+16 <= len(from) && at+16 <= len(to) {
		*(*[16]byte)(to[at:]) = *(*[16]byte)(from[start:])
	} else {
		copy(to[at:], from[start:start+size])
	}
}
