package textconv

import (
	"encoding/binary"
	"math/bits"
)

// The helpers here treat eight bytes of text as one word, the first byte
// lowest. All are small enough to be inlined into the column loops.

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
	highBits = 0x80 * eachByte
)

// A window shows a field and whatever follows it. Offsets into it are taken
// modulo 32, which proves to the compiler that they are in bounds.
type window [40]byte

func windowAt(data []byte, start int) *window {
	end := start + len(window{})
	return (*window)(data[start:end:end])
}

func (w *window) at(i int) byte { return w[i&31] }

func (w *window) word(i int) uint64 {
	i &= 31
	return binary.LittleEndian.Uint64(w[i : i+8 : i+8])
}

// digits is word with each of '0' to '9' turned into its value.
func (w *window) digits(i int) uint64 { return w.word(i) ^ zeros }

// notDigits is zero if no byte of x is above 9. Otherwise its lowest set bit is
// in the first such byte.
func notDigits(x uint64) uint64 { return ((x + 0x76*eachByte) | x) & highBits }

// leadingDigits counts the bytes of x before the first that is above 9.
func leadingDigits(x uint64) int { return bits.TrailingZeros64(notDigits(x)) >> 3 }

// eightDigits is the number that the digits of x spell.
func eightDigits(x uint64) uint64 {
	x = (x * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	x = (x * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return x * (10000<<32 + 1) >> 32
}

// alignRight keeps the bytes of x that belong to a text of n bytes, whose last
// word it is, and puts zeros before them.
func alignRight(x uint64, n int) uint64 { return x << (uint(-8*n) & 63) }

// firstBytes[n] masks the first n bytes of four consecutive words.
var firstBytes = func() (masks [33][4]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (i % 8 * 8)
		}
	}
	return masks
}()

// blend takes the bytes under mask from a and the others from b.
func blend(a, b, mask uint64) uint64 { return (a^b)&mask ^ b }

// bit is 1 or 0, without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// powersOfTen holds every power that fits a uint64.
var powersOfTen = func() (powers [maxDigits + 1]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1] * 10
	}
	return powers
}()

// maxDigits is how many digits always fit a uint64.
const maxDigits = 19
