package pqwrite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/encoding/rle"
)

func TestHybridAtEveryWidth(t *testing.T) {
	g := newGenerator(0)
	for width := 1; width <= maxIndexBits; width++ {
		for range 50 {
			var indices []uint32
			var levels []byte
			for range 1 + g.IntN(80) {
				v, n := g.Uint32N(1<<width), pick(g, 1, 1, 1, 1, 1, 1, 1, 1, 7, 8, 9, 200)
				indices, levels = append(indices, slices.Repeat([]uint32{v}, n)...), append(levels, bytes.Repeat([]byte{byte(v)}, n)...)
			}
			decoder := rle.Encoding{BitWidth: width}
			got := cast[uint32](must(decoder.DecodeInt32(nil, appendHybrid(nil, indices, width, packIndices))))
			if len(got) >= len(indices)+8 || !slices.Equal(got[:len(indices)], indices) {
				t.Fatalf("width %d: decoded %v, want %v", width, got, indices)
			}
			if width <= 8 && !bytes.HasPrefix(must(decoder.DecodeLevels(nil, appendHybrid(nil, levels, width, packLevels))), levels) {
				t.Fatalf("width %d: the levels %v changed", width, levels)
			}
		}
	}
}

func FuzzStringBounds(f *testing.F) {
	for _, unit := range []string{"a", "\x7f", "é", "€", "\ud7ff", "\ufffd", "\U0010ffff", "\xff"} {
		f.Add("x"+strings.Repeat(unit, 200), true)
		f.Add(strings.Repeat("x", 100)+strings.Repeat(unit, 200), unit != "\xff")
	}
	f.Fuzz(func(t *testing.T, v string, text bool) {
		clipped := []byte(v[:min(len(v), maxBoundBytes+1)])
		low, high := lowerBound(clipped, text), upperBound(clipped, text)
		if string(low) > v || len(low) < min(len(v), minBoundBytes) || high != nil && string(high) < v {
			t.Errorf("%q and %q do not bound %q", low, high, v)
		}
		if text && utf8.ValidString(v) && (!utf8.Valid(low) || !utf8.Valid(high)) {
			t.Errorf("%q or %q is cut inside a character", low, high)
		}
	})
}

func TestFooterBounds(t *testing.T) {
	double := func(v float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)) }
	negativeZero, long := math.Copysign(0, -1), strings.Repeat("a", maxBoundBytes-1)
	for _, c := range []struct {
		values   []any
		min, max []byte
	}{
		{[]any{0.0, 1.0}, double(negativeZero), double(1)},
		{[]any{-1.0, negativeZero}, double(-1), double(0)},
		{[]any{1.0, math.NaN()}, nil, nil},
		{[]any{""}, []byte{}, []byte{}},
		{[]any{long + "éa"}, []byte(long), []byte(long[1:] + "b")},
	} {
		typ := arrow.PrimitiveTypes.Float64
		if _, ok := c.values[0].(string); ok {
			typ = stringType
		}
		data := roundTrip(t, nil, buildBatches(len(c.values), 1, series{typ, func(row int) any { return c.values[row] }})...)
		got := open(data).MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		if !sameValue(got.MinValue, c.min) || !sameValue(got.MaxValue, c.max) {
			t.Errorf("%v: got the bounds %#v and %#v, want %#v and %#v", c.values, got.MinValue, got.MaxValue, c.min, c.max)
		}
	}
}

func TestClusteredKeysChangeTheHash(t *testing.T) {
	// Multiples of a Fibonacci number are the worst case of hashing by the golden ratio.
	var d numberDictionary[uint64]
	values, indices := make([]uint64, 5000), make([]uint32, 5000)
	for i := range values {
		values[i] = uint64(i) * 102334155
	}
	d.index(indices, values)
	d.index(indices, values)
	distance := 0
	for i, v := range values {
		for at := d.table.home(v); d.table.slots[at] != uint32(i+1); at = d.table.next(at) {
			distance++
		}
	}
	if d.len() != len(values) || distance > 20*len(values) {
		t.Errorf("%d entries lie %d slots from home in all", d.len(), distance)
	}
}

func TestDictionariesOfCloseNumbersAgreeWithAMap(t *testing.T) {
	g := newGenerator(0)
	var narrow numberDictionary[uint32]
	var wide numberDictionary[uint64]
	for range 200 {
		centre := pick(g, 0, 1<<31, 1<<63, g.Uint64())
		var steps [][]uint64
		for range 1 + g.IntN(5) {
			values, span := make([]uint64, 1+g.IntN(9000)), uint64(1)<<g.IntN(22)
			for i := range values {
				values[i] = centre + g.Uint64N(span) - span/2
			}
			steps = append(steps, values)
		}
		checkDictionary(t, &narrow, steps)
		checkDictionary(t, &wide, steps)
	}
}

func checkDictionary[W word](t *testing.T, d *numberDictionary[W], steps [][]uint64) {
	t.Helper()
	d.reset()
	want := map[W]uint32{}
	for _, step := range steps {
		values, indices := make([]W, len(step)), make([]uint32, len(step))
		for i, v := range step {
			values[i] = W(v)
		}
		d.index(indices, values)
		for i, v := range values {
			if _, known := want[v]; !known {
				want[v] = uint32(len(want))
			}
			if indices[i] != want[v] || d.values[indices[i]] != v {
				t.Fatalf("%d has the entry %d, want %d", v, indices[i], want[v])
			}
		}
	}
}

func TestALargeStringDictionaryTellsLookalikesApart(t *testing.T) {
	// They differ only in a length, in padding, or past their prefix.
	tails := []string{"", "\x00", "\x00\x00", "-0123456789a", "-0123456789ab", "-0123456789ac"}
	random := rand.New(rand.NewPCG(1, 2))
	var values spans
	for range 40 * cachedEntries {
		values.starts = append(values.starts, int32(len(values.data)))
		values.data = fmt.Appendf(values.data, "%04d%s", random.IntN(cachedEntries), tails[random.IntN(len(tails))])
		values.ends = append(values.ends, int32(len(values.data)))
	}
	var d stringDictionary
	indices, entries := make([]uint32, len(values.starts)), map[string]uint32{}
	d.index(indices, values)
	for i, entry := range indices {
		value := string(values.at(i))
		if first, known := entries[value]; string(d.value(entry)) != value || known && first != entry {
			t.Fatalf("%q has entry %d, which is %q", value, entry, d.value(entry))
		}
		entries[value] = entry
	}
}
