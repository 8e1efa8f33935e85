package exec

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Rewinder is a reader that can start again, as long as what it has read is within a
// budget. It retains those batches until Forget.
type Rewinder struct {
	array.RecordReader
	Handover
	next  int // in kept
	batch arrow.RecordBatch

	mu     sync.Mutex // for the tasks that were handed over
	budget int64      // in bytes; negative once it is spent
	kept   []keptBatch
	// unfinished counts the tasks that have not given all their rows, and their list while it may go on.
	unfinished int
	err        error
}

type keptBatch struct {
	arrow.RecordBatch
	task int
}

// NewRewinder does not retain the reader.
func NewRewinder(rows array.RecordReader, budget int64) *Rewinder {
	r := &Rewinder{RecordReader: rows, budget: budget}
	r.Handover = NewHandover(r, r.give)
	return r
}

func (r *Rewinder) Next() bool {
	if r.next < len(r.kept) {
		r.batch = r.kept[r.next].RecordBatch
		r.next++
		return true
	}
	if r.batch = nil; !r.RecordReader.Next() {
		return false
	}
	r.batch = r.RecordReader.RecordBatch()
	r.keep(r.batch, 0)
	r.next = len(r.kept)
	return true
}

func (r *Rewinder) keep(batch arrow.RecordBatch, task int) {
	if r.budget >= 0 {
		batch.Retain()
		r.kept = append(r.kept, keptBatch{batch, task})
		if r.budget -= arrays.Size(batch); r.budget < 0 {
			r.Forget()
		}
	}
}

func (r *Rewinder) locked(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *Rewinder) give() (Source, bool) {
	src, ok := TakeSource(r.RecordReader)
	if !ok {
		return src, false
	}
	r.unfinished++
	tasks := src.Tasks
	src.Tasks = func(ctx context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			number := 0
			for task, err := range tasks(ctx) {
				r.locked(func() { r.unfinished++ })
				if number++; !yield(r.keeping(task, number), err) {
					return
				}
			}
			r.locked(func() { r.unfinished-- })
		}
	}
	return Watch(src, func(_ arrow.RecordBatch, err error) error {
		if err != nil && !errors.Is(err, context.Canceled) { // as tasks are when their consumer fails
			r.locked(func() { r.err = err })
		}
		return err
	}), true
}

func (r *Rewinder) keeping(task Task, number int) Task {
	return func(form Form) (Cursor, error) {
		r.locked(func() {
			if r.budget >= 0 {
				form = Form{}
			}
		})
		input, err := task(form)
		if err != nil {
			return nil, err
		}
		return NewCursor(func() (batch arrow.RecordBatch, err error) {
			if batch, err = input.Next(); batch != nil {
				r.locked(func() { r.keep(batch, number) })
			} else if err == nil {
				r.locked(func() { r.unfinished-- })
			}
			return batch, err
		}, input.Close), nil
	}
}

func (r *Rewinder) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *Rewinder) Record() arrow.RecordBatch      { return r.batch }

// Err is the reader's error, or one of its tasks'.
func (r *Rewinder) Err() error { return cmp.Or(r.err, r.RecordReader.Err()) }

// Unwrap is for [arrays.As].
func (r *Rewinder) Unwrap() array.RecordReader { return r.RecordReader }

// Rewind goes back to the first batch, and reports whether it could. Tasks must have run to their end.
func (r *Rewinder) Rewind() bool {
	r.next = 0
	slices.SortStableFunc(r.kept, func(a, b keptBatch) int { return a.task - b.task })
	return r.budget >= 0 && r.unfinished == 0
}

// Forget releases the batches that were kept, after which there is no going back.
func (r *Rewinder) Forget() {
	for _, batch := range r.kept {
		batch.Release()
	}
	r.kept, r.next, r.budget = nil, 0, -1
}
