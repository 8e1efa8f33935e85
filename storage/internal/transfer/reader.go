// Package transfer moves large objects to and from a cloud in parallel pieces,
// in bounded memory. A store supplies the single requests.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/levee/levee/storage"
)

const (
	chunkSize = 4 << 20
	maxAhead  = 4 // chunks
	// One request serves a whole read while it brings streamRate bytes for each second
	// that the caller waits. Chunks take over once it is maxLag behind that rate. It
	// can be at most maxLead ahead.
	streamRate      = 160 << 20
	maxLag, maxLead = 60 * time.Millisecond, 250 * time.Millisecond
	// maxRange is beyond the end of any object.
	maxRange = 1 << 50
	// maxCuts limits the replies in a row that bring no byte.
	maxCuts = 8
	// stallTimeout is how long a body may be silent before it counts as cut.
	stallTimeout = time.Minute
)

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Reply answers a request for a range.
type Reply struct {
	// Body is nil if the range starts at or past the end.
	Body io.ReadCloser
	// ETag and Size describe the whole object.
	ETag string
	Size int64
}

// Fetch requests length > 0 bytes of one object. If etag is set and is no longer
// the object's, it fails with storage.ErrChanged.
type Fetch func(ctx context.Context, etag string, offset, length int64) (Reply, error)

// Read has the contract of storage.Store's Get. It streams one reply for as long as
// that keeps up with the caller, and then fetches chunks ahead, several at once. Without
// an ETag in obj, it pins the one of the first reply. Errors are *fs.PathError.
func Read(ctx context.Context, fetch Fetch, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &reader{source: source{ctx, fetch, obj.ETag}, cancel: cancel, name: obj.Location.String()}
	if offset < 0 {
		cancel()
		return nil, r.fail(errors.New("the offset is negative"))
	}
	asked := max(length, 1)
	if length < 0 || length > maxRange-offset { // not every server takes a range that ends so far off
		length, asked = math.MaxInt64-offset, chunkSize
	}
	reply, err := r.get(offset, asked)
	if err != nil {
		cancel()
		return nil, r.fail(err)
	}
	r.etag = reply.ETag
	r.end = max(offset, min(offset+length, reply.Size))
	r.next = r.end
	r.first = span{source: &r.source, body: reply.Body, offset: offset, end: r.next}
	return r, nil
}

// WholeSize gives an object's size from the Content-Range and Content-Length of
// a reply. It does not count on the server to have started at offset.
func WholeSize(contentRange *string, contentLength *int64, offset int64) (size int64, err error) {
	var first, last int64
	switch {
	case contentRange != nil:
		if _, err := fmt.Sscanf(*contentRange, "bytes %d-%d/%d", &first, &last, &size); err != nil {
			return 0, fmt.Errorf("the server gave the range %q", *contentRange)
		}
	case contentLength != nil:
		size = *contentLength
	default:
		return 0, errors.New("the reply has no length")
	}
	if first != offset && size != 0 {
		return 0, fmt.Errorf("asked for the bytes from %d on, the server gave those from %d on", offset, first)
	}
	return size, nil
}

// A source is one version of an object.
type source struct {
	ctx   context.Context
	fetch Fetch
	etag  string
}

func (s *source) get(offset, length int64) (Reply, error) {
	request, cancel := context.WithCancel(s.ctx)
	reply, err := s.fetch(request, s.etag, offset, length)
	if reply.Body == nil {
		cancel()
	} else {
		reply.Body = watchedBody{reply.Body, cancel}
	}
	switch {
	case errors.Is(err, io.EOF): // a lost connection, which must not pass for the end
		return Reply{}, errors.New(err.Error())
	case err != nil:
		return Reply{}, err
	case reply.Body != nil && reply.ETag == "":
		err = errors.New("the reply has no ETag")
	case s.etag != "" && reply.ETag != s.etag: // the server ignored the condition
		err = storage.ErrChanged
	}
	if err != nil && reply.Body != nil {
		_ = reply.Body.Close()
	}
	return reply, err
}

// A watchedBody cuts a reply that falls silent, so that the rest is asked for again.
type watchedBody struct {
	body   io.ReadCloser
	cancel context.CancelFunc
}

