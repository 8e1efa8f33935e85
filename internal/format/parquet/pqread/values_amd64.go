//go:build !purego

package pqread

import (
	"bytes"
	"math"
	"math/bits"
	"sync"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Each function here does what it can of the start of its input. It stops at anything
// unusual, such as damage or a buffer that is full, and its caller does the rest in Go.

var (
	hasVectors = cpu.X86.HasAVX2
	allKept    = bytes.Repeat([]byte{1}, blockEntries)
)

//go:noescape
func highestAVX2(indexes *int32, n int) uint32

//go:noescape
func gatherAVX2(dst, dict *byte, width int, indexes *int32, n int)

// A textSink is a [values] of byte arrays with room for more, laid out for the assembly.
type textSink struct {
	data *byte
	room int    // the most that data may hold, with slack after it
	end  *int32 // the last offset
}

//go:noescape
func gatherTextAVX2(to *textSink, indexes *int32, n int, offsets *int32, data *byte, longest int) (done int)

//go:noescape
func splitTextAVX2(to *textSink, keep *byte, n int, plain *byte, size int) (done, kept, used int)

//go:noescape
func spreadAVX2(slots unsafe.Pointer, width int, bitmap *byte, groups, present int, kept int32, sources *[256][8]int8)

// spreadSources say, for the validity of the slots in 32 bytes, from which 4 bytes each 4 come. The
// high bit marks a null. Slots are 4 bytes wide in the first table, and 8 in the second.
var spreadSources = sync.OnceValue(func() (tables *[2][256][8]int8) {
	tables = new([2][256][8]int8)
	for wide := range tables {
		for valid := range tables[wide] {
			for i := range 8 {
				slot := i >> wide
				tables[wide][valid][i] = int8(bits.OnesCount(uint(valid)&(1<<slot-1))<<wide | i&wide | ^valid>>slot<<7)
			}
		}
	}
	return tables
})

// trySpread takes a multiple of eight slots.
func trySpread[T signed](slots []T, bitmap []byte, present int, kept T) bool {
	width := int(unsafe.Sizeof(kept))
	if !hasVectors || width < 4 {
		return false
	}
	spreadAVX2(unsafe.Pointer(&slots[0]), width, &bitmap[:len(slots)/8][0], len(slots)/8, present, int32(kept), &spreadSources()[width/8])
	return true
}

func tryAllBelow(indexes []int32, limit int) (done int) {
	if done = len(indexes) &^ 7; !hasVectors || done == 0 || int(highestAVX2(&indexes[0], done)) >= limit {
		return 0
	}
	return done
}

func tryGather(dst, dict []byte, width int, indexes []int32) (done int) {
	if width < 4 {
		return 0
	}
	if done = tryAllBelow(indexes, len(dict)/width); done > 0 {
		gatherAVX2(&dst[:done*width][0], &dict[0], width, &indexes[0], done)
	}
	return done
}

// sinkFor reserves offsets for n values, and one more.
func (v *values) sinkFor(n int) textSink {
	last := len(v.offsets) - 1
	grown, _ := extend(v.offsets, n+1)
	v.offsets = grown[:last+1]
	return textSink{unsafe.SliceData(v.data), min(cap(v.data)-slack, math.MaxInt32), &v.offsets[last]}
}

func (v *values) gained(n int) {
	v.offsets = v.offsets[:len(v.offsets)+n]
	v.data = v.data[:v.offsets[len(v.offsets)-1]]
}

func (v *values) tryGatherByteArrays(dict *dictionary, indexes []int32) (done int) {
	if n := tryAllBelow(indexes, dict.count); n > 0 && cap(dict.data)-len(dict.data) >= slack {
		sink := v.sinkFor(n)
		done = gatherTextAVX2(&sink, &indexes[0], n, &dict.offsets[0], unsafe.SliceData(dict.data), dict.longest)
		v.gained(done)
	}
	return done
}

// trySplit returns what is left of the plain byte arrays and of the stretch.
func (v *values) trySplit(plain []byte, s stretch) ([]byte, stretch) {
	size := min(len(plain), cap(plain)-slack-lengthBytes)
	if !hasVectors || size < lengthBytes || s.wanted() == 0 {
		return plain, s
	}
	keep := allKept
	if !s.all {
		keep = make([]byte, blockEntries)
		for _, pick := range s.picks {
			keep[pick-s.base] = 1
		}
	}
	sink := v.sinkFor(min(s.wanted(), blockEntries))
	done, kept, used := splitTextAVX2(&sink, &keep[0], min(s.length, blockEntries), &plain[0], size)
	v.gained(kept)
	if s.length -= done; !s.all {
		s.picks, s.base = s.picks[kept:], s.base+int32(done)
	}
	return plain[used:], s
}
