//go:build !purego

package pqwrite

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	// Each step of a search waits for the one before, so laneCount blocks are
	// searched in turn, a step at a time, and the processor overlaps them.
	laneCount      = 8
	minLaneBytes   = 128
	laneHashBits   = 13
	laneTableBytes = 2 << laneHashBits
	laneMatches    = maxBlockBytes/minMatch + 1
)

// Every processor with these also has LZCNT.
var hasLanes = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// laneSpace is the state of findLaneMatches. Its positions are the low 16 bits of addresses.
type laneSpace struct {
	start      [laneCount]*byte
	matchBytes [laneCount]int
	recent     [laneCount][1 << laneHashBits]uint16 // the last position with each hash
	matches    [laneCount][laneMatches]match
}

//go:noescape
func findLaneMatches(space *laneSpace, size int, multiplier uint64)

//go:noescape
func emitMatchesAVX2(dst, src *byte, matches []match, origin uint16) (written, consumed int)

func emitMatches(dst, block []byte, matches []match, origin uint16) (written, consumed int) {
	if !hasLanes {
		return emitMatchesPortable(dst, block, matches, origin)
	}
	return emitMatchesAVX2(&dst[0], unsafe.SliceData(block), matches, origin)
}

// appendBlocks appends the elements for src and returns the few bytes that it left.
func (l *laneSpace) appendBlocks(dst, src []byte) (elements, rest []byte) {
	for len(src) >= laneCount*minLaneBytes {
		size := min(len(src)/laneCount, maxBlockBytes)
		for i := range laneCount {
			// Storing the address keeps src off the stack, where it could move.
			l.start[i] = &src[i*size]
			fill(l.recent[i][:], l.origin(i)+lookBack)
		}
		findLaneMatches(l, size, goldenRatio<<(64-8*minMatch)&(1<<64-1)) // hashes minMatch bytes
		for i := range laneCount {
			dst = appendBlock(dst, src[:size], l.matches[i][:l.matchBytes[i]/sizeOf[match]()], l.origin(i))
			src = src[size:]
		}
	}
	clear(l.start[:])
	return dst, src
}

func (l *laneSpace) origin(lane int) uint16 { return uint16(uintptr(unsafe.Pointer(l.start[lane]))) }
