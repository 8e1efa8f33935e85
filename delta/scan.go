package delta

import (
	"context"
	"iter"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/ordered"
	"github.com/levee/levee/internal/table/scan"
)

const (
	readAheadPerWorker = 16 << 20
	// remoteWorkers keeps enough requests in flight to hide an object store's latency.
	remoteWorkers = 8
)

// ScanOptions narrow a scan. Nil, or the zero value of a field, narrows nothing.
//
//	Columns   []string   // those to read, in this order, ignoring case
//	Where     string     // a predicate in Spark SQL; files that cannot match it are not read
//	Args      []any      // the values of its ? marks in order, or sql.Named ones for :name
//	Limit     int64      // the most rows to return
//	Version   *int64     // read the table as it was at this version,
//	AsOf      *time.Time // or at this time
//	ReadAhead int64      // the most bytes decoded and not yet taken; by default 16 MiB a core
type ScanOptions = scan.Options

// A ScanReport says how much a scan read and skipped. Under a row filter or a mask
// it has only RowsReturned.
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
	table  *Table
	plan   *scan.Plan
	files  *fileScanner
	stream *ordered.Stream // nil once it has ended
	batch  arrow.RecordBatch
	err    error
	refs   atomic.Int64
}

// Scan starts reading the snapshot, or the version that opts name. The work stops when ctx ends.
func (s *Snapshot) Scan(ctx context.Context, opts *ScanOptions) (*Scan, error) {
	s, err := Internal(s.table).At(ctx, opts, s)
	if err != nil {
		return nil, err
	}
	return s.scan(ctx, opts)
}

func (s *Snapshot) scan(ctx context.Context, opts *ScanOptions) (*Scan, error) {
	return produce(ctx, s.table, opScan, func(scope *credentials.Scope) (_ *Scan, err error) {
		if g := s.table.guard; g != nil {
			stored := newTable(scope, &s.table.opts)
			if opts, err = g.Govern(ctx, stored, &Snapshot{stored, s.state, s.def}, opts); err != nil {
				return nil, err
			}
		}
		return s.startScan(ctx, scope, nil, opts, func(ctx context.Context) iter.Seq2[scanFile, error] {
			return func(yield func(scanFile, error) bool) {
				for add, err := range s.state.Files(ctx, scope) {
					if !yield(scanFile{add: add}, err) {
						return
					}
				}
			}
		})
	})
}

// startScan reads files that have the snapshot's columns, and extra ones after them.
func (s *Snapshot) startScan(ctx context.Context, scope *credentials.Scope, extra []arrow.Field, opts *ScanOptions, files fileSource) (*Scan, error) {
	plan, err := scan.NewPlan(arrow.NewSchema(append(s.def.Logical.Fields(), extra...), nil), opts)
	if err != nil {
		return nil, err
	}
	if opts = scan.Copy(opts); opts.ReadAhead == 0 && opts.Limit == 0 { // under a limit, most of it would be thrown away
		opts.ReadAhead = readAheadPerWorker * int64(readWorkers(scope))
	}
	started := &Scan{table: s.table, plan: plan, files: newFileScanner(s.def, scope, extra, plan, files)}
	started.refs.Store(1)
	started.stream = ordered.Start(ctx, started.files.tasks, readWorkers(scope), opts.ReadAhead)
	return started, nil
}

func readWorkers(scope *credentials.Scope) int {
	if scope.Location().Scheme() == "file" {
		return runtime.GOMAXPROCS(0)
	}
	return max(runtime.GOMAXPROCS(0), remoteWorkers)
}

// Schema gives the columns of every batch.
func (s *Scan) Schema() *arrow.Schema { return s.plan.Schema }

// Next moves to the next batch. It returns false at the end, and after an error.
func (s *Scan) Next() bool {
	if s.batch = nil; s.stream == nil {
		return false
	}
	batch, err := s.stream.Next()
	var more bool
	if s.batch, more, s.err = s.plan.Deliver(batch, s.table.fail("scan", err)); !more {
		s.stop()
	}
	return s.batch != nil
}

// RecordBatch is the batch that Next moved to. It stays valid afterwards, and
// need not be released.
func (s *Scan) RecordBatch() arrow.RecordBatch { return s.batch }

// Record is RecordBatch, under the older name that array.RecordReader has too.
func (s *Scan) Record() arrow.RecordBatch { return s.batch }

// Err is what ended the scan early, or nil.
func (s *Scan) Err() error { return s.err }

// Report gives the work so far. It is final once Next has returned false.
func (s *Scan) Report() (report ScanReport) {
	if !s.plan.HasPolicy() {
		report = s.files.count(func(*ScanReport) {})
	}
	report.RowsReturned = s.plan.Returned()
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
