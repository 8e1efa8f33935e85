package expr

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cespare/xxhash/v2"

	"github.com/levee/levee/internal/types"
)

// in binds value IN (items…): one lookup for the constants, OR a comparison for each other item.
func (b *binder) in(args []*node) *node {
	if args[0].chars > 0 {
		args = b.padChars(args...)
	}
	args = b.comparable(b.besideText(args...)...)
	value, lookup := args[0], &node{op: opIn, typ: booleanType, args: args[:1]}
	var tests []*node
	for _, item := range args[1:] {
		if item.value == nil {
			tests = append(tests, b.compare(equal, value, item))
		} else {
			lookup.items, lookup.volatile = append(lookup.items, item.value), lookup.volatile || item.volatile
		}
	}
	if len(lookup.items) > 0 && b.err == nil {
		slices.SortFunc(lookup.items, compareValues)
		lookup.items = slices.CompactFunc(lookup.items, func(x, y any) bool { return compareValues(x, y) == 0 })
		lookup.kernel = lookupKernel(lookup.items)
		if tests == nil {
			return b.add(lookup)
		}
		tests = slices.Insert(tests, 0, b.add(lookup))
	}
	return b.connect(opOr, tests...)
}

func lookupKernel(items []any) kernel {
	var find func(arrow.Array) bitmap
	switch items[0].(type) {
	case int64:
		find = findIntegers(typed[int64](items))
	case string:
		find = findTexts(typed[string](items))
	case decimal:
		find = findDecimals(typed[decimal](items))
	case float64:
		find = findKeys(typed[float64](items), floatBits)
	default:
		find = findKeys(typed[bool](items), func(x bool) uint64 { return uint64(bit(x)) })
	}
	return finding(find)
}

func finding(find func(arrow.Array) bitmap) kernel {
	return func(c *call) (arrow.Array, error) { return booleans(c.rows, find(c.args[0]), c.valid), nil }
}

// floatBits are the same for all values that compare as equal.
func floatBits(x float64) uint64 {
	if isNaN(x) {
		return 0x7ff8 << 48
	}
	return math.Float64bits(x) * uint64(bit(x != 0))
}

func typed[T scalar](items []any) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = item.(T)
	}
	return values
}

// A keySet is a hash table of words with open addressing. It is at most half full, and a small
// one a quarter, so the first slot decides for most keys. An empty slot holds zero.
type keySet struct {
	slots      []uint64
	multiplier uint64 // odd, and random so that no list can be made to collide
	shift      int
	hasZero    bool
}

func newKeySet[T any](items []T, key func(T) uint64) *keySet {
	size := bits.Len(uint(len(items) + 64))
	size += 1 + int(bit(size <= 16))
	s := &keySet{slots: make([]uint64, 1<<size), multiplier: rand.Uint64() | 1, shift: 64 - size}
	for _, item := range items {
		k := key(item)
		*s.slot(k), s.hasZero = k, s.hasZero || k == 0
	}
	return s
}

// slot gives the one that has a key, or else the empty one where it belongs.
func (s *keySet) slot(key uint64) *uint64 {
	high, low := bits.Mul64(key, s.multiplier)
	for i := (high ^ low) * 0x9e3779b97f4a7c15 >> (s.shift & 63); ; i = (i + 1) & uint64(len(s.slots)-1) {
		if slot := &s.slots[i]; min(*slot, *slot^key) == 0 {
			return slot
		}
	}
}

func (s *keySet) has(key uint64) bool {
	if key == 0 {
		return s.hasZero
	}
	return *s.slot(key) == key
}

// findKeys is for values that are equal where their keys are.
func findKeys[T scalar](items []T, key func(T) uint64) func(arrow.Array) bitmap {
	set := newKeySet(items, key)
	return func(arr arrow.Array) bitmap {
		yes := noRows(arr.Len())
		for i, v := range unpack[T](arr) {
			yes[i>>3] |= bit(set.has(key(v))) << (i & 7)
		}
		return yes
	}
}

func findDecimals(items []decimal) func(arrow.Array) bitmap {
	candidates := findKeys(items, decimal.LowBits)
	return func(arr arrow.Array) bitmap {
		if types.AsDecimal(arr.DataType()).Precision <= longDigits {
			return candidates(arr)
		}
		values := raw[decimal](arr)
		return candidates(arr).keepIf(func(row int) bool {
			_, found := slices.BinarySearchFunc(items, values[row], compareDecimals)
			return found
		})
	}
}

// findTexts keys a text of up to seven bytes by those and its length, and a longer one by a hash.
func findTexts(items []string) func(arrow.Array) bitmap {
	const shortest, hashed = 8, 1 << 63
	long := map[string]bool{}
	set := newKeySet(items, func(s string) uint64 {
		if len(s) < shortest {
			return firstWord(s) | uint64(len(s))<<56
		}
		long[s] = true
		return xxhash.Sum64String(s) | hashed
	})
	return func(arr arrow.Array) bitmap {
		values, yes := textsOf(arr), noRows(arr.Len())
		start := values.offsets[0]
		for i, end := range values.offsets[1:] {
			if size := int(end - start); size < shortest {
				yes[i>>3] |= bit(set.has(values.word(start)&wordMask(size)|uint64(size)<<56)) << (i & 7)
			} else if s := values.data[start:end]; len(long) > 0 && set.has(xxhash.Sum64String(s)|hashed) && long[s] {
				yes.set(i)
			}
			start = end
		}
		return yes
	}
}

// findIntegers uses a bitmap if the items lie close together.
func findIntegers(items []int64) func(arrow.Array) bitmap {
	low := slices.Min(items)
	span := uint64(slices.Max(items) - low)
	if span > 256*uint64(len(items)+16) {
		return findKeys(items, func(x int64) uint64 { return uint64(x) })
	}
	set := noRows(int(span) + 2) // the last bit stands for all that is outside
	for _, item := range items {
		set.set(int(item - low))
	}
	return func(arr arrow.Array) bitmap {
		values, yes := blocksOf[int64](arr, arr.Len()), noRows(arr.Len())
		for start := 0; start < arr.Len(); start += blockRows {
			for i, v := range values(start, min(blockRows, arr.Len()-start)) {
				at := min(uint64(v-low), span+1)
				yes[(start+i)>>3] |= set[at>>3] >> (at & 7) & 1 << (i & 7)
			}
		}
		return yes
	}
}
