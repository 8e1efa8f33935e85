package scan

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/table/seam"
)

// A Reader is the way out for a plan's finished batches, and for the error that ends them.
// It cuts them to the limit, and without one it hands over its tasks.
type Reader struct {
	exec.Handover
	seam.Trace
	plan     *Plan
	finished array.RecordReader
	explain  func(error) error
	release  func()
	onEnd    func(error) // may be nil

	ended    bool
	batch    arrow.RecordBatch
	err      error
	failure  atomic.Pointer[error] // the first, also of tasks that were handed over
	returned atomic.Int64
	refs     atomic.Int64
}

// Reader reads a source whose batches have been through Finish. Explain sees each error, and nil,
// before the policy does.
func (p *Plan) Reader(ctx context.Context, finished exec.Source, explain func(error) error) *Reader {
	rows := exec.NewReader(ctx, finished, p.readAhead)
	return p.newReader(rows, explain, rows.Release)
}

// Over runs the plan on a reader of all the table's columns, and takes charge of that.
func (p *Plan) Over(ctx context.Context, stored array.RecordReader) *Reader {
	p.describe(stored.Schema())
	finish := func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		return p.Finish(batch.Columns(), int(batch.NumRows()))
	}
	var rows array.RecordReader
	if src, ok := exec.TakeSource(stored); ok {
		rows = exec.NewReader(ctx, exec.Map(src, p.Schema, finish), p.readAhead)
	} else { // no further than the caller reads
		rows = arrays.NewReader(p.Schema, func(yield func(arrow.RecordBatch, error) bool) {
			for stored.Next() {
				if batch, err := finish(stored.RecordBatch()); (err != nil || batch.NumRows() > 0) && !yield(batch, err) {
					return
				}
			}
			yield(nil, stored.Err())
		})
	}
	return p.newReader(rows, func(err error) error { return err }, func() {
		rows.Release()
		stored.Release()
	})
}

func (p *Plan) newReader(finished array.RecordReader, explain func(error) error, release func()) *Reader {
	r := &Reader{Trace: p.Trace, plan: p, finished: finished, explain: explain, release: release}
	r.Handover = exec.NewHandover(r, r.give)
	r.refs.Store(1)
	return r
}

func (r *Reader) give() (exec.Source, bool) {
	if r.plan.limit > 0 || r.ended {
		return exec.Source{}, false
	}
	src, ok := exec.TakeSource(r.finished)
	return exec.Watch(src, r.deliver), ok
}

func (r *Reader) deliver(batch arrow.RecordBatch, err error) error {
	if err = r.explain(err); r.plan.policy != nil {
		err = r.plan.policy.Step(err)
	}
	if err != nil {
		r.failure.CompareAndSwap(nil, new(err))
	}
	if batch != nil {
		r.returned.Add(batch.NumRows())
	}
	return err
}

// Next moves to the next batch, which stays valid afterwards.
func (r *Reader) Next() bool {
	if r.batch = nil; r.ended {
		return false
	}
	more := r.finished.Next()
	if more {
		r.batch = r.finished.RecordBatch()
		if left := r.plan.limit - r.returned.Load(); r.plan.limit > 0 && r.batch.NumRows() >= left {
			r.batch, more = r.batch.NewSlice(0, left), false
		}
	}
	if r.err = r.deliver(r.batch, r.finished.Err()); !more {
		r.stop()
	}
	return r.batch != nil
}

// OnEnd sets what is called once, with the first error or nil, when the rows end or are released.
func (r *Reader) OnEnd(ended func(error)) { r.onEnd = ended }

// Returned counts the rows that were delivered.
func (r *Reader) Returned() int64 { return r.returned.Load() }

func (r *Reader) Schema() *arrow.Schema          { return r.plan.Schema }
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *Reader) Record() arrow.RecordBatch      { return r.batch }
func (r *Reader) Err() error                     { return r.err }
func (r *Reader) Retain()                        { r.refs.Add(1) }

func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.stop()
	}
}

func (r *Reader) stop() {
	if !r.ended {
		r.ended = true
		r.release()
		if r.onEnd != nil {
			r.onEnd(*cmp.Or(r.failure.Load(), new(error)))
		}
	}
}
