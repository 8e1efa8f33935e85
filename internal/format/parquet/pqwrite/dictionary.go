package pqwrite

import (
	"math/bits"
	"math/rand/v2"
)

const (
	// maxDictionaryBytes is the size at which a chunk goes on in the plain encoding.
	maxDictionaryBytes = 1 << 20
	// plainChunks is how many row groups pass before a rejected dictionary is tried again.
	plainChunks = 7
	// trialFloor is the fewest values by which a dictionary is judged, if the chunk has them.
	trialFloor = 4096
	// cachedEntries is the size up to which a dictionary tends to stay in the processor's cache.
	cachedEntries = 2048
	// stageSize is how many values a larger dictionary looks up together.
	stageSize = 512
	// stagedProbes is how many slots each of them tries before it is looked up alone.
	stagedProbes = 3
	// sparseSlots is a table size at which a handful of values seldom collide.
	sparseSlots = 1024
	// goldenRatio, as a fraction of 2^64, is the multiplier that spreads a range of keys most evenly.
	goldenRatio = 0x9e3779b97f4a7c15
)

// dictionary holds the distinct values of a column chunk.
type dictionary interface {
	len() int
	// plain returns the values in index order, as the dictionary page has them.
	plain() []byte
	// appendPlain appends the plain encoding of the values with these indices.
	appendPlain(dst []byte, indices []uint32) []byte
	// plainSize returns how many bytes appendPlain would append.
	plainSize(indices []uint32) int
	memory() int
	// reset empties the dictionary; release also drops its buffers.
	reset()
	release()
}

// dictionaryPolicy decides, page by page, whether a column's dictionary earns its cost.
type dictionaryPolicy struct {
	likelyRows int // in a row group
	known      int // entries at the end of the previous page
	skip       int // chunks left to write without trying
}

// startChunk reports whether the next chunk starts with a dictionary.
func (p *dictionaryPolicy) startChunk() bool {
	p.known = 0
	if p.skip > 0 {
		p.skip--
		return false
	}
	return true
}

// trialEntries is the length of a chunk's first page: enough to see repeats in
// any set of values that is small enough to keep.
func (p *dictionaryPolicy) trialEntries() int { return max(p.likelyRows/32, trialFloor) }

// judge reports whether to keep the dictionary after a page with these indices.
func (p *dictionaryPolicy) judge(d dictionary, indices []uint32, first, last bool) bool {
	if last {
		if first && d.len() >= trialFloor/4 && !repeatsPay(d, indices) { // short chunks would else try for ever
			p.skip = plainChunks
		}
		return !first
	}
	known := p.known
	p.known = d.len()
	if len(d.plain()) > maxDictionaryBytes {
		return false
	}
	fresh := d.len() - known
	if fresh <= len(indices)/16 {
		return true
	}
	// If values are drawn from a set, the share of draws that are found in the
	// dictionary is the share of the set that it holds. A run counts as one
	// draw, so that sorted keys do not pass for a small set.
	draws := countRuns(indices)
	held := float64(known+d.len()) / 2
	limit := min(float64(p.likelyRows)/5, 1.25*maxDictionaryBytes*float64(d.len())/float64(len(d.plain())))
	if float64(draws-fresh)/float64(draws) >= held/max(limit, 4096) {
		return true
	}
	p.skip = plainChunks
	return false
}

// repeatsPay reports whether a dictionary that serves only these indices is
// much smaller than the plain values, which compress better.
func repeatsPay(d dictionary, indices []uint32) bool {
	return 2*(len(d.plain())+len(indices)*indexBits(d)/8) < d.plainSize(indices)
}

func countRuns(indices []uint32) int {
	runs := 1
	for i := 1; i < len(indices); i++ {
		runs += int(min(indices[i]^indices[i-1], 1))
	}
	return runs
}

// hashIndex finds dictionary entries by open addressing with linear probing.
type hashIndex struct {
	slots      []uint32 // an entry's index plus one, or zero; a power of two of them
	multiplier uint64
	shift      uint8
	room       int // entries that it takes before growing
	collisions int // beyond what the lookups so far excuse
}

func (h *hashIndex) home(key uint64) uint64 { return key * h.multiplier >> (h.shift & 63) }

// entryIn gives entry 0 for an empty slot, which is as wrong as any.
func entryIn(slot uint32) uint32 { return slot - 1 + (slot-1)>>31 }

// oneIf compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// rebuild sizes the table for one more than n entries and enters them by their keys.
func (h *hashIndex) rebuild(n int, key func(i int) uint64) {
	if h.multiplier == 0 {
		h.multiplier = goldenRatio
	}
	// A collision costs a mispredicted branch, so tables that fit the cache stay sparse.
	h.room = max(1<<bits.Len(uint(n)), 16)
	size := 2 * h.room
	if n >= 16 || h.clustered() { // a writer of a few rows stays small
		size = max(size, min(8*h.room, 1<<15), sparseSlots)
	}
	clear(resize(&h.slots, size))
	h.shift, h.collisions = uint8(64-bits.TrailingZeros(uint(size))), 0
	for i := range n {
		at := h.home(key(i))
		for h.slots[at] != 0 {
			at = h.next(at)
		}
		h.slots[at] = uint32(i + 1)
	}
}

func (h *hashIndex) next(at uint64) uint64 { return (at + 1) & uint64(len(h.slots)-1) }

// needsRebuild reports whether a table of n entries is full or, by bad luck or
// by design of the data, badly clustered, in which case it changes the hash.
func (h *hashIndex) needsRebuild(n int) bool {
	if h.clustered() {
		h.multiplier = rand.Uint64() | 1
		return true
	}
	return n >= h.room
}

func (h *hashIndex) clustered() bool { return h.collisions > 4*len(h.slots) }

// excuse allows for the collisions that so many lookups would have in a healthy table of n entries.
func (h *hashIndex) excuse(lookups, n int) {
	h.collisions = max(h.collisions, 0) - int(4*int64(lookups)*int64(n)/int64(max(len(h.slots), sparseSlots)))
}

func (h *hashIndex) reset() { clear(h.slots) }
