package pqwrite

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

type number interface {
	int32 | int64 | float32 | float64
}

// word is the bit pattern of a number. Dictionaries compare those, so that
// NaNs and the two zeros come back as they were written.
type word interface{ uint32 | uint64 }

// numberEncoder encodes the physical type T, which has the size of W.
type numberEncoder[T number, W word] struct {
	// load returns the selected values, valid until the scratch space is next used.
	load           func(selection, *scratch) ([]T, error)
	dict           numberDictionary[W]
	lowest, utmost T
	seen, hasNaN   bool
}

func loadSame[T number](sel selection, s *scratch) ([]T, error) {
	return gather(&s.dense, valuesOf[T](sel.data)[sel.from:], sel), nil
}

func loadWidened[T int8 | int16](sel selection, s *scratch) ([]int32, error) {
	wide := cast[int32](resize(&s.converted, 4*sel.count))
	for i, v := range gather(&s.dense, valuesOf[T](sel.data)[sel.from:], sel) {
		wide[i] = int32(v)
	}
	return wide, nil
}

func (e *numberEncoder[T, W]) weigh(_ arrow.ArrayData, from, to int) int {
	return (to - from) * sizeOf[T]()
}

func (e *numberEncoder[T, W]) dictionary() dictionary { return &e.dict }

func (e *numberEncoder[T, W]) add(p *page, sel selection, s *scratch) error {
	values, err := e.load(sel, s)
	if err != nil {
		return err
	}
	switch {
	case !p.indexed:
		e.observe(values)
	case len(p.plain) == 0 && e.dict.fitsCache():
		e.index(p, values)
		return nil
	}
	// For a large dictionary the values wait for settle, so that it comes into
	// the cache once a page and not once a batch.
	copy(extend(&p.plain, len(values)*sizeOf[T]()), cast[byte](values))
	return nil
}

func (e *numberEncoder[T, W]) settle(p *page) {
	e.index(p, cast[T](p.plain))
	p.plain = p.plain[:0]
}

func (e *numberEncoder[T, W]) index(p *page, values []T) {
	known := e.dict.len()
	e.dict.index(extend(&p.indices, len(values)), cast[W](values))
	e.observeEntries(known, e.dict.len())
}

func (e *numberEncoder[T, W]) observeEntries(from, to int) {
	e.observe(cast[T](e.dict.values[from:to]))
}

func (e *numberEncoder[T, W]) observe(values []T) {
	for ; !e.seen && len(values) > 0; values = values[1:] {
		e.lowest, e.utmost = values[0], values[0]
		e.seen = !isNaN(values[0])
		e.hasNaN = e.hasNaN || !e.seen
	}
	lowest, utmost := e.lowest, e.utmost
	if isInteger := T(1)/2 == 0; isInteger {
		for ; len(values) >= 4; values = values[4:] {
			lowest, utmost = min(lowest, values[0], values[1], values[2], values[3]), max(utmost, values[0], values[1], values[2], values[3])
		}
	}
	for _, v := range values {
		switch {
		case v >= lowest && v <= utmost:
		case v > utmost:
			utmost = v
		case v < lowest:
			lowest = v
		default:
			e.hasNaN = true
		}
	}
	e.lowest, e.utmost = lowest, utmost
}

func isNaN[T number](v T) bool { return v != v } //nolint:gocritic // only NaN differs from itself

func (e *numberEncoder[T, W]) takeBounds() bounds {
	b := bounds{hasNaN: e.hasNaN}
	if e.seen {
		b.min, b.max = widen(e.lowest), widen(e.utmost)
		// The format asks for -0 as a minimum and +0 as a maximum, whichever zero was seen.
		var zero T
		if e.lowest == 0 {
			e.lowest = -zero
		}
		if e.utmost == 0 {
			e.utmost = zero
		}
		b.plainMin, b.plainMax = cast[byte]([]T{e.lowest}), cast[byte]([]T{e.utmost})
	}
	e.seen, e.hasNaN = false, false
	return b
}

func widen(v any) any {
	switch v := v.(type) {
	case int32:
		return int64(v)
	case float32:
		return float64(v)
	}
	return v
}

type numberDictionary[W word] struct {
	table  hashIndex
	values []W
	direct directIndex
}

