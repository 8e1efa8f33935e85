package pqwrite

import (
	"bytes"
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// Large pages compress better, but every column holds one open.
	minPageBytes = 64 << 10
	maxPageBytes = 384 << 10
	// maxPageEntries is how much a reader decodes to find one row.
	maxPageEntries = 3 * maxStepRows
	// maxPageWeight bounds what a page of dictionary indices expands to.
	maxPageWeight = 8 << 20
	// pieceBytes is the most that is added to a page at once, unless one row is larger.
	pieceBytes = 48 << 10
	// pageSizeLimit leaves room, within Parquet's 32-bit sizes, for a codec to expand a page.
	pageSizeLimit = 1<<31 - 1<<27
)

// valueEncoder is the part of a column that depends on its type.
type valueEncoder interface {
	// weigh returns the plain size of the positions [from, to) of data.
	weigh(data arrow.ArrayData, from, to int) int
	// add puts one or more values into the open page.
	add(p *page, sel selection, s *scratch) error
	// dictionary returns nil for a type that is always plain.
	dictionary() dictionary
	// takeBounds returns the bounds of the values since the last call.
	takeBounds() bounds
}

// entryObserver is a valueEncoder with a dictionary.
type entryObserver interface {
	// observeEntries adds the entries [from, to) to the next bounds.
	observeEntries(from, to int)
}

// settler is a valueEncoder that may leave the last values of an indexed page plain.
type settler interface {
	// settle turns those values into indices.
	settle(p *page)
}

// page is the data page that a column is filling.
type page struct {
	def, rep   []byte
	entries    int // values and nulls
	nulls      int
	weight     int    // of the values, as they would be plain
	bounds     bounds // beyond those that the valueEncoder has
	oldEntries int    // in the dictionary when the page began
	// The values are in indices if the page is indexed, and else in plain.
	indexed bool
	indices []uint32
	plain   []byte
}

// column turns the values of one leaf into column chunks.
type column struct {
	place
	arrowType  arrow.DataType
	physical   format.Type
	values     valueEncoder
	policy     dictionaryPolicy
	compressor compressor
	pageBytes  int // a page ends at the first row boundary past this size

	page
	chunk chunkCounts
	pages pageStore
}

type chunkCounts struct {
	entries, nulls, uncompressed int64
	indexedPages, plainPages     int32
	bounds                       bounds
	index                        []pageEntry
}

func (c *column) startChunk() {
	c.chunk, c.pages, c.oldEntries = chunkCounts{}, pageStore{}, 0
	if d := c.values.dictionary(); d != nil {
		d.reset()
		c.indexed = c.policy.startChunk()
	}
}

// add takes the values of whole rows, whose levels are already in the page.
func (c *column) add(sel selection, entries int, s *scratch) error {
	if c.indexed && sel.count > MaxRowGroupRows {
		c.settle()
		c.abandonDictionary() // one row could take indices past maxIndexBits
	}
	if sel.count > 0 {
		if err := c.values.add(&c.page, sel, s); err != nil {
			return c.fail(err)
		}
		c.weight += c.values.weigh(sel.data, sel.from, sel.to)
	}
	c.entries += entries
	c.nulls += entries - sel.count
	if c.pageIsFull() {
		if err := c.endPage(false, s); err != nil {
			return c.fail(err)
		}
	}
	return nil
}

func (c *column) pageIsFull() bool {
	switch {
	case !c.indexed:
		return c.entries >= min(c.pageBytes/4, maxPageEntries) || len(c.plain) >= c.pageBytes
	case len(c.values.dictionary().plain()) > maxDictionaryBytes || c.weight >= maxPageWeight:
		return true
	case c.chunk.indexedPages == 0:
		return c.entries >= c.policy.trialEntries()
	}
	return c.entries >= min(c.pageBytes/8, maxPageEntries)
}

func (c *column) settle() {
	if e, ok := c.values.(settler); ok && c.indexed {
		e.settle(&c.page)
	}
}

// abandonDictionary makes the open page, and the rest of the chunk, plain.
func (c *column) abandonDictionary() {
	d := c.values.dictionary()
	c.coverOldEntries()
	c.plain = d.appendPlain(c.plain, c.indices)
	c.indexed, c.indices = false, nil
	if c.chunk.indexedPages == 0 {
		d.release()
	}
}

// endPage stores the open page, and decides whether the next uses the dictionary.
func (c *column) endPage(last bool, s *scratch) error {
	if c.entries == 0 {
		return nil
	}
	c.settle()
	first := c.chunk.indexedPages == 0
	keep := c.indexed && c.policy.judge(c.values.dictionary(), c.indices, first, last)
	if c.indexed && !keep && first && !repeatsPay(c.values.dictionary(), c.indices) {
		c.abandonDictionary()
	}
	if err := c.storePage(s); err != nil {
		return err
	}
	c.page = page{def: c.def[:0], rep: c.rep[:0], indexed: keep, indices: c.indices[:0], plain: c.plain[:0]}
	if keep {
		c.oldEntries = c.values.dictionary().len()
	}
	return nil
}

