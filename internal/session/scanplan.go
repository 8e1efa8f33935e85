package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A scanPlan takes stored rows through the policies, the predicate and the limit,
// in that order. Its columns are numbered as the table's.
type scanPlan struct {
	*version
	enforcer  *policy.Enforcer // nil unless the table is protected
	predicate *expr.Expr       // nil if there is none, or it was pushed down
	pushed    delta.ScanOptions
	limit     int64
	partial   bool // it may hide a row or a value

	output []int
	shown  []int // the output, and what the predicate needs
	read   []int // the column of each stored one
}

func (v *version) scan(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	p := &scanPlan{version: v, limit: opts.Limit}
	if err := p.prepare(ctx, opts); err != nil {
		return nil, v.scanFailed(err)
	}
	if err := p.checkSorting(ctx); err != nil {
		return nil, err
	}
	if p.partial = p.enforcer != nil && p.enforcer.Hides(p.shown); p.partial {
		v.reads.note(v.target, nil)
	}
	if v.snapshot != nil && p.enforcer == nil && p.predicate == nil {
		scan, err := v.snapshot.Scan(ctx, &delta.ScanOptions{Columns: opts.Columns, Where: opts.Where, Args: opts.Args, Limit: opts.Limit})
		if err != nil {
			return nil, err
		}
		return scan, nil
	}
	stored, err := p.openStored(ctx)
	if err != nil {
		return nil, v.conceal(ctx, err)
	}
	columns := p.outputSchema(stored.Schema())
	visible := arrays.NewReader(columns, func(yield func(arrow.RecordBatch, error) bool) {
		if err := p.run(ctx, stored, columns, yield); err != nil {
			yield(nil, err)
		}
	})
	return owningReader{visible, stored.Retain, stored.Release}, nil
}

func (p *scanPlan) prepare(ctx context.Context, opts *ScanOptions) (err error) {
	if opts.Limit < 0 {
		return errors.New("the limit cannot be negative")
	}
	if p.output, err = p.find(opts.Columns); err != nil {
		return err
	}
	if p.rules != nil {
		if p.enforcer, err = p.rules.Compile(p.columns); err != nil {
			return err
		}
	}
	if p.shown = p.output; opts.Where == "" && len(opts.Args) == 0 {
		return nil
	}
	functions, personal := p.readerFunctions(ctx)
	predicate, err := expr.CompilePredicate(opts.Where, []expr.Input{{Schema: p.columns}}, &expr.Options{Args: opts.Args, Functions: functions})
	if err != nil {
		return fmt.Errorf("predicate: %w", err)
	}
	if p.snapshot != nil && !*personal && p.seesOnlyVisible(predicate) {
		p.pushed.Where, p.pushed.Args = opts.Where, opts.Args
	} else {
		p.predicate, p.shown = predicate, slices.Concat(p.output, predicate.Columns())
	}
	return nil
}

// seesOnlyVisible reports whether a predicate may run on the stored rows. Under a
// row filter none may, not even one that cannot fail: by passing over a row that
// breaks the filter, or a damaged file, it would tell what they hold.
func (p *scanPlan) seesOnlyVisible(predicate *expr.Expr) bool {
	return p.rules == nil || p.rules.Filter == nil && !slices.ContainsFunc(predicate.Columns(), p.enforcer.IsMasked)
}

// readerFunctions are current_user and its like. The principal is looked up only
// if one is called, and called then says so.
func (p *scanPlan) readerFunctions(ctx context.Context) (functions map[string]expr.Function, called *bool) {
	reader, called := p.rules, new(false)
	functions = new(policy.Rules).Functions()
	for name := range functions {
		functions[name] = func(args []any) (value any, err error) {
			if *called = true; reader == nil {
				if reader, err = p.reader(ctx); err != nil {
					return nil, err
				}
			}
			return reader.Functions()[name](args)
		}
	}
	return functions, called
}

// find numbers the named columns, or all for nil.
func (p *scanPlan) find(names []string) ([]int, error) {
	have := types.ColumnNames(p.columns)
	if names == nil {
		names = have
	}
	places := make(map[string]int, len(have))
	for i, name := range have {
		places[strings.ToLower(name)] = i + 1
	}
	found := make([]int, len(names))
	for i, name := range names {
		key := strings.ToLower(name)
		switch place := places[key]; {
		case place == 0:
			return nil, fmt.Errorf("there is no column %q; the columns are %s", name, strings.Join(have, ", "))
		case place < 0:
			return nil, fmt.Errorf("column %q is named twice", name)
		default:
			found[i], places[key] = place-1, -1
		}
	}
	return found, nil
}

