package pqread

import (
	"bytes"
	"context"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

const (
	blockEntries = 4096 // decoded at a time, so that the work stays in cache
	minLookahead = 256  // entries decoded to find the end of a repeated row
)

// column decodes one leaf, a row group at a time. An entry is a pair of levels
// and, unless it stands for a null or an empty list, a value.
//
// Columns must agree on the rows of a batch, and only decoding shows how large
// rows are. So each first decodes what it can afford (fill), then all give up
// the same number of rows (take) and keep the rest for the next batch.
type column struct {
	leaf *node
	conversion
	levelsOnly bool    // read for the shape of its ancestors alone
	budget     int     // decoded bytes to stop at
	work       []int32 // lent by the lane that fills it

	pages      pageReader
	unread     int64 // entries of the chunk not yet decoded
	dictionary values
	hasDict    bool
	longest    int // of the dictionary's byte arrays

	// The current page.
	inPage           int // entries not yet decoded
	step             int // the most to decode at a time
	repRuns, defRuns runs
	indexed          bool // values come from indexRuns, not plain
	indexRuns        runs
	plain            []byte

	// Decoded and not yet taken.
	entries, rowStarts int
	reps, defs         []uint8 // empty where the leaf has no such levels
	values             values

	taken    entries // of the current batch
	lastSize int     // of the last batch's data, as a guess at the next
}

// entries are a leaf's part of a batch.
type entries struct {
	count, present int
	reps, defs     []uint8
	values         values
}

func (c *column) start(f *fetcher, meta *chunkMeta) {
	f.open(&c.pages.stream, meta.start(), meta.start()+meta.Size)
	c.pages.codec, c.unread, c.hasDict = meta.Codec, meta.NumValues, false
}

// finish checks that the row group's rows used up the chunk.
func (c *column) finish() error {
	if c.unread > 0 || c.entries > 0 {
		return corruptf("the pages hold more rows than the footer counts")
	}
	return nil
}

func (c *column) release() {
	c.pages.buf.release()
	c.pages.plain.release()
}

// wholeRows counts the decoded rows that are known to be complete.
func (c *column) wholeRows() int {
	if c.leaf.rep > 0 && c.unread > 0 {
		return max(c.rowStarts-1, 0)
	}
	return c.rowStarts
}

// entryBytes is what an entry costs in a batch, apart from a byte array's bytes.
func (c *column) entryBytes() int { return 2 + max(c.to, lengthBytes) }

func (c *column) heldBytes() int {
	if c.to > 0 {
		return c.entries * c.entryBytes()
	}
	return c.entries*c.entryBytes() + len(c.values.data)
}

// fill decodes until it holds the given number of rows or its budget, and
// returns how many of them it has: at least one.
func (c *column) fill(ctx context.Context, rows int) (int, error) {
	c.prepare(rows)
	for {
		have := c.wholeRows()
		var err error
		switch {
		case have >= rows, have > 0 && (c.unread == 0 || c.heldBytes() >= c.budget):
			return min(have, rows), nil
		case c.unread == 0:
			err = corruptf("the pages hold fewer rows than the footer counts")
		case c.heldBytes() > MaxRowBytes:
			err = failf(ErrLimit, "a row of more than %d bytes", MaxRowBytes)
		case ctx.Err() != nil:
			err = ctx.Err()
		case c.inPage == 0:
			err = c.nextPage()
		case c.leaf.rep > 0:
			err = c.decode(min(c.inPage, c.step, max(rows-have, minLookahead)))
		default:
			err = c.decode(min(c.inPage, c.step, rows-have))
		}
		if err != nil {
			return 0, err
		}
	}
}

// prepare drops the last batch's levels and makes room for the next one's values.
func (c *column) prepare(rows int) {
	c.reps = slices.Delete(c.reps, 0, len(c.taken.reps))
	c.defs = slices.Delete(c.defs, 0, len(c.taken.defs))
	c.taken = entries{}
	if c.levelsOnly {
		return
	}
	rows = min(rows, c.budget/c.entryBytes())
	size := rows * c.to
	if c.to == 0 {
		c.values.offsets = reserve(c.values.offsets, rows+1)
		c.values.offsets = c.values.offsets[:max(len(c.values.offsets), 1)]
	}
	if c.to == 0 || c.leaf.rep > 0 {
		size = min(c.lastSize+c.lastSize/32, c.budget) + slack
	}
	c.values.data = reserve(c.values.data, size)
}

// reserve returns s with room for n items in all.
func reserve[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s
	}
	return append(make([]T, 0, n), s...)
}

