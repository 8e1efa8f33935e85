package render

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types/textconv"
)

// cells are the texts of some rows of a column. Cell i is text[bounds[i]:bounds[i+1]].
type cells struct {
	text   []byte
	bounds []int32
}

func (c *cells) at(i int) []byte { return c.text[c.bounds[i]:c.bounds[i+1]] }

// reset makes room for some cells, in the memory of the last.
func (c *cells) reset(count int) {
	c.text, c.bounds = c.text[:0], slices.Grow(c.bounds[:0], count+1)[:count+1]
	c.bounds[0] = 0
}

// printed gives the values of some rows: strings in the column's own memory, and others in c, with a text for null.
func (c *cells) printed(column arrow.Array, start, end int, null string) cells {
	if strings, ok := column.(*array.String); ok {
		own := cells{bounds: strings.ValueOffsets()[start : end+1]}
		if buffer := strings.Data().Buffers()[2]; buffer != nil {
			own.text = slices.Clip(buffer.Bytes())
		}
		return own
	}
	c.reset(end - start)
	for row := start; row < end; row++ {
		stop := nextNull(column, row, end)
		c.text = textconv.Output.AppendColumn(c.text, column, row, c.bounds[1+row-start:1+stop-start])
		if row = stop; row < end {
			c.text = append(c.text, null...)
			c.bounds[1+row-start] = int32(len(c.text))
		}
	}
	c.text = slices.Grow(c.text, slack)
	return *c
}

// nextNull gives the first row from start on that is null, or else end.
func nextNull(column arrow.Array, start, end int) int {
	valid, offset := column.NullBitmapBytes(), column.Data().Offset()
	switch {
	case column.NullN() == 0:
		return end
	case len(valid) == 0: // it is void
		return start
	}
	for at := offset + start; at < offset+end; at += 8 - at%8 {
		if nulls := ^valid[at/8] >> (at % 8); nulls != 0 {
			return min(at+bits.TrailingZeros8(nulls)-offset, end)
		}
	}
	return end
}

// A byteSet is all bytes below one, three others, and perhaps those from DEL on.
type byteSet struct {
	below, a, b, c byte
	fromDEL        bool
}

// index gives the place of the first such byte from start on, or else the length.
func (s byteSet) index(text []byte, start int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	below, a, b, c, high := ones*uint64(s.below), ones*uint64(s.a), ones*uint64(s.b), ones*uint64(s.c), uint64(0)
	if s.fromDEL {
		high = highs
	}
	for ; start < len(text); start += 8 {
		var x uint64
		if start+8 <= len(text) {
			x = binary.LittleEndian.Uint64(text[start:])
		} else {
			var last [8]byte
			copy(last[:], text[start:])
			x = binary.LittleEndian.Uint64(last[:])
		}
		// A carry may mark a wrong byte, but only after a right one.
		if found := ((x-below)|((x^a)-ones)|((x^b)-ones)|((x^c)-ones))&^x&highs | ((x+ones)|x)&high; found != 0 {
			return min(start+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	return len(text)
}

// A dress is how a format sets off the values of one column.
type dress struct {
	null, quote string // which goes around a value, unless escape has it
	// escape, if set, writes each value that has a special byte or is odd. It may get others too.
	escape  func(dst, text []byte) []byte
	special byteSet
	isOdd   func(text []byte) bool // may be nil
}

// dressed gives the cells of a column's rows from start on as they are written: in c, unless
// they stay as they are. Either way their text has slack in its capacity.
func (c *cells) dressed(plain cells, d *dress, column arrow.Array, start int) cells {
	count := len(plain.bounds) - 1
	all := plain.text[:plain.bounds[count]]
	special, null := len(all), count
	if d.escape != nil {
		special = d.special.index(all, int(plain.bounds[0]))
	}
	if d.quote != "" || d.isOdd != nil { // or else null is as it was printed
		null = nextNull(column, start, start+count) - start
	}
	if special == len(all) && null == count && d.quote == "" && cap(all)-len(all) >= slack && !plain.any(d.isOdd) {
		return plain
	}
	c.reset(count)
	copied := plain.bounds[0] // the cells from there on that stay as they are have yet to be added
	for i := range count {
		from, to := plain.bounds[i], plain.bounds[i+1]
		text := all[from:to]
		escapes := special < int(to) || d.isOdd != nil && i != null && d.isOdd(text)
		if escapes || d.quote != "" || i == null && (from < to || d.null != "") {
			if copied < from {
				c.text = append(c.text, all[copied:from]...)
			}
			switch copied = to; {
			case i == null:
				c.text = append(c.text, d.null...)
			case escapes:
				c.text = d.escape(c.text, text)
			default:
				c.text = append(append(append(c.text, d.quote[0]), text...), d.quote[0])
			}
		}
		if c.bounds[i+1] = int32(len(c.text)) + to - copied; special < int(to) {
			special = d.special.index(all, int(to))
		}
		if i == null {
			null = nextNull(column, start+i+1, start+count) - start
		}
	}
	c.text = slices.Grow(append(c.text, all[copied:]...), slack)
	return *c
}

func (c *cells) any(test func([]byte) bool) bool {
	for i := 0; test != nil && i < len(c.bounds)-1; i++ {
		if test(c.at(i)) {
			return true
		}
	}
	return false
}