func (p *scanPlan) openStored(ctx context.Context) (array.RecordReader, error) {
	if p.read = slices.Compact(slices.Sorted(slices.Values(p.shown))); p.enforcer != nil {
		p.read = p.enforcer.Needs(p.read)
	}
	p.pushed.Columns = make([]string, len(p.read))
	for i, column := range p.read {
		p.pushed.Columns[i] = p.columns.Field(column).Name
	}
	if p.snapshot == nil {
		p.read, _ = p.find(nil) // a file without a header is matched by position
		return p.scanFiles(ctx, p.pushed.Columns)
	}
	return p.snapshot.Scan(ctx, &p.pushed)
}

// scanFiles reads a folder with no files as a table with no rows.
func (p *scanPlan) scanFiles(ctx context.Context, needed []string) (array.RecordReader, error) {
	source, err := p.openFiles()
	if err != nil {
		return nil, err
	}
	// A table's columns are a choice. A path's are inferred, and to read them all is to ask for all that its files hold.
	if p.id != "" || len(needed) < p.columns.NumFields() {
		source = source.Selecting(needed...)
	}
	rows, err := source.Scan(ctx, p.columns)
	if errors.Is(err, filesource.ErrNoFiles) && !p.files.SingleFile {
		return array.NewRecordReader(p.columns, nil)
	}
	return rows, err
}

func (p *scanPlan) outputSchema(stored *arrow.Schema) *arrow.Schema {
	fields := make([]arrow.Field, len(p.output))
	for i, column := range p.output {
		at, _ := slices.BinarySearch(p.read, column)
		fields[i] = stored.Field(at)
		fields[i].Nullable = fields[i].Nullable || p.enforcer != nil && p.enforcer.IsMasked(column)
	}
	if p.partial {
		return arrow.NewSchema(fields, new(arrow.NewMetadata([]string{partialKey}, []string{p.id})))
	}
	return arrow.NewSchema(fields, nil)
}

func (p *scanPlan) run(ctx context.Context, stored array.RecordReader, columns *arrow.Schema, yield func(arrow.RecordBatch, error) bool) error {
	for left := p.limit; stored.Next(); {
		batch, err := p.finish(stored.RecordBatch(), columns)
		if err != nil {
			return p.scanFailed(err)
		}
		if p.partial {
			p.reads.note(p.target, nil)
		}
		if p.limit > 0 && batch.NumRows() >= left {
			yield(batch.NewSlice(0, left), nil)
			return nil
		}
		if left -= batch.NumRows(); batch.NumRows() > 0 && !yield(batch, nil) {
			return nil
		}
	}
	if failed, ok := errors.AsType[*syntax.Error](stored.Err()); ok && p.pushed.Where != "" {
		return p.scanFailed(failed) // the caller's predicate, on a value that it may see
	}
	return p.conceal(ctx, stored.Err())
}

func (p *scanPlan) finish(stored arrow.RecordBatch, schema *arrow.Schema) (_ arrow.RecordBatch, err error) {
	columns, rows := make([]arrow.Array, p.columns.NumFields()), int(stored.NumRows())
	for i, column := range p.read {
		columns[column] = stored.Column(i)
	}
	if p.enforcer != nil {
		if columns, rows, err = p.enforcer.Apply(columns, rows, p.shown); err != nil {
			return nil, err
		}
	}
	output := make([]arrow.Array, len(p.output))
	for i, column := range p.output {
		output[i] = columns[column]
	}
	batch := array.NewRecordBatch(schema, output, int64(rows))
	if p.predicate == nil {
		return batch, nil
	}
	matching, err := p.predicate.Select(columns, rows)
	if err != nil {
		return nil, err
	}
	return arrays.TakeBatch(batch, matching), nil
}

// An owningReader holds a reference to its input for each of its own, so that the
// input is released even if no batch was ever asked for.
type owningReader struct {
	array.RecordReader
	retain, release func()
}

func (r owningReader) Retain() {
	r.RecordReader.Retain()
	r.retain()
}

func (r owningReader) Release() {
	r.RecordReader.Release()
	r.release()
}
