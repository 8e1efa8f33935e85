package session

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
)

// ScanOptions narrow a scan.
type ScanOptions = scan.Options

func (v *version) scan(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	opts, err := v.govern(ctx, opts)
	if err != nil {
		return nil, err
	}
	var rows array.RecordReader
	if opts.Version, opts.AsOf = nil, nil; v.snapshot != nil {
		rows, err = v.snapshot.Scan(ctx, opts)
	} else {
		rows, err = v.scanFiles(ctx, opts)
	}
	if err != nil {
		return nil, v.conceal(ctx, err)
	}
	return rows, nil
}

// scanFiles reads a folder with no files as a table with no rows.
func (v *version) scanFiles(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	plan, err := scan.NewPlan(ctx, v.columns, opts)
	if err != nil {
		return nil, v.scanFailed(err)
	}
	source, err := v.openFiles()
	if err != nil {
		return nil, err
	}
	// A table's columns are a choice. A path's are inferred, and to read them all is to ask for all that its files hold.
	if v.id != "" || len(plan.Read) < v.columns.NumFields() {
		needed := make([]string, len(plan.Read))
		for i, column := range plan.Read {
			needed[i] = v.columns.Field(column).Name
		}
		source = source.Selecting(needed...)
	}
	rows, err := source.Matching(plan.Pushed).Scan(ctx, v.columns) // a file without a header is matched by position
	if errors.Is(err, filesource.ErrNoFiles) && !v.files.SingleFile {
		rows, err = array.NewRecordReader(v.columns, nil)
	}
	if err != nil {
		return nil, err
	}
	return plan.Over(ctx, rows), nil
}

// govern gives a copy of a scan's options that has the version's policies, and knows its reader.
func (v *version) govern(ctx context.Context, opts *ScanOptions) (*ScanOptions, error) {
	if opts = scan.Copy(opts); opts.Where != "" {
		opts = scan.Where(opts, seam.Text{SQL: opts.Where, Options: expr.Options{Args: opts.Args, Caller: v.caller(ctx)}})
	}
	if opts = scan.Traced(opts, seam.TraceTo(v)); v.rules == nil {
		return opts, nil
	}
	enforcer, err := v.enforcer(ctx)
	if err != nil {
		return nil, err
	}
	conceal := func(err error) error { return v.conceal(ctx, err) }
	return scan.Under(opts, &enforcement{Enforcer: enforcer, table: v, conceal: conceal}), nil
}

// enforcer binds the rules to the version, for one operation on its rows.
func (v *version) enforcer(ctx context.Context) (*policy.Enforcer, error) {
	enforcer, err := v.rules.Reading(ctx, v.functions()).Compile(v.columns)
	if err != nil {
		return nil, v.scanFailed(err)
	}
	return enforcer, v.checkSorting(ctx, enforcer)
}

// caller describes the reader to current_user and its like. The principal is looked up only if one is called.
func (t *target) caller(ctx context.Context) func() (expr.Caller, error) {
	if t.rules != nil {
		return t.rules.Caller
	}
	return sync.OnceValues(func() (expr.Caller, error) {
		reader, err := t.reader(ctx)
		if err != nil {
			return expr.Caller{}, err
		}
		return reader.Caller()
	})
}

// checkSorting closes a table that has been sorted by what its masks hide from the reader.
// Only its files tell of that, so the rules' Shape does not.
func (v *version) checkSorting(ctx context.Context, enforcer *policy.Enforcer) error {
	if v.snapshot == nil || !enforcer.HidesValues() {
		return nil
	}
	var sorted policy.Shape
	if err := metastore.AddFileSorting(ctx, &sorted, v.snapshot); err != nil {
		return v.conceal(ctx, err)
	}
	if err := enforcer.CheckLayout(v.columns, sorted); err != nil {
		return v.scanFailed(err)
	}
	return nil
}

// An enforcement is the scan.Policy of one scan. If that hides anything, it says so in
// the scan's schema and counts its steps, by which the rows are kept from being written back.
type enforcement struct {
	*policy.Enforcer
	table   *version
	conceal func(error) error
	partial bool
	step    readStep
}

func (e *enforcement) Remainder() scan.Screen { return e.Enforcer.Remainder() }

func (e *enforcement) Start(shown []int) *arrow.Metadata {
	if e.partial = e.Hides(shown); !e.partial {
		return nil
	}
	e.step.filtered = e.FiltersRows()
	for _, column := range shown {
		if e.HidesColumn(column) {
			e.step.masked = append(e.step.masked, e.table.columns.Field(column).Name)
		}
	}
	e.table.reads.note(e.table.target, e.step)
	return e.table.partialMetadata(e.step)
}

func (e *enforcement) Step(err error) error {
	if e.partial {
		e.table.reads.note(e.table.target, e.step)
	}
	return e.conceal(err)
}
