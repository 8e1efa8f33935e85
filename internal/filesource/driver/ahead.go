package driver

const (
	aheadChunks     = 4
	aheadChunkBytes = 256 << 10
)

// A chunk is some of a stream's content, and how things stood after it.
type chunk struct {
	text   []byte
	stored int64 // bytes read
	err    error
}

// An inflater decompresses on a goroutine of its own, a few chunks ahead of its reader.
type inflater struct {
	filled, free chan chunk
	last         chunk
	taken        int // of its text
}

// inflate has the stream's content to itself until the inflater is closed.
func inflate(s *Stream) *inflater {
	a := &inflater{filled: make(chan chunk, aheadChunks), free: make(chan chunk, aheadChunks), last: chunk{stored: s.stored.read}}
	for range aheadChunks - 1 {
		a.free <- chunk{}
	}
	go func() {
		defer close(a.filled)
		for c := range a.free {
			if c.text == nil {
				c.text = make([]byte, aheadChunkBytes)
			}
			size := 0
			for n := 0; size < aheadChunkBytes && c.err == nil; size += n {
				n, c.err = s.readContent(c.text[size:aheadChunkBytes])
			}
			if a.filled <- (chunk{c.text[:size], s.stored.read, c.err}); c.err != nil {
				return
			}
		}
	}()
	return a
}

func (a *inflater) Read(p []byte) (int, error) {
	for a.taken == len(a.last.text) {
		if a.last.err != nil {
			return 0, a.last.err
		}
		a.free <- a.last
		a.last, a.taken = <-a.filled, 0
	}
	n := copy(p, a.last.text[a.taken:])
	a.taken += n
	return n, nil
}

// close waits for the goroutine, whose reads of storage must have been canceled.
func (a *inflater) close() {
	close(a.free)
	for range a.filled {
	}
}
