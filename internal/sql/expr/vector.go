package expr

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A vector is an array that has a value for each row, or one value for them all.

type decimal = decimal128.Num

// scalar lists the Go types of single values.
type scalar interface {
	bool | int64 | float64 | string | decimal
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

// rowMask maps rows to the indexes of a vector with so many values: row & mask.
func rowMask(values int) int {
	if values == 1 {
		return 0
	}
	return -1
}

func width(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).Bytes() }

// raw views the values of an array of fixed width.
func raw[T number | scalar](arr arrow.Array) []T {
	data := arr.Data()
	if data.Buffers()[1] == nil {
		return make([]T, arr.Len())
	}
	return valuesIn[T](data.Buffers()[1].Bytes())[data.Offset():][:arr.Len()]
}

// valuesIn views bytes as values of a fixed width.
func valuesIn[T number | scalar](contents []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(contents))), len(contents)/int(unsafe.Sizeof(*new(T))))
}

func convertInto[To, From number](to []To, from []From) []To {
	to = to[:len(from)]
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

// loader gives a function that widens a vector's values from a row on, or nil if they are stored as T.
func loader[T scalar](arr arrow.Array) func(start int, block []T) {
	var load any
	switch t := arr.DataType(); {
	case isString(t) || isBinary(t):
		values := textsOf(arr)
		load = func(start int, block []string) {
			from := values.offsets[start]
			for i, to := range values.offsets[start+1:][:len(block)] {
				block[i], from = values.data[from:to], to
			}
		}
	case isBoolean(t):
		yes, _ := truth(arr, arr.Len())
		load = func(start int, block []bool) {
			for i := range block {
				block[i] = yes.has(start + i)
			}
		}
	case t.ID() == arrow.FLOAT32:
		load = widens[float64](raw[float32](arr))
	case width(t) == 1:
		load = widens[int64](raw[int8](arr))
	case width(t) == 2:
		load = widens[int64](raw[int16](arr))
	case width(t) == 4:
		load = widens[int64](raw[int32](arr))
	default:
		return nil
	}
	return load.(func(int, []T))
}

func widens[To, From number](values []From) func(int, []To) {
	return func(start int, block []To) { convertInto(block, values[start:start+len(block)]) }
}

// unpack gives a vector's values, which may share its memory. Nulls hold anything.
func unpack[T scalar](arr arrow.Array) []T {
	load := loader[T](arr)
	if load == nil {
		return raw[T](arr)
	}
	values := make([]T, arr.Len())
	load(0, values)
	return values
}

// blocksOf is unpack for a block of rows at a time, each of which replaces the last.
func blocksOf[T scalar](arr arrow.Array, rows int) func(start, count int) []T {
	if arr.Len() == 1 {
		block := slices.Repeat(unpack[T](arr), min(rows, blockRows))
		return func(_, count int) []T { return block[:count] }
	}
	load := loader[T](arr)
	if load == nil {
		values := raw[T](arr)
		return func(start, count int) []T { return values[start : start+count] }
	}
	block := make([]T, min(rows, blockRows))
	return func(start, count int) []T {
		load(start, block[:count])
		return block[:count]
	}
}

// storer is the reverse of loader, for the contents of an array of fixed width.
func storer[T scalar](t arrow.DataType, contents []byte) func(start int, block []T) {
	var store any
	switch {
	case isBoolean(t):
		store = func(start int, block []bool) {
			for ; start%8 == 0 && len(block) >= 8; start, block = start+8, block[8:] {
				eight := binary.LittleEndian.Uint64(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), 8))
				contents[start/8] = byte(eight * 0x0102040810204080 >> 56)
			}
			for i, v := range block {
				contents[(start+i)>>3] |= bit(v) << ((start + i) & 7)
			}
		}
	case t.ID() == arrow.FLOAT32:
		store = narrows[float64](valuesIn[float32](contents))
	case width(t) == 1:
		store = narrows[int64](valuesIn[int8](contents))
	case width(t) == 2:
		store = narrows[int64](valuesIn[int16](contents))
	case width(t) == 4:
		store = narrows[int64](valuesIn[int32](contents))
	default:
		return nil
	}
	return store.(func(int, []T))
}

func narrows[From, To number](values []To) func(int, []From) {
	return func(start int, block []From) { convertInto(values[start:], block) }
}

// newContents allocates the values of an array of fixed width.
func newContents(t arrow.DataType, rows int) []byte {
	return noRows(rows * t.(arrow.FixedWidthDataType).BitWidth())
}

// pack makes an array of values that its type can hold.
func pack[T scalar](t arrow.DataType, values []T, valid bitmap) arrow.Array {
	if all, ok := any(values).([]string); ok {
		offsets := make([]int32, len(all)+1)
		for i, s := range all {
			offsets[i+1] = offsets[i] + int32(len(s))
		}
		return assemble(t, len(all), valid, [][]byte{arrow.GetBytes(offsets), asBytes(strings.Join(all, ""))})
	}
	contents := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
	if storer[T](t, nil) != nil {
		contents = newContents(t, len(values))
		storer[T](t, contents)(0, values)
	}
	return assemble(t, len(values), valid, [][]byte{contents})
}

func assemble(t arrow.DataType, rows int, valid bitmap, contents [][]byte, children ...arrow.Array) arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid)}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	childData := make([]arrow.ArrayData, len(children))
	for i, child := range children {
		childData[i] = child.Data()
	}
	return array.MakeFromData(array.NewData(t, rows, buffers, childData, rows-valid.count(), 0))
}

func booleans(rows int, yes, valid bitmap) arrow.Array {
	return assemble(booleanType, rows, valid, [][]byte{yes})
}

// single makes a vector of one value.
func single(t arrow.DataType, value any) arrow.Array {
	switch v := value.(type) {
	case int64:
		return pack(t, []int64{v}, allRows(1))
	case string:
		return pack(t, []string{v}, allRows(1))
	}
	return arrays.Repeat(t, value, 1)
}

// valueAt is arrays.Value that also knows intervals.
func valueAt(arr arrow.Array, row int) any {
	if isInterval(arr.DataType()) && arr.IsValid(row) {
		return unpack[int64](array.NewSlice(arr, int64(row), int64(row+1)))[0]
	}
	return arrays.Value(arr, row)
}