func (c *column) nextPage() error {
	p, err := c.pages.nextPage(c.leaf)
	switch {
	case err != nil:
		return err
	case p.count < 0, !p.dictionary && int64(p.count) > c.unread:
		return corruptf("a page of %d values where the footer leaves %d", p.count, c.unread)
	case p.dictionary:
		return c.loadDictionary(p)
	}
	c.inPage, c.step = p.count, blockEntries
	c.repRuns.reset(p.reps, uint(bits.Len8(c.leaf.rep)))
	c.defRuns.reset(p.defs, uint(bits.Len8(c.leaf.def)))
	if c.levelsOnly || p.count == 0 {
		return nil
	}
	if err := c.startValues(p); err != nil {
		return err
	}
	valueBytes := len(c.plain) / p.count
	if c.indexed {
		valueBytes = c.longest
	}
	c.step = min(max(c.budget/(valueBytes+c.entryBytes()), 1), blockEntries)
	return nil
}

func (c *column) startValues(p page) (err error) {
	c.indexed, c.plain = true, nil
	switch isBool := c.leaf.stored.kind == boolKind; {
	case len(p.values) == 0: // only nulls, or decode will notice
		c.indexed = false
	case isBool && p.encoding == format.Plain:
		c.dictionary.data = []byte{0, 1}
		c.indexRuns.resetBits(p.values)
	case isBool && p.encoding == format.RLE:
		c.dictionary.data = []byte{0, 1}
		p.values, _, err = cutPrefixed(p.values)
		c.indexRuns.reset(p.values, 1)
	case p.encoding != format.RLEDictionary && p.encoding != plainDictionary:
		c.indexed = false
		c.plain, err = c.plainValues(p)
	case !c.hasDict:
		err = corruptf("a page refers to a dictionary that is missing")
	case p.values[0] > 32:
		err = corruptf("dictionary indexes of %d bits", p.values[0])
	default:
		c.indexRuns.reset(p.values[1:], uint(p.values[0]))
	}
	return err
}

// plainValues returns a page's values in the form that the conversion takes.
func (c *column) plainValues(p page) ([]byte, error) {
	t := c.leaf.stored
	plain, err := toPlain(p, t)
	switch {
	case err != nil:
		return nil, err
	case t.physical == format.FixedLenByteArray && c.convert == nil:
		return prefixLengths(plain, t.width)
	case t.physical == format.ByteArray && c.convert != nil:
		return fixDecimals(plain, p.count)
	}
	return plain, nil
}

// loadDictionary converts the dictionary once, so that its pages need only gather.
func (c *column) loadDictionary(p page) error {
	switch {
	case c.levelsOnly:
		return nil
	case c.hasDict:
		return corruptf("a column chunk has two dictionaries")
	case c.leaf.stored.kind == boolKind, p.encoding != format.Plain && p.encoding != plainDictionary:
		return failf(ErrUnsupported, "a dictionary of %s in the encoding %s", c.leaf.stored.physical, p.encoding)
	}
	p.encoding = format.Plain
	plain, err := c.plainValues(p)
	if err != nil {
		return err
	}
	c.dictionary.data = c.dictionary.data[:0]
	if c.to == 0 {
		c.dictionary.offsets = append(c.dictionary.offsets[:0], 0)
	}
	_, err = c.dictionary.appendPlain(&c.conversion, plain, p.count)
	c.hasDict, c.longest = true, c.dictionary.longest()
	return err
}

// decode moves n entries from the current page to those that are held.
func (c *column) decode(n int) (err error) {
	starts, present := n, n
	var added []uint8
	if c.leaf.rep > 0 {
		c.reps, added = extend(c.reps, n)
		if err := c.repRuns.readLevels(added, c.leaf.rep, c.work); err != nil {
			return err
		}
		if c.reps[0] != 0 {
			return corruptf("a column chunk starts in the middle of a row")
		}
		starts = countLevel(added, 0)
	}
	if c.leaf.def > 0 {
		c.defs, added = extend(c.defs, n)
		if err := c.defRuns.readLevels(added, c.leaf.def, c.work); err != nil {
			return err
		}
		present = countLevel(added, c.leaf.def)
	}
	c.inPage -= n
	c.unread -= int64(n)
	c.entries += n
	c.rowStarts += starts
	switch {
	case c.levelsOnly || present == 0:
	case c.indexed:
		if err = c.indexRuns.read(c.work[:present]); err == nil {
			err = c.values.appendIndexed(&c.dictionary, c.to, c.work[:present])
		}
	default:
		c.plain, err = c.values.appendPlain(&c.conversion, c.plain, present)
	}
	return err
}

func countLevel(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// take moves rows that fill promised to c.taken.
func (c *column) take(rows int) {
	t := entries{count: rows}
	if c.leaf.rep > 0 {
		t.count = len(c.reps)
		for extra := c.rowStarts - rows; extra > 0; extra-- {
			t.count = bytes.LastIndexByte(c.reps[:t.count], 0)
		}
		t.reps = c.reps[:t.count]
	}
	t.present = t.count
	if c.leaf.def > 0 {
		t.defs = c.defs[:t.count]
		t.present = countLevel(t.defs, c.leaf.def)
	}
	if !c.levelsOnly {
		t.values = c.values.cut(t.present, c.to)
	}
	c.entries -= t.count
	c.rowStarts -= rows
	c.taken, c.lastSize = t, len(t.values.data)
}
