package pqread

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack"
)

// slack is the spare capacity after a buffer that lets loops over it move
// whole words without regard for its end.
const slack = 32

// runs walks the RLE and bit-packed runs that hold levels, dictionary indexes
// and booleans. It yields a block at a time because six bytes can stand for
// two billion values, which parquet-go's decoder would allocate at once.
type runs struct {
	data   []byte // after the current run
	width  uint
	left   int    // values left in the current run
	packed []byte // a packed run's groups that are not yet unpacked; nil in an RLE run
	value  int32  // of an RLE run
	group  [8]int32
	spare  int // values at the end of group that are still to be given
}

func (r *runs) reset(data []byte, width uint) { *r = runs{data: data, width: width} }

// resetBits reads plain booleans, which are one packed run with no header.
func (r *runs) resetBits(data []byte) { *r = runs{width: 1, packed: data, left: 8 * len(data)} }

// advance moves on to a run that has values left.
func (r *runs) advance() error {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header > math.MaxUint32 {
			return errFewerValues
		}
		data, count := r.data[n:], header>>1
		r.packed, r.value, r.spare = nil, 0, 0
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
		default: // Some writers do not pad the last group.
			size = int(min(count*uint64(r.width), uint64(len(data))))
			r.packed, count = data[:size], uint64(size)*8/uint64(r.width)
		}
		r.data, r.left = data[size:], int(min(count, math.MaxInt32))
	}
	return nil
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
		r.left -= len(out)
		dst = dst[len(out):]
	}
	return nil
}

// readLevels fills dst with levels of at most limit. work is as long as dst.
func (r *runs) readLevels(dst []uint8, limit uint8, work []int32) error {
	for len(dst) > 0 {
		if err := r.advance(); err != nil {
			return err
		}
		out, highest := dst[:min(len(dst), r.left)], r.value
		if r.packed != nil {
			r.unpack(work[:len(out)])
			for i, level := range work[:len(out)] {
				out[i], highest = uint8(level), max(highest, level)
			}
		} else {
			fillWith(out, uint8(r.value))
		}
		if highest > int32(limit) {
			return corruptf("level %d where the schema allows %d", highest, limit)
		}
		r.left -= len(out)
		dst = dst[len(out):]
	}
	return nil
}

// unpack fills dst from the current packed run, which has enough values.
func (r *runs) unpack(dst []int32) {
	n := copy(dst, r.group[len(r.group)-r.spare:])
	r.spare -= n
	dst = dst[n:]
	whole := len(dst) &^ 7
	if whole > 0 {
		r.unpackGroups(dst[:whole])
	}
	if whole < len(dst) {
		r.unpackGroups(r.group[:])
		r.spare = len(r.group) - copy(dst[whole:], r.group[:])
	}
}

func (r *runs) unpackGroups(dst []int32) {
	src, size := r.packed, len(dst)/8*int(r.width)
	r.packed = src[min(size, len(src)):]
	if cap(src) < size+bitpack.PaddingInt32 {
		src = append(make([]byte, 0, size+bitpack.PaddingInt32), src[:min(size, len(src))]...)
	}
	bitpack.Unpack(dst, src[:size+bitpack.PaddingInt32], r.width)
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
