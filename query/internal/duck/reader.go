//go:build cgo

package duck

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// A reader gives the result of an execution, which it owns.
type reader struct {
	references atomic.Int64
	schema     *arrow.Schema
	types      []arrow.DataType
	execution  *execution // nil once it is closed
	pending    []arrow.RecordBatch
	batch      arrow.RecordBatch
	err        error
}

func newReader(e *execution) *reader {
	r := &reader{schema: e.query.Schema, execution: e}
	for _, f := range r.schema.Fields() {
		r.types = append(r.types, f.Type)
	}
	r.references.Store(1)
	return r
}

func (r *reader) Schema() *arrow.Schema          { return r.schema }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.batch }
func (r *reader) Record() arrow.RecordBatch      { return r.batch }
func (r *reader) Err() error                     { return r.err }
func (r *reader) Retain()                        { r.references.Add(1) }

func (r *reader) Release() {
	if r.references.Add(-1) == 0 {
		r.close()
	}
}

func (r *reader) close() {
	if r.execution != nil {
		r.execution.close()
	}
	r.execution, r.pending, r.batch = nil, nil, nil
}

func (r *reader) Next() bool {
	if r.execution != nil && len(r.pending) == 0 {
		r.err = r.fetch()
	}
	if r.err != nil || len(r.pending) == 0 {
		r.close()
		return false
	}
	r.batch, r.pending = r.pending[0], r.pending[1:]
	return true
}

// fetch waits for the next chunk. It leaves nothing pending at the end.
func (r *reader) fetch() error {
	e := r.execution
	if e.ctx.Err() != nil {
		return context.Cause(e.ctx)
	}
	chunk := duckdb.FetchChunk(e.result)
	if chunk.Ptr == nil {
		if report := duckdb.ResultError(&e.result); report != "" {
			return e.explain(report)
		}
		return context.Cause(e.ctx) // an interrupted result must not pass for a whole one
	}
	defer duckdb.DestroyDataChunk(&chunk)
	return r.convert(chunk, selection{count: int(duckdb.DataChunkGetSize(chunk))})
}

// convert makes as many batches of some rows as Arrow's 32-bit offsets need.
func (r *reader) convert(chunk duckdb.DataChunk, rows selection) error {
	columns, err := readChunk(chunk, r.types, rows)
	if half := rows.count / 2; errors.Is(err, errTooLarge) && half > 0 {
		if err := r.convert(chunk, selection{first: rows.first, count: half}); err != nil {
			return err
		}
		return r.convert(chunk, selection{first: rows.first + half, count: rows.count - half})
	}
	if err == nil {
		r.pending = append(r.pending, array.NewRecordBatch(r.schema, columns, int64(rows.count)))
	}
	return err
}
