package join

import (
	"hash/maphash"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A hasher gives values that are equal in SQL the same hash. Its random seed
// keeps any fixed set of keys from being a bad case.
type hasher struct {
	seed maphash.Seed
	salt uint64
}

func newHasher() hasher {
	seed := maphash.MakeSeed()
	return hasher{seed, maphash.String(seed, "")}
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0xd6e8feb86659fd93
	return hash ^ hash>>32
}

// rows hashes the columns together.
func (h hasher) rows(columns []arrow.Array, rows int) []uint64 {
	hashes := make([]uint64, rows)
	for i, column := range columns {
		if i == 0 {
			h.words(hashes, column)
			for row, word := range hashes {
				hashes[row] = mix(h.salt, word)
			}
			continue
		}
		words := make([]uint64, rows)
		h.words(words, column)
		for row, word := range words {
			hashes[row] = mix(hashes[row], word)
		}
	}
	return hashes
}

// words sets a word for each value. They start out as zero.
func (h hasher) words(words []uint64, arr arrow.Array) {
	if len(words) == 0 {
		return
	}
	switch a := arr.(type) {
	case *array.Null:
	case *array.Boolean:
		for row := range words {
			if a.Value(row) {
				words[row] = 1
			}
		}
	case *array.Float32:
		floatWords(words, a.Float32Values())
	case *array.Float64:
		floatWords(words, a.Float64Values())
	case *array.Decimal128:
		for row, value := range a.Values() {
			words[row] = mix(h.salt, uint64(value.HighBits())) ^ value.LowBits()
		}
	case array.BinaryLike:
		h.textWords(words, a)
	case *array.Struct:
		fields := make([]arrow.Array, a.NumField())
		for i := range fields {
			fields[i] = a.Field(i)
		}
		copy(words, h.rows(fields, len(words)))
	case array.ListLike:
		h.listWords(words, a)
	default:
		integerWords(words, arr.Data())
	}
	if arr.NullN() > 0 {
		for row := range words {
			if arr.IsNull(row) {
				words[row] = h.salt
			}
		}
	}
}

// floatWords makes one value of both zeros, and one of all NaNs.
func floatWords[T float32 | float64](words []uint64, values []T) {
	for row, value := range values {
		if f := float64(value); math.IsNaN(f) {
			words[row] = math.MaxUint64
		} else if f != 0 {
			words[row] = math.Float64bits(f)
		}
	}
}

func (h hasher) textWords(words []uint64, arr array.BinaryLike) {
	content, first := arr.ValueBytes(), arr.ValueOffset64(0)
	for row := range words {
		words[row] = maphash.Bytes(h.seed, content[arr.ValueOffset64(row)-first:][:arr.ValueLen(row)])
	}
}

func (h hasher) listWords(words []uint64, list array.ListLike) {
	elements := h.rows([]arrow.Array{list.ListValues()}, list.ListValues().Len())
	for row := range words {
		start, end := list.ValueOffsets(row)
		for _, element := range elements[start:end] {
			words[row] = mix(words[row], element)
		}
	}
}

func integerWords(words []uint64, data arrow.ArrayData) {
	switch data.DataType().(arrow.FixedWidthDataType).Bytes() {
	case 1:
		widen[uint8](words, data)
	case 2:
		widen[uint16](words, data)
	case 4:
		widen[uint32](words, data)
	default:
		copy(words, arrow.GetValues[uint64](data, 1))
	}
}

func widen[T uint8 | uint16 | uint32](words []uint64, data arrow.ArrayData) {
	for row, value := range arrow.GetValues[T](data, 1) {
		words[row] = uint64(value)
	}
}
