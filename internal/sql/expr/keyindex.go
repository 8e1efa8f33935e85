package expr

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// indexRowBytes is about what a keyIndex of one column takes for each row.
const indexRowBytes = 40

// A keyIndex chains the rows whose keys are the same, as <=> tells. With no keys, all rows are.
type keyIndex struct {
	keys []keyColumn
	// slots is a hash table with open addressing. Each has the upper half of a hash, above
	// the first row of a chain plus one.
	slots      []uint64
	next       []int32 // -1 ends a chain
	distinct   int
	longChains bool
}

// A keyColumn has a word for each row, which is equal for equal values.
type keyColumn struct {
	words []uint64
	valid bitmap // nil if no row is null
	// values is set if different ones may share a word.
	values arrow.Array
}

// These are random, so that no keys can be made to collide.
var keySeed, keyMultiplier = maphash.MakeSeed(), rand.Uint64() | 1

func mixWords(hash, word uint64) uint64 {
	high, low := bits.Mul64(hash^word, keyMultiplier)
	return (high ^ low) * 0x9e3779b97f4a7c15
}

func keyColumnOf(values arrow.Array, rows int) keyColumn {
	k := keyColumn{words: make([]uint64, rows)}
	switch t := values.DataType(); {
	case isNull(t) || values.NullN() == rows:
	case isString(t) || isBinary(t):
		texts := textsOf(values)
		for row := range k.words {
			k.words[row] = maphash.String(keySeed, texts.at(row))
		}
		k.values = values
	case isNested(t):
		hash := hasher(xxHash).cells(values)
		for row := range k.words {
			k.words[row] = hash(row, keyMultiplier)
		}
		k.values = values
	case isDecimal(t):
		for row, value := range raw[decimal](values) {
			k.words[row] = mixWords(mixWords(0, uint64(value.HighBits())), value.LowBits())
		}
		k.values = values
	case isBoolean(t):
		for row := range k.words {
			k.words[row] = uint64(bit(values.(*array.Boolean).Value(row)))
		}
	case isFloat(t):
		for row, value := range unpack[float64](values) {
			k.words[row] = floatBits(value)
		}
	default:
		convertInto(valuesIn[int64](arrow.GetBytes(k.words)), unpack[int64](values))
	}
	if values.NullN() > 0 {
		k.valid = validity(values, rows)
		for row := range k.valid.clone().invert(rows).each {
			k.words[row] = 0
		}
	}
	return k
}

func (k *keyColumn) isNull(row int) bool { return k.valid != nil && !k.valid.has(row) }

// A keyProbe is rows to look for in an index.
type keyProbe struct {
	index   *keyIndex
	keys    []keyColumn
	orders  []func(own, indexed int) int
	touched uint64 // keeps the compiler from dropping the loads
}

func (x *keyIndex) probe(keys []keyColumn) *keyProbe {
	p := &keyProbe{index: x, keys: keys, orders: make([]func(int, int) int, len(keys))}
	for i, k := range keys {
		if k.values != nil && x.keys[i].values != nil {
			p.orders[i] = rowOrder(k.values, x.keys[i].values)
		}
	}
	return p
}

// each visits some rows with the slot that has their keys, or else the empty one where those belong.
// It first touches what a block of rows will need, so that their waits for memory overlap.
func (p *keyProbe) each(rows []int32, visit func(row int32, slot *uint64, hash uint64)) {
	var hashes, firsts [blockRows]uint64
	for block := range slices.Chunk(rows, blockRows) {
		clear(hashes[:])
		for _, key := range p.keys {
			for i, row := range block {
				hashes[i] = mixWords(hashes[i], key.words[row])
			}
		}
		for i := range block {
			firsts[i] = p.index.slots[p.index.home(hashes[i])]
		}
		for _, key := range p.index.keys {
			for _, slot := range firsts[:len(block)] {
				p.touched += key.words[max(firstOf(slot), 0)]
			}
		}
		for i, row := range block {
			visit(row, p.slot(int(row), hashes[i]), hashes[i])
		}
	}
}

func (x *keyIndex) home(hash uint64) uint64 {
	i, _ := bits.Mul64(hash, uint64(len(x.slots)))
	return i
}

func (p *keyProbe) slot(row int, hash uint64) *uint64 {
	slots := p.index.slots
	for i := p.index.home(hash); ; i++ {
		if i == uint64(len(slots)) {
			i = 0
		}
		if s := slots[i]; s == 0 || s>>32 == hash>>32 && p.equals(row, int(firstOf(s))) {
			return &slots[i]
		}
	}
}

func firstOf(slot uint64) int32 { return int32(slot) - 1 }

func (p *keyProbe) equals(row, indexed int) bool {
	for i := range p.keys {
		own, other := &p.keys[i], &p.index.keys[i]
		if own.words[row] != other.words[indexed] || own.isNull(row) != other.isNull(indexed) || p.orders[i] != nil && p.orders[i](row, indexed) != 0 {
			return false
		}
	}
	return true
}

func keyColumnsOf(keys []arrow.Array, rows int) []keyColumn {
	columns := make([]keyColumn, len(keys))
	for i, values := range keys {
		columns[i] = keyColumnOf(values, rows)
	}
	return columns
}

// newKeyIndex takes some of the rows of arrays that have them all.
func newKeyIndex(keys []arrow.Array, rows int, some bitmap) *keyIndex {
	count := some.count()
	x := &keyIndex{keys: keyColumnsOf(keys, rows), slots: make([]uint64, 2*count+1), next: make([]int32, rows)}
	x.probe(x.keys).each(some.rows(), func(row int32, slot *uint64, hash uint64) {
		x.distinct += int(bit(*slot == 0))
		x.next[row], *slot = firstOf(*slot), hash>>32<<32|uint64(row+1)
	})
	x.longChains = count > 2*x.distinct
	return x
}

// find gives the first row of the chain for each live row of the keys, or -1.
func (x *keyIndex) find(keys []arrow.Array, rows int, live bitmap) []int32 {
	found := slices.Repeat([]int32{-1}, rows)
	x.probe(keyColumnsOf(keys, rows)).each(live.rows(), func(row int32, slot *uint64, _ uint64) { found[row] = firstOf(*slot) })
	return found
}

// firsts yields the first row of each chain, in no order.
func (x *keyIndex) firsts(yield func(row int) bool) {
	for _, slot := range x.slots {
		if slot != 0 && !yield(int(firstOf(slot))) {
			return
		}
	}
}
