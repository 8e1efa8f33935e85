package pqread

import (
	"cmp"
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/internal/exec"
)

const (
	fetchBytes       = 32 << 20  // stored bytes that one cursor holds, shared among its columns
	nearbyFetchBytes = 2 << 20   // the same, where fresh memory costs more than a request
	runBytes         = 8 << 20   // small row groups are fetched together up to this size
	gapBytes         = 512 << 10 // unwanted bytes worth fetching to save a request
	nearbyGapBytes   = 32 << 10
	minWindowBytes   = 64 << 10
	openWindowBytes  = 16 << 10 // for a file that is kept open, whose pages are best read as they are needed
	maxRequests      = 8
	// fetchersInBudget is how many cursors' fetches fit in the memory of an operation.
	fetchersInBudget = 32
)

// span is a range of the file, and its bytes once they are fetched.
type span struct {
	start, end int64
	data       []byte
}

func (s *span) covers(start, end int64) bool { return s.start <= start && end <= s.end }

func (s *span) slice(start, end int64) []byte { return s.data[start-s.start : end-s.start] }

// fetcher gets the wanted pages of a run of row groups in few requests. Those
// that do not fit in its memory are streamed instead.
type fetcher struct {
	file        *File
	r           io.ReaderAt // set by connect
	keptOpen    io.Closer   // of r, or nil
	budget, gap int64
	nearby      bool   // requests are cheap, and made one at a time
	spans       []span // ascending and disjoint
	total       int64  // that the run wants
	buf         scratch
}

// A keeper is a reader whose requests cost far less if the file is kept open. It may give nil.
type keeper interface {
	KeepOpen() (io.ReaderAt, io.Closer, error)
}

func newFetcher(ctx context.Context, file *File, nearby bool) fetcher {
	f := fetcher{file: file, budget: fetchBytes, gap: gapBytes, nearby: nearby}
	if nearby {
		f.budget, f.gap = nearbyFetchBytes, nearbyGapBytes
	}
	f.budget = min(f.budget, max(exec.BudgetOf(ctx).Limit()/fetchersInBudget, nearbyFetchBytes))
	return f
}

func (f *fetcher) connect() (err error) {
	if k, ok := f.file.r.(keeper); ok && f.nearby && f.file.tail.start > 0 {
		if f.r, f.keptOpen, err = k.KeepOpen(); err != nil {
			return err
		}
	}
	if f.r == nil {
		f.r = f.file.r
	}
	return nil
}

func (f *fetcher) close() {
	if f.buf.release(); f.keptOpen != nil {
		_ = f.keptOpen.Close() // nothing was written
	}
}

// window returns how much of an extent is held at a time. Shares in proportion
// to size make all columns last about equally many rows.
func (f *fetcher) window(size int64) int64 {
	if f.keptOpen != nil {
		return min(size, openWindowBytes)
	} else if f.total <= f.budget {
		return size
	}
	return max(minWindowBytes, int64(float64(size)/float64(f.total)*float64(f.budget)))
}

// loadRun fetches those of a run's extents that are held whole. Where a filter may never
// need one and requests are cheap, it waits until it is read.
func (f *fetcher) loadRun(ctx context.Context, extents []extent, filtered bool) error {
	f.total = 0
	for _, e := range extents {
		f.total += e.bytes
	}
	var spans []span
	for _, e := range extents {
		if e.bytes <= f.window(e.bytes) && (!filtered || !f.nearby || e.bytes <= f.gap) {
			spans = append(spans, e.spans...)
		}
	}
	return f.load(ctx, spans)
}

// load ends the life of the bytes of the load before.
func (f *fetcher) load(ctx context.Context, spans []span) error {
	f.spans = f.coalesce(slices.DeleteFunc(spans, func(s span) bool { return s.start == s.end || f.file.tail.covers(s.start, s.end) }))
	var size int64
	for _, s := range f.spans {
		size += s.end - s.start
	}
	if size == 0 {
		return nil
	}
	free := f.buf.resize(int(size), nil)
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(maxRequests)
	for i := range f.spans {
		s := &f.spans[i]
		s.data, free = free[:s.end-s.start], free[s.end-s.start:]
		read := func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return readFull(f.r, s.data, s.start)
		}
		if !f.nearby {
			requests.Go(read)
		} else if err := read(); err != nil {
			return cmp.Or(requests.Wait(), err)
		}
	}
	return requests.Wait()
}

// coalesce joins ranges that lie close together, taking in at most runBytes of gaps.
func (f *fetcher) coalesce(ranges []span) (joined []span) {
	slices.SortFunc(ranges, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	spare := int64(runBytes)
	for _, r := range ranges {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if gap := max(r.start-last.end, 0); gap <= min(f.gap, spare) {
				last.end, spare = max(last.end, r.end), spare-gap
				continue
			}
		}
		joined = append(joined, r)
	}
	return joined
}

// reaching gives the number of the first of some ascending spans that ends at or after an offset.
func reaching(spans []span, offset int64) int {
	i, _ := slices.BinarySearchFunc(spans, offset, func(s span, offset int64) int { return cmp.Compare(s.end, offset) })
	return i
}

// holder gives the fetched bytes that include a range, or nil.
func (f *fetcher) holder(start, end int64) *span {
	if i := reaching(f.spans, end); i < len(f.spans) && f.spans[i].covers(start, end) {
		return &f.spans[i]
	} else if f.file.tail.covers(start, end) {
		return &f.file.tail
	}
	return nil
}

// bytesOf gives nothing for a range that was not fetched.
func (f *fetcher) bytesOf(s span) []byte {
	if holder := f.holder(s.start, s.end); holder != nil {
		return holder.slice(s.start, s.end)
	}
	return nil
}

// open points s at a chunk of the loaded run.
func (f *fetcher) open(s *stream, meta *chunkMeta, wanted extent) {
	*s = stream{from: f, at: meta.start(), end: meta.start() + meta.Size, wanted: wanted.spans, window: f.window(wanted.bytes), buf: s.buf}
}

// stream gives the bytes of one column chunk.
type stream struct {
	from    *fetcher
	at, end int64
	held    []byte // fetched, from at on
	wanted  []span // reading ahead stops with each
	window  int64
	buf     scratch
}

func (s *stream) remaining() int64 { return s.end - s.at }

func (s *stream) seek(offset int64) {
	if ahead := offset - s.at; ahead >= 0 && ahead <= int64(len(s.held)) {
		s.held = s.held[ahead:]
	} else {
		s.held = nil
	}
	s.at = offset
}

// hold makes s.held at least n bytes long, or all that remains. If it must fetch, it takes up to
// ahead bytes more. It may overwrite bytes that were passed.
func (s *stream) hold(n int, ahead int64) error {
	end := min(s.at+int64(n), s.end)
	if s.at+int64(len(s.held)) >= end {
		return nil
	}
	if holder := s.from.holder(s.at, end); holder != nil {
		s.held = holder.slice(s.at, min(holder.end, s.end))
		return nil
	}
	if i := reaching(s.wanted, end); i < len(s.wanted) {
		ahead = min(ahead, s.wanted[i].end-end)
	}
	buf := s.buf.resize(int(min(end+ahead, s.end)-s.at), s.held)
	have := len(s.held)
	if err := readFull(s.from.r, buf[have:], s.at+int64(have)); err != nil {
		return err
	}
	s.held = buf
	return nil
}
