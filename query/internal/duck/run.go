//go:build cgo

package duck

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/query/internal/duck/wire"
)

// Available reports whether this build can run queries.
const Available = true

const (
	// threadBytes is what one of DuckDB's threads needs of its memory to be able to spill.
	threadBytes = 64 << 20
	// joinThreadBytes is the same in a join that is many times the memory, where each
	// thread holds some blocks for each of hundreds of partitions.
	joinThreadBytes = 256 << 20
	// grace is how long a query that is told to stop is waited for. DuckDB sees an
	// interrupt only between two passes of its optimizer, or between two chunks.
	grace = 500 * time.Millisecond
)

// Run starts a query, and returns when it has rows, has ended or has failed.
// The rest is computed as it is read, so the reader's Err must be checked.
// [exec.SourceOf] gives its tasks.
//
// The engine takes its memory from the context's budget. The batches are on the Go heap
// and stay valid. The engine and its inputs are released when the reader ends or is
// released. An error of an input or a kernel is returned as it is, and a cancelled
// context gives its cause.
func Run(ctx context.Context, q wire.Query) (array.RecordReader, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := checkTypes(q); err != nil {
		return nil, err
	}
	e := &execution{query: weighingResult(q), started: make(chan error, 1), output: make(chan exec.Task), ended: make(chan struct{})}
	e.ctx, e.cancel = context.WithCancel(ctx)
	go e.drive()
	var err error
	select {
	case err = <-e.started:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		e.stop()
		return nil, err
	}
	return newReader(e), nil
}

// An execution is a query with the database that it has to itself. One goroutine drives
// DuckDB from start to end, so that no caller is held by a step that cannot be interrupted.
type execution struct {
	query  wire.Query
	ctx    context.Context
	cancel context.CancelFunc

	started chan error
	output  chan exec.Task // closed after the last
	ended   chan struct{}  // closed when all is released

	db        atomic.Pointer[database] // nil once another query may have it
	limits    limits
	noScratch error // why it cannot spill
	conn      duckdb.Connection
	statement duckdb.PreparedStatement
	result    duckdb.Result

	failures failures
	scans    sync.WaitGroup
	pullers  atomic.Int64 // DuckDB's threads that are in a scan
	parcels  sync.WaitGroup
}

func (e *execution) drive() {
	defer close(e.ended)
	budget := exec.BudgetOf(e.ctx)
	e.limits = limitsOf(e.query, budget)
	if err := budget.Reserve(e.limits.memory); err != nil {
		e.started <- err
		return
	}
	defer budget.Release(e.limits.memory)
	vectors := vectorBytes(e.query) * int64(e.limits.threads)
	if err := budget.Reserve(vectors); err != nil {
		e.started <- fmt.Errorf("the query has too many expressions: %w", err)
		return
	}
	defer budget.Release(vectors)
	db, noScratch, err := idle.take()
	if err != nil {
		e.started <- err
		return
	}
	if e.noScratch = noScratch; noScratch != nil {
		e.limits.scratch = "0B"
	}
	e.db.Store(db)
	if sound := e.runOn(db); e.db.Swap(nil) != nil && sound {
		idle.giveBack(db)
	} else {
		db.close()
	}
}

// limitsOf gives a statement's engines half of its budget. The rest is for the batches
// of scans and results, and for kernels.
func limitsOf(q wire.Query, budget *exec.Budget) limits {
	engines := int64(max(q.Engines, 1))
	l := limits{memory: exec.DefaultLimit(), scratch: "90% of available disk space"}
	share := min(budget.Limit()/engines, budget.Free())
	if budget != nil {
		l.memory = share / 2
	}
	if q.ScratchLimit > 0 {
		l.scratch = fmt.Sprintf("%dB", q.ScratchLimit/engines)
	}
	each := int64(threadBytes)
	if joinsLargeInputs(q.Inputs, l.memory) {
		if each = joinThreadBytes; budget != nil {
			l.memory = share / 3 * 2 // its few threads leave scans and writers less to hold
		}
	}
	l.threads = int(min(max(l.memory/each, 1), int64(runtime.GOMAXPROCS(0))))
	if vectors := vectorBytes(q); vectors > 0 {
		l.threads = int(min(max(share/4/vectors, 1), int64(l.threads)))
	}
	return l
}

// vectorBytes is what a long query takes for each thread, beyond threadBytes. DuckDB keeps a vector
// for each operation, outside its memory limit, and the SQL has parentheses for each.
func vectorBytes(q wire.Query) int64 {
	return max(int64(strings.Count(q.SQL, "("))*int64(8*vectorSize)-threadBytes, 0)
}

// joinsLargeInputs reports whether two inputs each outgrow the memory, even if their values are short.
func joinsLargeInputs(inputs []wire.Input, memory int64) bool {
	large := 0
	for _, input := range inputs {
		if input.Rows > memory/int64(elementBytes*(1+input.Schema.NumFields())) {
			large++
		}
	}
	return large > 1
}

// runOn runs the query until it ends or is stopped, and reports whether the database
// may serve another. It may not after a failure, which can leave DuckDB invalidated.
func (e *execution) runOn(db *database) (sound bool) {
	var report string
	e.conn, report = db.connect(e.limits)
	stopWatching := interruptOnCancel(e.ctx, e.conn)
	defer func() {
		stopWatching()
		duckdb.Interrupt(e.conn)
		duckdb.DestroyResult(&e.result)
		duckdb.DestroyPrepare(&e.statement)
		duckdb.Disconnect(&e.conn) // which ends the scans
		e.scans.Wait()
	}()
	err := wire.Guard(func() error {
		if report != "" {
			return e.explain(report)
		}
		return e.start()
	})
	if e.started <- err; err != nil {
		return false
	}
	defer e.parcels.Wait()
	defer close(e.output)
	if err = wire.Guard(e.fetch); err != nil {
		send(e.ctx, e.output, failing(err))
	}
	return duckdb.ResultError(&e.result) == ""
}

func (e *execution) start() error {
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

// stop ends the query, and waits until all is released. An engine that is slow to stop
// is left to release its memory when it does, but its files go now.
func (e *execution) stop() {
	e.cancel()
	select {
	case <-e.ended:
	case <-time.After(grace):
		if db := e.db.Swap(nil); db != nil {
			db.scratch.Remove()
		}
	}
}

// send reports whether a task was taken before ctx ended.
func send(ctx context.Context, to chan<- exec.Task, task exec.Task) bool {
	select {
	case to <- task:
		return true
	case <-ctx.Done():
		return false
	}
}

// failing gives an error its place after the rows of earlier tasks.
func failing(err error) exec.Task {
	return func(exec.Form) (exec.Cursor, error) { return nil, err }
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