// index sets indices to the entries of values, adding those that are new.
func (d *numberDictionary[W]) index(indices []uint32, values []W) {
	if !d.direct.outgrown {
		n := d.indexDirect(indices, values)
		if indices, values = indices[n:], values[n:]; len(values) == 0 {
			return
		}
		d.rebuild()
	}
	d.table.excuse(len(values), len(d.values))
	for len(values) > 0 && len(d.values) > cachedEntries {
		n := min(len(values), stageSize)
		d.indexStaged(indices[:n], values[:n])
		indices, values = indices[n:], values[n:]
	}
	for i := 0; i < len(values); i++ {
		if len(d.values) > 0 {
			i += d.indexKnown(indices[i:], values[i:])
		}
		if i < len(values) {
			indices[i] = d.findOrAdd(values[i])
		}
	}
}

// indexKnown handles values for as long as each is in its home slot, and
// returns their count. It makes no calls, so its state stays in registers.
func (d *numberDictionary[W]) indexKnown(indices []uint32, values []W) int {
	slots, known, multiplier, shift := d.table.slots, d.values, d.table.multiplier, d.table.shift&63
	indices = indices[:len(values)]
	for i, v := range values {
		entry := slots[uint64(v)*multiplier>>shift] - 1
		if uint(entry) >= uint(len(known)) || known[entry] != v {
			return i
		}
		indices[i] = entry
	}
	return len(values)
}

// indexStaged probes for all values at once, a slot at a time. With no branch on
// what it loads, the cache misses of different values overlap.
func (d *numberDictionary[W]) indexStaged(indices []uint32, values []W) {
	var space [stageSize]uint16
	missing := space[:d.probeHomes(indices, values, &space)]
	slots, known, multiplier, shift := d.table.slots, d.values, d.table.multiplier, d.table.shift&63
	for probe := uint64(1); probe < stagedProbes; probe++ {
		n := 0
		for _, i := range missing {
			entry := entryIn(slots[(uint64(values[i])*multiplier>>shift+probe)&uint64(len(slots)-1)])
			indices[i], missing[n] = entry, i
			n += oneIf(known[entry] != values[i])
		}
		missing = missing[:n]
	}
	for _, i := range missing {
		indices[i] = d.findOrAdd(values[i])
	}
}

// probeHomes gives each value the entry in its home slot, and lists those for which that is another's.
func (d *numberDictionary[W]) probeHomes(indices []uint32, values []W, missing *[stageSize]uint16) (n int) {
	slots, known, multiplier, shift := d.table.slots, d.values, d.table.multiplier, d.table.shift&63
	indices = indices[:len(values)]
	for i, v := range values {
		entry := entryIn(slots[uint64(v)*multiplier>>shift])
		indices[i], missing[n&(stageSize-1)] = entry, uint16(i)
		n += oneIf(known[entry] != v)
	}
	return n
}

func (d *numberDictionary[W]) rebuild() {
	d.table.rebuild(len(d.values), func(i int) uint64 { return uint64(d.values[i]) })
	d.values = slices.Grow(d.values, d.table.room-len(d.values))
}

func (d *numberDictionary[W]) findOrAdd(v W) uint32 {
	t := &d.table
	if t.needsRebuild(len(d.values)) {
		d.rebuild()
	}
	at := t.home(uint64(v))
	for ; t.slots[at] != 0; at = t.next(at) {
		if entry := t.slots[at] - 1; d.values[entry] == v {
			return entry
		}
		t.collisions++
	}
	d.values = append(d.values, v)
	t.slots[at] = uint32(len(d.values))
	return t.slots[at] - 1
}

func (d *numberDictionary[W]) fitsCache() bool {
	return len(d.values) <= cachedEntries || !d.direct.outgrown && len(d.direct.slots) <= 8*cachedEntries
}

func (d *numberDictionary[W]) appendPlain(dst []byte, indices []uint32) []byte {
	values := cast[W](extend(&dst, d.plainSize(indices)))
	for i, entry := range indices {
		values[i] = d.values[entry]
	}
	return dst
}

func (d *numberDictionary[W]) plainSize(indices []uint32) int { return len(indices) * sizeOf[W]() }
func (d *numberDictionary[W]) len() int                       { return len(d.values) }
func (d *numberDictionary[W]) plain() []byte                  { return cast[byte](d.values) }
func (d *numberDictionary[W]) release()                       { *d = numberDictionary[W]{} }

func (d *numberDictionary[W]) memory() int {
	return 4*(cap(d.table.slots)+cap(d.direct.slots)) + cap(d.values)*sizeOf[W]()
}

func (d *numberDictionary[W]) reset() {
	d.table.reset()
	clear(d.direct.slots)
	d.direct.outgrown = false
	d.values = d.values[:0]
}
