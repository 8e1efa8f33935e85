package arrays

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Rewinder is a reader that can start again, as long as what it has read is within a
// budget. It retains those batches until Forget.
type Rewinder struct {
	array.RecordReader
	budget int64 // in bytes; negative once it is spent
	kept   []arrow.RecordBatch
	next   int // in kept
	batch  arrow.RecordBatch
}

// NewRewinder does not retain the reader.
func NewRewinder(rows array.RecordReader, budget int64) *Rewinder {
	return &Rewinder{RecordReader: rows, budget: budget}
}

func (r *Rewinder) Next() bool {
	if r.next < len(r.kept) {
		r.batch = r.kept[r.next]
		r.next++
		return true
	}
	if r.batch = nil; !r.RecordReader.Next() {
		return false
	}
	if r.batch = r.RecordReader.RecordBatch(); r.budget >= 0 {
		r.batch.Retain()
		r.kept, r.next = append(r.kept, r.batch), r.next+1
		if r.budget -= Size(r.batch); r.budget < 0 {
			r.Forget()
		}
	}
	return true
}

func (r *Rewinder) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *Rewinder) Record() arrow.RecordBatch      { return r.batch }

// Unwrap is for [As].
func (r *Rewinder) Unwrap() array.RecordReader { return r.RecordReader }

// Rewind goes back to the first batch, and reports whether it could.
func (r *Rewinder) Rewind() bool {
	r.next = 0
	return r.budget >= 0
}

// Forget releases the batches that were kept, after which there is no going back.
func (r *Rewinder) Forget() {
	for _, batch := range r.kept {
		batch.Release()
	}
	r.kept, r.next, r.budget = nil, 0, -1
}
