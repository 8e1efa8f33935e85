package pqread

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"
)

// slack is the spare capacity after a buffer that lets loops over it move
// whole words without regard for its end.
const slack = 64

// runs walks the RLE and bit-packed runs that hold levels, dictionary indexes
// and booleans. It yields a block at a time because six bytes can stand for
// two billion values, which parquet-go's decoder would allocate at once.
type runs struct {
	data   []byte // after the current run
	width  uint
	left   int    // values left in the current run
	packed []byte // all of a packed run, and slack bytes more; nil in an RLE run
	at     int    // of the next value in packed
	value  int32  // of an RLE run
}

func (r *runs) reset(data []byte, width uint) { *r = runs{data: data, width: width} }

// resetBits reads plain booleans, which are one packed run with no header.
func (r *runs) resetBits(data []byte) { *r = runs{width: 1, packed: padded(data), left: 8 * len(data)} }

// padded returns data and slack arbitrary bytes more.
func padded(data []byte) []byte {
	if cap(data)-len(data) < slack {
		data = append(make([]byte, 0, len(data)+slack), data...)
	}
	return data[:len(data)+slack]
}

// advance moves on to a run that has values left.
func (r *runs) advance() error {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header > math.MaxUint32 {
			return errFewerValues
		}
		data, count := r.data[n:], header>>1
		r.packed, r.value, r.at = nil, 0, 0
		size := int(r.width+7) / 8
		switch {
		case header&1 == 0:
			if size > len(data) {
				return errFewerValues
			}
			for i, b := range data[:size] {
				r.value |= int32(b) << (8 * i)
			}
		case r.width == 0:
			count *= 8
		case count*uint64(r.width) <= uint64(len(data)):
			size = int(count * uint64(r.width))
			r.packed, count = padded(data[:size]), count*8
		default: // Some writers do not pad the last group.
			size = len(data)
			r.packed, count = padded(data), uint64(size)*8/uint64(r.width)
		}
		r.data, r.left = data[size:], int(min(count, math.MaxInt32))
	}
	return nil
}

func (r *runs) pass(n int) { r.left, r.at = r.left-n, r.at+n }

// passIfAll passes over the next n values if one run says that all are value.
func (r *runs) passIfAll(n int, value uint8) bool {
	all := r.advance() == nil && r.packed == nil && r.left >= n && r.value == int32(value)
	if all {
		r.pass(n)
	}
	return all
}

// packedValue returns value i of a packed run.
func packedValue(packed []byte, i int, width uint) int32 {
	bit := uint(i) * width
	return int32(binary.LittleEndian.Uint64(packed[bit>>3:]) >> (bit & 7) & (1<<(width&63) - 1))
}

// read fills dst.
func (r *runs) read(dst []int32) error {
	for len(dst) > 0 {
		if err := r.advance(); err != nil {
			return err
		}
		out := dst[:min(len(dst), r.left)]
		if r.packed != nil {
			r.unpack(out)
		} else {
			fillWith(out, r.value)
		}
		r.pass(len(out))
		dst = dst[len(out):]
	}
	return nil
}

// pick passes over a stretch of values, and puts those that it picks in dst.
func (r *runs) pick(dst []int32, s stretch) error {
	if s.all {
		return r.read(dst)
	}
	for done, next := 0, 0; done < s.length; {
		if err := r.advance(); err != nil {
			return err
		}
		n := min(s.length-done, r.left)
		end, shift := s.base+int32(done+n), r.at-done-int(s.base)
		packed, width := r.packed, r.width
		for ; next < len(s.picks) && s.picks[next] < end; next++ {
			if dst[next] = r.value; packed != nil {
				dst[next] = packedValue(packed, int(s.picks[next])+shift, width)
			}
		}
		r.pass(n)
		done += n
	}
	return nil
}

// readLevels fills dst with levels of at most limit, which is as wide as they are.
func (r *runs) readLevels(dst []uint8, limit uint8) error {
	var highest int32
	for rest := dst; len(rest) > 0; {
		if err := r.advance(); err != nil {
			return err
		}
		n := min(len(rest), r.left)
		switch word := uint64(uint8(r.value)) * 0x0101010101010101; {
		case r.packed != nil:
			r.unpackLevels(rest[:n])
		case n <= 32 && len(rest) >= 32: // what follows is overwritten later
			for short, i := rest[:32], 0; i < 32; i += 8 {
				binary.LittleEndian.PutUint64(short[i:], word)
			}
		default:
			fillWith(rest[:n], uint8(word))
		}
		highest, rest = max(highest, r.value), rest[n:]
		r.pass(n)
	}
	for level := int(limit) + 1; level < 1<<r.width; level++ {
		if bytes.IndexByte(dst, uint8(level)) >= 0 {
			highest = int32(level)
		}
	}
	if highest > int32(limit) {
		return corruptf("level %d where the schema allows %d", highest, limit)
	}
	return nil
}

// unpack fills dst from the current packed run, which has enough values.
func (r *runs) unpack(dst []int32) {
	i := 0
	for ; (r.at+i)&7 != 0 && i < len(dst); i++ {
		dst[i] = packedValue(r.packed, r.at+i, r.width)
	}
	if whole := (len(dst) - i) &^ 7; whole > 0 {
		bitpack.Unpack(dst[i:i+whole], r.packed[(r.at+i)/8*int(r.width):], r.width)
		i += whole
	}
	for ; i < len(dst); i++ {
		dst[i] = packedValue(r.packed, r.at+i, r.width)
	}
}

// unpackLevels is unpack for values of up to 8 bits. It spreads eight at a time over a word:
// four to each half, then two to each quarter, then one to each byte.
func (r *runs) unpackLevels(dst []uint8) {
	i, packed, width := 0, r.packed, r.width&15
	for ; (r.at+i)&7 != 0 && i < len(dst); i++ {
		dst[i] = uint8(packedValue(packed, r.at+i, width))
	}
	for from := (r.at + i) / 8; width == 1 && i+8 <= len(dst); i, from = i+8, from+1 {
		const each, own, carry = 0x0101010101010101, 0x8040201008040201, 0x7f7f7f7f7f7f7f7f
		binary.LittleEndian.PutUint64(dst[i:], (uint64(packed[from])*each&own+carry)>>7&each)
	}
	if i == len(dst) {
		return
	}
	four, two, single := uint64(1)<<(4*width)-1, (uint64(1)<<(2*width)-1)*0x1_00000001, (uint64(1)<<width-1)*0x1_0001_0001_0001
	for from := (r.at + i) / 8 * int(width); i+8 <= len(dst); i, from = i+8, from+int(width) {
		w := binary.LittleEndian.Uint64(packed[from:])
		w = w&four | w>>(4*width)&four<<32
		w = w&two | w>>(2*width)&two<<16
		binary.LittleEndian.PutUint64(dst[i:], w&single|w>>width&single<<8)
	}
	for ; i < len(dst); i++ {
		dst[i] = uint8(packedValue(packed, r.at+i, width))
	}
}

func fillWith[T any](dst []T, v T) {
	n := min(len(dst), 32)
	for i := range dst[:n] {
		dst[i] = v
	}
	for n < len(dst) {
		n += copy(dst[n:], dst[:n])
	}
}