func (c *column) storePage(s *scratch) error {
	s.levels = appendLevels(appendLevels(s.levels[:0], c.rep, c.maxRep), c.def, c.maxDef)
	header := pageHeader{kind: format.DataPage, encoding: format.Plain, values: c.entries}
	content := pageContent{levels: s.levels, values: c.plain}
	switch {
	case c.indexed:
		c.coverOldEntries()
		width := indexBits(c.values.dictionary())
		s.packed = appendHybrid(append(s.packed[:0], byte(width)), c.indices, width, packIndices)
		header.encoding, content.values, content.indexed = format.RLEDictionary, s.packed, true
		c.chunk.indexedPages++
	case c.physical == format.Boolean:
		s.packed = packLevels(s.packed[:0], c.plain, 1)
		content.values = s.packed
		c.chunk.plainPages++
	default:
		c.chunk.plainPages++
	}
	start := c.pages.size
	if err := c.emit(header, content, &c.compressor, &c.pages, s); err != nil {
		return err
	}
	c.bounds.include(c.values.takeBounds())
	entry := pageEntry{size: c.pages.size - start, rows: c.entries, nulls: c.nulls, allNull: c.nulls == c.entries, min: c.bounds.plainMin, max: c.bounds.plainMax}
	if c.maxRep > 0 {
		entry.rows = bytes.Count(c.rep, []byte{0})
	}
	c.chunk.index = append(c.chunk.index, entry)
	c.chunk.bounds.include(c.bounds)
	c.chunk.entries += int64(c.entries)
	c.chunk.nulls += int64(c.nulls)
	return nil
}

// emit compresses a page and stores it, header first.
func (c *column) emit(h pageHeader, content pageContent, z *compressor, to *pageStore, s *scratch) error {
	h.uncompressed = len(content.levels) + len(content.values)
	if h.uncompressed > pageSizeLimit {
		return errors.New("a row is too large for a Parquet page")
	}
	head, tail, err := z.compress(content, s)
	if err != nil {
		return err
	}
	h.compressed = len(head) + len(tail)
	s.header = h.append(s.header[:0])
	c.chunk.uncompressed += int64(len(s.header) + h.uncompressed)
	to.append(s.header)
	to.append(head)
	to.append(tail)
	return nil
}

// endChunk gives up the column's part of the row group and starts the next.
func (c *column) endChunk(done *chunk, s *scratch) error {
	if err := c.endPage(true, s); err != nil {
		return err
	}
	if c.chunk.indexedPages > 0 {
		d := c.values.dictionary()
		header := pageHeader{kind: format.DictionaryPage, encoding: format.Plain, values: d.len()}
		if err := c.emit(header, pageContent{values: d.plain()}, &compressor{codec: c.compressor.codec, words: c.compressor.words}, &done.dictionary, s); err != nil {
			return err
		}
	}
	done.chunkCounts, done.pages = c.chunk, c.pages
	done.dictionaryBytes, done.size = int64(done.dictionary.size), int64(done.dictionary.size+done.pages.size)
	c.startChunk()
	return nil
}

func (n *chunkCounts) encodings() (used []format.Encoding, pages []format.PageEncodingStats) {
	used = []format.Encoding{format.Plain, format.RLE}
	if n.indexedPages > 0 {
		used = append(used, format.RLEDictionary)
		pages = append(pages,
			format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1},
			format.PageEncodingStats{PageType: format.DataPage, Encoding: format.RLEDictionary, Count: n.indexedPages})
	}
	if n.plainPages > 0 {
		pages = append(pages, format.PageEncodingStats{PageType: format.DataPage, Encoding: format.Plain, Count: n.plainPages})
	}
	return used, pages
}

// size estimates the bytes that the open chunk would take in the file.
func (c *column) size() int {
	plain := len(c.plain)
	if c.indexed { // they will be indices of about two bytes
		plain /= 4
	}
	n := c.pages.size + plain + (len(c.def)+len(c.rep))/8
	if d := c.values.dictionary(); d != nil {
		n += len(d.plain()) + len(c.indices)*indexBits(d)/8
	}
	return n
}

func (c *column) memory() int {
	n := c.pages.memory() + cap(c.def) + cap(c.rep) + cap(c.plain) + 4*cap(c.indices)
	if d := c.values.dictionary(); d != nil {
		n += d.memory()
	}
	return n
}

// release drops the buffers, with any rows in them.
func (c *column) release() {
	c.pages.release()
	c.page = page{indexed: c.indexed}
	if d := c.values.dictionary(); d != nil {
		d.release()
	}
}

func indexBits(d dictionary) int { return bits.Len(uint(max(d.len()-1, 1))) }
