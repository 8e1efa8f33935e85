package exec

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Reshaped takes charge of a reader, and changes each batch by a function that is safe for
// concurrent use. The result has the reader's tasks, if that has any.
func Reshaped(rows array.RecordReader, schema *arrow.Schema, change func(arrow.RecordBatch) arrow.RecordBatch) array.RecordReader {
	return reshape(rows, schema, Form.plain, change)
}

// ReshapedSealed is Reshaped for a function that takes the columns of [Form.Sealed].
func ReshapedSealed(rows array.RecordReader, schema *arrow.Schema, change func(arrow.RecordBatch) arrow.RecordBatch) array.RecordReader {
	return reshape(rows, schema, Form.Sealed, change)
}

func reshape(rows array.RecordReader, schema *arrow.Schema, ask func(Form) Form, change func(arrow.RecordBatch) arrow.RecordBatch) array.RecordReader {
	r := &reshaped{RecordReader: rows, schema: schema, change: change}
	r.Handover = NewHandover(r, func() (Source, bool) {
		src, ok := TakeSource(rows)
		return mapTasks(src, schema, ask, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return change(batch), nil }), ok
	})
	return r
}

type reshaped struct {
	array.RecordReader
	Handover
	schema *arrow.Schema
	change func(arrow.RecordBatch) arrow.RecordBatch
	batch  arrow.RecordBatch
}

func (r *reshaped) Next() bool {
	if r.batch = nil; r.RecordReader.Next() {
		r.batch = r.change(r.RecordReader.RecordBatch())
	}
	return r.batch != nil
}

func (r *reshaped) Schema() *arrow.Schema          { return r.schema }
func (r *reshaped) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reshaped) Record() arrow.RecordBatch      { return r.batch }

// Explained is like [Reshaped], but rewrites the reader's error, or those of its tasks.
func Explained(rows array.RecordReader, explain func(error) error) array.RecordReader {
	r := &explained{RecordReader: rows, explain: explain}
	r.Handover = NewHandover(r, func() (Source, bool) {
		src, ok := TakeSource(rows)
		return Watch(src, func(_ arrow.RecordBatch, err error) error {
			if err != nil {
				return explain(err)
			}
			return nil
		}), ok
	})
	return r
}

type explained struct {
	array.RecordReader
	Handover
	explain func(error) error
	err     error
}

func (r *explained) Err() error {
	if err := r.RecordReader.Err(); err != nil && r.err == nil {
		r.err = r.explain(err)
	}
	return r.err
}
