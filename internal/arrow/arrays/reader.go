package arrays

import (
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// NewReader pulls batches that are on the Go heap, and so stay valid without a
// Retain. The first error ends the reader and remains its Err. The last Release
// stops the sequence.
func NewReader(schema *arrow.Schema, batches iter.Seq2[arrow.RecordBatch, error]) array.RecordReader {
	r := &reader{schema: schema}
	r.next, r.stop = iter.Pull2(batches)
	r.refs.Store(1)
	return r
}

// As finds a T in a reader, or in the one that it passes on and gives by an Unwrap method.
func As[T any](rows array.RecordReader) (T, bool) {
	found, ok := rows.(T)
	if wrapper, wraps := rows.(interface{ Unwrap() array.RecordReader }); !ok && wraps {
		return As[T](wrapper.Unwrap())
	}
	return found, ok
}

type reader struct {
	schema *arrow.Schema
	next   func() (arrow.RecordBatch, error, bool)
	stop   func()
	batch  arrow.RecordBatch
	err    error
	refs   atomic.Int64
}

func (r *reader) Next() bool {
	if r.err == nil {
		r.batch, r.err, _ = r.next()
	}
	return r.batch != nil
}

func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reader) Record() arrow.RecordBatch      { return r.batch }
func (r *reader) Err() error                     { return r.err }
func (r *reader) Retain()                        { r.refs.Add(1) }

func (r *reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.stop()
	}
}
