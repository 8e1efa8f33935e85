package textconv

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendColumn is [Style.Append] for as many rows as there are ends, from the first on. It notes
// the length of dst after each, which the caller must see to fit. A null has any text or none.
func (s Style) AppendColumn(dst []byte, a arrow.Array, first int, ends []int32) []byte {
	switch a := a.(type) {
	case *array.Int8:
		return appendIntegers(dst, a.Values()[first:], ends)
	case *array.Int16:
		return appendIntegers(dst, a.Values()[first:], ends)
	case *array.Int32:
		return appendIntegers(dst, a.Values()[first:], ends)
	case *array.Int64:
		return appendIntegers(dst, a.Values()[first:], ends)
	case *array.Boolean:
		for i := range ends {
			truth := bit(a.Value(first + i))
			dst = appendWord(dst, booleanWords[truth&1], len("false")-truth)
			ends[i] = int32(len(dst))
		}
	case *array.Float64:
		for i, f := range a.Values()[first:][:len(ends)] {
			dst = s.appendFloat(dst, f, 64)
			ends[i] = int32(len(dst))
		}
	case *array.Decimal128:
		scale := int(a.DataType().(*arrow.Decimal128Type).Scale)
		for i, n := range a.Values()[first:][:len(ends)] {
			dst = appendDecimal(dst, n, scale, s == SparkJSON)
			ends[i] = int32(len(dst))
		}
	case *array.Date32:
		for i, day := range a.Values()[first:][:len(ends)] {
			dst = s.appendDate(dst, int64(day))
			ends[i] = int32(len(dst))
		}
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		for i, value := range a.Values()[first:][:len(ends)] {
			dst = s.appendTimestamp(dst, int64(value), t)
			ends[i] = int32(len(dst))
		}
	default:
		for i := range ends {
			dst = s.Append(dst, a, first+i)
			ends[i] = int32(len(dst))
		}
	}
	return dst
}

func appendIntegers[N arrow.IntType](dst []byte, values []N, ends []int32) []byte {
	for i, n := range values[:len(ends)] {
		dst = appendInt(dst, int64(n))
		ends[i] = int32(len(dst))
	}
	return dst
}

var booleanWords = [2]uint64{'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32, 't' | 'r'<<8 | 'u'<<16 | 'e'<<24}
