package delta

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/ordered"
)

const (
	readAheadPerWorker = 16 << 20
	// remoteWorkers keeps enough requests in flight to hide an object store's latency.
	remoteWorkers = 8
)

// ScanOptions narrow a scan.
type ScanOptions struct {
	// Columns are the ones to read, in this order, ignoring case. Nil reads all.
	Columns []string
	// Where is a predicate in Spark SQL, such as "day >= ? AND kind IN ('a', 'b')".
	// Files and row groups that cannot match it are not read.
	Where string
	// Args are the values of its ? marks in order, or sql.Named ones for :name.
	// They are never read as SQL.
	Args []any
	// Limit is the most rows to return, if it is above zero.
	Limit int64
	// ReadAhead bounds the bytes of batches that are decoded and not yet taken.
	// Zero means 16 MiB for each core, and at least 128 MiB on an object store.
	ReadAhead int64
}

// A ScanReport says how much a scan read and skipped.
type ScanReport struct {
	FilesRead, FilesSkippedByPartition, FilesSkippedByStats int64
	// The row groups are those of the files that were read.
	RowGroupsRead, RowGroupsSkipped int64
	// RowsRead counts rows before the predicate and the limit.
	RowsRead, RowsReturned int64
}

// A Scan streams rows, file by file in the order of the log. It is an
// array.RecordReader, for one goroutine. Release it when done, and check Err.
type Scan struct {
	table    *Table
	plan     *scanPlan
	stream   *ordered.Stream // nil once it has ended
	limit    int64
	returned int64
	batch    arrow.RecordBatch
	err      error
	refs     atomic.Int64
}

// Scan starts reading the snapshot. The work stops when ctx ends.
func (s *Snapshot) Scan(ctx context.Context, opts *ScanOptions) (*Scan, error) {
	scope, err := s.table.scope.Begin(ctx, credentials.Read)
	if err != nil {
		return nil, s.table.fail("scan", err)
	}
	scan, err := s.startScan(ctx, scope, nil, opts, func(ctx context.Context) iter.Seq2[scanFile, error] {
		return func(yield func(scanFile, error) bool) {
			for add, err := range s.state.Files(ctx, scope) {
				if !yield(scanFile{add: add}, err) {
					return
				}
			}
		}
	})
	return scan, s.table.fail("scan", err)
}

// startScan reads files that have the snapshot's columns, and extra ones after them.
func (s *Snapshot) startScan(ctx context.Context, scope *credentials.Scope, extra []arrow.Field, opts *ScanOptions, files fileSource) (*Scan, error) {
	if opts == nil {
		opts = &ScanOptions{}
	}
	if opts.Limit < 0 || opts.ReadAhead < 0 {
		return nil, errors.New("neither Limit nor ReadAhead can be negative")
	}
	plan, err := newScanPlan(s.def, scope, extra, opts, files)
	if err != nil {
		return nil, err
	}
	readAhead := opts.ReadAhead
	if readAhead == 0 && opts.Limit == 0 { // under a limit, most of it would be thrown away
		readAhead = readAheadPerWorker * int64(readWorkers(scope))
	}
	scan := &Scan{table: s.table, plan: plan, limit: opts.Limit}
	scan.refs.Store(1)
	scan.stream = ordered.Start(ctx, plan.tasks, readWorkers(scope), readAhead)
	return scan, nil
}

func readWorkers(scope *credentials.Scope) int {
	if scope.Location().Scheme() == "file" {
		return runtime.GOMAXPROCS(0)
	}
	return max(runtime.GOMAXPROCS(0), remoteWorkers)
}

// Schema gives the columns of every batch.
func (s *Scan) Schema() *arrow.Schema { return s.plan.schema }

// Next moves to the next batch. It returns false at the end, and after an error.
func (s *Scan) Next() bool {
	if s.batch = nil; s.stream != nil {
		var err error
		s.batch, err = s.stream.Next()
		s.err = s.table.fail("scan", err)
	}
	if s.batch == nil {
		s.stop()
		return false
	}
	if s.limit > 0 && s.returned+s.batch.NumRows() >= s.limit {
		s.batch = s.batch.NewSlice(0, s.limit-s.returned)
		s.stop()
	}
	s.returned += s.batch.NumRows()
	return true
}

// RecordBatch is the batch that Next moved to. It stays valid afterwards, and
// need not be released.
func (s *Scan) RecordBatch() arrow.RecordBatch { return s.batch }

// Record is RecordBatch, under the older name that array.RecordReader has too.
func (s *Scan) Record() arrow.RecordBatch { return s.batch }

// Err is what ended the scan early, or nil.
func (s *Scan) Err() error { return s.err }

// Report gives the work so far. It is final once Next has returned false.
func (s *Scan) Report() ScanReport {
	report := s.plan.count(func(*ScanReport) {})
	report.RowsReturned = s.returned
	return report
}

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
