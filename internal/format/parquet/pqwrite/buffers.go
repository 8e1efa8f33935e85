package pqwrite

import (
	"io"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/parquet-go/bitpack/unsafecast"
)

const (
	blockSize = 256 << 10
	// headSize is how much of a column chunk is kept before it takes whole blocks.
	headSize = 64 << 10
)

type block [blockSize]byte

var blockPool = sync.Pool{New: func() any { return new(block) }}

// idleScratch has as many as were in use at once, until they are collected. A sync.Pool
// would keep one for each processor that a worker has run on.
var idleScratch struct {
	sync.Mutex
	stack []weak.Pointer[scratch]
}

func takeScratch() *scratch {
	idle := &idleScratch
	idle.Lock()
	defer idle.Unlock()
	for len(idle.stack) > 0 {
		last := len(idle.stack) - 1
		s := idle.stack[last].Value()
		if idle.stack = idle.stack[:last]; s != nil {
			return s
		}
	}
	s := new(scratch)
	s.self = weak.Make(s)
	return s
}

func (s *scratch) giveBack() {
	idleScratch.Lock()
	defer idleScratch.Unlock()
	idleScratch.stack = append(idleScratch.stack, s.self)
}

// scratch is working space that lasts for one call of a Writer, so that idle
// writers hold none.
type scratch struct {
	self               weak.Pointer[scratch]
	slots              []*slots // a stack, one for each level of nesting
	keep               []byte
	converted, dense   []byte
	starts, ends       []byte
	levels, packed     []byte
	joined, compressed []byte
	header             []byte
	search             *searchSpace
}

// pageStore holds the finished pages of a column chunk.
type pageStore struct {
	head   []byte
	blocks []*block
	size   int
}

func (p *pageStore) append(b []byte) {
	if len(p.blocks) == 0 && p.size+len(b) <= headSize {
		p.head = append(p.head, b...)
		p.size += len(b)
		return
	}
	for len(b) > 0 {
		used := (p.size - len(p.head)) % blockSize
		if used == 0 {
			p.blocks = append(p.blocks, blockPool.Get().(*block))
		}
		n := copy(p.blocks[len(p.blocks)-1][used:], b)
		p.size += n
		b = b[n:]
	}
}

func (p *pageStore) writeTo(out *output) {
	out.write(p.head)
	left := p.size - len(p.head)
	for _, b := range p.blocks {
		out.write(b[:min(left, blockSize)])
		left -= blockSize
	}
}

func (p *pageStore) release() {
	for _, b := range p.blocks {
		blockPool.Put(b)
	}
	*p = pageStore{}
}

func (p *pageStore) memory() int { return cap(p.head) + len(p.blocks)*blockSize }

// output counts the bytes of the file and joins small pieces into large writes.
// Writes go between begin and end; end reports the first failure.
type output struct {
	w       io.Writer
	offset  int64
	pending []byte
	err     error
}

func (o *output) begin() { o.pending = blockPool.Get().(*block)[:0] }

func (o *output) write(b []byte) {
	o.offset += int64(len(b))
	if len(o.pending)+len(b) >= blockSize {
		o.send(o.pending)
		o.pending = o.pending[:0]
	}
	if len(b) >= blockSize {
		o.send(b)
		return
	}
	o.pending = append(o.pending, b...)
}

func (o *output) copyFrom(r io.Reader, n int64) {
	b := blockPool.Get().(*block)
	defer blockPool.Put(b)
	for ; n > 0 && o.err == nil; n -= blockSize {
		piece := b[:min(n, blockSize)]
		if _, o.err = io.ReadFull(r, piece); o.err == nil {
			o.write(piece)
		}
	}
}

func (o *output) send(b []byte) {
	if o.err == nil && len(b) > 0 {
		_, o.err = o.w.Write(b)
	}
}

func (o *output) end() error {
	o.send(o.pending)
	blockPool.Put((*block)(o.pending[:blockSize]))
	o.pending = nil
	return o.err
}

// extend lengthens *s by n elements of arbitrary content and returns them.
func extend[T any](s *[]T, n int) []T {
	old := len(*s)
	if cap(*s)-old < n {
		*s = slices.Grow(*s, max(n, old))
	}
	*s = (*s)[:old+n]
	return (*s)[old:]
}

// resize gives *s a length of n, with arbitrary content, and returns it.
func resize[T any](s *[]T, n int) []T {
	*s = (*s)[:0]
	return extend(s, n)
}

// cast views the memory of s as elements of another pointer-free type.
func cast[To, From any](s []From) []To { return slices.Clip(unsafecast.Slice[To](s)) }

func sizeOf[T any]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

func fill[T any](b []T, v T) {
	if len(b) == 0 {
		return
	}
	b[0] = v
	for n := 1; n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}
