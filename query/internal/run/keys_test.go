package run

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestKeysAreDistinctAndAscending(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	schema := arrow.NewSchema([]arrow.Field{{Name: "key", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)
	for _, c := range []struct{ low, span int64 }{{-70, 200}, {math.MinInt64, 130}, {math.MaxInt64 - 65, 66}, {-1 << 61, 1 << 62}} {
		var halves [][]any
		seen := map[int64]bool{}
		for range 2 {
			keys := array.NewInt64Builder(memory.DefaultAllocator)
			keys.AppendNull()
			for range 100 {
				key := c.low + random.Int64N(c.span)
				keys.Append(key)
				seen[key] = true
			}
			batch := array.NewRecordBatch(schema, []arrow.Array{keys.NewArray()}, 101)
			halves = append(halves, distinctValues([]arrow.RecordBatch{batch, batch}, 0))
		}
		want := slices.Sorted(maps.Keys(seen))
		got := union(halves[0], halves[1])
		if !slices.Equal(got, boxed(want)) {
			t.Errorf("from %d: got %v, want %v", c.low, got, want)
		}
		want = slices.DeleteFunc(want, func(key int64) bool { return key != int64(int8(key)) })
		if got := fitting(got, arrow.PrimitiveTypes.Int8); !slices.Equal(got, boxed(want)) {
			t.Errorf("from %d: %v fit in a tinyint, want %v", c.low, got, want)
		}
	}
}
