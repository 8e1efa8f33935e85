package exec

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Handover is embedded in a reader that can give [SourceOf] its tasks. A public type
// embeds it under an unexported alias.
type Handover struct {
	owner array.RecordReader
	give  func() (Source, bool)
}

// NewHandover gives the field of a reader. Give reports false if the rows must come through Next.
func NewHandover(owner array.RecordReader, give func() (Source, bool)) Handover {
	return Handover{owner, give}
}

func (h Handover) handover() Handover { return h }

// TakeSource takes the tasks of a reader that has them and is unread. That then gives no
// rows itself, and is still the caller's to release, which stops the tasks.
func TakeSource(rows array.RecordReader) (Source, bool) {
	// A type that embeds the owner has its methods, but may give other rows.
	if r, ok := rows.(interface{ handover() Handover }); ok && r.handover().owner == rows {
		return r.handover().give()
	}
	return Source{}, false
}

// SourceOf is [TakeSource], or else a task for each batch. The reader is then worked by
// the goroutine that lists the tasks, and a transient consumer releases its batches.
func SourceOf(rows array.RecordReader) Source {
	if src, ok := TakeSource(rows); ok {
		return src
	}
	return Source{Schema: rows.Schema(), Tasks: func(ctx context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			for ctx.Err() == nil && rows.Next() {
				if batch := rows.RecordBatch(); batch.NumRows() > 0 && !yield(retained(batch), nil) {
					return
				}
			}
			if err := cmp.Or(rows.Err(), ctx.Err()); err != nil {
				yield(nil, err)
			}
		}
	}}
}

func retained(batch arrow.RecordBatch) Task {
	batch.Retain()
	return func(form Form) (Cursor, error) {
		if form.Transient {
			return only(batch, batch.Release), nil
		}
		return only(batch, func() {}), nil
	}
}

// TaskOf gives a task of one batch, which has rows and needs no release.
func TaskOf(batch arrow.RecordBatch) Task {
	return func(Form) (Cursor, error) { return only(batch, func() {}), nil }
}

func only(unread arrow.RecordBatch, close func()) Cursor {
	return NewCursor(func() (next arrow.RecordBatch, _ error) {
		next, unread = unread, nil
		return next, nil
	}, close)
}

// A Reader gives a source's batches in row order, from workers that start at the first Next.
// The batches stay valid, and need not be released.
type Reader struct {
	Handover
	ctx       context.Context
	cancel    context.CancelFunc
	source    Source
	readAhead int64

	stream *stream[arrow.RecordBatch]
	ended  bool
	batch  arrow.RecordBatch
	err    error
	refs   atomic.Int64
}

// NewReader reads a source while ctx lasts, with readAhead as in [Ordered].
func NewReader(ctx context.Context, src Source, readAhead int64) *Reader {
	r := &Reader{source: src, readAhead: readAhead}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.Handover = NewHandover(r, r.give)
	r.refs.Store(1)
	return r
}

// give binds the tasks to the reader's context too, which has its deadline and its budget.
func (r *Reader) give() (Source, bool) {
	if r.stream != nil || r.ended {
		return Source{}, false
	}
	r.ended = true
	given := r.source
	given.Tasks = func(ctx context.Context) iter.Seq2[Task, error] {
		context.AfterFunc(ctx, r.cancel)
		return r.source.Tasks(withHeld(r.ctx, Held(ctx)))
	}
	return given, true
}

// Next moves to the next batch. It returns false at the end, and after an error.
func (r *Reader) Next() bool {
	if r.batch = nil; r.ended {
		return false
	}
	if r.stream == nil {
		r.stream = startSource(r.ctx, r.source, Form{}, r.readAhead, AsIs)
	}
	var more bool
	if r.batch, more, r.err = r.stream.next(); !more {
		r.stop()
	}
	return more
}

func (r *Reader) Schema() *arrow.Schema          { return r.source.Schema }
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *Reader) Record() arrow.RecordBatch      { return r.batch }
func (r *Reader) Err() error                     { return r.err }
func (r *Reader) Retain()                        { r.refs.Add(1) }

// Release stops the workers and waits for them.
func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.stop()
	}
}

func (r *Reader) stop() {
	r.ended = true
	if r.cancel(); r.stream != nil {
		r.stream.close()
	}
}
