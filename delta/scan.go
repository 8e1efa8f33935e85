package delta

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/internal/action"
	"github.com/levee/levee/internal/ordered"
)

const (
	defaultReadAhead = 128 << 20
	// splitFileBytes is the size from which a file's row groups are read in parallel.
	splitFileBytes = 16 << 20
)

// ScanOptions narrow a scan.
type ScanOptions struct {
	// Columns are the ones to read, in this order, ignoring case. Nil reads all.
	Columns []string
	// Limit is the most rows to return, if it is above zero.
	Limit int64
}

// A Scan streams a snapshot's rows, file by file in the order of the log. It is
// an array.RecordReader, for one goroutine. Release it when done, and check Err.
type Scan struct {
	table  *Table
	schema *arrow.Schema
	stream *ordered.Stream // nil once it has ended
	left   int64           // rows until the limit; negative for none
	batch  arrow.RecordBatch
	err    error
	refs   atomic.Int64
}

// Scan starts reading the snapshot. The work stops when ctx ends.
func (s *Snapshot) Scan(ctx context.Context, opts *ScanOptions) (*Scan, error) {
	if opts == nil {
		opts = &ScanOptions{}
	}
	scope, err := s.table.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, s.table.fail("scan", err)
	}
	columns, err := s.findColumns(opts.Columns)
	if err == nil && opts.Limit < 0 {
		err = errors.New("the limit is negative")
	}
	if err != nil {
		return nil, s.table.fail("scan", err)
	}
	plan := scanPlan{s, scope, datafile.Project(s.layout, columns)}
	scan := &Scan{table: s.table, schema: plan.projection.Schema, left: -1}
	if opts.Limit > 0 {
		scan.left = opts.Limit
	}
	scan.refs.Store(1)
	scan.stream = ordered.Start(ctx, plan.tasks, runtime.GOMAXPROCS(0), defaultReadAhead)
	return scan, nil
}

func (s *Snapshot) findColumns(names []string) ([]int, error) {
	fields := s.layout.Fields
	if names == nil {
		names = fields.Names()
	}
	columns := make([]int, len(names))
	for i, name := range names {
		if columns[i] = fields.Index(name); columns[i] < 0 {
			return nil, fmt.Errorf("there is no column %q; the columns are %s", name, strings.Join(fields.Names(), ", "))
		}
		if slices.Contains(columns[:i], columns[i]) {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
	}
	return columns, nil
}

// Schema gives the columns of every batch.
func (s *Scan) Schema() *arrow.Schema { return s.schema }

// Next moves to the next batch. It returns false at the end, and after an error.
func (s *Scan) Next() bool {
	if s.batch = nil; s.stream != nil && s.left != 0 {
		var err error
		s.batch, err = s.stream.Next()
		s.err = s.table.fail("scan", err)
	}
	if s.batch == nil {
		s.stop()
		return false
	}
	if s.left > 0 {
		s.batch = s.batch.NewSlice(0, min(s.left, s.batch.NumRows()))
		s.left -= s.batch.NumRows()
	}
	return true
}

// RecordBatch is the batch that Next moved to. It stays valid afterwards, and
// need not be released.
func (s *Scan) RecordBatch() arrow.RecordBatch { return s.batch }

// Record is RecordBatch, under the older name that array.RecordReader has too.
func (s *Scan) Record() arrow.RecordBatch { return s.batch }

// Err is what ended the scan early, or nil.
func (s *Scan) Err() error { return s.err }

// Retain asks for one more Release before the scan stops.
func (s *Scan) Retain() { s.refs.Add(1) }

// Release stops the scan's work and waits for it.
func (s *Scan) Release() {
	if s.refs.Add(-1) == 0 {
		s.stop()
	}
}

func (s *Scan) stop() {
	if s.stream != nil {
		s.stream.Close()
		s.stream = nil
	}
}

type scanPlan struct {
	snapshot   *Snapshot
	scope      *credentials.Scope
	projection *datafile.Projection
}

func (p scanPlan) tasks(ctx context.Context) iter.Seq2[ordered.Task, error] {
	return func(yield func(ordered.Task, error) bool) {
		for add, err := range p.snapshot.state.Files(ctx, p.scope) {
			var tasks []ordered.Task
			if err == nil {
				tasks, err = p.split(ctx, add)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, task := range tasks {
				if !yield(task, nil) {
					return
				}
			}
		}
	}
}

func (p scanPlan) split(ctx context.Context, add *action.Add) ([]ordered.Task, error) {
	if add.Size < splitFileBytes {
		return []ordered.Task{func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
			file, err := datafile.Open(ctx, p.scope, add)
			if err != nil {
				return err
			}
			return p.read(file, file.RowGroups())(ctx, emit)
		}}, nil
	}
	file, err := datafile.Open(ctx, p.scope, add)
	if err != nil {
		return nil, err
	}
	tasks := make([]ordered.Task, len(file.RowGroups()))
	for i, group := range file.RowGroups() {
		tasks[i] = p.read(file, []int{group})
	}
	return tasks, nil
}

func (p scanPlan) read(file *datafile.Reader, rowGroups []int) ordered.Task {
	return func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		for batch, err := range file.Batches(ctx, p.projection, rowGroups) {
			if err == nil {
				err = emit(batch.RecordBatch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
