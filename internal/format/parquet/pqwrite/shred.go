package pqwrite

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// Positions in this file are logical: the array's own offset is added only
// where a buffer is read.

var errNull = errors.New("a null in a field that is not nullable")

// selection picks values from a leaf array.
type selection struct {
	data     arrow.ArrayData
	from, to int
	keep     []byte // 1 or 0 for each position in [from, to); nil keeps all
	count    int    // of the values kept
}

// slots are the entries that a field contributes to each column below it.
type slots struct {
	def, rep []byte
	// at is the entry's position in the field's array, ascending, or ended.
	at []int32
}

// ended marks an entry that stopped at a null or an empty list further up.
const ended = -1

func (s *slots) add(def, rep byte, at int32) {
	s.def, s.rep, s.at = append(s.def, def), append(s.rep, rep), append(s.at, at)
}

// emptySlots returns the slots for a depth of nesting, leaving those above intact.
func (s *scratch) emptySlots(depth int) *slots {
	for len(s.slots) <= depth {
		s.slots = append(s.slots, new(slots))
	}
	e := s.slots[depth]
	e.def, e.rep, e.at = e.def[:0], e.rep[:0], e.at[:0]
	return e
}

// fit returns an end, up to to, for which the rows weigh at most limit, and their
// weight. It takes one row at least.
func fit(from, to, limit int, weigh func(from, to int) int) (end, weight int) {
	for weight = weigh(from, to); to-from > 1 && weight > limit; weight = weigh(from, to) {
		to = from + (to-from)/2
	}
	return to, weight
}

// weigh estimates the plain size of the positions [from, to) of data.
func (n *node) weigh(data arrow.ArrayData, from, to int) int {
	switch {
	case from == to:
		return 0
	case n.column != nil:
		return n.column.values.weigh(data, from, to)
	}
	weight := to - from
	if n.repeated {
		offsets := valuesOf[int32](data)
		from, to = int(offsets[from]), int(offsets[to])
	}
	for _, child := range n.children {
		childData, shift := n.childData(data, child)
		weight += child.weigh(childData, from+shift, to+shift)
	}
	return weight
}

// childData returns the array of a child, and what to add to a position of a
// struct, or to an offset of a list or map, to get a position in that array.
func (n *node) childData(data arrow.ArrayData, child *node) (arrow.ArrayData, int) {
	switch data.DataType().ID() {
	case arrow.LIST:
		return data.Children()[0], 0
	case arrow.MAP:
		data = data.Children()[0]
	}
	return data.Children()[child.index], data.Offset()
}

