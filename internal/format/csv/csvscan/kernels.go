package csvscan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// classifyPortable fills dst with the masks of the first len(dst) words of text,
// and reports whether they are all ASCII and whether they hold any quote.
func classifyPortable(dst []masks, text []byte, separator, quote byte) (ascii, quotes bool) {
	separatorLanes, quoteLanes := lowBits*uint64(separator), lowBits*uint64(quote)
	var allBytes, allQuotes uint64
	for i := range dst {
		word := (*[wordBytes]byte)(text[i*wordBytes:])
		var m masks
		for at := wordBytes - 8; at >= 0; at -= 8 {
			v := binary.LittleEndian.Uint64(word[at:])
			allBytes |= v
			m.separator = m.separator<<8 | zeroLanes(v^separatorLanes)
			m.quote = m.quote<<8 | zeroLanes(v^quoteLanes)
			m.cr = m.cr<<8 | zeroLanes(v^lowBits*'\r')
			m.lf = m.lf<<8 | zeroLanes(v^lowBits*'\n')
		}
		dst[i] = m
		allQuotes |= m.quote
	}
	return allBytes&highBits == 0, allQuotes != 0
}

// zeroLanes sets bit i for each byte i of v that is zero.
func zeroLanes(v uint64) uint64 {
	const gather = 0x0002040810204081 // moves the top bit of byte i to bit 56+i
	zero := highBits &^ (v&^highBits + ^uint64(highBits) | v)
	return zero * gather >> 56
}

// flattenPortable writes base plus the position of each set bit of words to dst,
// which has room for every bit, and returns how many it wrote.
func flattenPortable(dst []uint32, words []uint64, base uint32) int {
	n := 0
	for _, w := range words {
		for ; w != 0; w &= w - 1 {
			dst[n] = base + uint32(bits.TrailingZeros64(w))
			n++
		}
		base += wordBytes
	}
	return n
}

// Slack is the room that Undouble needs after its source and its result.
const Slack = 32

// Undouble copies text, in which every quote is doubled, to dst with each pair
// made single, and returns the length of the copy. It may read up to Slack
// bytes past text, within its capacity, and write as far past the copy.
func Undouble(dst, text []byte, quote byte) int {
	_, _ = dst[:len(text)+Slack], text[:len(text)+Slack]
	return undouble(dst, text, quote)
}

func undoublePortable(dst, text []byte, quote byte) int {
	n := 0
	for {
		i := bytes.IndexByte(text, quote)
		if i < 0 {
			return n + copy(dst[n:], text)
		}
		n += copy(dst[n:], text[:i+1])
		text = text[min(i+2, len(text)):]
	}
}
