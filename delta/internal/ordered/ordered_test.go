package ordered

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

const tasks, batchesPerTask, workers = 40, 25, 4

var errTask = errors.New("the task failed")

func numbered(n int64) arrow.RecordBatch {
	column := arrays.Repeat(arrow.PrimitiveTypes.Int64, n, 100)
	return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "n", Type: column.DataType()}}, nil), []arrow.Array{column}, 100)
}

// counting makes batches numbered from 0, and fails at failAt.
func counting(made *atomic.Int64, failAt int64) func(context.Context) iter.Seq2[Task, error] {
	return func(context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			for i := range int64(tasks) {
				task := func(_ context.Context, emit func(arrow.RecordBatch) error) error {
					for n := i * batchesPerTask; n < (i+1)*batchesPerTask; n++ {
						if made.Add(1); n == failAt {
							return errTask
						}
						if err := emit(numbered(n)); err != nil {
							return err
						}
					}
					return nil
				}
				if !yield(task, nil) {
					return
				}
			}
		}
	}
}

func TestOrderAndBudget(t *testing.T) {
	for failAt, want := range map[int64]error{tasks * batchesPerTask: nil, 333: errTask} {
		synctest.Test(t, func(t *testing.T) {
			const budget = 10
			var made atomic.Int64
			stream := Start(t.Context(), counting(&made, failAt), workers, budget*arrays.Size(numbered(0)))
			defer stream.Close()
			for n := range failAt {
				synctest.Wait()
				if ahead := made.Load() - n; ahead > budget+workers+2 {
					t.Fatalf("%d batches ahead of the reader", ahead)
				}
				if batch, err := stream.Next(); err != nil || arrays.Value(batch.Column(0), 0) != n {
					t.Fatalf("batch %d is %v, %v", n, batch, err)
				}
			}
			if batch, err := stream.Next(); batch != nil || !errors.Is(err, want) {
				t.Errorf("ended with %v, %v; want %v", batch, err, want)
			}
		})
	}
}

func TestCancelIsNotTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // fails if a goroutine is left
		ctx, cancel := context.WithCancel(t.Context())
		stream := Start(ctx, counting(new(atomic.Int64), -1), workers, 1)
		synctest.Wait()
		cancel()
		if _, err := stream.Next(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
