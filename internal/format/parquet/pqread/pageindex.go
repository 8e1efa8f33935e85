package pqread

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// A mark is a data page that starts a row.
type mark struct {
	row    int
	offset int64
}

// A chunk is what the cursors on a row group know of one of its column chunks.
type chunk struct {
	meta *chunkMeta
	rows int

	mu       sync.Mutex
	marks    []mark // ascending
	complete bool   // they come from the offset index, and never change

	loading    sync.Mutex
	dictionary *dictionary
}

// pageOf gives the number of the last mark at or before a row, or -1.
func pageOf(marks []mark, row int) int {
	i, _ := slices.BinarySearchFunc(marks, row+1, func(m mark, row int) int { return cmp.Compare(m.row, row) })
	return i - 1
}

// markFor gives the last known page that starts at or before a row, or the zero mark.
func (c *chunk) markFor(row int) mark {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := pageOf(c.marks, row); i >= 0 {
		return c.marks[i]
	}
	return mark{}
}

// after gives the mark after number i of a complete chunk, or the chunk's end.
func (c *chunk) after(i int) mark {
	if i+1 < len(c.marks) {
		return c.marks[i+1]
	}
	return mark{c.rows, c.meta.start() + c.meta.Size}
}

// learn notes a page for the other cursors, or holds the offset index to it. Its rows are -1 if unknown.
func (c *chunk) learn(page mark, rows int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, found := slices.BinarySearchFunc(c.marks, page.offset, func(m mark, offset int64) int { return cmp.Compare(m.offset, offset) })
	switch {
	case !c.complete && i == len(c.marks):
		c.marks = append(c.marks, page)
	case c.complete && found && (c.marks[i].row != page.row || rows >= 0 && c.after(i).row != page.row+rows):
		return corruptf("the page at row %d disagrees with the offset index", page.row)
	}
	return nil
}

// An extent is what some rows need of a chunk.
type extent struct {
	spans []span // ascending; none if the rows' pages are not known
	bytes int64  // in the spans, or else a guess
}

func (c *chunk) extentOf(ranges []rowRange) (e extent) {
	start := c.meta.start()
	switch {
	case len(ranges) == 0:
		return e
	case c.complete:
		e.spans = []span{{start: start, end: c.marks[0].offset}} // the dictionary
	case ranges[0] == rowRange{0, c.rows}:
		return extent{[]span{{start: start, end: start + c.meta.Size}}, c.meta.Size}
	default:
		return extent{bytes: int64(float64(c.meta.Size) * float64(ranges[len(ranges)-1].end-ranges[0].start) / float64(c.rows))}
	}
	for _, r := range ranges {
		pages := span{start: c.marks[pageOf(c.marks, r.start)].offset, end: c.after(pageOf(c.marks, r.end-1)).offset}
		if last := &e.spans[len(e.spans)-1]; pages.start <= last.end {
			last.end = pages.end
		} else {
			e.spans = append(e.spans, pages)
		}
	}
	for _, s := range e.spans {
		e.bytes += s.end - s.start
	}
	return e
}

// indexSpan is where the footer places an index, or empty if that is no place for one.
func (f *File) indexSpan(offset int64, length int32) span {
	if offset < int64(len(magic)) || length <= 0 || length > MaxPageHeaderBytes || int64(length) > f.dataEnd-offset {
		return span{}
	}
	return span{start: offset, end: offset + int64(length)}
}

func (f *File) offsetIndexOf(c *columnChunk) span {
	return f.indexSpan(c.OffsetIndexOffset, c.OffsetIndexLength)
}

func (f *File) columnIndexOf(c *columnChunk) span {
	return f.indexSpan(c.ColumnIndexOffset, c.ColumnIndexLength)
}

// readOffsets takes an offset index, unless it cannot be right. The pages can be read without one.
func (c *chunk) readOffsets(data []byte) {
	var index offsetIndex
	if _, err := decodeThrift(data, &index); err != nil || len(index.Pages) == 0 || index.Pages[0].FirstRow != 0 {
		return
	}
	marks, last := make([]mark, len(index.Pages)), mark{-1, c.meta.start() - 1}
	for i, page := range index.Pages {
		if page.FirstRow <= int64(last.row) || page.FirstRow >= int64(c.rows) || page.Offset <= last.offset || page.Offset >= c.meta.start()+c.meta.Size {
			return
		}
		last = mark{int(page.FirstRow), page.Offset}
		marks[i] = last
	}
	c.marks, c.complete = marks, true
}

// pageStats are the statistics of one field, for each page or else for its row group.
type pageStats struct {
	whole Stats
	chunk *chunk // nil without a column index
	of    func(page int) Stats
}

// at gives the statistics of rows that include the given one.
func (p *pageStats) at(row, groupRows int) (Stats, rowRange) {
	if p.chunk == nil {
		return p.whole, rowRange{0, groupRows}
	}
	i := pageOf(p.chunk.marks, row)
	return p.of(i), rowRange{p.chunk.marks[i].row, p.chunk.after(i).row}
}

// pageStatsOf reads a column index. It is trusted only where the bounds of the whole chunk
// are: a writer that was told to keep no bounds may still fill the index's lists.
func (f *File) pageStatsOf(c *column, chunk *chunk, want arrow.DataType, whole Stats, data []byte) *pageStats {
	var index columnIndex
	conv, err := f.conversionOf(c.leaf, want)
	if err == nil {
		_, err = decodeThrift(data, &index)
	}
	pages := len(chunk.marks)
	if err != nil || whole.Min == nil || !chunk.complete || len(index.NullPages) != pages || len(index.Min) != pages || len(index.Max) != pages {
		return &pageStats{whole: whole}
	}
	return &pageStats{chunk: chunk, of: func(i int) Stats {
		stats, rows := Stats{Nulls: -1}, int64(chunk.after(i).row-chunk.marks[i].row)
		if whole.Nulls == 0 {
			stats.Nulls = 0
		} else if len(index.Nulls) == pages && index.Nulls[i] >= 0 && index.Nulls[i] <= rows && index.NullPages[i] == (index.Nulls[i] == rows) {
			stats.Nulls = index.Nulls[i]
		}
		if index.NullPages[i] { // which some writers also say of a page that has no bounds
			return stats
		}
		var s statistics
		s.Min.Set(index.Min[i])
		s.Max.Set(index.Max[i])
		if s.NaNs = chunk.meta.Stats.NaNs; len(index.NaNs) == pages {
			s.NaNs.Set(index.NaNs[i])
		}
		stats.Min, stats.Max = f.bounds(c.leaf, &s, conv, want)
		return stats
	}}
}

// matchingRanges asks about each stretch of a row group in which no page of a field that is looked at ends.
func matchingRanges(rows int, mayMatch func(StatsFunc) bool, statsOf func(path []string) *pageStats) (ranges []rowRange) {
	for row := 0; row < rows; {
		end := math.MaxInt
		may := mayMatch(func(path []string) (Stats, int64) {
			stats, page := statsOf(path).at(row, rows)
			end = min(end, page.end)
			return stats, int64(page.end - page.start)
		})
		end = min(end, rows)
		if last := len(ranges) - 1; may && last >= 0 && ranges[last].end == row {
			ranges[last].end = end
		} else if may {
			ranges = append(ranges, rowRange{row, end})
		}
		row = end
	}
	return ranges
}
