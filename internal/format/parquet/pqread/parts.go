package pqread

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/levee/levee/internal/exec"
)

// The work of one cursor, in decoded bytes. Each part of a row group decompresses the pages at its
// ends again, and costs a request for every column. But held batches must fit the read-ahead.
const (
	minPartBytes      = 8 << 20
	maxHeldPartBytes  = 16 << 20
	maxPartBytes      = 256 << 20
	minRowBytes       = 32 // so that a few narrow columns are shared out too
	likelySelectivity = 4  // a filter is taken to leave one row in so many
)

// A sharedGroup is a row group, as the cursors that read parts of it share it.
type sharedGroup struct {
	index, rows int
	wanted      rowRange
	parts       int

	mu     sync.Mutex
	chunks []*chunk   // one for each column of a cursor; nil until it is planned
	ranges []rowRange // that may match
}

// A part is the nth of a group's parts.
type part struct {
	*sharedGroup
	n int
}

// Split is [File.Cursor] for so many threads: the cursors' rows follow one another. Small row
// groups share a cursor, and a large one is shared out. It asks ctx whether the batches are [exec.Held].
func (f *File) Split(ctx context.Context, want *arrow.Schema, opts *ReadOptions, threads int) ([]*Cursor, error) {
	whole, err := f.Cursor(want, opts)
	if err != nil {
		return nil, err
	}
	sizes, total := make([]int64, len(whole.queue)), int64(0)
	for i, p := range whole.queue {
		sizes[i] = whole.decodedBytes(p.sharedGroup)
		total += sizes[i]
	}
	target := min(max(total/int64(threads), minPartBytes), maxPartBytes)
	if held := exec.Held(ctx); held && whole.opts.Filter != nil {
		target = min(target, likelySelectivity*maxHeldPartBytes)
	} else if held || !whole.opts.Nearby {
		target = min(target, maxHeldPartBytes)
	}
	leaves := make([]*node, len(whole.columns))
	for i, column := range whole.columns {
		leaves[i] = column.leaf
	}
	var cursors []*Cursor
	var filled int64
	for i, p := range whole.queue {
		if whole.opts.Nearby {
			p.parts = int((sizes[i] + target/2) / target)
		} else if f.CanEnter(p.index, false) {
			p.parts = int(sizes[i] / maxPartBytes)
		}
		if p.parts = max(min(p.parts, p.rows), 1); p.parts > 1 {
			p.parts = min(p.parts, f.mostParts(p.index, leaves))
		}
		for n := range p.parts {
			if filled += sizes[i] / int64(p.parts); cursors == nil || filled > target || p.parts > 1 {
				cursors, filled = append(cursors, &Cursor{file: f, want: want, opts: whole.opts}), sizes[i]/int64(p.parts)
			}
			last := cursors[len(cursors)-1]
			last.queue = append(last.queue, part{p.sharedGroup, n})
		}
	}
	return cursors, nil
}

// CanEnter reports whether a read can start inside a row group at little cost. Without an offset index,
// the pages before must be fetched, which is cheap only nearby, and those of lists must be decompressed.
func (f *File) CanEnter(rowGroup int, nearby bool) bool {
	return !slices.ContainsFunc(f.leaves, func(leaf *node) bool {
		return f.offsetIndexOf(f.chunk(rowGroup, leaf)).end == 0 && (!nearby || leaf.rep > 0)
	})
}

// MostParts bounds the parts that a row group is worth cutting into. Each holds a page of every
// column, which its neighbour decompresses too, and some writers make pages of 100 MB.
// It reads a page's header for each column that has no offset index.
func (f *File) MostParts(rowGroup int) int { return f.mostParts(rowGroup, f.leaves) }

func (f *File) mostParts(rowGroup int, leaves []*node) int {
	const indexBytesPerPage = 16 // about
	var pages, all float64
	for _, leaf := range leaves {
		chunk := f.chunk(rowGroup, leaf)
		if all += float64(chunk.Meta.PlainSize); f.offsetIndexOf(chunk).end > 0 {
			pages += float64(chunk.Meta.PlainSize) / float64(max(chunk.OffsetIndexLength/indexBytesPerPage, 1))
		} else if size, err := f.firstPageBytes(&chunk.Meta); err == nil {
			pages += float64(size)
		} else {
			return 1 // whose cursor meets the error in its turn
		}
	}
	if pages <= minPartBytes {
		return MaxRowGroupRows
	}
	return int(min(max(all/pages, 1), MaxRowGroupRows))
}

// firstPageBytes is the size of a chunk's first data page, once it is decompressed.
func (f *File) firstPageBytes(meta *chunkMeta) (_ int32, err error) {
	defer catchPanic(&err)
	const usualHeaderBytes = 256
	pages := pageReader{stream: stream{from: &fetcher{file: f, r: f.r}, at: meta.start(), end: meta.start() + meta.Size, window: usualHeaderBytes}}
	defer pages.buf.release()
	h, err := pages.nextHeader(true)
	if err == nil && h.Type == format.DictionaryPage {
		pages.skip(h)
		h, err = pages.nextHeader(true)
	}
	if err != nil {
		return 0, err
	}
	return h.PlainSize, nil
}

func (c *Cursor) decodedBytes(g *sharedGroup) (size int64) {
	const mostPerRow = 1 << 20 // keeps a damaged footer from asking for absurdly many parts
	for _, column := range c.columns {
		meta := &c.file.chunk(g.index, column.leaf).Meta
		size += min(max(meta.PlainSize, int64(g.rows)*int64(column.entryBytes())), int64(g.rows)*mostPerRow, meta.Size<<10)
	}
	return max(size, int64(g.rows)*minRowBytes)
}

