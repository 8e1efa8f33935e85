package applied

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Key stands for the values of a row's key columns. It is the start of their SHA-256.
type Key [2]uint64

// KeyOf takes what an Encoder gives.
func KeyOf(encoded []byte) Key {
	sum := sha256.Sum256(encoded)
	return keyAt(sum[:])
}

func keyAt(data []byte) Key {
	return Key{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}
}

func (k Key) appendTo(data []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, k[0]), k[1])
}

// Compare orders keys as the ledger stores them.
func (k Key) Compare(other Key) int {
	switch {
	case k == other:
		return 0
	case k[0] < other[0] || k[0] == other[0] && k[1] < other[1]:
		return -1
	}
	return 1
}

// An Order is an encoded sequence and then a Rank. Orders compare as strings.
type Order string

// A Rank says what a change does, and orders the changes of one key and sequence.
type Rank byte

// The ranks, in order.
const (
	// Replaced is a delete that an upsert of the same sequence follows.
	Replaced Rank = iota
	Upsert
	Delete
)

// Rank is the last byte.
func (o Order) Rank() Rank { return Rank(o[len(o)-1]) }

// Sequence is all but the rank.
func (o Order) Sequence() string { return string(o[:len(o)-1]) }

// Kind is the same for types whose values are encoded alike. It is "" for a type that cannot be encoded.
func Kind(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Int32Type, *arrow.Int64Type:
		return "integer"
	case *arrow.Float32Type, *arrow.Float64Type:
		return "float"
	case *arrow.StringType:
		return "string"
	case *arrow.BinaryType:
		return "binary"
	case *arrow.BooleanType:
		return "boolean"
	case *arrow.Date32Type:
		return "date"
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return "timestamp_ntz"
		}
		return "timestamp"
	case *arrow.Decimal128Type:
		return fmt.Sprintf("decimal of scale %d", t.Scale)
	case *arrow.StructType:
		kinds := make([]string, t.NumFields())
		for i, f := range t.Fields() {
			if kinds[i] = Kind(f.Type); kinds[i] == "" {
				return ""
			}
		}
		return strings.Join(kinds, ", ")
	}
	return ""
}

const signBit = 1 << 63

// An Encoder appends the value of a row, in bytes that compare as the values do in SQL.
// It reports false for a null, also one in a struct.
type Encoder func(to []byte, row int) ([]byte, bool)

// Together encodes several columns, one after another.
func Together(encoders []Encoder) Encoder {
	return func(to []byte, row int) (_ []byte, ok bool) {
		for _, encode := range encoders {
			if to, ok = encode(to, row); !ok {
				return to, false
			}
		}
		return to, true
	}
}

// NewEncoder takes an array whose type has a Kind. With padded, spaces at the end of text do not count.
func NewEncoder(arr arrow.Array, padded bool) Encoder {
	var value func(to []byte, row int) []byte
	switch a := arr.(type) {
	case *array.Struct:
		fields := []Encoder{func(to []byte, row int) ([]byte, bool) { return to, a.IsValid(row) }}
		for i := range a.NumField() {
			fields = append(fields, NewEncoder(a.Field(i), false))
		}
		return Together(fields)
	case *array.Int64:
		value = func(to []byte, row int) []byte { return appendInteger(to, a.Value(row)) }
	case *array.String:
		value = func(to []byte, row int) []byte {
			if padded {
				return appendText(to, strings.TrimRight(a.Value(row), " "))
			}
			return appendText(to, a.Value(row))
		}
	default:
		value = func(to []byte, row int) []byte { return appendValue(to, arrays.Value(arr, row)) }
	}
	return func(to []byte, row int) ([]byte, bool) {
		if arr.IsNull(row) {
			return to, false
		}
		return value(to, row), true
	}
}

func appendInteger(to []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(to, uint64(n)^signBit)
}

// appendText escapes each zero byte, so that the end sorts before any further byte.
func appendText(to []byte, text string) []byte {
	return append(append(to, strings.ReplaceAll(text, "\x00", "\x00\xff")...), 0, 0)
}

func appendValue(to []byte, value any) []byte {
	switch v := value.(type) {
	case int64:
		return appendInteger(to, v)
	case string:
		return appendText(to, v)
	case decimal128.Num:
		return binary.BigEndian.AppendUint64(appendInteger(to, v.HighBits()), v.LowBits())
	case float64:
		bits := math.Float64bits(v)
		switch {
		case math.IsNaN(v):
			bits = math.MaxUint64
		case v < 0:
			bits = ^bits
		default: // both zeros are one
			bits |= signBit
		}
		return binary.BigEndian.AppendUint64(to, bits)
	case bool:
		if v {
			return append(to, 1)
		}
	}
	return append(to, 0)
}

// Decode adds the first of some encoded values to a builder of their Kind, and gives the rest.
func Decode(to array.Builder, encoded string) (rest string, ok bool) {
	word := func(at int) uint64 { return binary.BigEndian.Uint64([]byte(encoded[at : at+8])) }
	var value any
	size := 8
	switch b := to.(type) {
	case *array.StructBuilder:
		b.Append(true)
		for i := range b.NumField() {
			if encoded, ok = Decode(b.FieldBuilder(i), encoded); !ok {
				return "", false
			}
		}
		return encoded, true
	case *array.StringBuilder, *array.BinaryBuilder:
		text, rest, ok := strings.Cut(encoded, "\x00\x00")
		arrays.Append(to, strings.ReplaceAll(text, "\x00\xff", "\x00"))
		return rest, ok
	case *array.BooleanBuilder:
		size = 1
	case *array.Decimal128Builder:
		size = 16
	}
	if len(encoded) < size {
		return "", false
	}
	switch to.(type) {
	case *array.BooleanBuilder:
		value = encoded[0] != 0
	case *array.Decimal128Builder:
		value = decimal128.New(int64(word(0)^signBit), word(8))
	case *array.Float32Builder, *array.Float64Builder:
		if value = math.Float64frombits(^word(0)); word(0)&signBit != 0 {
			value = math.Float64frombits(word(0) ^ signBit)
		}
	default:
		value = int64(word(0) ^ signBit)
	}
	arrays.Append(to, value)
	return encoded[size:], true
}
