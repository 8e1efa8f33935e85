package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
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
	switch items[0].(type) {
	case int64:
		return lookupIntegers(typed[int64](items))
	case string:
		return lookup(typed[string](items), false)
	case decimal:
		return lookup(typed[decimal](items), false)
	case float64:
		return lookup(typed[float64](items), math.IsNaN(items[len(items)-1].(float64)))
	}
	return lookup(typed[bool](items), false)
}

func typed[T scalar](items []any) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = item.(T)
	}
	return values
}

func lookup[T scalar](items []T, hasNaN bool) kernel {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return func(c *call) (arrow.Array, error) {
		values := unpack[T](c.args[0])
		test := func(i int) bool { return set[values[i]] }
		if floats, _ := any(values).([]float64); hasNaN {
			test = func(i int) bool { return set[values[i]] || isNaN(floats[i]) }
		} else if len(items) <= 4 {
			test = func(i int) bool { return slices.Contains(items, values[i]) }
		}
		return booleans(c.rows, rowsWhere(c.rows, test), c.valid), nil
	}
}

// lookupIntegers uses a bitmap if the sorted items lie close together.
func lookupIntegers(items []int64) kernel {
	low := items[0]
	span := uint64(items[len(items)-1] - low)
	if span > 256*uint64(len(items)+16) {
		return lookup(items, false)
	}
	set := noRows(int(span) + 2) // the last bit stands for all that is outside
	for _, item := range items {
		set.set(int(item - low))
	}
	return func(c *call) (arrow.Array, error) {
		yes := noRows(c.rows)
		for i, v := range unpackIntegers(c.args[0]) {
			at := min(uint64(v-low), span+1)
			yes[i>>3] |= set[at>>3] >> (at & 7) & 1 << (i & 7)
		}
		return booleans(c.rows, yes, c.valid), nil
	}
}
