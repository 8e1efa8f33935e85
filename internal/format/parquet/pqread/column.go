package pqread

import (
	"bytes"
	"context"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// blockEntries are decoded at a time, so that the work stays in cache.
const blockEntries = 4096

// column decodes chosen rows of one leaf. An entry is a pair of levels and,
// unless it stands for a null or an empty list, a value.
//
// Columns must agree on the rows of a batch, and only decoding shows how large
// rows are. So each first decodes what it can afford (fill), then all give up
// the same number of rows (take) and keep the rest for the next batch.
type column struct {
	leaf *node
	conversion
	levelsOnly bool           // read for the shape of its ancestors alone
	valueType  arrow.DataType // of the conversion's results
	keeps      keeping
	tested     bool
	budget     int // decoded bytes to stop at
	work       *workspace

	chunkReader

	// Decoded and not yet taken.
	entries, rowStarts int
	open               bool    // the last row may go on
	reps, defs         []uint8 // empty where the leaf has no such levels, and while a flat one has no null
	values             values
	indexes            bool // the values are places in the dictionary

	taken    entries // of the current batch
	given    bool    // the memory of taken is no longer the column's
	lastSize int     // of the last batch's data, as a guess at the next
	rowBytes int     // on average, of what fill last held
	wanted   int     // rows of the next
}

// A workspace is shared by the columns of a cursor.
type workspace struct {
	indexes, entryPicks, valuePicks [blockEntries]int32
	levels                          [blockEntries]uint8
	stored                          []byte
	// Buffers that a cursor leaves for the next.
	values []values
	rows   [][]int32
}

// entries are a leaf's part of a batch.
type entries struct {
	count, present int
	reps, defs     []uint8
	values         values
}

// width is that of the values that are held, or zero for byte arrays.
func (c *column) width() int {
	if c.indexes {
		return indexBytes
	}
	return c.to
}

// isFixed reports whether all rows take the same room.
func (c *column) isFixed() bool { return c.to > 0 && c.leaf.rep == 0 }

func (c *column) wholeRows() int {
	if c.open {
		return c.rowStarts - 1
	}
	return c.rowStarts
}

// entryBytes is what an entry costs in a batch, apart from a byte array's bytes.
func (c *column) entryBytes() int { return 2 + max(c.to, lengthBytes) }

// bytesOf gives the size of the first entries that are held. Indexes count as what they stand for.
func (c *column) bytesOf(entries, present int) int {
	switch {
	case c.to > 0 || c.levelsOnly:
		return entries * c.entryBytes()
	case c.indexes:
		return entries*c.entryBytes() + present*c.dictionary.longest
	}
	return entries*c.entryBytes() + int(c.values.offsets[present])
}

func (c *column) heldBytes() int { return c.bytesOf(c.entries, c.values.count(c.width())) }

// fill decodes until it holds the rows or its budget, and returns how many of
// them it has: at least one. The rows start with those that it holds already.
func (c *column) fill(ctx context.Context, rows selection) (int, error) {
	c.prepare(rows.count)
	for {
		have, held := c.wholeRows(), c.heldBytes()
		if have >= rows.count || have > 0 && held >= c.budget {
			c.rowBytes = held / c.rowStarts
			return c.affordable(min(have, rows.count), held), nil
		}
		if held > MaxRowBytes && have == 0 {
			return 0, failf(ErrLimit, "a row of more than %d bytes", MaxRowBytes)
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if err := c.step(rows.slice(c.rowStarts, rows.count), max(c.budget-held, c.budget/8)); err != nil {
			return 0, err
		}
	}
}

// affordable cuts down rows that came out much larger than their page's average.
func (c *column) affordable(rows, held int) int {
	for limit := c.budget + c.budget/4; rows > 1 && held > limit; {
		t := c.entriesOf(rows)
		if held = c.bytesOf(t.count, t.present); held > limit {
			rows /= 2
		}
	}
	return rows
}

// prepare drops the last batch's levels and makes room for the next one's values.
func (c *column) prepare(rows int) {
	c.reps = slices.Delete(c.reps, 0, len(c.taken.reps))
	c.defs = slices.Delete(c.defs, 0, len(c.taken.defs))
	if c.entries == 0 {
		if c.values = (values{}); !c.given {
			c.values = values{c.taken.values.data[:0], c.taken.values.offsets[:0]}
		}
		c.indexes, c.values.offsets = false, append(c.values.offsets, 0)
	}
	c.taken, c.given, c.wanted = entries{}, false, min(rows, c.budget/c.entryBytes())
}

// makeRoom reserves what a batch will probably need, once it is known whether it holds indexes.
func (c *column) makeRoom() {
	size := c.wanted * c.width()
	if c.width() == 0 {
		c.values.offsets = reserve(c.values.offsets, c.wanted+2)
	}
	if c.width() == 0 || c.leaf.rep > 0 {
		size = c.lastSize + c.lastSize/32
		if c.lastSize == 0 && c.width() == 0 {
			size = c.wanted * c.valueBytes
		}
		size = min(size, c.budget) + slack
	}
	c.values.data = reserve(c.values.data, size)
}

// reserve returns s with room for n items in all.
func reserve[T byte | int32](s []T, n int) []T {
	if cap(s) >= n {
		return s
	}
	// Whole words are allocated, so that they are aligned.
	return append(view[T](uncleared((n*int(unsafe.Sizeof(T(0))) + 15) &^ 15))[:0], s...)
}

// step gets closer to the rows that are still missing, and decodes about room bytes at most.
func (c *column) step(missing selection, room int) error {
	if !c.open {
		c.approach(missing.row(0))
	}
	if c.inPage == 0 {
		if c.open && c.rowEndsHere() {
			c.open = false
			return nil
		} else if c.open {
			return c.nextPage(c.row)
		}
		return c.nextPage(missing.row(0))
	}
	most := min(max(room/(c.valueBytes+c.entryBytes()), 1), blockEntries)
	if c.leaf.rep > 0 {
		return c.stepRepeated(missing, most)
	}
	s := missing.stretchFrom(c.row, min(c.inPage, blockEntries), most)
	c.row += s.length
	c.rowStarts += s.wanted()
	return c.decode(s)
}

// stepRepeated finds the entries of the missing rows by their repetition levels.
func (c *column) stepRepeated(missing selection, most int) error {
	reps, err := c.repsAhead()
	if err != nil || len(reps) == 0 {
		return err
	}
	var s stretch
	if missing.offsets == nil && (c.open || missing.first == c.row) { // so that most steps take whole blocks
		most = min(most, max(missing.count, 32))
	}
	reps = reps[:min(len(reps), most)]
	starts := countLevel(reps, 0)
	switch next := c.row + starts; {
	case !c.open && missing.row(0) >= next:
		s.length, c.row = len(reps), next
	case (c.open || reps[0] == 0) && starts <= missing.count && (starts == 0 || missing.row(starts-1) == next-1):
		s, c.row, c.open = stretch{length: len(reps), all: true}, next, true
		c.reps, c.rowStarts = append(c.reps, reps...), c.rowStarts+starts
	default:
		s = c.pickRepeated(reps, missing)
	}
	if c.row > c.chunk.rows || c.row == c.chunk.rows && s.length < len(reps) {
		return corruptf("the pages hold more rows than the footer counts")
	}
	c.ahead = c.ahead[s.length:]
	return c.decode(s)
}

// pickRepeated stops at the row after the last missing one.
func (c *column) pickRepeated(reps []uint8, missing selection) stretch {
	s, started := stretch{length: len(reps), picks: c.work.entryPicks[:0]}, 0
	for i, rep := range reps {
		if rep == 0 {
			if started == missing.count {
				s.length, c.open = i, false
				break
			}
			if c.open = missing.row(started) == c.row; c.open {
				started++
			}
			c.row++
		}
		if c.open {
			s.picks, c.reps = append(s.picks, int32(i)), append(c.reps, rep)
		}
	}
	c.rowStarts += started
	s.all = len(s.picks) == s.length
	return s
}

// decode passes over entries of the current page, and holds those that are picked.
func (c *column) decode(s stretch) error {
	c.inPage -= s.length
	c.unread -= int64(s.length)
	first := c.entries == 0
	present, err := c.decodeLevels(s)
	c.entries += s.wanted()
	if err != nil || c.levelsOnly {
		return err
	}
	if s.wanted() > 0 {
		if err := c.chooseForm(first); err != nil {
			return err
		}
	}
	if present.length == 0 {
		return nil
	}
	return c.decodeValues(present)
}

// decodeLevels holds the definition levels of the picked entries, and gives the stretch of their values.
func (c *column) decodeLevels(s stretch) (stretch, error) {
	top := c.leaf.def
	if top == 0 {
		return s, nil
	}
	var added []uint8
	if c.defRuns.passIfAll(s.length, top) {
		if c.leaf.rep > 0 || len(c.defs) > 0 {
			c.defs, added = extend(c.defs, s.wanted())
			fillWith(added, top)
		}
		return s, nil
	}
	c.defs, added = extend(c.defs, c.entries-len(c.defs))
	fillWith(added, top)
	c.defs, added = extend(c.defs, s.wanted())
	levels := added
	if !s.all {
		levels = c.work.levels[:s.length]
	}
	if err := c.defRuns.readLevels(levels, top); err != nil {
		return s, err
	}
	present := stretch{length: countLevel(levels, top), all: s.all}
	if s.all {
		return present, nil
	}
	picks, n, before, from := &c.work.valuePicks, 0, int32(0), int32(0)
	for i, pick := range s.picks {
		pick -= s.base
		if pick-from > 32 {
			before, from = before+int32(countLevel(levels[from:pick], top)), pick
		}
		for ; from < pick; from++ {
			before += int32(one(levels[from] == top))
		}
		added[i], picks[n] = levels[pick], before
		n += one(levels[pick] == top)
	}
	present.picks = picks[:n]
	return present, nil
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (c *column) decodeValues(s stretch) (err error) {
	var added []byte
	switch indexes := c.work.indexes[:s.wanted()]; {
	case !c.indexed:
		c.plain, err = c.values.appendPlain(&c.conversion, c.plain, s, &c.work.stored)
	case c.indexes:
		c.values.data, added = extend(c.values.data, len(indexes)*indexBytes)
		if err = c.indexRuns.pick(view[int32](added), s); err == nil && !allBelow(view[int32](added), c.dictionary.count) {
			err = errBadIndex
		}
	case c.leaf.stored.kind == boolKind && s.all:
		c.values.data, added = extend(c.values.data, s.length)
		err = c.indexRuns.readLevels(added, 1)
	default:
		if err = c.indexRuns.pick(indexes, s); err == nil {
			err = c.values.appendIndexed(c.dictionary, c.to, indexes)
		}
	}
	return err
}

func countLevel(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// entriesOf gives the levels of the first rows that are held.
func (c *column) entriesOf(rows int) entries {
	t := entries{count: rows}
	if c.leaf.rep > 0 {
		t.count = len(c.reps)
		for extra := c.rowStarts - rows; extra > 0; extra-- {
			t.count = bytes.LastIndexByte(c.reps[:t.count], 0)
		}
		t.reps = c.reps[:t.count]
	}
	t.present = t.count
	if len(c.defs) > 0 {
		t.defs = c.defs[:t.count]
		t.present = countLevel(t.defs, c.leaf.def)
	}
	return t
}

// take moves rows that fill promised to c.taken.
func (c *column) take(rows int) {
	t := c.entriesOf(rows)
	c.entries -= t.count
	c.rowStarts -= rows
	if !c.levelsOnly {
		t.values = c.values.cut(t.present, c.width(), c.entries == 0)
	}
	c.taken, c.lastSize = t, len(t.values.data)
}
