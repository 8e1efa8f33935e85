package pqread

import (
	"math/bits"
	"strings"
	"sync"
	"unsafe"
)

// scratch is a buffer that is recycled between reads. Batches never point into one.
type scratch struct{ buf *[]byte }

// scratchPools has a pool for each power of two.
var scratchPools [bits.UintSize]sync.Pool

// resize returns n bytes that start with kept, and have [slack] spare capacity. The
// rest is arbitrary. It ends the life of the bytes of the call before.
func (s *scratch) resize(n int, kept []byte) []byte {
	if s.buf == nil || cap(*s.buf) < n+slack {
		old := *s
		defer old.release()
		class := bits.Len(uint(n + slack - 1))
		s.buf = nil
		for larger := class; larger < class+3 && s.buf == nil; larger++ {
			s.buf, _ = scratchPools[larger].Get().(*[]byte)
		}
		if s.buf == nil {
			s.buf = new(uncleared(1 << class))
		}
	}
	copy(*s.buf, kept)
	return (*s.buf)[:n]
}

func (s *scratch) release() {
	if s.buf != nil {
		scratchPools[bits.Len(uint(cap(*s.buf)-1))].Put(s.buf)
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
