package arrays

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func TestARewinderGoesBackOnlyWithinItsBudget(t *testing.T) {
	columns := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	batchOf := func(n int64) arrow.RecordBatch {
		return array.NewRecordBatch(columns, []arrow.Array{Repeat(arrow.PrimitiveTypes.Int64, n, 100)}, 100)
	}
	size := Size(batchOf(0))
	for budget, want := range map[int64][]string{3 * size: {"1", "2", "3"}, 3*size - 1: nil} {
		rows, err := array.NewRecordReader(columns, []arrow.RecordBatch{batchOf(1), batchOf(2), batchOf(3)})
		if err != nil {
			t.Fatal(err)
		}
		r := NewRewinder(rows, budget)
		read := func() (firsts []string) {
			for r.Next() {
				firsts = append(firsts, r.RecordBatch().Column(0).ValueStr(0))
			}
			return firsts
		}
		if r.Next(); !r.Rewind() || !slices.Equal(read(), []string{"1", "2", "3"}) {
			t.Errorf("with %d bytes, a reader that had begun lost rows", budget)
		}
		if r.Rewind() != (want != nil) || !slices.Equal(read(), want) {
			t.Errorf("with %d bytes, a third pass does not give %q", budget, want)
		}
		r.Forget()
		rows.Release()
	}
}
