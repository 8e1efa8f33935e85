package delta

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/table/scan"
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

// A fileScanner reads files for a plan. Columns are numbered as the table's, and
// then the extra ones.
type fileScanner struct {
	scope *credentials.Scope
	files fileSource
	plan  *scan.Plan

	filter            *filter.Filter
	projection        *datafile.Projection
	firstExtra, width int

	mu     sync.Mutex
	report ScanReport
}

func newFileScanner(def *tabledef.Definition, scope *credentials.Scope, extra []arrow.Field, plan *scan.Plan, files fileSource) *fileScanner {
	p := &fileScanner{scope: scope, files: files, plan: plan, filter: filter.New(def, plan.Pushed), firstExtra: len(def.Fields), width: len(def.Fields) + len(extra)}
	own, _ := slices.BinarySearch(plan.Read, p.firstExtra)
	var extraRead []arrow.Field
	for _, column := range plan.Read[own:] {
		extraRead = append(extraRead, extra[column-p.firstExtra])
	}
	p.projection = datafile.Project(def, plan.Read[:own], extraRead...)
	return p
}

func (p *fileScanner) count(add func(*ScanReport)) ScanReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	add(&p.report)
	return p.report
}

func (p *fileScanner) tasks(ctx context.Context) iter.Seq2[exec.Task, error] {
	return func(yield func(exec.Task, error) bool) {
		for file, err := range p.files(ctx) {
			var tasks []exec.Task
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

func (p *fileScanner) tasksOf(ctx context.Context, file scanFile) ([]exec.Task, error) {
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
		return []exec.Task{func(form exec.Form) (exec.Cursor, error) {
			reader, groups, err := p.open(ctx, file)
			if err != nil {
				return nil, err
			}
			return p.task(ctx, file, reader, groups)(form)
		}}, nil
	}
	reader, groups, err := p.open(ctx, file)
	tasks := make([]exec.Task, len(groups))
	for i := range groups {
		tasks[i] = p.task(ctx, file, reader, groups[i:i+1])
	}
	return tasks, err
}

func (p *fileScanner) open(ctx context.Context, file scanFile) (*datafile.Reader, []int, error) {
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

func (p *fileScanner) task(ctx context.Context, file scanFile, reader *datafile.Reader, groups []int) exec.Task {
	return func(exec.Form) (exec.Cursor, error) {
		return exec.Pull(func(yield func(arrow.RecordBatch, error) bool) {
			for read, err := range reader.Batches(ctx, p.projection, groups) {
				var batch arrow.RecordBatch
				if err == nil {
					batch, err = p.finish(file, read)
				}
				if !yield(batch, err) {
					return
				}
			}
		}), nil
	}
}

func (p *fileScanner) finish(file scanFile, read arrow.RecordBatch) (arrow.RecordBatch, error) {
	rows := int(read.NumRows())
	p.count(func(r *ScanReport) { r.RowsRead += int64(rows) })
	columns := make([]arrow.Array, p.width)
	for i, column := range p.plan.Read {
		if columns[column] = read.Column(i); column >= p.firstExtra && file.extra[column-p.firstExtra] != nil {
			columns[column] = arrays.Repeat(read.Column(i).DataType(), file.extra[column-p.firstExtra], rows)
		}
	}
	return p.plan.Finish(columns, rows)
}
