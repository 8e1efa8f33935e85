package arrays

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Scrub gives an array whose buffers hold its values and no more: nothing under a null, and
// nothing outside its rows. It shares the memory of arr where cutting the buffers short will do.
// A dictionary stays as it is, since only those who pass over its unused values may be given one.
func Scrub(arr arrow.Array) arrow.Array {
	if _, ok := arr.(*array.Dictionary); ok {
		return arr
	} else if bare := cutShort(arr); bare != nil {
		return bare
	}
	rows := Sequence(arr.Len())
	for row := 0; row < len(rows) && arr.NullN() > 0; row++ {
		if arr.IsNull(row) {
			rows[row] = -1
		}
	}
	taken := Take(arr, rows)
	data := taken.Data()
	if len(data.Children()) == 0 {
		return taken
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = Scrub(array.MakeFromData(child)).Data()
	}
	return array.MakeFromData(array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), 0))
}

// cutShort gives nil unless the array is of texts or numbers, starts where its buffers
// do, and has nothing under its nulls.
func cutShort(arr arrow.Array) arrow.Array {
	data, rows := arr.Data(), arr.Len()
	if data.Offset() > 0 || rows == 0 {
		return nil
	}
	var values []*memory.Buffer
	var isBlank func(row int) bool
	switch fixed, isFixed := arr.DataType().(arrow.FixedWidthDataType); {
	case arrow.IsBinaryLike(arr.DataType().ID()):
		offsets, content := byteRanges(data)
		if offsets[0] > 0 {
			return nil
		}
		values = buffers(slices.Clip(arrow.GetBytes(offsets)), slices.Clip(content[:offsets[rows]]))
		isBlank = func(row int) bool { return offsets[row] == offsets[row+1] }
	case isFixed && fixed.BitWidth() >= 8:
		size := fixed.Bytes()
		content := slices.Clip(data.Buffers()[1].Bytes()[:rows*size])
		values = buffers(content)
		isBlank = func(row int) bool { return slices.Max(content[row*size:][:size]) == 0 }
	default:
		return nil
	}
	if arr.NullN() == 0 {
		return assemble(arr.DataType(), rows, validity{}, values)
	}
	bits := slices.Clip(slices.Clone(arr.NullBitmapBytes()[:bitutil.BytesForBits(int64(rows))]))
	bits[len(bits)-1] &= 0xff >> (8*len(bits) - rows)
	for i, eight := range bits {
		for row := 8 * i; eight != 0xff && row < min(8*i+8, rows); row++ {
			if eight>>(row&7)&1 == 0 && !isBlank(row) {
				return nil
			}
		}
	}
	return assemble(arr.DataType(), rows, validity{memory.NewBufferBytes(bits), arr.NullN()}, values)
}
