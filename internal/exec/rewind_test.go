package exec

import (
	"context"
	"iter"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

func TestARewinderGoesBackOnlyWithinItsBudget(t *testing.T) {
	columns := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	batchOf := func(n int64) arrow.RecordBatch {
		return array.NewRecordBatch(columns, []arrow.Array{arrays.Repeat(arrow.PrimitiveTypes.Int64, n, 100)}, 100)
	}
	size := arrays.Size(batchOf(0))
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

		// Tasks end in any order, and rows that one has not given cannot come again.
		for _, order := range [][]int{{2, 0, 1}, {2, 0}} {
			given := []Task{TaskOf(batchOf(1)), TaskOf(batchOf(2)), TaskOf(batchOf(3))}
			r = NewRewinder(NewReader(t.Context(), Source{Tasks: func(context.Context) iter.Seq2[Task, error] { return Items(given) }}, 0), budget)
			src, _ := TakeSource(r)
			var tasks []Task
			for task := range src.Tasks(t.Context()) {
				tasks = append(tasks, task)
			}
			for _, i := range order {
				if err := tasks[i].Run(t.Context(), Form{Transient: true}, func(arrow.RecordBatch) error { return nil }); err != nil {
					t.Fatal(err)
				}
			}
			if can := want != nil && len(order) == 3; r.Rewind() != can || can && !slices.Equal(read(), want) {
				t.Errorf("with %d bytes, tasks %v do not give %q again", budget, order, want)
			}
		}
	}
}
