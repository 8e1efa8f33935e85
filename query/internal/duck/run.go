//go:build cgo

package duck

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/query/internal/duck/wire"
)

// Available reports whether this build can run queries.
const Available = true

// Run starts a query, and returns when it has rows, has ended or has failed.
// The rest is computed as it is read, so the reader's Err must be checked.
//
// The batches are on the Go heap and stay valid. The engine and its inputs are
// released when the reader ends or is released. An error of an input or a
// kernel is returned as it is, and a cancelled context gives its cause.
func Run(ctx context.Context, q wire.Query) (array.RecordReader, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := checkTypes(q); err != nil {
		return nil, err
	}
	e := &execution{query: q}
	e.ctx, e.cancel = context.WithCancel(ctx)
	if err := e.start(); err != nil {
		e.close()
		return nil, err
	}
	return newReader(e), nil
}

// An execution is a query with the database that exists for it.
type execution struct {
	query  wire.Query
	ctx    context.Context
	cancel context.CancelFunc

	db        duckdb.Database
	conn      duckdb.Connection
	statement duckdb.PreparedStatement
	result    duckdb.Result

	failures     failures
	feeders      sync.WaitGroup
	stopWatching func()
}

func (e *execution) start() error {
	if err := e.open(); err != nil {
		return err
	}
	e.stopWatching = interruptOnCancel(e.ctx, e.conn)
	if err := e.registerInputs(); err != nil {
		return err
	}
	for i := range e.query.Kernels {
		if err := e.registerKernel(i); err != nil {
			return err
		}
	}
	if err := e.prepare(); err != nil {
		return err
	}
	if err := e.bindArgs(); err != nil {
		return err
	}
	if duckdb.ExecutePreparedStreaming(e.statement, &e.result) == duckdb.StateError {
		return e.explain(duckdb.ResultError(&e.result))
	}
	return checkResult(&e.result, e.query.Schema)
}

// prepare takes the statements apart first, because preparing several at once
// runs all but the last.
func (e *execution) prepare() error {
	var statements duckdb.ExtractedStatements
	count := duckdb.ExtractStatements(e.conn, e.query.SQL, &statements)
	defer duckdb.DestroyExtracted(&statements)
	if problem := duckdb.ExtractStatementsError(statements); problem != "" {
		return e.explain(problem)
	}
	if count != 1 {
		return errNotOneSelect
	}
	if duckdb.PrepareExtractedStatement(e.conn, statements, 0, &e.statement) == duckdb.StateError {
		return e.explain(duckdb.PrepareError(e.statement))
	}
	if duckdb.PreparedStatementType(e.statement) != duckdb.StatementTypeSelect {
		return errNotOneSelect
	}
	return nil
}

// close stops DuckDB's threads and then waits for the inputs to be released.
func (e *execution) close() {
	e.cancel() // frees any thread that waits for an input
	if e.stopWatching != nil {
		e.stopWatching()
		duckdb.Interrupt(e.conn)
	}
	duckdb.DestroyResult(&e.result)
	duckdb.DestroyPrepare(&e.statement)
	duckdb.Disconnect(&e.conn)
	duckdb.Close(&e.db)
	e.feeders.Wait()
}

// interruptOnCancel keeps interrupting a connection from when ctx ends until
// stop is called: DuckDB forgets an interrupt whenever it begins a new step.
func interruptOnCancel(ctx context.Context, conn duckdb.Connection) (stop func()) {
	stopped, idle := make(chan struct{}), make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(idle)
		for {
			duckdb.Interrupt(conn)
			select {
			case <-stopped:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() {
		close(stopped)
		if !forget() {
			<-idle
		}
	}
}

// checkTypes lets the rest of the package assume that it knows every type.
func checkTypes(q wire.Query) error {
	if q.Schema == nil {
		return errors.New("the query has no schema")
	}
	var types []arrow.DataType
	schemas := []*arrow.Schema{q.Schema}
	for _, input := range q.Inputs {
		schemas = append(schemas, input.Schema)
	}
	for _, s := range schemas {
		for _, f := range s.Fields() {
			types = append(types, f.Type)
		}
	}
	for _, k := range q.Kernels {
		types = append(append(types, k.Args...), k.Result)
	}
	for i, arg := range q.Args {
		if arg.Len() != 1 {
			return fmt.Errorf("argument %d has %d rows", i, arg.Len())
		}
		types = append(types, arg.DataType())
	}
	for _, t := range types {
		if _, err := wire.TypeName(t); err != nil {
			return err
		}
	}
	return nil
}
