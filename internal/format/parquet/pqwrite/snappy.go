package pqwrite

import (
	"encoding/binary"
	"math/bits"

	"github.com/klauspost/compress/s2"
)

// Columns are full of short matches, on which a general Snappy encoder spends
// its time in mispredicted branches. The methods here list the matches of a
// block, then emit them, and neither pass branches on what it finds.

// snappyMethod is a way to make the elements of a Snappy block.
type snappyMethod int

const (
	byLibrary snappyMethod = iota
	// asLiteral leaves the bytes as they are, for the caller to announce.
	asLiteral
	// byLanes looks for a match at every byte. It needs hasLanes.
	byLanes
	// byNeighbours matches each 64-bit value with the one before, as suits sorted keys.
	byNeighbours
	// byWords+n looks for a match only at byte n of each 64-bit value.
	byWords
)

const (
	// maxBlockBytes lets positions and distances have 16 bits.
	maxBlockBytes = 1<<16 - 1
	minMatch      = 4
	// Emitting a match reads lookBack bytes before it and before its source, and
	// lookAhead bytes from its start. All of those must be inside the block.
	lookBack  = 8
	lookAhead = 32

	wordHashBits = 13
)

// match says that length bytes, minMatch to lookAhead of them, repeat those
// distance bytes before. Its position in the block is at-origin, modulo 2^16.
type match struct{ at, distance, length uint16 }

type searchSpace struct {
	lanes   laneSpace
	recent  [1 << wordHashBits]uint16
	matches [maxBlockBytes/8 + 1]match
}

// encode returns the elements for src, valid until s is next used to compress.
func (m snappyMethod) encode(src []byte, s *scratch) []byte {
	switch m {
	case asLiteral:
		return src
	case byNeighbours:
		return encodeByNeighbours(resize(&s.compressed, len(src)+len(src)/8+32), src)
	case byLibrary:
		block := s2.EncodeSnappy(resize(&s.compressed, s2.MaxEncodedLen(len(src))), src)
		_, n := binary.Uvarint(block)
		return block[n:]
	}
	if s.search == nil {
		s.search = new(searchSpace)
	}
	dst := s.compressed[:0]
	if m == byLanes {
		dst, src = s.search.lanes.appendBlocks(dst, src)
	}
	for m >= byWords && len(src) > 0 {
		block := src[:min(len(src), maxBlockBytes&^7)]
		dst = appendBlock(dst, block, s.search.findWordMatches(block, int(m-byWords)), 0)
		src = src[len(block):]
	}
	s.compressed = appendLiteral(dst, src)
	return s.compressed
}

// neighbourForms has, for a word that differs from the one before in its low n bytes, the mask
// of those and the tags of their literal and of the copy of the rest.
var neighbourForms = func() (forms [8]struct{ mask, tags uint64 }) {
	for n := 1; n <= 8-minMatch; n++ {
		forms[n].mask, forms[n].tags = 1<<(8*n)-1, uint64(n-1)<<2|uint64((8-n-minMatch)<<2|1|8<<8)<<(8+8*n)
	}
	return forms
}()

// encodeByNeighbours needs room for nine bytes a word, and for the last few.
func encodeByNeighbours(dst, src []byte) []byte {
	words, at := cast[[8]byte](src), 0
	var before uint64
	if len(words) > 0 {
		before = ^binary.LittleEndian.Uint64(words[0][:])
	}
	for i := range words {
		word := binary.LittleEndian.Uint64(words[i][:])
		out, n := (*[9]byte)(dst[at:at+9]), (bits.Len64(word^before|1)+7)>>3
		if before = word; n > 8-minMatch {
			out[0] = 7 << 2
			binary.LittleEndian.PutUint64(out[1:], word)
			at += 9
			continue
		}
		form := &neighbourForms[n&7]
		binary.LittleEndian.PutUint64(out[:], word&form.mask<<8|form.tags)
		at += n + 3
	}
	return appendLiteral(dst[:at], src[8*len(words):])
}

// findWordMatches looks for a match at every eighth byte, starting from anchor.
func (s *searchSpace) findWordMatches(block []byte, anchor int) []match {
	if len(block) < lookBack+anchor+8+lookAhead {
		return nil
	}
	clear(s.recent[:])
	first := lookBack + anchor
	words := cast[[8]byte](block[first : len(block)-lookAhead+8])
	n := uint(0)
	for i := 1; i < len(words); i++ {
		word := binary.LittleEndian.Uint64(words[i][:])
		recent := &s.recent[word<<32*goldenRatio>>(64-wordHashBits)]
		source := int(*recent)
		*recent = uint16(i)
		length := uint(bits.TrailingZeros64(word^binary.LittleEndian.Uint64(words[source][:]))) / 8
		s.matches[n%uint(len(s.matches))] = match{uint16(first + 8*i), uint16(8 * (i - source)), uint16(length)}
		n += (length + 8 - minMatch) / 8
	}
	return s.matches[:n]
}

// appendBlock appends the elements of a block that has these matches, in order.
func appendBlock(dst, block []byte, matches []match, origin uint16) []byte {
	start := len(dst)
	// A copy is shorter than its match by a byte at least. Only a literal of
	// more than lookAhead bytes has a longer tag than that, of three bytes.
	written, consumed := emitMatches(extend(&dst, len(block)+len(block)/16+2*lookAhead), block, matches, origin)
	return appendLiteral(dst[:start+written], block[consumed:])
}

// emitMatchesPortable writes each match, grown backwards where it can be, and
// the literal before it. It returns how far it got in dst and in block.
func emitMatchesPortable(dst, block []byte, matches []match, origin uint16) (written, consumed int) {
	for _, m := range matches {
		at, distance := int(m.at-origin), int(m.distance)
		before := binary.LittleEndian.Uint64(block[at-8:]) ^ binary.LittleEndian.Uint64(block[at-distance-8:])
		grown := min(bits.LeadingZeros64(before)/8, at-consumed)
		literal, length := at-grown-consumed, int(m.length)+grown
		if literal > lookAhead {
			binary.LittleEndian.PutUint32(dst[written:], uint32(61<<2|(literal-1)<<8))
			written += 3 + copy(dst[written+3:], block[consumed:][:literal])
		} else { // an empty literal is overwritten
			dst[written] = byte(literal-1) << 2
			*(*[lookAhead]byte)(dst[written+1:]) = [lookAhead]byte(block[consumed:])
			written += literal + min(literal, 1)
		}
		element, size := (length-1)<<2|2|distance<<8, 3
		if (length-12)&(distance-2048) < 0 {
			element, size = (length-4)<<2|1|distance>>8<<5|distance<<8, 2
		}
		binary.LittleEndian.PutUint32(dst[written:], uint32(element))
		written, consumed = written+size, at+int(m.length)
	}
	return written, consumed
}

func appendLiteral(dst, literal []byte) []byte {
	if len(literal) == 0 {
		return dst
	}
	return append(appendLiteralTag(dst, len(literal)), literal...)
}

// appendLiteralTag announces n bytes, one or more, that follow as they are.
func appendLiteralTag(dst []byte, n int) []byte {
	const lengthInFourBytes = 63 << 2
	return binary.LittleEndian.AppendUint32(append(dst, lengthInFourBytes), uint32(n-1))
}
