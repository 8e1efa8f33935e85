package expr

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cespare/xxhash/v2"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A hasher mixes bytes into a seed.
type hasher func(data []byte, seed uint64) uint64

func hashFunctions() map[string]function {
	return map[string]function{
		"hash": hashes(intType, murmur3),
		"xxhash64": hashes(bigintType, func(data []byte, seed uint64) uint64 {
			var d xxhash.Digest
			d.ResetWithSeed(seed)
			_, _ = d.Write(data) // it never fails
			return d.Sum64()
		}),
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
			return eachRow(c, func(row int) (int64, error) {
				seed := uint64(firstSeed)
				for _, arg := range c.args {
					seed = mix.cell(arg, row&rowMask(arg.Len()), seed)
				}
				return int64(seed), nil
			})
		}})
	}}
}

func (mix hasher) cell(arr arrow.Array, row int, seed uint64) uint64 {
	if arrays.IsNull(arr, row) {
		return seed
	}
	switch arr := arr.(type) {
	case *array.Struct:
		for i := range arr.NumField() {
			seed = mix.cell(arr.Field(i), row, seed)
		}
		return seed
	case *array.List:
		for _, at := range placesOf(arr, row, 0) {
			seed = mix.cell(arr.ListValues(), int(at), seed)
		}
		return seed
	}
	return mix(hashedBytes(arr.DataType(), valueAt(arr, row)), seed)
}

// hashedBytes gives the bytes that Spark hashes for a value.
func hashedBytes(t arrow.DataType, value any) []byte {
	var word uint64
	switch v := value.(type) {
	case string:
		return []byte(v)
	case bool:
		return []byte{bit(v), 0, 0, 0}
	case int64:
		word = uint64(v)
	case float64:
		if isNaN(v) {
			v = math.Float64frombits(0x7ff8 << 48)
		}
		if word = math.Float64bits(v); width(t) == 4 {
			word = uint64(math.Float32bits(float32(v)))
		}
		word *= uint64(bit(v != 0)) // -0.0 is 0.0
	case decimal:
		if word = v.LowBits(); types.AsDecimal(t).Precision > longDigits {
			return twosComplement(v.BigInt())
		}
	}
	return binary.LittleEndian.AppendUint64(nil, word)[:min(max(width(t), 4), 8)]
}

// twosComplement gives the fewest big-endian bytes that hold a number and its sign.
func twosComplement(x *big.Int) []byte {
	negative := x.Sign() < 0
	if negative {
		x.Not(x)
	}
	data := x.FillBytes(make([]byte, x.BitLen()/8+1))
	for i := 0; negative && i < len(data); i++ {
		data[i] = ^data[i]
	}
	return data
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
