package pqread

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

const (
	fetchBytes       = 32 << 20  // stored bytes that one Read holds, shared among its columns
	nearbyFetchBytes = 4 << 20   // the same, where fresh memory costs more than a request
	runBytes         = 8 << 20   // small row groups are fetched together up to this size
	gapBytes         = 512 << 10 // unwanted bytes worth fetching to save a request
	minWindowBytes   = 64 << 10
	maxRequests      = 8
)

// span is a range of the file, and its bytes once they are fetched.
type span struct {
	start, end int64
	data       []byte
}

func (s *span) covers(start, end int64) bool { return s.start <= start && end <= s.end }

func (s *span) slice(start, end int64) []byte { return s.data[start-s.start : end-s.start] }

// scratch is a buffer that is recycled between reads. Batches never point into one.
type scratch struct {
	pool *sync.Pool
	buf  *[]byte
}

// Stored bytes and pages differ much in size, so each has its own pool.
var fetchPool, pagePool sync.Pool

// resize returns n bytes with arbitrary contents and [slack] spare capacity.
// They may be the memory of the call before.
func (s *scratch) resize(n int) []byte {
	if s.buf == nil {
		if s.buf, _ = s.pool.Get().(*[]byte); s.buf == nil {
			s.buf = new([]byte)
		}
	}
	if cap(*s.buf) < n+slack {
		*s.buf = make([]byte, n+n/8+slack)
	}
	return (*s.buf)[:n]
}

func (s *scratch) release() {
	if s.buf != nil {
		s.pool.Put(s.buf)
		s.buf = nil
	}
}

// fetcher gets the wanted column chunks of a run of row groups in few
// requests. Chunks that do not fit in its memory are streamed instead.
type fetcher struct {
	file   *File
	budget int64
	spans  []span // ascending and disjoint
	total  int64  // of the run's chunks
	buf    scratch
}

// window returns how much of a chunk is held at a time. Shares in proportion
// to size make all columns last about equally many rows.
func (f *fetcher) window(size int64) int64 {
	if f.total <= f.budget {
		return size
	}
	return max(minWindowBytes, int64(float64(size)/float64(f.total)*float64(f.budget)))
}

// load fetches those of a run's chunks that are held whole. It ends the life
// of the previous run's bytes.
func (f *fetcher) load(ctx context.Context, chunks []span) error {
	f.total = 0
	for _, c := range chunks {
		f.total += c.end - c.start
	}
	f.spans = coalesce(slices.DeleteFunc(chunks, func(c span) bool {
		return f.file.tail.covers(c.start, c.end) || c.end-c.start > f.window(c.end-c.start)
	}))
	var size int64
	for _, s := range f.spans {
		size += s.end - s.start
	}
	if size == 0 {
		return nil
	}
	free := f.buf.resize(int(size))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxRequests)
	for i := range f.spans {
		s := &f.spans[i]
		s.data, free = free[:s.end-s.start], free[s.end-s.start:]
		requests.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return readFull(f.file.r, s.data, s.start)
		})
	}
	return requests.Wait()
}

// coalesce joins ranges that lie close together, taking in at most runBytes of gaps.
func coalesce(ranges []span) (joined []span) {
	slices.SortFunc(ranges, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	spare := int64(runBytes)
	for _, r := range ranges {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if gap := max(r.start-last.end, 0); gap <= min(gapBytes, spare) {
				last.end, spare = max(last.end, r.end), spare-gap
				continue
			}
		}
		joined = append(joined, r)
	}
	return joined
}

// open points s at a chunk of the loaded run.
func (f *fetcher) open(s *stream, start, end int64) {
	s.r, s.held, s.next, s.end, s.window = f.file.r, nil, start, end, f.window(end-start)
	holder := &f.file.tail
	i, _ := slices.BinarySearchFunc(f.spans, end, func(s span, end int64) int { return cmp.Compare(s.end, end) })
	if i < len(f.spans) && f.spans[i].covers(start, end) {
		holder = &f.spans[i]
	}
	if holder.covers(start, end) {
		s.held, s.next = holder.slice(start, end), end
	}
}

// stream gives the bytes of one column chunk in order.
type stream struct {
	r         io.ReaderAt
	held      []byte // fetched and not yet consumed
	next, end int64  // not yet fetched
	window    int64
	buf       scratch
}

func (s *stream) remaining() int64 { return int64(len(s.held)) + s.end - s.next }

// hold makes s.held at least n bytes long, or all that remains. It may
// overwrite bytes that were consumed.
func (s *stream) hold(n int) error {
	if len(s.held) >= n || s.next == s.end {
		return nil
	}
	buf := s.buf.resize(int(min(int64(n)+s.window, s.remaining())))
	fresh := buf[copy(buf, s.held):]
	if err := readFull(s.r, fresh, s.next); err != nil {
		return err
	}
	s.held = buf
	s.next += int64(len(fresh))
	return nil
}
