//go:build cgo

package duck

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

const (
	// rowsPerThread keeps a small input on one thread, so that whatever depends
	// on the order of its rows is the same every time.
	rowsPerThread = 100_000
	// unknownRows is the guess for an input that has none. DuckDB's own is one
	// row, which would put any such input on the side of a join that is held
	// in memory.
	unknownRows = 100_000
)

var vectorSize = int(duckdb.VectorSize())

func (e *execution) registerInputs() error {
	f := duckdb.CreateTableFunction()
	defer duckdb.DestroyTableFunction(&f)
	index := duckdb.CreateLogicalType(duckdb.TypeBigInt)
	defer duckdb.DestroyLogicalType(&index)
	duckdb.TableFunctionSetName(f, wire.InputFunction)
	duckdb.TableFunctionAddParameter(f, index)
	duckdb.TableFunctionSetExtraInfo(f, lend(e), forgetCallback)
	duckdb.TableFunctionSetBind(f, bindCallback)
	duckdb.TableFunctionSetInit(f, initCallback)
	duckdb.TableFunctionSetLocalInit(f, initThreadCallback)
	duckdb.TableFunctionSetFunction(f, scanCallback)
	duckdb.TableFunctionSupportsProjectionPushdown(f, true)
	if duckdb.RegisterTableFunction(e.conn, f) == duckdb.StateError {
		return startError("it refuses the inputs")
	}
	return nil
}

func (e *execution) bindInput(info duckdb.BindInfo) error {
	parameter := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&parameter)
	index := duckdb.GetInt64(parameter)
	if index < 0 || index >= int64(len(e.query.Inputs)) {
		return fmt.Errorf("the query has no input %d", index)
	}
	input := &e.query.Inputs[index]
	for i, f := range fieldsOrVoid(input.Schema.Fields()) {
		t := logicalType(f.Type)
		duckdb.BindAddResultColumn(info, wire.ColumnName(i), t)
		duckdb.DestroyLogicalType(&t)
	}
	rows := input.Rows
	if rows <= 0 {
		rows = unknownRows
	}
	duckdb.BindSetCardinality(info, duckdb.IdxT(rows), false)
	duckdb.BindSetBindData(info, lend(input), forgetCallback)
	return nil
}

// A scan is one pass over an input, shared by the threads that consume it.
//
// A goroutine of its own works the input's reader. DuckDB's callbacks are
// locked to their threads, and the runtime dies if a reader built on iter.Pull
// moves between those.
type scan struct {
	execution *execution
	input     *wire.Input
	// columns has the input's column for each vector of a chunk, or -1.
	columns []int

	ctx     context.Context
	cancel  context.CancelFunc
	start   sync.Once
	batches chan arrow.RecordBatch
	err     error // set before batches is closed
}

// A cursor is one thread's place in a scan.
type cursor struct {
	batch arrow.RecordBatch
	next  int
}

func (e *execution) initScan(info duckdb.InitInfo) {
	s := &scan{execution: e, input: lent[*wire.Input](duckdb.InitGetBindData(info)), batches: make(chan arrow.RecordBatch)}
	for i := range duckdb.InitGetColumnCount(info) {
		column := -1
		if index := duckdb.InitGetColumnIndex(info, i); index < duckdb.IdxT(s.input.Schema.NumFields()) {
			column = int(index)
		}
		s.columns = append(s.columns, column)
	}
	s.ctx, s.cancel = context.WithCancel(e.ctx)
	duckdb.InitSetInitData(info, lend(s), forgetCallback)
	// DuckDB itself keeps to one thread where the order of rows must survive.
	threads := min(max(s.input.Rows/rowsPerThread, 1), int64(runtime.GOMAXPROCS(0)))
	duckdb.InitSetMaxThreads(info, duckdb.IdxT(threads))
}

func (s *scan) forgotten() { s.cancel() }

func (c *cursor) forgotten() { c.moveTo(nil) }

func (c *cursor) moveTo(batch arrow.RecordBatch) {
	if c.batch != nil {
		c.batch.Release()
	}
	c.batch, c.next = batch, 0
}

// fill puts the next rows in a chunk, or none at the end of the input.
func (s *scan) fill(c *cursor, chunk duckdb.DataChunk) error {
	s.start.Do(func() {
		s.execution.feeders.Go(func() {
			defer close(s.batches)
			s.err = guard(s.feed)
		})
	})
	for c.batch == nil || c.next == int(c.batch.NumRows()) {
		select {
		case batch, more := <-s.batches:
			c.moveTo(batch)
			if !more {
				return s.err
			}
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
	rows := min(vectorSize, int(c.batch.NumRows())-c.next)
	for i, column := range s.columns {
		vector := duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i))
		if column < 0 {
			writeNulls(vector, rows)
		} else if err := writeVector(vector, c.batch.Column(column).Data(), c.next, rows, nil); err != nil {
			return fmt.Errorf("column %s: %w", types.QuoteName(s.input.Schema.Field(column).Name), err)
		}
	}
	c.next += rows
	duckdb.DataChunkSetSize(chunk, duckdb.IdxT(rows))
	return nil
}

// feed hands out the input's batches, and stays one ahead.
func (s *scan) feed() error {
	reader, err := s.input.Open(s.ctx)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		batch := reader.RecordBatch()
		if err := checkBatch(batch, s.input.Schema); err != nil {
			return err
		}
		batch.Retain()
		select {
		case s.batches <- batch:
		case <-s.ctx.Done():
			batch.Release()
			return s.ctx.Err()
		}
	}
	return reader.Err()
}

// checkBatch keeps values of one type from being copied into a vector of
// another. An input without columns only counts rows, so any batch will do.
func checkBatch(batch arrow.RecordBatch, want *arrow.Schema) error {
	if want.NumFields() == 0 {
		return nil
	}
	if int(batch.NumCols()) != want.NumFields() {
		return fmt.Errorf("an input of the query has %d columns instead of %d", batch.NumCols(), want.NumFields())
	}
	for i, column := range batch.Columns() {
		if err := checkArray(column, want.Field(i).Type, int(batch.NumRows())); err != nil {
			return fmt.Errorf("column %s %w", types.QuoteName(want.Field(i).Name), err)
		}
	}
	return nil
}