func (b watchedBody) Read(p []byte) (int, error) {
	defer time.AfterFunc(stallTimeout, b.cancel).Stop()
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}

// A span reads one range, and asks again for the rest when a body is cut.
type span struct {
	*source
	body        io.ReadCloser
	offset, end int64
}

func (s *span) Read(p []byte) (int, error) {
	for cuts := 1; s.offset < s.end; cuts++ {
		if s.body == nil {
			reply, err := s.get(s.offset, s.end-s.offset)
			if errors.Is(err, fs.ErrNotExist) || err == nil && reply.Body == nil {
				err = storage.ErrChanged
			}
			if err != nil {
				return 0, err
			}
			s.body = reply.Body
		}
		n, err := s.body.Read(p[:min(int64(len(p)), s.end-s.offset)])
		s.offset += int64(n)
		if err != nil {
			s.close()
		}
		switch {
		case n > 0 || err == nil:
			return n, nil
		case s.ctx.Err() != nil:
			return 0, s.ctx.Err()
		case cuts == maxCuts:
			return 0, fmt.Errorf("%d replies in a row were cut at byte %d: %v", cuts, s.offset, err)
		}
		select {
		case <-time.After(rand.N(10 * time.Millisecond << cuts)):
		case <-s.ctx.Done():
			return 0, s.ctx.Err()
		}
	}
	s.close()
	return 0, io.EOF
}

func (s *span) close() {
	if s.body != nil {
		_ = s.body.Close()
		s.body = nil
	}
}

type chunk struct {
	done   chan struct{} // closed once the rest is set
	buffer *[chunkSize]byte
	unread []byte
	err    error
}

type reader struct {
	source
	cancel context.CancelFunc
	name   string

	first     span
	lag       time.Duration // of first
	ahead     []*chunk
	next, end int64 // what is still to be asked for
	err       error
}

func (r *reader) fail(err error) error { return &fs.PathError{Op: "read", Path: r.name, Err: err} }

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	if err = r.ctx.Err(); err == nil {
		r.fetchAhead()
		n, err = r.read(p)
	}
	if r.err = err; err != nil && !errors.Is(err, io.EOF) {
		r.err = r.fail(err)
	}
	return n, r.err
}

func (r *reader) read(p []byte) (int, error) {
	if r.first.offset < r.first.end {
		start := time.Now()
		n, err := r.first.Read(p)
		r.lag = max(r.lag+time.Since(start)-time.Duration(n)*(time.Second/1024)/(streamRate/1024), -maxLead)
		if r.lag > maxLag && r.end-r.first.offset > chunkSize && r.next == r.end && len(r.ahead) == 0 {
			r.first.end = r.first.offset + chunkSize/2 // which covers the wait for the first chunk
			r.next = r.first.end
		}
		return n, err
	}
	r.first.close()
	if len(r.ahead) == 0 {
		return 0, io.EOF
	}
	c := r.ahead[0]
	if <-c.done; c.err != nil {
		return 0, c.err
	}
	n := copy(p, c.unread)
	if c.unread = c.unread[n:]; len(c.unread) == 0 {
		chunkBuffers.Put(c.buffer)
		r.ahead = r.ahead[1:]
	}
	return n, nil
}

func (r *reader) fetchAhead() {
	for r.next < r.end && len(r.ahead) < maxAhead {
		size := min(chunkSize, r.end-r.next)
		c := &chunk{done: make(chan struct{}), buffer: chunkBuffers.Get().(*[chunkSize]byte)}
		s := span{source: &r.source, offset: r.next, end: r.next + size}
		c.unread, r.ahead, r.next = c.buffer[:size], append(r.ahead, c), s.end
		go func() {
			defer close(c.done)
			defer s.close()
			_, c.err = io.ReadFull(&s, c.unread)
		}()
	}
}

func (r *reader) Close() error {
	r.first.close()
	r.cancel()
	for _, c := range r.ahead {
		<-c.done
		chunkBuffers.Put(c.buffer)
	}
	r.ahead, r.err = nil, r.fail(fs.ErrClosed)
	return nil
}
