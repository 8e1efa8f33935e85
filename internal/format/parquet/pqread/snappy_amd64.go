//go:build !purego

package pqread

import (
	"encoding/binary"
	"sync"
)

// Pages of numbers and short text compress to elements of a few bytes, on which a decoder
// that branches by their kind is mostly wrong. This one first describes, with vectors, the
// element that would start at each byte of a block, and then copies without branching.
const (
	snappyBlockBytes = 2048
	snappyTableBytes = snappyBlockBytes + 128 // elements reach into the next block
	snappyHistory    = 16                     // the last bytes of output, which stay in a register
	snappyMargin     = 96                     // that the vector code may touch after an element's start
)

// snappyBlock is laid out for the assembly.
//
//nolint:unused // only the assembly reads its fields
type snappyBlock struct {
	size   [snappyTableBytes]uint8  // of the element
	pair   [snappyTableBytes]uint8  // of it and the next together, if its own is at most 16
	length [snappyTableBytes]uint8  // of its output, less 1; 255 if it is left to snappyElement
	mask   [snappyTableBytes]uint16 // where its mask is in snappyMasks, in bytes
	far    [snappyTableBytes]uint16 // the offset of a copy from before the history, or 0
}

// snappyMasks make the next history, by the offset of a copy from this one (or 0) and by the
// length less 1. A byte that must be loaded from memory has its high bit set.
var snappyMasks = sync.OnceValue(func() (masks *[snappyHistory + 1][snappyHistory][snappyHistory]uint8) {
	masks = new([snappyHistory + 1][snappyHistory][snappyHistory]uint8)
	for offset := range masks {
		for length := 1; length <= snappyHistory; length++ {
			for i := range snappyHistory {
				from := i + length
				if added := from - snappyHistory; added >= 0 && offset == 0 {
					from = 0x80
				} else if added >= 0 {
					from = snappyHistory - offset + added%offset
				}
				masks[offset][length-1][i] = uint8(from)
			}
		}
	}
	return masks
})

// describeSnappy describes the first n bytes of src, rounded up to 32, and all but the pairs of 32 more.
//
//go:noescape
func describeSnappy(block *snappyBlock, src *byte, n int)

// copySnappy decodes elements of the block at src from at on, until one starts at end, is
// not for it, or would be written after limit. It returns where it stopped.
//
//go:noescape
func copySnappy(block *snappyBlock, src *byte, at, end int, dst *byte, written, limit int, masks *byte) (newAt, newWritten int)

// tryDecodeSnappy reports whether the elements are sound and fill dst exactly.
func tryDecodeSnappy(dst, elements []byte) bool {
	if !hasVectors {
		return false
	}
	var block snappyBlock
	start, end, at, written := 0, 0, 0, 0
	for at < len(elements) {
		if min(at, written) >= snappyHistory && written+snappyMargin <= len(dst) && at+snappyMargin < len(elements) && !isLongLiteral(elements[at]) {
			if at >= end {
				start, end = at, min(at+snappyBlockBytes, len(elements)-snappyMargin)
				describeSnappy(&block, &elements[start], end-start)
			}
			at, written = copySnappy(&block, &elements[start], at-start, end-start, &dst[0], written, len(dst)-snappyMargin, &snappyMasks()[0][0][0])
			if at += start; at >= end {
				continue
			}
		}
		size, length := snappyElement(dst, written, elements[at:])
		if size == 0 {
			return false
		}
		at, written = at+size, written+length
	}
	return written == len(dst)
}

func isLongLiteral(tag byte) bool { return tag&3 == 0 && tag>>2 >= 60 }

// snappyElement decodes the first element of src to dst[at:]. Its size is 0 if it is not sound.
func snappyElement(dst []byte, at int, src []byte) (size, length int) {
	var head [5]byte
	copy(head[:], src)
	after, offset := int(binary.LittleEndian.Uint32(head[1:])), 0
	switch length = int(head[0]>>2) + 1; head[0] & 3 {
	case 0:
		if size = 1; length > 60 {
			size, length = length-59, after&(1<<(8*(length-60))-1)+1
		}
		if size+length > len(src) || length > len(dst)-at {
			return 0, 0
		}
		return size + copy(dst[at:], src[size:size+length]), length
	case 1:
		size, length, offset = 2, int(head[0]>>2&7)+4, int(head[0]>>5)<<8|after&0xff
	case 2:
		size, offset = 3, after&0xffff
	default:
		size, offset = 5, after
	}
	if size > len(src) || length > len(dst)-at || offset == 0 || offset > at {
		return 0, 0
	}
	for end := at; end < at+length; {
		end += copy(dst[end:at+length], dst[at-offset:end])
	}
	return size, length
}
