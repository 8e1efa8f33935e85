package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"hash"
	"hash/crc32"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr/md5lanes"
)

func digestFunctions() map[string]function {
	return map[string]function{
		"hex":   {1, 1, (*binder).hex},
		"md5":   plain(stringType, md5Sums, binaryType),
		"sha1":  plain(stringType, writes(sha1Sum), binaryType),
		"sha2":  plain(stringType, sha2Sums, binaryType, intType),
		"crc32": plain(bigintType, pure1(func(s string) int64 { return int64(crc32.ChecksumIEEE(asBytes(s))) }), binaryType),
	}
}

// These have the two digits of each byte as a word, in lower case and in upper.
var lowerHex, upperHex = hexPairs("0123456789abcdef"), hexPairs("0123456789ABCDEF")

func hexPairs(digits string) *[256]uint16 {
	var pairs [256]uint16
	for i := range pairs {
		pairs[i] = uint16(digits[i>>4]) | uint16(digits[i&15])<<8
	}
	return &pairs
}

func appendHex(dst, data []byte, pairs *[256]uint16) []byte {
	dst = slices.Grow(dst, 2*len(data))
	to := dst[len(dst):][:2*len(data)]
	dst = dst[:len(dst)+len(to)]
	for ; len(data) >= 4 && len(to) >= 8; data, to = data[4:], to[8:] {
		binary.LittleEndian.PutUint64(to, uint64(pairs[data[0]])|uint64(pairs[data[1]])<<16|uint64(pairs[data[2]])<<32|uint64(pairs[data[3]])<<48)
	}
	for i, last := range data {
		binary.LittleEndian.PutUint16(to[2*i:], pairs[last])
	}
	return dst
}

func (b *binder) hex(args []*node) *node {
	if isNumeric(args[0].typ) {
		return b.apply(stringType, writes(func(dst []byte, n int64) ([]byte, error) {
			digits := appendHex(make([]byte, 0, 16), binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(n)), upperHex)
			return append(dst, digits[bits.LeadingZeros64(uint64(n)|1)/4:]...), nil
		}), b.coerce(args[0], bigintType))
	}
	return b.apply(stringType, writes(func(dst []byte, s string) ([]byte, error) { return appendHex(dst, asBytes(s), upperHex), nil }), b.coerce(args[0], binaryType))
}

func md5Sums(c *call) (arrow.Array, error) {
	const digits = 2 * md5.Size
	values, offsets, data := textsOf(c.args[0]), make([]int32, c.rows+1), make([]byte, 0, digits*c.valid.count())
	messages, sums := make([]string, min(c.rows, blockRows)), make([][md5.Size]byte, min(c.rows, blockRows))
	err := c.eachBlock(func(start, end int) error {
		count := 0
		for row := start; row < end; row++ {
			messages[count] = values.at(row)
			count += int(bit(c.valid.has(row)))
			offsets[row+1] = int32(len(data) + digits*count)
		}
		md5lanes.Sums(sums, messages[:count])
		data = appendHex(data, unsafe.Slice(&sums[0][0], count*md5.Size), lowerHex)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets), data}), nil
}

func sha1Sum(dst []byte, s string) ([]byte, error) {
	sum := sha1.Sum(asBytes(s))
	return appendHex(dst, sum[:], lowerHex), nil
}

func sha2Sums(c *call) (arrow.Array, error) {
	values, sizes := textsOf(c.args[0]), operandOf[int64](c.args[1])
	hashes := map[int64]hash.Hash{0: sha256.New(), 224: sha256.New224(), 256: sha256.New(), 384: sha512.New384(), 512: sha512.New()}
	sum := make([]byte, 0, sha512.Size)
	return eachText(c, func(dst []byte, row int) ([]byte, error) {
		h := hashes[sizes.at(row)]
		if h == nil {
			return nil, errNull
		}
		h.Reset()
		h.Write(asBytes(values.at(row)))
		return appendHex(dst, h.Sum(sum), lowerHex), nil
	})
}
