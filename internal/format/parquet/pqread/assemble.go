package pqread

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// validity says which slots of an array are not null.
type validity struct {
	bitmap       []byte // nil if none is null
	slots, nulls int
}

func (v validity) bit(i int) int { return int(v.bitmap[i>>3] >> (i & 7) & 1) }

func (v validity) buffer() *memory.Buffer {
	if v.nulls == 0 {
		return nil
	}
	return memory.NewBufferBytes(v.bitmap)
}

// validityAt finds the slots that a leaf's entries make in a node at or above it.
func (e *entries) validityAt(at levels, leaf *node, work *[]byte) validity {
	defs := e.defs
	switch {
	case at.rep == leaf.rep && e.present == e.count:
		return validity{slots: e.count}
	case leaf.rep == 0:
	case at.rep == 0 && countLevels(defs, 0, at.def) == 0:
		return validity{slots: countLevel(e.reps, 0)}
	case at.rep == leaf.rep && countLevels(defs, at.slot, at.def) == 0:
		return validity{slots: e.count - countLevels(defs, 0, at.slot)}
	default:
		*work, defs = extend((*work)[:0], e.count)
		n, reps := 0, e.reps[:len(e.defs)]
		for i, def := range e.defs {
			defs[n] = def
			n += one(def >= at.slot) & one(reps[i] <= at.rep)
		}
		defs = defs[:n]
	}
	v := validity{bitmap: make([]byte, (len(defs)+7)/8), slots: len(defs)}
	v.nulls = v.slots - packAtLeast(v.bitmap, defs, at.def)
	return v
}

// countLevels counts those from one up to another.
func countLevels(levels []uint8, from, to uint8) (n int) {
	for level := from; level < to; level++ {
		n += countLevel(levels, level)
	}
	return n
}

// packAtLeast sets the bit of each level that is at least threshold, and
// returns how many are. It compares eight levels at a time.
func packAtLeast(bitmap []byte, levels []uint8, threshold uint8) (set int) {
	const ones, highs, gatherBits = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	i := 0
	for ; threshold < 0x80 && i+8 <= len(levels); i += 8 {
		word := binary.LittleEndian.Uint64(levels[i:])
		reached := ((word | highs) - ones*uint64(threshold) | word) & highs
		bitmap[i>>3] = byte(reached * gatherBits >> 56)
		set += bits.OnesCount64(reached)
	}
	for ; i < len(levels); i++ {
		if levels[i] >= threshold {
			bitmap[i>>3] |= 1 << (i & 7)
			set++
		}
	}
	return set
}

// offsetsAt returns the offsets of the list or map at the given levels.
func (e *entries) offsetsAt(at levels, slots int) ([]int32, bool) {
	offsets, reps := reserve[int32](nil, slots+1)[:slots+1:slots+1], e.reps[:len(e.defs)]
	var n, items, hadItem, broken int
	for i, def := range e.defs {
		hasItem, goesOn := one(def > at.def), one(reps[i] > at.rep)
		offsets[n] = int32(items)
		n += one(def >= at.slot) &^ goesOn
		items += hasItem & one(reps[i] <= at.rep+1)
		broken |= goesOn &^ (hadItem & hasItem)
		hadItem = hasItem
	}
	offsets[slots] = int32(items)
	return offsets, broken == 0
}

// assemble builds the field's array, whose length its parent knows, from what
// the columns have taken.
func (f *field) assemble(length int) (arrow.ArrayData, error) {
	if f.node == nil {
		return nullData(f.want, length), nil
	}
	taken := &f.lead.taken
	valid := taken.validityAt(f.node.levels, f.lead.leaf, &f.lead.work.stored)
	if valid.slots != length {
		return nil, corruptf("column %q has %d values where the columns beside it have %d", f.node.path(), valid.slots, length)
	}
	if f.node.shape == leafShape {
		return f.assembleLeaf(valid)
	}
	buffers, childLength := []*memory.Buffer{valid.buffer()}, length
	if f.node.shape != structShape {
		offsets, ok := taken.offsetsAt(f.node.levels, length)
		if !ok {
			return nil, corruptf("column %q continues a list that is null or empty", f.node.path())
		}
		buffers, childLength = append(buffers, memory.NewBufferBytes(arrow.GetBytes(offsets))), int(offsets[length])
	}
	children := make([]arrow.ArrayData, len(f.children))
	for i, child := range f.children {
		var err error
		if children[i], err = child.assemble(childLength); err != nil {
			return nil, err
		}
	}
	if f.node.shape == mapShape && children[0].Children()[0].NullN() > 0 {
		return nil, failf(ErrMismatch, "map %q has a null key", f.node.path())
	}
	return array.NewData(f.want, length, buffers, children, valid.nulls, 0), nil
}

func (f *field) assembleLeaf(valid validity) (arrow.ArrayData, error) {
	c := f.lead
	if c.levelsOnly {
		if c.taken.present > 0 && c.leaf.stored.kind != voidKind {
			return nil, failf(ErrMismatch, "column %q has values, so it cannot be read as void", c.leaf.path())
		}
		return nullData(f.want, valid.slots), nil
	}
	v := &c.taken.values
	if valid.nulls > 0 {
		v.spread(valid, c.width())
	}
	buffers := append(append(make([]*memory.Buffer, 0, 3), valid.buffer()), v.buffers(c.width())...)
	switch {
	case c.indexes:
		return array.NewDataWithDictionary(dictionaryOf(c.valueType), valid.slots, buffers, valid.nulls, 0, c.dictionary.array), nil
	case c.leaf.stored.kind == boolKind:
		packed := make([]byte, (len(v.data)+7)/8)
		packAtLeast(packed, v.data, 1)
		buffers[1] = memory.NewBufferBytes(packed)
	}
	return array.NewData(c.valueType, valid.slots, buffers, nil, valid.nulls, 0), nil
}

func nullData(t arrow.DataType, length int) arrow.ArrayData {
	return array.MakeArrayOfNull(memory.NewGoAllocator(), t, length).Data()
}
