package zorder

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/syntax"
)

func TestSpillingChangesNoOrder(t *testing.T) {
	columns, err := syntax.ParseSchema("id bigint, a int, b string, c decimal(20,1), d boolean, l array<string>, m map<string,int>, v void")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	var batches []arrow.RecordBatch
	for b := range 20 {
		rows := make([]string, 200)
		for i := range rows {
			if rows[i] = fmt.Sprintf(`{"id":%d}`, b*200+i); random.IntN(3) > 0 { // a third share one key
				rows[i] = fmt.Sprintf(`{"id":%d,"a":%d,"b":"%x","c":"%[2]d.5","d":%[4]v,"l":["%[1]d"],"m":[{"key":"k","value":%[1]d}]}`,
					b*200+i, random.IntN(50)-25, random.Int(), random.IntN(2) == 0)
			}
		}
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader("["+strings.Join(rows, ",")+"]"))
		if err != nil {
			t.Fatal(err)
		}
		batches = append(batches, batch)
	}
	for _, paths := range [][][]int{{{1}}, {{1}, {2}, {3}, {4}}} {
		curve := NewCurve(paths)
		for _, batch := range batches {
			curve.Sample(batch, []int{0, 1, 2, 3, 4})
		}
		curve.Fix()
		if want := sorted(t, curve, batches, 1<<30); len(want) != 4000 || !slices.Equal(sorted(t, curve, batches, 20<<10), want) {
			t.Errorf("by %v, a small budget gives other rows than the %d of a large one", paths, len(want))
		}
	}
}

func sorted(t *testing.T, curve *Curve, batches []arrow.RecordBatch, budget int64) (rows []string) {
	var keys []uint64
	err := Sort(t.Context(), curve, func(yield func(arrow.RecordBatch, error) bool) {
		for _, batch := range batches {
			if !yield(curve.Keyed(batch), nil) {
				return
			}
		}
	}, budget, func(batch arrow.RecordBatch) error {
		keys = append(keys, keysOf(curve.Keyed(batch))...)
		for row := range int(batch.NumRows()) {
			rows = append(rows, batch.Column(0).ValueStr(row)+batch.Column(5).ValueStr(row)+batch.Column(6).ValueStr(row))
		}
		return nil
	})
	if err != nil || !slices.IsSorted(keys) {
		t.Fatalf("the keys are out of order, or: %v", err)
	}
	return rows
}
