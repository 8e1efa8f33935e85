package exec

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

const tasks, batchesPerTask = 40, 25

var errTask = errors.New("the task failed")

func numbered(n int64) arrow.RecordBatch {
	column := arrays.Repeat(arrow.PrimitiveTypes.Int64, n, 100)
	return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "n", Type: column.DataType()}}, nil), []arrow.Array{column}, 100)
}

// counting makes batches numbered from 0, and fails at failAt.
func counting(made *atomic.Int64, failAt int64) Source {
	return Source{Schema: numbered(0).Schema(), Overlap: 4, Tasks: func(context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			for i := range int64(tasks) {
				task := func(Form) (Cursor, error) {
					return Pull(func(yield func(arrow.RecordBatch, error) bool) {
						for n := i * batchesPerTask; n < (i+1)*batchesPerTask; n++ {
							var err error
							if made.Add(1); n == failAt {
								err = errTask
							}
							if !yield(numbered(n), err) {
								return
							}
						}
					}), nil
				}
				if !yield(task, nil) {
					return
				}
			}
		}
	}}
}

func TestOrderAndReadAhead(t *testing.T) {
	for failAt, want := range map[int64]error{tasks * batchesPerTask: nil, 333: errTask} {
		synctest.Test(t, func(t *testing.T) {
			const readAhead = 10
			var made atomic.Int64
			src := counting(&made, failAt)
			rows := NewReader(t.Context(), src, readAhead*arrays.Size(numbered(0)))
			defer rows.Release()
			for n := range failAt {
				synctest.Wait()
				if ahead := made.Load() - n; ahead > int64(readAhead+src.Workers(t.Context(), 1)+2) {
					t.Fatalf("%d batches ahead of the reader", ahead)
				}
				if !rows.Next() || arrays.Value(rows.RecordBatch().Column(0), 0) != n {
					t.Fatalf("batch %d is %v, %v", n, rows.RecordBatch(), rows.Err())
				}
			}
			if rows.Next() || !errors.Is(rows.Err(), want) {
				t.Errorf("ended with %v, %v; want %v", rows.RecordBatch(), rows.Err(), want)
			}
		})
	}
}

func TestCancelIsNotTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // fails if a goroutine is left
		ctx, cancel := context.WithCancel(t.Context())
		rows := NewReader(ctx, counting(new(atomic.Int64), -1), 1)
		rows.Next()
		synctest.Wait()
		cancel()
		if rows.Next() || !errors.Is(rows.Err(), context.Canceled) {
			t.Errorf("got %v", rows.Err())
		}
	})
}

// firstOnly is how a program narrows a scan: it has all of the Reader's methods.
type firstOnly struct {
	*Reader
	given bool
}

func (r *firstOnly) Next() (more bool) {
	more, r.given = !r.given && r.Reader.Next(), true
	return more
}

func TestSourceOfGivesTheRowsThatNextWould(t *testing.T) {
	open := func() *Reader { return NewReader(t.Context(), counting(new(atomic.Int64), -1), 0) }
	started := open()
	started.Next()
	for name, c := range map[string]struct {
		rows           array.RecordReader
		tasks, batches int64
	}{
		"unread":   {open(), tasks, tasks * batchesPerTask},
		"started":  {started, tasks*batchesPerTask - 1, tasks*batchesPerTask - 1},
		"embedded": {&firstOnly{Reader: open()}, 1, 1},
	} {
		var listed, batches atomic.Int64
		err := Each(t.Context(), SourceOf(c.rows).Tasks(t.Context()), 3, func(ctx context.Context, _, _ int, task Task) error {
			listed.Add(1)
			return task.Run(ctx, Form{}, func(arrow.RecordBatch) error {
				batches.Add(1)
				return nil
			})
		})
		if err != nil || listed.Load() != c.tasks || batches.Load() != c.batches || c.rows.Next() {
			t.Errorf("%s: %d tasks, %d batches, %v", name, listed.Load(), batches.Load(), err)
		}
		c.rows.Release()
	}
}

func TestEachGivesTheEarliestError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := Each(t.Context(), Items([]int{0, 1, 2, 3, 4, 5}), 4, func(ctx context.Context, _, _, item int) error {
			switch item {
			case 0:
				time.Sleep(time.Second)
				return cmp.Or(ctx.Err(), errTask)
			case 1:
				return errors.New("a later item failed sooner")
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if !errors.Is(err, errTask) {
			t.Errorf("got %v", err)
		}
	})
}

func TestBudgetRefusesWhatItCannotHold(t *testing.T) {
	b := NewBudget(100)
	if err := b.Reserve(60); err != nil {
		t.Fatal(err)
	}
	if err := b.Reserve(41); !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	if b.Release(60); b.Reserve(100) != nil || Workers(WithBudget(t.Context(), b), 200) != 1 {
		t.Error("the budget is not whole after a release, or gives the wrong number of workers")
	}
}
