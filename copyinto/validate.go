package copyinto

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/storage"
)

// maxShown bounds each list of a Validation.
const maxShown = 50

// ValidateOptions adjust a trial of a load.
type ValidateOptions struct {
	// Rows is how many rows to check. Zero means all. Files are parsed a batch at
	// a time, so a fault in parsing may be found a little past that many.
	Rows int64
}

// A Validation is what a trial of a load found. Each list has at most 50 entries.
type Validation struct {
	// Errors are why the load would fail: at most one for each file. If there
	// are none, the files parse, fit the table and keep its rules.
	Errors []error
	// Rows is how many rows passed, leaving aside the files that have an error.
	Rows int64
	// Preview has the first rows, with the columns that the table would have. The
	// values of an identity are only examples. It need not be released.
	Preview arrow.RecordBatch
	// NewColumns are the paths of all that MergeSchema would add.
	NewColumns []string
	// Rejected counts the records that the source's mode would tolerate, and
	// BadRecords has the first of them.
	Rejected   int64
	BadRecords []external.BadRecord
}

// A trial is a load into a scratch copy of the table.
type trial struct {
	*Validation
	plan    *plan
	table   *scratchTable
	options filesource.ReadOptions
	limit   int64             // of rows, or 0
	explain func(error) error // adds to the error of a read what a load would
	// enough ends a read at the limit. It is a RowError, since only after a fault
	// in a file's content are the bad records before it still reported.
	enough *badrow.RowError
	first  []arrow.RecordBatch
}

// validate puts into the result what a load of the pending files would do.
func (a *attempt) validate(ctx context.Context, limit int64) error {
	table, err := newScratchTable(ctx, a.tx)
	if err != nil {
		return err
	}
	t := &trial{Validation: &Validation{}, table: table, limit: limit, enough: &badrow.RowError{}}
	if a.changed != nil {
		t.Errors = append(t.Errors, a.changed)
	}
	if len(a.pending) > 0 {
		if err := a.try(ctx, t); err != nil {
			return err
		}
	}
	res := a.result
	for i, f := range res.Files {
		if res.Files[i] = (FileResult{Location: f.Location, Status: f.Status}); f.Status == Loaded {
			res.Files[i].Status = Pending
		}
	}
	a.result = &Result{Version: res.Version, Files: res.Files, Notices: res.Notices, Validation: t.Validation}
	t.Preview, err = table.preview(ctx, t.first)
	return err
}

func (a *attempt) try(ctx context.Context, t *trial) (err error) {
	if err := a.widen(ctx, t.table.tx); err != nil {
		return t.note(ctx, err)
	}
	if t.plan, err = a.plan(ctx, t.table.tx); err != nil {
		return t.note(ctx, err)
	}
	if t.explain = func(err error) error { return a.afterMisfit(t.plan, err) }; a.opts.Quarantine != nil {
		admit := admissionTo(t.table.tx)
		t.plan.admit = func(rows arrow.RecordBatch) (arrow.RecordBatch, error) { // the sink takes them as they were
			_, err := admit(rows)
			return rows, err
		}
	}
	t.NewColumns = t.plan.added
	t.options = filesource.ReadOptions{Workers: a.opts.Workers, Progress: a.opts.Progress}
	if t.limit > 0 {
		t.options.Workers = 1
	}
	read, err := t.read(ctx, a.pending)
	if read != nil {
		a.result.count(read)
	}
	if _, badRow := badrow.InFile(err); err == nil || badRow && a.sampled {
		return err // the loader widens the types
	}
	if len(a.pending) > 1 {
		known := len(t.Errors)
		if err := t.readEach(ctx, a.pending); err != nil || len(t.Errors) > known {
			return err
		}
	}
	return t.note(ctx, err)
}

// readEach starts over a file at a time, since a read ends at its first fault.
func (t *trial) readEach(ctx context.Context, files []storage.Object) error {
	t.first, t.Rejected, t.BadRecords, t.options.Progress = nil, 0, nil, nil
	for file := range slices.Chunk(files, 1) {
		if len(t.Errors) == maxShown || t.limit > 0 && t.Rows >= t.limit {
			break
		}
		if _, err := t.read(ctx, file); err != nil {
			if err := t.note(ctx, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// note records a fault, or returns it if it is no finding about the load's rows.
func (t *trial) note(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, fs.ErrPermission) {
		return err
	}
	t.Errors = append(t.Errors, err)
	return nil
}

// read checks the rows of files. Its result is nil if it stopped at the limit.
func (t *trial) read(ctx context.Context, files []storage.Object) (*filesource.ReadResult, error) {
	var sinks []*trialSink
	opts := t.options
	opts.Rejected = t.reject
	res, err := t.plan.read(ctx, files, func() filesource.Sink {
		sinks = append(sinks, &trialSink{trial: t})
		return sinks[len(sinks)-1]
	}, opts)
	switch {
	case err == nil:
		sinks = slices.DeleteFunc(sinks, func(s *trialSink) bool { return s.aborted })
	case errors.Is(err, t.enough): // there is one worker, whose last try counts
		sinks = sinks[len(sinks)-1:]
	default:
		return nil, t.explain(err)
	}
	for _, s := range sinks {
		if t.Rows < maxShown {
			t.first = append(t.first, s.first...)
		}
		t.Rows += s.rows
	}
	return res, nil
}

func (t *trial) reject(bad filesource.BadRecord) error {
	if t.Rejected++; len(t.BadRecords) < maxShown {
		t.BadRecords = append(t.BadRecords, bad)
	}
	return nil
}

// A trialSink checks the rows of one worker, and keeps the first.
type trialSink struct {
	trial   *trial
	rows    int64
	first   []arrow.RecordBatch
	aborted bool
}

func (s *trialSink) Write(ctx context.Context, batch arrow.RecordBatch) error {
	t := s.trial
	room := t.limit - t.Rows - s.rows
	last := t.limit > 0 && batch.NumRows() >= room
	if last {
		batch = batch.NewSlice(0, room)
		defer batch.Release()
	}
	if err := t.table.check(ctx, batch); err != nil {
		return err
	}
	if s.rows < maxShown && batch.NumRows() > 0 {
		s.first = append(s.first, arrays.TakeBatch(batch, arrays.Sequence(int(min(batch.NumRows(), maxShown)))))
	}
	if s.rows += batch.NumRows(); last {
		return t.enough
	}
	return nil
}

func (s *trialSink) Close(context.Context) error { return nil }
func (s *trialSink) Abort(context.Context)       { s.aborted = true }
