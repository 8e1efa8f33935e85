package expr

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cespare/xxhash/v2"

	"github.com/levee/levee/internal/types"
)

// A hasher mixes bytes into a seed.
type hasher func(data []byte, seed uint64) uint64

func hashFunctions() map[string]function {
	return map[string]function{
		"hash":     hashes(intType, murmur3),
		"xxhash64": hashes(bigintType, xxHash),
	}
}

// hashes is a function in which each value's hash is the seed of the next, and a null changes nothing.
func hashes(result arrow.DataType, mix hasher) function {
	const firstSeed = 42
	return function{1, many, func(b *binder, args []*node) *node {
		for _, arg := range args {
			if !Orderable(arg.typ) || HoldsInterval(arg.typ) {
				return b.mismatch(arg)
			}
		}
		return b.add(&node{op: opCallOnNull, typ: result, args: args, kernel: func(c *call) (arrow.Array, error) {
			cells := make([]cellHasher, len(c.args))
			for i, arg := range c.args {
				cells[i] = mix.cells(arg)
			}
			return eachRow(c, func(row int) (int64, error) {
				seed := uint64(firstSeed)
				for _, cell := range cells {
					seed = cell(row, seed)
				}
				return int64(seed), nil
			})
		}})
	}}
}

// A cellHasher mixes a row of a vector into a seed.
type cellHasher func(row int, seed uint64) uint64

func (mix hasher) cells(arr arrow.Array) cellHasher {
	if isNull(arr.DataType()) || arr.NullN() == arr.Len() {
		return func(_ int, seed uint64) uint64 { return seed }
	}
	value := mix.values(arr)
	if arr.NullN() == 0 && arr.Len() > 1 {
		return value
	}
	valid, mask := validity(arr, arr.Len()), rowMask(arr.Len())
	return func(row int, seed uint64) uint64 {
		if !valid.has(row & mask) {
			return seed
		}
		return value(row&mask, seed)
	}
}

// values is cells for rows that are not null. It mixes in the bytes that Spark does.
func (mix hasher) values(arr arrow.Array) cellHasher {
	var words []int64
	t := arr.DataType()
	switch {
	case t.ID() == arrow.STRUCT:
		fields := make([]cellHasher, len(parts(t)))
		for i := range fields {
			fields[i] = mix.cells(arr.(*array.Struct).Field(i))
		}
		return func(row int, seed uint64) uint64 {
			for _, field := range fields {
				seed = field(row, seed)
			}
			return seed
		}
	case isList(t):
		lists := arr.(*array.List)
		element := mix.cells(lists.ListValues())
		return func(row int, seed uint64) uint64 {
			for at, end := lists.ValueOffsets(row); at < end; at++ {
				seed = element(int(at), seed)
			}
			return seed
		}
	case isString(t) || isBinary(t):
		values := textsOf(arr)
		return func(row int, seed uint64) uint64 { return mix(asBytes(values.at(row)), seed) }
	case isDecimal(t) && types.AsDecimal(t).Precision > longDigits:
		values, buffer := raw[decimal](arr), make([]byte, 16)
		return func(row int, seed uint64) uint64 { return mix(twosComplement(buffer, values[row]), seed) }
	case isDecimal(t):
		words = wordsOf(arr, decimal.LowBits)
	case isBoolean(t):
		words = wordsOf(arr, func(x bool) uint64 { return uint64(bit(x)) })
	case t.ID() == arrow.FLOAT32:
		words = wordsOf(arr, func(x float64) uint64 { return uint64(math.Float32bits(float32(math.Float64frombits(floatBits(x))))) })
	case t.ID() == arrow.FLOAT64:
		words = wordsOf(arr, floatBits)
	default:
		words = unpack[int64](arr)
	}
	buffer, size := make([]byte, 8), min(max(width(t), 4), 8)
	return func(row int, seed uint64) uint64 {
		binary.LittleEndian.PutUint64(buffer, uint64(words[row]))
		return mix(buffer[:size], seed)
	}
}

func wordsOf[T scalar](arr arrow.Array, word func(T) uint64) []int64 {
	words := make([]int64, arr.Len())
	for i, x := range unpack[T](arr) {
		words[i] = int64(word(x))
	}
	return words
}

// twosComplement gives the fewest big-endian bytes that hold a number and its sign, in a buffer of 16.
func twosComplement(buffer []byte, x decimal) []byte {
	binary.BigEndian.PutUint64(buffer, uint64(x.HighBits()))
	binary.BigEndian.PutUint64(buffer[8:], x.LowBits())
	for len(buffer) > 1 && int8(buffer[0]) == int8(buffer[1])>>7 {
		buffer = buffer[1:]
	}
	return buffer
}

// murmur3 is the 32-bit hash with Spark's ending, in which each last byte is a signed word of its own.
func murmur3(data []byte, seed uint64) uint64 {
	h, size := uint32(seed), uint32(len(data))
	for len(data) > 0 {
		word, used := uint32(int8(data[0])), 1
		if len(data) >= 4 {
			word, used = binary.LittleEndian.Uint32(data), 4
		}
		h = bits.RotateLeft32(h^bits.RotateLeft32(word*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
		data = data[used:]
	}
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return uint64(int32(h ^ h>>16))
}

// xxHash is XXH64. The library takes a seed only through a digest, which costs more than hashing a short value.
func xxHash(data []byte, seed uint64) uint64 {
	const p1, p2, p3, p4, p5 = 0x9e3779b185ebca87, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9, 0x85ebca77c2b2ae63, 0x27d4eb2f165667c5
	if len(data) >= 32 {
		var d xxhash.Digest
		d.ResetWithSeed(seed)
		_, _ = d.Write(data) // it never fails
		return d.Sum64()
	}
	h := seed + p5 + uint64(len(data))
	for ; len(data) >= 8; data = data[8:] {
		h = bits.RotateLeft64(h^bits.RotateLeft64(binary.LittleEndian.Uint64(data)*p2, 31)*p1, 27)*p1 + p4
	}
	if len(data) >= 4 {
		h, data = bits.RotateLeft64(h^uint64(binary.LittleEndian.Uint32(data))*p1, 23)*p2+p3, data[4:]
	}
	for _, last := range data {
		h = bits.RotateLeft64(h^uint64(last)*p5, 11) * p1
	}
	h = (h ^ h>>33) * p2
	h = (h ^ h>>29) * p3
	return h ^ h>>32
}
