//go:build cgo

package duck

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/exec"
)

type handover = exec.Handover

// A reader gives the result of an execution, which it owns.
type reader struct {
	*exec.Reader
	handover
	references atomic.Int64
	stop       func()
	// ctx is the execution's, and err its cause if it ended before the rows.
	ctx context.Context
	err error
}

func newReader(e *execution) *reader {
	r := &reader{ctx: e.ctx, stop: sync.OnceFunc(e.stop)}
	r.Reader = exec.NewReader(e.ctx, exec.Source{Schema: e.query.Schema, Tasks: e.tasks}, exec.BatchBytes)
	r.handover = exec.NewHandover(r, func() (exec.Source, bool) { return exec.TakeSource(r.Reader) })
	r.references.Store(1)
	return r
}

func (r *reader) Next() bool {
	if r.Reader.Next() {
		return true
	}
	if err := r.Reader.Err(); r.err == nil && err != nil {
		if r.err = err; r.ctx.Err() != nil {
			r.err = context.Cause(r.ctx)
		}
	}
	r.stop()
	return false
}

func (r *reader) Err() error { return r.err }
func (r *reader) Retain()    { r.references.Add(1) }

func (r *reader) Release() {
	if r.references.Add(-1) == 0 {
		r.Reader.Release()
		r.stop()
	}
}

// tasks lists the result's parcels as DuckDB makes them.
func (e *execution) tasks(ctx context.Context) iter.Seq2[exec.Task, error] {
	return func(yield func(exec.Task, error) bool) {
		for ctx.Err() == nil {
			select {
			case task, more := <-e.output:
				if !more && e.ctx.Err() == nil || more && !yield(task, nil) {
					return
				}
				if !more {
					<-ctx.Done() // it ends with the execution's
				}
			case <-ctx.Done():
			}
		}
		yield(nil, context.Cause(ctx)) // an interrupted result must not pass for a whole one
	}
}

// fetch sends the result's chunks in parcels, which start small so that the first rows come soon.
func (e *execution) fetch() error {
	var types []arrow.DataType
	for _, f := range e.query.Schema.Fields() {
		types = append(types, f.Type)
	}
	for most, more := 1, true; more; most = min(2*most, maxParcelChunks) {
		p := &parcel{execution: e, types: types, freed: make(chan struct{})}
		var bytes int64
		for len(p.chunks) < most && bytes < exec.BatchBytes/2 && e.ctx.Err() == nil {
			chunk := duckdb.FetchChunk(e.result)
			if more = chunk.Ptr != nil; !more {
				break
			}
			p.chunks = append(p.chunks, chunk)
			rows := selection{count: int(duckdb.DataChunkGetSize(chunk))}
			for i, t := range types {
				bytes += weigh(duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i)), t, rows, 2*exec.BatchBytes)
			}
		}
		if len(p.chunks) > 0 {
			e.parcels.Add(1)
			p.keep = context.AfterFunc(e.ctx, p.free)
			if send(e.ctx, e.output, p.open) && bytes > 2*exec.BatchBytes {
				<-p.freed // a chunk of wide rows is held alone
			}
		}
		if e.ctx.Err() != nil {
			return context.Cause(e.ctx)
		}
	}
	if report := duckdb.ResultError(&e.result); report != "" {
		return e.explain(report)
	}
	return nil
}

const maxParcelChunks = 32

// A parcel is a task of the result: some chunks, which the thread that pulls them converts.
// It is freed when it is closed, or else when the execution is stopped.
type parcel struct {
	execution *execution
	types     []arrow.DataType
	keep      func() bool // reports whether the parcel is still the closer's to free
	freed     chan struct{}

	mu      sync.Mutex
	chunks  []duckdb.DataChunk // nil once freed
	begun   int
	current chunkReader
}

func (p *parcel) open(exec.Form) (exec.Cursor, error) { return p, nil }

func (p *parcel) Next() (batch arrow.RecordBatch, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.execution
	if p.chunks == nil {
		return nil, context.Cause(e.ctx)
	}
	for ; !p.current.more(); p.begun++ {
		if p.begun == len(p.chunks) {
			return nil, nil
		}
		p.current = readChunk(p.chunks[p.begun], p.types, exec.BudgetOf(e.ctx))
	}
	columns, rows, err := p.current.next()
	if err != nil {
		return nil, err
	}
	return array.NewRecordBatch(e.query.Schema, columns, int64(rows)), nil
}

func (p *parcel) Close() {
	if p.keep() {
		p.free()
	}
}

func (p *parcel) free() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.chunks {
		duckdb.DestroyDataChunk(&p.chunks[i])
	}
	p.chunks = nil
	close(p.freed)
	p.execution.parcels.Done()
}
