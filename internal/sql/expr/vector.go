package expr

import (
	"errors"
	"math"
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

func broadcast(arr arrow.Array, rows int) arrow.Array {
	if arr.Len() == rows {
		return arr
	}
	return arrays.Take(arr, make([]int32, rows))
}

func width(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).Bytes() }

// raw views the values of an array of fixed width.
func raw[T number | decimal](arr arrow.Array) []T {
	data := arr.Data()
	if data.Buffers()[1] == nil {
		return make([]T, arr.Len())
	}
	return arrow.GetData[T](data.Buffers()[1].Bytes())[data.Offset():][:arr.Len()]
}

func convertAll[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = To(v)
	}
	return to
}

// texts views the values of a string or binary array.
type texts struct {
	offsets []int32
	data    string
}

func textsOf(arr arrow.Array) texts {
	t := texts{offsets: arrow.GetOffsets[int32](arr.Data(), 1)}
	if buffer := arr.Data().Buffers()[2]; buffer != nil {
		t.data = unsafe.String(unsafe.SliceData(buffer.Bytes()), buffer.Len())
	}
	return t
}

func (t texts) at(i int) string { return t.data[t.offsets[i]:t.offsets[i+1]] }

// unpack gives a vector's values, which may share its memory. Nulls hold anything.
func unpack[T scalar](arr arrow.Array) []T {
	var values []T
	switch out := any(&values).(type) {
	case *[]int64:
		*out = unpackIntegers(arr)
	case *[]float64:
		if width(arr.DataType()) == 4 {
			*out = convertAll[float64](raw[float32](arr))
		} else {
			*out = raw[float64](arr)
		}
	case *[]decimal:
		*out = raw[decimal](arr)
	case *[]string:
		*out = make([]string, arr.Len())
		for i, t := 0, textsOf(arr); i < len(*out); i++ {
			(*out)[i] = t.at(i)
		}
	case *[]bool:
		*out = make([]bool, arr.Len())
		yes, _ := truth(arr, arr.Len())
		for i := range *out {
			(*out)[i] = yes.has(i)
		}
	}
	return values
}

func unpackIntegers(arr arrow.Array) []int64 {
	switch width(arr.DataType()) {
	case 1:
		return convertAll[int64](raw[int8](arr))
	case 2:
		return convertAll[int64](raw[int16](arr))
	case 4:
		return convertAll[int64](raw[int32](arr))
	}
	return raw[int64](arr)
}

// pack makes an array of values that its type can hold.
func pack[T scalar](t arrow.DataType, values []T, valid bitmap) arrow.Array {
	var buffers [][]byte
	switch values := any(values).(type) {
	case []int64:
		buffers = append(buffers, packIntegers(width(t), values))
	case []float64:
		if width(t) == 4 {
			buffers = append(buffers, arrow.GetBytes(convertAll[float32](values)))
		} else {
			buffers = append(buffers, arrow.GetBytes(values))
		}
	case []decimal:
		buffers = append(buffers, arrow.GetBytes(values))
	case []string:
		buffers = packTexts(values)
	case []bool:
		yes := noRows(len(values))
		for i, v := range values {
			yes[i>>3] |= bit(v) << (i & 7)
		}
		buffers = append(buffers, yes)
	}
	return assemble(t, len(values), valid, buffers)
}

func packIntegers(width int, values []int64) []byte {
	switch width {
	case 1:
		return arrow.GetBytes(convertAll[int8](values))
	case 2:
		return arrow.GetBytes(convertAll[int16](values))
	case 4:
		return arrow.GetBytes(convertAll[int32](values))
	}
	return arrow.GetBytes(values)
}

// maxBatchText is what the offsets of an array can reach.
const maxBatchText = math.MaxInt32

var errBatchText = errors.New("the results for one batch of rows exceed 2 GB")

func packTexts(values []string) [][]byte {
	offsets := make([]int32, len(values)+1)
	for i, v := range values {
		offsets[i+1] = offsets[i] + int32(len(v))
	}
	data := make([]byte, 0, offsets[len(values)])
	for _, v := range values {
		data = append(data, v...)
	}
	return [][]byte{arrow.GetBytes(offsets), data}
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
		return unpackIntegers(array.NewSlice(arr, int64(row), int64(row+1)))[0]
	}
	return arrays.Value(arr, row)
}
