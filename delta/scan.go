package delta

import (
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
)

// remoteWorkers keeps enough requests in flight to hide an object store's latency.
const remoteWorkers = 8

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
	// RowsRead counts the rows of the pages that were not skipped, before the predicate and the limit.
	RowsRead, RowsReturned int64
}

// A Scan streams rows, file by file in the order of the log. It is an
// array.RecordReader, for one goroutine. Release it when done, and check Err.
type Scan struct {
	handover
	trace
	rows    *scan.Reader
	files   *fileScanner
	version int64
}

// handover lets a writer or a query pull a reader's rows on its own threads.
type handover = exec.Handover

// trace lets a write through a Session know the table that its rows come from.
type trace = seam.Trace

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
		if opts, err = s.table.govern(ctx, scope, s, s, opts); err != nil {
			return nil, err
		}
		return s.startScan(ctx, scope, nil, opts, s.liveFiles(scope, nil))
	})
}

// liveFiles gives the snapshot's files, each with the same values of the extra columns.
func (s *Snapshot) liveFiles(scope *credentials.Scope, extra []any) fileSource {
	return func(ctx context.Context) iter.Seq2[scanFile, error] {
		return func(yield func(scanFile, error) bool) {
			retired := s.retiredFiles(ctx, scope)
			for add, err := range s.state.Files(ctx, scope) {
				if !yield(scanFile{add: add, extra: extra, retired: retired(add)}, err) {
					return
				}
			}
		}
	}
}

// govern puts a scan of the versions from first to last under the table's policy.
func (t *Table) govern(ctx context.Context, scope *credentials.Scope, first, last *Snapshot, opts *ScanOptions) (*ScanOptions, error) {
	if t.guard == nil {
		return opts, nil
	}
	stored := t.stored(scope)
	unguarded := func(s *Snapshot) *Snapshot { return &Snapshot{stored, s.state, s.def} }
	stored.newest = unguarded(t.lastSeen())
	return t.guard.Govern(ctx, stored, unguarded(first), unguarded(last), opts)
}

// retiredFiles gives scanFile.retired for each of the snapshot's files.
func (s *Snapshot) retiredFiles(ctx context.Context, scope *credentials.Scope) func(*action.Add) func() (bool, error) {
	newest := s.table.lastSeen()
	if newest == nil || newest.Version() <= s.Version() {
		return func(*action.Add) func() (bool, error) { return nil }
	}
	live := sync.OnceValues(func() (map[action.Key]bool, error) {
		keys := map[action.Key]bool{}
		for add, err := range newest.state.Files(ctx, scope) {
			if err != nil {
				return nil, err
			}
			keys[add.Key()] = true
		}
		return keys, nil
	})
	return func(add *action.Add) func() (bool, error) {
		return func() (bool, error) {
			keys, err := live()
			return err == nil && !keys[add.Key()], err
		}
	}
}

// startScan reads files that have the snapshot's columns, and extra ones after them.
func (s *Snapshot) startScan(ctx context.Context, scope *credentials.Scope, extra []arrow.Field, opts *ScanOptions, files fileSource) (*Scan, error) {
	plan, err := scan.NewPlan(ctx, arrow.NewSchema(append(s.def.Logical.Fields(), extra...), nil), opts)
	if err != nil {
		return nil, err
	}
	started := &Scan{trace: plan.Trace, version: s.Version(), files: newFileScanner(s.def, scope, extra, plan, files)}
	source := exec.Source{Schema: plan.Schema, Tasks: started.files.tasks, Overlap: overlapFor(scope)}
	started.rows = plan.Reader(ctx, source, func(err error) error { return s.table.fail("scan", err) })
	started.handover = exec.NewHandover(started, func() (exec.Source, bool) { return exec.TakeSource(started.rows) })
	return started, nil
}

func overlapFor(scope *credentials.Scope) int {
	if scope.Location().Scheme() == "file" {
		return 0
	}
	return remoteWorkers
}

func readWorkers(scope *credentials.Scope) int { return max(runtime.GOMAXPROCS(0), overlapFor(scope)) }

// Schema gives the columns of every batch.
func (s *Scan) Schema() *arrow.Schema { return s.rows.Schema() }

// Next moves to the next batch. It returns false at the end, and after an error.
func (s *Scan) Next() bool { return s.rows.Next() }

// RecordBatch is the batch that Next moved to. It stays valid afterwards, and
// need not be released.
func (s *Scan) RecordBatch() arrow.RecordBatch { return s.rows.RecordBatch() }

// Record is RecordBatch, under the older name that array.RecordReader has too.
func (s *Scan) Record() arrow.RecordBatch { return s.rows.RecordBatch() }

// Err is what ended the scan early, or nil.
func (s *Scan) Err() error { return s.rows.Err() }

// Report gives the work so far. It is final once Next has returned false.
func (s *Scan) Report() (report ScanReport) {
	if !s.files.plan.HasPolicy() {
		report = s.files.count(func(*ScanReport) {})
	}
	report.RowsReturned = s.rows.Returned()
	return report
}

// Retain asks for one more Release before the scan stops.
func (s *Scan) Retain() { s.rows.Retain() }

// Release stops the scan's work and waits for it.
func (s *Scan) Release() { s.rows.Release() }
