package s3store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"net/http"
	"sync"

	"github.com/levee/levee/storage"
)

const (
	chunkSize = 4 << 20
	// Reading ahead starts once the caller has taken readAheadAfter bytes, and
	// widens by one chunk for each chunk taken, up to maxChunksAhead.
	readAheadAfter = 256 << 10
	maxChunksAhead = 4
)

var chunkPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func (s *store) Get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	r, err := s.get(ctx, obj, offset, length)
	return r, pathError("read", obj.Location, err)
}

func (s *store) get(ctx context.Context, obj storage.Object, offset, length int64) (io.ReadCloser, error) {
	if offset < 0 {
		return nil, errors.New("the offset is negative")
	}
	if length < 0 || length > math.MaxInt64-offset {
		length = math.MaxInt64 - offset
	}
	if length == 0 || keyOf(obj.Location) == "" {
		return s.getNothing(ctx, obj)
	}
	own, cancel := context.WithCancel(ctx)
	first := &span{ctx: own, store: s, loc: obj.Location, etag: obj.ETag, pos: offset, end: offset + min(length, chunkSize)}
	size, err := first.open()
	if err != nil {
		cancel()
		if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
			return s.getPastEnd(ctx, obj)
		}
		return nil, s.explainRefusal(ctx, obj.Location, err)
	}
	first.end = min(first.end, size)
	return &reader{first: first, cancel: cancel, source: first, next: first.end, end: min(offset+length, size)}, nil
}

// getNothing gives no bytes of an object, if it exists and has not changed.
func (s *store) getNothing(ctx context.Context, obj storage.Object) (io.ReadCloser, error) {
	out, err := s.head(ctx, obj.Location)
	if err != nil {
		return nil, s.explainRefusal(ctx, obj.Location, err)
	}
	if obj.ETag != "" && obj.ETag != unquote(out.ETag) {
		return nil, storage.ErrChanged
	}
	return http.NoBody, nil
}

// getPastEnd allows for servers that look at the range before the ETag.
func (s *store) getPastEnd(ctx context.Context, obj storage.Object) (io.ReadCloser, error) {
	if obj.ETag == "" {
		return http.NoBody, nil
	}
	return s.getNothing(ctx, obj)
}

// A reader streams its first chunk straight from the reply, so that a short read
// needs no buffer, and fetches the later ones in parallel.
type reader struct {
	first  *span
	cancel context.CancelFunc

	source    io.Reader // first, and then the bytes of current
	current   *chunk
	ahead     []*chunk
	next, end int64 // what has not been asked for yet
	taken     int64
	err       error
}

type chunk struct {
	buf  *[chunkSize]byte
	size int64
	err  error
	done chan struct{}
}

func (r *reader) Read(p []byte) (int, error) {
	for r.err == nil {
		if err := r.first.ctx.Err(); err != nil {
			r.err = pathError("read", r.first.loc, err)
			break
		}
		n, err := r.source.Read(p)
		if err == nil {
			r.taken += int64(n)
			r.readAhead()
			return n, nil
		}
		if err == io.EOF { //nolint:errorlint // a lost connection wraps io.EOF too
			r.err = r.advance()
		} else {
			r.err = pathError("read", r.first.loc, err)
		}
	}
	return 0, r.err
}

func (r *reader) readAhead() {
	if r.taken < readAheadAfter {
		return
	}
	for r.next < r.end && int64(len(r.ahead)) < min(maxChunksAhead, 1+r.taken/chunkSize) {
		c := &chunk{buf: chunkPool.Get().(*[chunkSize]byte), size: min(chunkSize, r.end-r.next), done: make(chan struct{})}
		sp := &span{ctx: r.first.ctx, store: r.first.store, loc: r.first.loc, etag: r.first.etag, pos: r.next, end: r.next + c.size}
		r.ahead, r.next = append(r.ahead, c), sp.end
		go func() {
			defer close(c.done)
			defer sp.close()
			_, c.err = io.ReadFull(sp, c.buf[:c.size])
		}()
	}
}

// advance moves on to the next chunk. The first was longer than readAheadAfter
// if there is another, so that one has been asked for.
func (r *reader) advance() error {
	r.current.release()
	if r.current = nil; len(r.ahead) == 0 {
		return io.EOF
	}
	r.current, r.ahead = r.ahead[0], r.ahead[1:]
	r.readAhead()
	<-r.current.done
	r.source = bytes.NewReader(r.current.buf[:r.current.size])
	return pathError("read", r.first.loc, r.current.err)
}

func (c *chunk) release() {
	if c != nil {
		<-c.done
		chunkPool.Put(c.buf)
	}
}

func (r *reader) Close() error {
	r.first.close()
	r.cancel()
	for _, c := range append(r.ahead, r.current) {
		c.release()
	}
	r.ahead, r.current, r.err = nil, nil, fs.ErrClosed
	return nil
}
