package pqwrite

import (
	"math/bits"
	"slices"
)

// maxDirectSlots keeps a directIndex no larger than the hash table of a full dictionary.
const maxDirectSlots = 1 << 19

// A directIndex finds the entries of numbers that lie close together, as keys, dates and
// amounts do, with one load and no comparison. Once they lie too far apart the hash table takes over.
type directIndex struct {
	first    uint64   // the number of slot 0; the numbers wrap around
	slots    []uint32 // an entry's index plus one, or zero
	outgrown bool
}

// indexDirect handles values until the index is outgrown, and returns their count.
func (d *numberDictionary[W]) indexDirect(indices []uint32, values []W) (done int) {
	for {
		known := len(d.values)
		extend(&d.values, len(values)-done+1)
		n, entries := lookUpDirect(indices[done:], values[done:], d.direct.slots, W(d.direct.first), d.values, uint32(known))
		if d.values, done = d.values[:entries], done+n; done == len(values) || !d.widen(values[done:]) {
			return done
		}
	}
}

// lookUpDirect handles values for as long as they have a slot. Entries must have room for them all.
func lookUpDirect[W word](indices []uint32, values []W, slots []uint32, first W, entries []W, count uint32) (int, uint32) {
	indices = indices[:len(values)]
	for i, v := range values {
		at := uint64(v - first)
		if at >= uint64(len(slots)) {
			return i, count
		}
		slot := slots[at]
		if slot == 0 {
			entries[count] = v
			count++
			slot, slots[at] = count, count
		}
		indices[i] = slot - 1
	}
	return len(values), count
}

// widen makes slots for values too, or gives the index up.
func (d *numberDictionary[W]) widen(values []W) bool {
	const half = maxDirectSlots
	origin := values[0] - half
	lowest, utmost := W(half), W(half)
	for _, some := range [][]W{d.values, values} {
		for _, v := range some {
			lowest, utmost = min(lowest, v-origin), max(utmost, v-origin)
		}
	}
	// Few values must not take a large table. Those in no order may yet fill its gaps.
	span, slotsEach := uint64(utmost-lowest), uint64(32)
	if slices.IsSorted(values) {
		slotsEach = 4
	}
	if span >= min(maxDirectSlots, slotsEach*uint64(len(d.values)+len(values))) {
		d.direct = directIndex{outgrown: true}
		return false
	}
	size := min(uint64(1)<<bits.Len64(span+span/8), maxDirectSlots)
	first := origin + lowest - W(size-span-1)/2
	d.direct.first = uint64(first)
	clear(resize(&d.direct.slots, int(size)))
	for i, v := range d.values {
		d.direct.slots[v-first] = uint32(i + 1)
	}
	return true
}
