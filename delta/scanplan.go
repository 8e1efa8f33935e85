package delta

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/ordered"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// splitFileBytes is the size from which a file's row groups are read in parallel.
const splitFileBytes = 16 << 20

// A scanFile is a file to read, or some of its rows.
type scanFile struct {
	add  *action.Add
	only *dv.Rows // nil for all live rows
	// extra has the value of each extra column, or nil where the file holds it.
	extra []any
}

type fileSource func(context.Context) iter.Seq2[scanFile, error]

// A scanPlan turns files into batches. Its columns are numbered as the table's,
// and then the extra ones.
type scanPlan struct {
	scope  *credentials.Scope
	files  fileSource
	all    *arrow.Schema
	schema *arrow.Schema
	output []int

	predicate *expr.Expr // may be nil
	filter    *filter.Filter

	read       []int // the output and what the predicate needs, ascending
	projection *datafile.Projection
	firstExtra int

	mu     sync.Mutex
	report ScanReport
}

func newScanPlan(def *tabledef.Definition, scope *credentials.Scope, extra []arrow.Field, opts *ScanOptions, files fileSource) (p *scanPlan, err error) {
	p = &scanPlan{scope: scope, files: files, firstExtra: len(def.Fields), all: arrow.NewSchema(append(def.Logical.Fields(), extra...), nil)}
	if p.output, err = findColumns(p.all, opts.Columns); err != nil {
		return nil, err
	}
	if p.predicate, err = compilePredicate(opts.Where, opts.Args, p.all); err != nil {
		return nil, err
	}
	p.schema, p.filter = arrow.NewSchema(fieldsAt(p.all, p.output), nil), filter.New(def, p.predicate)

	p.read = slices.Clone(p.output)
	if p.predicate != nil {
		p.read = append(p.read, p.predicate.Columns()...)
	}
	slices.Sort(p.read)
	p.read = slices.Compact(p.read)
	own, _ := slices.BinarySearch(p.read, p.firstExtra)
	p.projection = datafile.Project(def, p.read[:own], fieldsAt(p.all, p.read[own:])...)
	return p, nil
}

// compilePredicate returns nil for no predicate.
func compilePredicate(where string, args []any, columns *arrow.Schema) (*expr.Expr, error) {
	if where == "" && len(args) == 0 {
		return nil, nil
	}
	predicate, err := expr.CompilePredicate(where, []expr.Input{{Schema: columns}}, &expr.Options{Args: args})
	if err != nil {
		return nil, fmt.Errorf("predicate: %w", err)
	}
	return predicate, nil
}

func fieldsAt(schema *arrow.Schema, columns []int) []arrow.Field {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = schema.Field(column)
	}
	return fields
}

// findColumns resolves names, ignoring case. Nil stands for all.
func findColumns(schema *arrow.Schema, names []string) ([]int, error) {
	have, places := make([]string, schema.NumFields()), map[string]int{}
	for i, f := range schema.Fields() {
		have[i], places[strings.ToLower(f.Name)] = f.Name, i
	}
	if names == nil {
		names = have
	}
	columns, taken := make([]int, len(names)), make([]bool, len(have))
	for i, name := range names {
		place, known := places[strings.ToLower(name)]
		if !known {
			return nil, fmt.Errorf("there is no column %q; the columns are %s", name, strings.Join(have, ", "))
		}
		if taken[place] {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		columns[i], taken[place] = place, true
	}
	return columns, nil
}

func (p *scanPlan) count(add func(*ScanReport)) ScanReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	add(&p.report)
	return p.report
}

func (p *scanPlan) tasks(ctx context.Context) iter.Seq2[ordered.Task, error] {
	return func(yield func(ordered.Task, error) bool) {
		for file, err := range p.files(ctx) {
			var tasks []ordered.Task
			if err == nil {
				tasks, err = p.tasksOf(ctx, file)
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

func (p *scanPlan) tasksOf(ctx context.Context, file scanFile) ([]ordered.Task, error) {
	switch verdict, err := p.filter.Judge(file.add); {
	case err != nil:
		return nil, err
	case verdict == filter.WrongPartition:
		p.count(func(r *ScanReport) { r.FilesSkippedByPartition++ })
		return nil, ctx.Err()
	case verdict == filter.OutOfBounds:
		p.count(func(r *ScanReport) { r.FilesSkippedByStats++ })
		return nil, ctx.Err()
	}
	if file.add.Size < splitFileBytes { // a worker opens it, so that footers are fetched in parallel
		return []ordered.Task{func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
			reader, groups, err := p.open(ctx, file)
			if err != nil {
				return err
			}
			return p.task(file, reader, groups)(ctx, emit)
		}}, nil
	}
	reader, groups, err := p.open(ctx, file)
	tasks := make([]ordered.Task, len(groups))
	for i := range groups {
		tasks[i] = p.task(file, reader, groups[i:i+1])
	}
	return tasks, err
}

func (p *scanPlan) open(ctx context.Context, file scanFile) (*datafile.Reader, []int, error) {
	reader, err := datafile.Open(ctx, p.scope, file.add)
	if err != nil {
		return nil, nil, err
	}
	if file.only != nil {
		reader = reader.Only(file.only)
	}
	groups := p.filter.RowGroups(reader)
	p.count(func(r *ScanReport) {
		r.FilesRead++
		r.RowGroupsRead += int64(len(groups))
		r.RowGroupsSkipped += int64(len(reader.RowGroups()) - len(groups))
	})
	return reader, groups, nil
}

func (p *scanPlan) task(file scanFile, reader *datafile.Reader, groups []int) ordered.Task {
	return func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		for read, err := range reader.Batches(ctx, p.projection, groups) {
			var batch arrow.RecordBatch
			if err == nil {
				batch, err = p.finish(file, read)
			}
			if err == nil && batch.NumRows() > 0 {
				err = emit(batch)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// finish keeps the rows that match, and the columns that were asked for.
func (p *scanPlan) finish(file scanFile, read arrow.RecordBatch) (arrow.RecordBatch, error) {
	rows := int(read.NumRows())
	p.count(func(r *ScanReport) { r.RowsRead += int64(rows) })
	columns := make([]arrow.Array, p.all.NumFields())
	for i, column := range p.read {
		if columns[column] = read.Column(i); column >= p.firstExtra && file.extra[column-p.firstExtra] != nil {
			columns[column] = arrays.Repeat(read.Column(i).DataType(), file.extra[column-p.firstExtra], rows)
		}
	}
	output := make([]arrow.Array, len(p.output))
	for i, column := range p.output {
		output[i] = columns[column]
	}
	batch := array.NewRecordBatch(p.schema, output, int64(rows))
	if p.predicate == nil {
		return batch, nil
	}
	matching, err := p.predicate.Select(columns, rows)
	if err != nil || len(matching) == rows {
		return batch, err
	}
	return arrays.TakeBatch(batch, matching), nil
}
