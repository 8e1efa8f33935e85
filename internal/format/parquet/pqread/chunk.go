package pqread

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// A chunkReader is a column's place in a column chunk. It only moves forward, and reads
// nothing until a row is wanted.
type chunkReader struct {
	chunk      *chunk
	pages      pageReader
	row        int   // the next to start
	unread     int64 // entries of the chunk not yet passed; only a bound once a repeated leaf has jumped
	jumped     bool
	atRowStart bool // the next entry must start a row
	noJumps    bool // the chunk's index has proved wrong
	dictionary *dictionary

	// The current page.
	pageStart        int64 // in the file, until its first repetition level is seen
	inPage           int   // entries not yet passed
	valueBytes       int   // a guess at the size of a byte array
	repRuns, defRuns runs
	ahead, aheadBuf  []uint8 // the repetition levels of the next entries
	indexed          bool    // values come from indexRuns, not plain
	indexRuns        runs
	plain            []byte
}

func (c *column) start(f *fetcher, chunk *chunk, wanted extent) {
	c.chunk, c.pages.codec, c.dictionary, c.noJumps = chunk, chunk.meta.Codec, nil, false
	f.open(&c.pages.stream, chunk.meta, wanted)
	c.jump(mark{offset: chunk.meta.start()})
}

func (c *column) release() {
	c.pages.buf.release()
	c.pages.plain.release()
}

func (c *column) jump(to mark) {
	c.pages.seek(to.offset)
	c.row, c.unread, c.jumped = to.row, c.chunk.meta.NumValues-int64(to.row), to.row > 0
	c.inPage, c.ahead, c.atRowStart = 0, nil, true
}

// approach leaves the current page if a row is known to lie in a later one.
func (c *column) approach(row int) {
	if row == c.row || c.leaf.rep == 0 && row < c.row+c.inPage {
		return
	}
	if to := c.chunk.markFor(row); to.offset >= c.pages.at && to.row > c.row && !c.noJumps {
		c.jump(to)
	} else if c.leaf.rep == 0 {
		c.row, c.unread, c.inPage = c.row+c.inPage, c.unread-int64(c.inPage), 0
	}
}

// rowEndsHere reports whether a repeated leaf has no page after the one that it has finished.
func (c *column) rowEndsHere() bool { return c.unread == 0 || c.jumped && c.pages.remaining() == 0 }

// repsAhead gives repetition levels of the current page, or none if the column has moved.
func (c *column) repsAhead() ([]uint8, error) {
	if len(c.ahead) > 0 {
		return c.ahead, nil
	}
	if c.atRowStart && c.jumped && c.chunk.complete && !c.pageFitsIndex() {
		c.jump(mark{offset: c.chunk.meta.start()})
		c.noJumps = true
		return nil, nil
	}
	c.aheadBuf, c.ahead = extend(c.aheadBuf[:0], min(c.inPage, blockEntries))
	if err := c.repRuns.readLevels(c.ahead, c.leaf.rep); err != nil {
		return nil, err
	}
	switch {
	case c.ahead[0] == 0 && c.pageStart > 0:
		if err := c.chunk.learn(mark{c.row, c.pageStart}, -1); err != nil && !c.noJumps {
			return nil, err
		}
	case c.atRowStart:
		return nil, corruptf("a column chunk starts in the middle of a row")
	}
	c.atRowStart, c.pageStart = false, 0
	return c.ahead, nil
}

// pageFitsIndex reports whether the page that a repeated leaf has jumped to starts a row, and has
// as many as the offset index says. Some writers index pages that start inside a row.
func (c *column) pageFitsIndex() bool {
	reps, rows := c.repRuns, 0
	for left := c.inPage; left > 0; left -= blockEntries {
		levels := c.work.levels[:min(left, blockEntries)]
		if reps.readLevels(levels, c.leaf.rep) != nil || rows == 0 && levels[0] != 0 {
			return false
		}
		rows += countLevel(levels, 0)
	}
	return c.chunk.learn(mark{c.row, c.pageStart}, rows) == nil
}

// nextPage opens the next page, or passes over it if it ends before a row.
func (c *column) nextPage(row int) error {
	if c.leaf.rep > 0 && c.rowEndsHere() {
		return corruptf("the pages hold fewer rows than the footer counts")
	}
	start := c.pages.at
	h, err := c.pages.nextHeader(row > c.row)
	if err != nil {
		return err
	}
	count, encoding := h.values()
	switch {
	case h.Type == format.DictionaryPage:
		return c.meetDictionary(h, start)
	case count < 0, int64(count) > c.unread:
		return corruptf("a page of %d values where the footer leaves %d", count, c.unread)
	case c.leaf.rep == 0 && count > 0:
		if err := c.chunk.learn(mark{c.row, start}, count); err != nil {
			return err
		}
	}
	if count == 0 || c.leaf.rep == 0 && c.row+count <= row {
		c.row, c.unread = c.row+count, c.unread-int64(count)
		c.pages.skip(h)
		return nil
	}
	if usesDictionary(encoding) && !c.levelsOnly && c.dictionary == nil && c.jumped {
		if err := c.returnForDictionary(); err != nil {
			return err
		}
	}
	p, err := c.pages.read(h, c.leaf)
	if err != nil {
		return err
	}
	c.pageStart, c.inPage, c.valueBytes = start, count, 0
	c.repRuns.reset(p.reps, uint(bits.Len8(c.leaf.rep)))
	c.defRuns.reset(p.defs, uint(bits.Len8(c.leaf.def)))
	if c.levelsOnly {
		return nil
	}
	if err = c.startValues(p); err == nil && c.to == 0 {
		if c.valueBytes = len(c.plain) / count; c.indexed {
			c.valueBytes = c.dictionary.longest
		}
	}
	return err
}

func (c *column) startValues(p page) (err error) {
	c.indexed, c.plain = true, nil
	switch isBool := c.leaf.stored.kind == boolKind; {
	case len(p.values) == 0: // only nulls, or decode will notice
		c.indexed = false
	case isBool && p.encoding == format.Plain:
		c.dictionary = booleans
		c.indexRuns.resetBits(p.values)
	case isBool && p.encoding == format.RLE:
		c.dictionary = booleans
		p.values, _, err = cutPrefixed(p.values)
		c.indexRuns.reset(p.values, 1)
	case !usesDictionary(p.encoding):
		c.indexed = false
		c.plain, err = c.plainValues(p)
	case c.dictionary == nil || isBool:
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
