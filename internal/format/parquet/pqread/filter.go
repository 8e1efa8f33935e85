package pqread

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Filter chooses rows while they are read. Its fields are decoded one test at a time,
// and every other field only for the rows that pass them all.
type Filter struct {
	// Schema has the fields that it looks at. One that is wanted too must have the same name and type there.
	Schema *arrow.Schema
	// Tests must all pass. Each sees only rows that have passed those before it.
	Tests []*Test
	// MayMatch, unless nil, is false only if no row within the statistics can pass. Such pages are not read.
	MayMatch func(StatsFunc) bool
}

// A StatsFunc gives the statistics of the field at a path, and counts the rows that they cover.
type StatsFunc func(path []string) (stats Stats, rows int64)

// A Test is a condition on each row by itself. It must be safe for concurrent use.
type Test struct {
	// Fields are places in the filter's schema.
	Fields []int
	// Select lists the rows that pass, ascending, and may use the memory of dst. It gets an array
	// for each of Fields, in which a decimal may be 32 or 64 bits wide. Its error ends the read as it is.
	// It may be tried on values that no row has, and its error is then ignored.
	Select func(columns []arrow.Array, rows int, dst []int32) ([]int32, error)
	// Infallible says that it has no errors, and so may change places with another such test.
	Infallible bool

	seen, passed atomic.Int64
}

// inOrder puts first the tests that have dropped the most rows for the bytes that they read.
func (f *Filter) inOrder(bytesPerRow func(field int) float64) []*Test {
	tests, ranks := slices.Clone(f.Tests), map[*Test]float64{}
	for _, t := range tests {
		cost := 1.0
		for _, field := range t.Fields {
			cost += bytesPerRow(field)
		}
		passed := t.passed.Load()
		ranks[t] = cost / (1 - float64(passed+1)/float64(t.seen.Load()+2))
	}
	for rest := tests; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(t *Test) bool { return !t.Infallible })
		if n < 0 {
			n = len(rest)
		}
		slices.SortStableFunc(rest[:n], func(a, b *Test) int { return cmp.Compare(ranks[a], ranks[b]) })
		rest = rest[min(n+1, len(rest)):]
	}
	return tests
}

// run is Select for columns that may be dictionaries. It is given the dictionary of the first, or nil.
func (t *Test) run(columns []arrow.Array, rows int, d *dictionary, dst []int32) (passed []int32, err error) {
	if len(columns) == 1 && d != nil && columns[0].DataType().ID() == arrow.DICTIONARY {
		if v := d.verdictsOf(t, rows); v != nil {
			passed = v.choose(columns[0].(*array.Dictionary).Indices().(*array.Int32), dst)
		}
	}
	if passed == nil {
		for i, column := range columns {
			columns[i] = arrays.Undictionary(column)
		}
		passed, err = t.Select(columns, rows, dst)
	}
	t.seen.Add(int64(rows))
	t.passed.Add(int64(len(passed)))
	return passed, err
}

// verdicts say which entries of a dictionary pass a test.
type verdicts struct {
	rows    int // that have come to the test
	decided bool
	entries []uint8 // 1 or 0; nil if the test fails on one
	null    uint8
	any     bool
}

// verdictsOf tests the dictionary once so many rows have come that it pays. Until then, and if that fails, it gives nil.
func (d *dictionary) verdictsOf(t *Test, rows int) *verdicts {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.verdicts == nil {
		d.verdicts = map[*Test]*verdicts{}
	}
	v := cmp.Or(d.verdicts[t], &verdicts{})
	if d.verdicts[t], v.rows = v, v.rows+rows; !v.decided && v.rows >= d.count/4 {
		v.decided = true
		entries := array.MakeFromData(d.array)
		passed, err := t.Select([]arrow.Array{entries}, d.count, nil)
		if err != nil {
			return nil
		}
		null, err := t.Select([]arrow.Array{arrays.Take(entries, []int32{-1})}, 1, nil)
		if err != nil {
			return nil
		}
		v.entries, v.null, v.any = make([]uint8, d.count), uint8(len(null)), len(passed)+len(null) > 0
		for _, entry := range passed {
			v.entries[entry] = 1
		}
	}
	if v.entries == nil {
		return nil
	}
	return v
}

// choose lists the rows whose entries pass. It never gives nil.
func (v *verdicts) choose(indexes *array.Int32, dst []int32) []int32 {
	dst, n, entries := reserve(dst[:0], indexes.Len())[:indexes.Len()], 0, v.entries
	switch {
	case !v.any:
	case indexes.NullN() == 0:
		for row, index := range indexes.Values() {
			dst[n] = int32(row)
			n += int(entries[index])
		}
	default:
		valid, first := validity{bitmap: indexes.NullBitmapBytes()}, indexes.Data().Offset()
		for row, index := range indexes.Values() {
			present := uint8(valid.bit(first + row))
			dst[n] = int32(row)
			n += int(entries[index]&present | v.null&^present)
		}
	}
	return dst[:n]
}
