package pqread

import (
	"math/bits"
	"strings"
	"sync"
	"unsafe"
)

// scratch is a buffer that is recycled between reads. Batches never point into one.
type scratch struct{ buf *[]byte }

// scratchPools has a pool for each class of sizes.
var scratchPools [classesPerDoubling * bits.UintSize]sync.Pool

const classesPerDoubling = 4

// classOf rounds a size of at least [slack] up by less than a quarter.
func classOf(n int) (class, size int) {
	shift := bits.Len(uint(n-1)) - 3
	top := (n - 1) >> shift
	return classesPerDoubling*shift + top, (top + 1) << shift
}

// resize returns n bytes that start with kept, and have [slack] spare capacity. The
// rest is arbitrary. It ends the life of the bytes of the call before.
func (s *scratch) resize(n int, kept []byte) []byte {
	if s.buf == nil || cap(*s.buf) < n+slack {
		old := *s
		defer old.release()
		class, size := classOf(n + slack)
		s.buf = nil
		for larger := class; larger < class+2*classesPerDoubling && s.buf == nil; larger++ {
			s.buf, _ = scratchPools[larger].Get().(*[]byte)
		}
		if s.buf == nil {
			s.buf = new(uncleared(size))
		}
	}
	copy(*s.buf, kept)
	return (*s.buf)[:n]
}

func (s *scratch) release() {
	if s.buf != nil {
		class, _ := classOf(cap(*s.buf))
		scratchPools[class].Put(s.buf)
		s.buf = nil
	}
}

// uncleared allocates n bytes without the cost of clearing them, which only a strings.Builder offers.
// They may hold anything that the process has freed, so none may be handed out unwritten.
func uncleared(n int) []byte {
	var b strings.Builder
	b.Grow(n)
	b.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(b.String()), n)
}
