//go:build cgo

package duck

import (
	"context"
	"fmt"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// rowsPerThread keeps a small input on one thread, so that whatever depends
// on the order of its rows is the same every time.
const rowsPerThread = 100_000

// A scan is one pass over an input. DuckDB's threads each take a task, and pull its batches
// themselves. Where they are too few for that, workers read ahead of them.
//
// A goroutine lists the tasks. DuckDB's callbacks are locked to their threads, and the
// runtime dies if a coroutine moves between those.
type scan struct {
	execution *execution
	input     *wire.Input
	// columns has the input's column for each vector of a chunk, or -1.
	columns []int

	ctx    context.Context
	cancel context.CancelFunc
	start  sync.Once
	tasks  chan exec.Task // closed after the last
	// needsHelp is closed by askForHelp.
	needsHelp  chan struct{}
	askForHelp func()
}

func (e *execution) initScan(info duckdb.InitInfo) {
	s := &scan{execution: e, input: lent[*wire.Input](duckdb.InitGetBindData(info)), tasks: make(chan exec.Task), needsHelp: make(chan struct{})}
	s.askForHelp = sync.OnceFunc(func() { close(s.needsHelp) })
	for i := range duckdb.InitGetColumnCount(info) {
		column := -1
		if index := duckdb.InitGetColumnIndex(info, i); index < duckdb.IdxT(s.input.Schema.NumFields()) {
			column = int(index)
		}
		s.columns = append(s.columns, column)
	}
	s.ctx, s.cancel = context.WithCancel(e.ctx)
	duckdb.InitSetInitData(info, lend(s), forgetCallback)
	threads := min(max(s.input.Rows/rowsPerThread, s.input.Bulk/rowsPerThread, 1), int64(e.limits.threads))
	if duckdb.InitSetMaxThreads(info, duckdb.IdxT(threads)); threads == 1 {
		s.askForHelp()
	}
}

func (s *scan) forgotten() { s.cancel() }

// run hands out the input's tasks in order, and holds its reader until the scan ends.
func (s *scan) run() {
	var reader array.RecordReader
	err := wire.Guard(func() (err error) {
		if reader, err = s.input.Open(s.ctx); err != nil {
			return err
		}
		return s.list(reader)
	})
	if err != nil {
		send(s.ctx, s.tasks, failing(err))
	}
	close(s.tasks)
	if reader != nil {
		<-s.ctx.Done()
		reader.Release()
	}
}

func (s *scan) list(reader array.RecordReader) error {
	source, hasTasks := exec.TakeSource(reader)
	if !hasTasks {
		for reader.Next() {
			batch := reader.RecordBatch()
			batch.Retain() // for good, which leaves it to the garbage collector
			if batch.NumRows() > 0 && !send(s.ctx, s.tasks, exec.TaskOf(batch)) {
				return s.ctx.Err()
			}
		}
		return reader.Err()
	}
	rest := source
	if source.Overlap == 0 && !s.wantsHelp() { // with overlap, DuckDB's threads would wait for the network
		rest.Tasks = func(context.Context) iter.Seq2[exec.Task, error] { return s.offer(source) }
	}
	readAhead := int64(source.Workers(s.ctx, exec.BatchBytes*16)) * 2 * exec.BatchBytes
	for batch, err := range exec.Ordered(s.ctx, rest, exec.Form{AsStored: true}, readAhead, exec.AsIs) {
		if err != nil {
			send(s.ctx, s.tasks, failing(err)) // at once, as the loop's end waits for the list
		} else {
			send(s.ctx, s.tasks, exec.TaskOf(batch))
		}
	}
	return nil
}

// offer gives tasks to DuckDB's threads until they need help, and yields the rest.
func (s *scan) offer(source exec.Source) iter.Seq2[exec.Task, error] {
	return func(yield func(exec.Task, error) bool) {
		for task, err := range source.Tasks(s.ctx) {
			if (err != nil || !s.handOver(task)) && !yield(task, err) {
				return
			}
		}
	}
}

func (s *scan) wantsHelp() bool {
	select {
	case <-s.needsHelp:
		return true
	default:
		return false
	}
}

func (s *scan) handOver(task exec.Task) bool {
	if s.wantsHelp() {
		return false
	}
	select {
	case s.tasks <- task:
		return true
	case <-s.needsHelp:
	case <-s.ctx.Done():
	}
	return false
}

// A puller is one thread's place in a scan.
type puller struct {
	execution *execution
	cursor    exec.Cursor
	batch     arrow.RecordBatch
	next      int
	pulled    int64 // rows
	// dictionaries has, for each vector of a chunk, the last dictionary of its column.
	dictionaries []dictionary
}

func newPuller(e *execution) *puller {
	e.pullers.Add(1)
	return &puller{execution: e}
}

func (p *puller) forgotten() {
	p.execution.pullers.Add(-1)
	p.closeTask()
	for i := range p.dictionaries {
		p.dictionaries[i].free()
	}
}

func (p *puller) closeTask() {
	if p.cursor != nil {
		p.cursor.Close()
	}
	p.cursor, p.batch = nil, nil
}

// advance moves a puller to its next batch, or to none at the end of the input.
func (s *scan) advance(p *puller) (err error) {
	// DuckDB keeps to one thread where the order of rows must survive, and does not say so.
	if p.pulled >= rowsPerThread && s.execution.pullers.Load() == 1 {
		s.askForHelp()
	}
	for s.ctx.Err() == nil {
		if p.cursor == nil {
			select {
			case task, more := <-s.tasks:
				if !more {
					return s.ctx.Err()
				}
				if p.cursor, err = task(exec.Form{Transient: true, AsStored: true}); err != nil {
					return err
				}
			case <-s.ctx.Done():
				continue
			}
		}
		if p.batch, err = p.cursor.Next(); err != nil {
			return err
		}
		if p.next = 0; p.batch != nil {
			p.pulled += p.batch.NumRows()
			return checkBatch(p.batch, s.input.Schema)
		}
		p.closeTask()
	}
	return s.ctx.Err()
}

// fill puts the next rows in a chunk, or none at the end of the input.
func (s *scan) fill(p *puller, chunk duckdb.DataChunk) error {
	s.start.Do(func() { s.execution.scans.Go(s.run) })
	for p.batch == nil || p.next == int(p.batch.NumRows()) {
		if err := s.advance(p); err != nil || p.batch == nil {
			return err
		}
	}
	if p.dictionaries == nil {
		p.dictionaries = make([]dictionary, len(s.columns))
	}
	rows := min(vectorSize, int(p.batch.NumRows())-p.next)
	for i, column := range s.columns {
		if column < 0 {
			continue
		}
		if coded, ok := p.batch.Column(column).(*array.Dictionary); ok {
			p.dictionaries[i].load(coded, s.input.Schema.Field(column).Type)
			rows = min(rows, p.dictionaries[i].rowsPerChunk)
		}
	}
	for i, column := range s.columns {
		vector := duckdb.DataChunkGetVector(chunk, duckdb.IdxT(i))
		if column < 0 {
			writeNulls(vector, rows)
			continue
		}
		var err error
		if coded, ok := p.batch.Column(column).(*array.Dictionary); ok {
			err = p.dictionaries[i].write(vector, coded, p.next, rows)
		} else {
			err = writeVector(vector, p.batch.Column(column).Data(), p.next, rows, nil)
		}
		if err != nil {
			return fmt.Errorf("column %s: %w", types.QuoteName(s.input.Schema.Field(column).Name), err)
		}
	}
	p.next += rows
	duckdb.DataChunkSetSize(chunk, duckdb.IdxT(rows))
	return nil
}
