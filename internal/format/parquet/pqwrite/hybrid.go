package pqwrite

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// maxIndexBits is the widest index that packIndices takes.
const maxIndexBits = 28

// appendLevels appends the levels of a version 1 page, which has none if the highest is zero.
func appendLevels(dst, levels []byte, highest int) []byte {
	if highest == 0 {
		return dst
	}
	start := len(dst)
	dst = appendHybrid(append(dst, 0, 0, 0, 0), levels, bits.Len(uint(highest)), packLevels)
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// appendHybrid appends values in Parquet's mix of runs and bit-packed groups of eight.
func appendHybrid[T byte | uint32](dst []byte, values []T, width int, pack func([]byte, []T, int) []byte) []byte {
	// A shorter run would save less than the two headers that it costs.
	step := 8 * max(8/width, 1)
	for len(values) > 0 {
		n := 0
		for n+step <= len(values) && !startsRun(values[n:n+step]) {
			n += step
		}
		if n+step > len(values) {
			n = len(values)
		}
		if n > 0 {
			dst = pack(binary.AppendUvarint(dst, uint64(n+7)/8<<1|1), values[:n], width)
			values = values[n:]
			continue
		}
		n = runLength(values)
		dst = binary.AppendUvarint(dst, uint64(n)<<1)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(values[0]))[:len(dst)+(width+7)/8]
		values = values[n:]
	}
	return dst
}

func startsRun[T byte | uint32](v []T) bool {
	return (v[0]^v[len(v)-1])|(v[0]^v[3])|(v[0]^v[5]) == 0 && allEqual(v)
}

func allEqual[T byte | uint32](v []T) bool {
	return bytes.Equal(cast[byte](v[1:]), cast[byte](v[:len(v)-1]))
}

func runLength[T byte | uint32](v []T) int {
	const stride = 128
	n := 1
	for n+stride <= len(v) && allEqual(v[n-1:n+stride]) {
		n += stride
	}
	for n < len(v) && v[n] == v[0] {
		n++
	}
	return n
}

// packLevels appends values of width bits, padded with zeros to a multiple of eight.
func packLevels(dst, values []byte, width int) []byte {
	at := len(dst)
	extend(&dst, (len(values)+7)/8*width+8)
	w := uint(width) & 15
	for ; len(values) > 0; at += width {
		var group uint64
		if len(values) >= 8 {
			group, values = binary.LittleEndian.Uint64(values), values[8:]
		} else {
			var padded [8]byte
			copy(padded[:], values)
			group, values = binary.LittleEndian.Uint64(padded[:]), nil
		}
		if width == 1 {
			dst[at] = byte(group * 0x0102040810204080 >> 56)
			continue
		}
		group = group&0x00ff00ff00ff00ff | group>>8&0x00ff00ff00ff00ff<<w
		group = group&0x0000ffff0000ffff | group>>16&0x0000ffff0000ffff<<(2*w)
		binary.LittleEndian.PutUint64(dst[at:], group&0xffffffff|group>>32<<(4*w))
	}
	return dst[:at]
}

// packIndices is packLevels for values of up to maxIndexBits bits.
func packIndices(dst []byte, values []uint32, width int) []byte {
	if width > maxIndexBits {
		panic("pqwrite: a dictionary outgrew its limit")
	}
	whole := len(values) &^ 7
	if whole < len(values) {
		var padded [8]uint32
		copy(padded[:], values[whole:])
		return packIndices(packIndices(dst, values[:whole], width), padded[:], width)
	}
	out := extend(&dst, whole/8*width+16)
	if width <= 16 {
		packNarrow(out, values, uint(width))
	} else {
		packWide(out, values, uint(width))
	}
	return dst[:len(dst)-16]
}

// packNarrow builds each group of eight in two words. Multiplying stands for
// shifting, which on amd64 has only one register for its count.
func packNarrow(out []byte, values []uint32, width uint) {
	one, two := uint64(1)<<width, uint64(1)<<(2*width)
	for at := uint(0); len(values) >= 8; at, values = at+width, values[8:] {
		low := uint64(values[0]) + uint64(values[1])*one + (uint64(values[2])+uint64(values[3])*one)*two
		high := uint64(values[4]) + uint64(values[5])*one + (uint64(values[6])+uint64(values[7])*one)*two
		over, under := bits.Mul64(high, two*two)
		if width == 16 {
			over = high
		}
		group := out[at : at+16]
		binary.LittleEndian.PutUint64(group, low|under)
		binary.LittleEndian.PutUint64(group[8:], over)
	}
}

func packWide(out []byte, values []uint32, width uint) {
	var pending uint64
	var at, used uint
	for ; len(values) >= 2; values = values[2:] {
		pending |= (uint64(values[0]) | uint64(values[1])<<(width&63)) << (used & 7)
		binary.LittleEndian.PutUint64(out[at:at+8], pending)
		used = used&7 + 2*width
		at += used / 8
		pending >>= used & 56
	}
}