// write adds the rows [from, to) of a top-level field to its columns.
func (n *node) write(data arrow.ArrayData, from, to int, s *scratch) error {
	for from < to {
		end, _ := fit(from, to, pieceBytes, func(from, to int) int { return n.weigh(data, from, to) })
		write := n.writeNested
		if n.column != nil {
			write = n.writeFlat
		}
		if err := write(data, from, end, s); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// writeFlat is the fast path: the validity bits are the definition levels.
func (n *node) writeFlat(data arrow.ArrayData, from, to int, s *scratch) error {
	rows := to - from
	sel := selection{data: data, from: from, to: to, count: rows}
	valid := validity(data)
	if valid != nil {
		sel.count = bitutil.CountSetBits(valid, data.Offset()+from, rows)
	}
	switch {
	case sel.count < rows && !n.optional:
		return n.fail(errNull)
	case sel.count < rows:
		sel.keep = extend(&n.column.def, rows)
		expandBits(sel.keep, valid, data.Offset()+from)
	case n.optional:
		fill(extend(&n.column.def, rows), 1)
	}
	return n.column.add(sel, rows, s)
}

func (n *node) writeNested(data arrow.ArrayData, from, to int, s *scratch) error {
	rows := s.emptySlots(0)
	clear(extend(&rows.def, to-from))
	clear(extend(&rows.rep, to-from))
	for i := range extend(&rows.at, to-from) {
		rows.at[i] = int32(from + i)
	}
	return n.shred(data, rows, 0, s)
}

// shred sends the parent's entries, whose positions are short by shift, down
// through this field.
func (n *node) shred(data arrow.ArrayData, parent *slots, shift int, s *scratch) error {
	own := s.emptySlots(len(n.path))
	if err := n.define(own, data, parent, shift); err != nil {
		return err
	}
	if n.column != nil {
		return n.writeLeaf(data, own, s)
	}
	if n.repeated {
		items := s.emptySlots(len(n.path) + 1)
		n.repeat(items, valuesOf[int32](data), own)
		own = items
	}
	for _, child := range n.children {
		childData, shift := n.childData(data, child)
		if err := child.shred(childData, own, shift, s); err != nil {
			return err
		}
	}
	return nil
}

// define ends the entries at which this field is null and raises the others to its level.
func (n *node) define(own *slots, data arrow.ArrayData, parent *slots, shift int) error {
	own.def = append(own.def, parent.def...)
	own.rep = append(own.rep, parent.rep...)
	own.at = append(own.at, parent.at...)
	valid, offset := validity(data), data.Offset()
	for i, at := range own.at {
		switch {
		case at == ended:
		case valid == nil || bitutil.BitIsSet(valid, offset+int(at)+shift):
			own.def[i], own.at[i] = byte(n.maxDef), at+int32(shift)
		case n.optional:
			own.at[i] = ended
		default:
			return n.fail(errNull)
		}
	}
	return nil
}

// repeat turns the entry of each list into the entries of its items.
func (n *node) repeat(items *slots, offsets []int32, lists *slots) {
	for i, at := range lists.at {
		if at == ended || offsets[at] == offsets[at+1] {
			items.add(lists.def[i], lists.rep[i], ended)
			continue
		}
		rep := lists.rep[i]
		for item := offsets[at]; item < offsets[at+1]; item++ {
			items.add(byte(n.maxDef+1), rep, item)
			rep = byte(n.maxRep + 1)
		}
	}
}

func (n *node) writeLeaf(data arrow.ArrayData, entries *slots, s *scratch) error {
	c := n.column
	if c.maxDef > 0 {
		c.def = append(c.def, entries.def...)
	}
	if c.maxRep > 0 {
		c.rep = append(c.rep, entries.rep...)
	}
	sel := selection{data: data}
	for _, at := range entries.at {
		if at != ended {
			if sel.count == 0 {
				sel.from = int(at)
			}
			sel.to = int(at) + 1
			sel.count++
		}
	}
	if sel.count < sel.to-sel.from {
		sel.keep = resize(&s.keep, sel.to-sel.from)
		clear(sel.keep)
		for _, at := range entries.at {
			if at != ended {
				sel.keep[int(at)-sel.from] = 1
			}
		}
	}
	return c.add(sel, len(entries.at), s)
}

// validity returns the bitmap of data, or nil if it is known to have no nulls.
func validity(data arrow.ArrayData) []byte {
	if bitmap := data.Buffers()[0]; bitmap != nil && bitmap.Len() > 0 && data.NullN() != 0 {
		return bitmap.Bytes()
	}
	return nil
}

// valuesOf returns the fixed-width values, or the offsets, of data by logical position.
func valuesOf[T any](data arrow.ArrayData) []T {
	return cast[T](data.Buffers()[1].Bytes())[data.Offset():]
}

// expandBits sets each byte of dst to one bit of bitmap, starting at bit first.
func expandBits(dst, bitmap []byte, first int) {
	bit := func(i int) byte { return bitmap[(first+i)/8] >> ((first + i) % 8) & 1 }
	i := 0
	for ; i < len(dst) && (first+i)%8 != 0; i++ {
		dst[i] = bit(i)
	}
	for _, b := range bitmap[(first+i)/8:][:(len(dst)-i)/8] {
		spread := uint64(b) * 0x0101010101010101 & 0x8040201008040201
		binary.LittleEndian.PutUint64(dst[i:], (spread+0x7f7f7f7f7f7f7f7f)>>7&0x0101010101010101)
		i += 8
	}
	for ; i < len(dst); i++ {
		dst[i] = bit(i)
	}
}

// gather returns the elements of src that sel keeps, in space if any must move.
// src starts at position sel.from.
func gather[T any](space *[]byte, src []T, sel selection) []T {
	if sel.keep == nil {
		return src[:sel.count]
	}
	dst := cast[T](resize(space, (sel.count+1)*sizeOf[T]()))
	src = src[:len(sel.keep)]
	n := 0
	for i, keep := range sel.keep {
		dst[n] = src[i]
		n += int(keep)
	}
	return dst[:n]
}
