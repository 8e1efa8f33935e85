package pqwrite

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// The seeds affect where entries lie in a table, never their order in the file.
var (
	longSeed   = maphash.MakeSeed()
	prefixSeed = prefix{rand.Uint64(), rand.Uint64()}
)

type stringDictionary struct {
	width   int // of every value, or 0 if each is stored after its length
	table   hashIndex
	entries []stringEntry
	page    []byte
}

type stringEntry struct {
	// key is the value itself if it fits, and else a hash of it.
	key         prefix
	size, start uint32 // in page
}

func hashKey(key prefix, size uint32) uint64 {
	high, low := bits.Mul64(key.high^prefixSeed.high, key.low^prefixSeed.low)
	return high ^ low + uint64(size)
}

func (d *stringDictionary) value(entry uint32) []byte {
	e := &d.entries[entry]
	return d.page[e.start:][:e.size]
}

// index sets indices to the entries of values, adding those that are new.
func (d *stringDictionary) index(indices []uint32, values spans) {
	d.table.excuse(len(indices), len(d.entries))
	for len(indices) > 0 {
		n := min(len(indices), stageSize)
		if len(d.entries) > cachedEntries && len(values.at(0)) <= prefixSize && int(values.starts[n-1])+prefixSize <= len(values.data) {
			d.indexStaged(indices[:n], values)
		} else {
			d.indexEach(indices[:n], values)
		}
		indices, values.starts, values.ends = indices[n:], values.starts[n:], values.ends[n:]
	}
}

// indexStaged looks values up a step at a time, with no branch on what it finds, so
// that their cache misses overlap. The data must go on for a prefix past each start.
func (d *stringDictionary) indexStaged(indices []uint32, values spans) {
	var (
		keys  [stageSize]stringEntry // each with its home in place of a start
		space [stageSize]uint16
	)
	missing := space[:len(indices)]
	d.loadKeys(keys[:len(indices)], missing, values)
	slots := d.table.slots
	for probe := range uint32(stagedProbes) {
		for _, i := range missing {
			indices[i] = entryIn(slots[(keys[i%stageSize].start+probe)&uint32(len(slots)-1)])
		}
		missing = keepUnequal(missing, indices, &keys, d.entries)
	}
	for _, i := range missing {
		indices[i] = d.findOrAdd(values.at(int(i)))
	}
}

func (d *stringDictionary) loadKeys(keys []stringEntry, places []uint16, values spans) {
	data, starts, ends, places := values.data, values.starts[:len(keys)], values.ends[:len(keys)], places[:len(keys)]
	for i := range keys {
		start, size := int(starts[i]), uint32(ends[i]-starts[i])
		key := loadPrefix((*[prefixSize]byte)(data[start:start+prefixSize]), int(size))
		k := &keys[i]
		k.key.high, k.key.low, k.size, k.start = key.high, key.low, size, uint32(d.table.home(hashKey(key, size)))
		if places[i] = uint16(i); size > prefixSize {
			k.size = math.MaxUint32 // its key is a hash, which proves nothing
		}
	}
}

func keepUnequal(places []uint16, indices []uint32, keys *[stageSize]stringEntry, known []stringEntry) []uint16 {
	n := 0
	for _, i := range places {
		places[n] = i
		e, k := &known[indices[i]], &keys[i%stageSize]
		n += oneIf((e.key.high^k.key.high)|(e.key.low^k.key.low)|uint64(e.size^k.size) != 0)
	}
	return places[:n]
}

func (d *stringDictionary) indexEach(indices []uint32, values spans) {
	for i := 0; i < len(indices); i++ {
		if len(d.entries) > 0 && values.ends[i]-values.starts[i] <= prefixSize {
			i += d.indexKnown(indices[i:], values.data, values.starts[i:], values.ends[i:])
		}
		if i < len(indices) {
			indices[i] = d.findOrAdd(values.at(i))
		}
	}
}

// indexKnown handles values for as long as each is short and in its home slot,
// and returns their count.
func (d *stringDictionary) indexKnown(indices []uint32, data []byte, starts, ends []int32) int {
	starts, ends = starts[:len(indices)], ends[:len(indices)]
	for i := range indices {
		start, size := int(starts[i]), uint32(ends[i]-starts[i])
		if size > prefixSize || start+prefixSize > len(data) {
			return i
		}
		key := loadPrefix((*[prefixSize]byte)(data[start:start+prefixSize]), int(size))
		entry := d.table.slots[d.table.home(hashKey(key, size))] - 1
		if uint(entry) >= uint(len(d.entries)) {
			return i
		}
		if e := &d.entries[entry]; e.key != key || e.size != size {
			return i
		}
		indices[i] = entry
	}
	return len(indices)
}

func (d *stringDictionary) findOrAdd(v []byte) uint32 {
	t := &d.table
	if t.needsRebuild(len(d.entries)) {
		t.rebuild(len(d.entries), func(i int) uint64 { return hashKey(d.entries[i].key, d.entries[i].size) })
		d.entries = slices.Grow(d.entries, t.room-len(d.entries))
	}
	var key prefix
	size := uint32(len(v))
	if size <= prefixSize {
		key = prefixOf(v)
	} else {
		key.high = maphash.Bytes(longSeed, v)
	}
	at := t.home(hashKey(key, size))
	for ; t.slots[at] != 0; at = t.next(at) {
		entry := t.slots[at] - 1
		if e := &d.entries[entry]; e.key == key && e.size == size && (size <= prefixSize || bytes.Equal(v, d.value(entry))) {
			return entry
		}
		t.collisions++
	}
	d.page = d.appendValue(d.page, v)
	d.entries = append(d.entries, stringEntry{key: key, size: size, start: uint32(len(d.page) - len(v))})
	t.slots[at] = uint32(len(d.entries))
	return t.slots[at] - 1
}

func (d *stringDictionary) appendValue(dst, v []byte) []byte {
	if d.width == 0 {
		binary.LittleEndian.PutUint32(extend(&dst, 4), uint32(len(v)))
	}
	copy(extend(&dst, len(v)), v)
	return dst
}

func (d *stringDictionary) appendPlain(dst []byte, indices []uint32) []byte {
	dst = slices.Grow(dst, d.plainSize(indices))
	for _, entry := range indices {
		dst = d.appendValue(dst, d.value(entry))
	}
	return dst
}

func (d *stringDictionary) plainSize(indices []uint32) int {
	if d.width > 0 {
		return len(indices) * d.width
	}
	n := 4 * len(indices)
	for _, entry := range indices {
		n += int(d.entries[entry].size)
	}
	return n
}

func (d *stringDictionary) len() int      { return len(d.entries) }
func (d *stringDictionary) plain() []byte { return d.page }
func (d *stringDictionary) release()      { *d = stringDictionary{width: d.width} }

func (d *stringDictionary) memory() int {
	return 4*cap(d.table.slots) + cap(d.entries)*sizeOf[stringEntry]() + cap(d.page)
}

func (d *stringDictionary) reset() {
	d.table.reset()
	d.entries, d.page = d.entries[:0], d.page[:0]
}