// wholeGroups lists the row groups that are asked for and may have a matching row.
func (f *File) wholeGroups(opts *ReadOptions) (parts []part, err error) {
	chosen := opts.RowGroups
	if chosen == nil {
		for i := range f.groups {
			chosen = append(chosen, i)
		}
	}
	for _, i := range chosen {
		if i < 0 || i >= len(f.groups) {
			return nil, fmt.Errorf("no row group %d in a Parquet file of %d", i, len(f.groups))
		}
		g := f.groups[i]
		start, end := max(opts.FromRow-g.FirstRow, 0), min(cmp.Or(opts.ToRow, f.rows)-g.FirstRow, g.Rows)
		stats := func(path []string) (Stats, int64) {
			return f.Stats(i, opts.Filter.Schema, path, opts.ByFieldID), g.Rows
		}
		if start < end && (opts.Filter == nil || opts.Filter.MayMatch == nil || opts.Filter.MayMatch(stats)) {
			parts = append(parts, part{sharedGroup: &sharedGroup{index: i, rows: int(g.Rows), wanted: rowRange{int(start), int(end)}, parts: 1}})
		}
	}
	return parts, nil
}

// rangesOf gives the rows of a part that may match.
func (c *Cursor) rangesOf(ctx context.Context, p part) (ranges []rowRange, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chunks == nil {
		if err := c.plan(ctx, p.sharedGroup); err != nil {
			return nil, err
		}
	}
	start, end := p.cut(p.n), p.cut(p.n+1)
	for _, r := range p.ranges {
		if r = (rowRange{max(r.start, start), min(r.end, end)}); r.start < r.end {
			ranges = append(ranges, r)
		}
	}
	return ranges, nil
}

// cut gives the first row of a part. A page that two parts share is read twice, so it is
// that start of a page nearby which cuts the fewest bytes of others.
func (g *sharedGroup) cut(n int) int {
	const mostCandidates = 32
	rows := g.wanted.end - g.wanted.start
	even := g.wanted.start + int(int64(rows)*int64(n)/int64(g.parts))
	if n == 0 || n == g.parts {
		return even
	}
	indexed := slices.DeleteFunc(slices.Clone(g.chunks), func(c *chunk) bool { return !c.complete })
	best, least := even, int64(math.MaxInt64)
	for _, c := range indexed[:min(len(indexed), mostCandidates)] {
		row, shared := c.markFor(even).row, int64(0)
		for _, other := range indexed {
			if i := pageOf(other.marks, row); other.marks[i].row != row {
				shared += other.after(i).offset - other.marks[i].offset
			}
		}
		if even-row < rows/g.parts/2 && shared < least {
			best, least = row, shared
		}
	}
	return best
}

// plan reads a group's page indexes where they may save more than they cost, and finds its ranges.
func (c *Cursor) plan(ctx context.Context, g *sharedGroup) error {
	f, filter := c.file, c.opts.Filter
	chunks := make([]*chunk, len(c.columns))
	var indexes []span
	var size int64
	for i, column := range c.columns {
		stored := f.chunk(g.index, column.leaf)
		if stored.Crypto.Valid {
			return c.locate(g, column, failf(ErrUnsupported, "encryption"))
		}
		chunks[i], size = &chunk{meta: &stored.Meta, rows: g.rows}, size+stored.Meta.Size
		if indexes = append(indexes, f.offsetIndexOf(stored)); column.tested {
			indexes = append(indexes, f.columnIndexOf(stored))
		}
	}
	ranges := []rowRange{{0, g.rows}}
	selective := filter != nil || c.opts.Live != nil
	indexes = slices.DeleteFunc(indexes, func(s span) bool { return s.end == 0 || f.tail.covers(s.start, s.end) })
	if g.parts > 1 || g.wanted != ranges[0] || selective && (len(indexes) == 0 || size > 2*c.fetcher.gap) {
		held := fetcher{file: f, r: c.fetcher.r, gap: gapBytes, nearby: c.opts.Nearby}
		defer held.buf.release()
		if err := held.load(ctx, indexes); err != nil {
			return fmt.Errorf("row group %d: %w", g.index, err)
		}
		for i, column := range c.columns {
			chunks[i].readOffsets(held.bytesOf(f.offsetIndexOf(f.chunk(g.index, column.leaf))))
		}
		if filter != nil && filter.MayMatch != nil {
			ranges = matchingRanges(g.rows, filter.MayMatch, c.statsByPath(g, chunks, &held))
		}
	}
	g.chunks, g.ranges = chunks, ranges
	return nil
}

// statsByPath finds the statistics of each of the filter's fields when they are first asked for.
func (c *Cursor) statsByPath(g *sharedGroup, chunks []*chunk, indexes *fetcher) func(path []string) *pageStats {
	f, fields, known := c.file, c.opts.Filter.Schema, map[string]*pageStats{}
	return func(path []string) *pageStats {
		key := strings.Join(path, "\x00")
		if known[key] == nil {
			whole := f.Stats(g.index, fields, path, c.opts.ByFieldID)
			known[key] = &pageStats{whole: whole}
			leaf, want, _ := f.resolve(fields, path, c.opts.ByFieldID)
			if i := slices.IndexFunc(c.columns, func(c *column) bool { return c.leaf == leaf && c.tested }); i >= 0 && whole.Min != nil {
				known[key] = f.pageStatsOf(c.columns[i], chunks[i], want, whole, indexes.bytesOf(f.columnIndexOf(f.chunk(g.index, leaf))))
			}
		}
		return known[key]
	}
}
