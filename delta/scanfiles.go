package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"runtime"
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
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/table/pushdown"
	"github.com/levee/levee/internal/table/scan"
)

// splitFileBytes is the size from which a file is shared out among the workers. A smaller one
// is opened by its worker, so that footers are fetched in parallel.
const (
	splitFileBytes      = 16 << 20
	splitLocalFileBytes = 1 << 20
)

// A scanFile is a file to read, or some of its rows.
type scanFile struct {
	add  *action.Add
	only *dv.Rows // nil for all live rows
	// extra has the value of each extra column, or nil where the file holds it.
	extra []any
	// retired, if set, reports whether the table has removed the file, so that VACUUM may have.
	retired func() (bool, error)
	// together, if set, stands for all the rest: the changes of one version, to be netted.
	together []scanFile
}

// explain adds the likely cause to the error of opening a file that is gone.
func (f scanFile) explain(err error) error {
	if f.retired != nil && errors.Is(err, fs.ErrNotExist) {
		if retired, _ := f.retired(); retired {
			return fmt.Errorf("%w; it belongs to an earlier version, so VACUUM may have deleted it", err)
		}
	}
	return err
}

type fileSource func(context.Context) iter.Seq2[scanFile, error]

// A fileScanner reads files for a plan. Columns are numbered as the table's, and
// then the extra ones.
type fileScanner struct {
	def   *tabledef.Definition
	scope *credentials.Scope
	files fileSource
	plan  *scan.Plan

	filter     *filter.Filter
	unasked    *filter.Filter // the row filter's part of that, if there is one
	projection *datafile.Projection
	extra      []arrow.Field
	firstExtra int
	split      int // files so far

	mu     sync.Mutex
	report ScanReport
}

func newFileScanner(def *tabledef.Definition, scope *credentials.Scope, extra []arrow.Field, plan *scan.Plan, files fileSource) *fileScanner {
	p := &fileScanner{def: def, scope: scope, files: files, plan: plan, filter: filter.New(def, plan.Pushed), extra: extra, firstExtra: len(def.Fields)}
	if plan.HidesRows() {
		p.unasked = filter.New(def, plan.Unasked())
	}
	own, _ := slices.BinarySearch(plan.Kept, p.firstExtra)
	var extraRead []arrow.Field
	for _, column := range plan.Kept[own:] {
		extraRead = append(extraRead, extra[column-p.firstExtra])
	}
	p.projection = datafile.Project(def, plan.Kept[:own], extraRead...)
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
	if file.together != nil {
		return []exec.Task{p.netted(ctx, file.together)}, nil
	}
	switch verdict, err := p.filter.Judge(file.add); {
	case err != nil:
		return nil, err
	case verdict == filter.WrongPartition:
		p.count(func(r *ScanReport) { r.FilesSkippedByPartition++ })
		return p.skip(ctx, file)
	case verdict == filter.OutOfBounds:
		p.count(func(r *ScanReport) { r.FilesSkippedByStats++ })
		return p.skip(ctx, file)
	}
	if size := file.add.Size; size < splitLocalFileBytes || size < splitFileBytes && p.scope.Location().Scheme() != "file" {
		return []exec.Task{func(form exec.Form) (exec.Cursor, error) {
			reader, groups, rows, err := p.open(ctx, file)
			if err != nil || len(groups) == 0 {
				return noBatches(), err
			}
			stored, err := reader.Cursor(p.projection, groups, rows)
			if err != nil {
				return nil, err
			}
			return p.task(ctx, file, stored)(form)
		}}, nil
	}
	reader, groups, rows, err := p.open(ctx, file)
	if err != nil || len(groups) == 0 {
		return nil, err
	}
	// The more files have come before, the less it matters that all threads end together.
	threads := max(1, runtime.GOMAXPROCS(0)-p.split/4)
	p.split++
	parts, err := reader.Split(ctx, p.projection, groups, rows, threads)
	tasks := make([]exec.Task, len(parts))
	for i, part := range parts {
		tasks[i] = p.task(ctx, file, part)
	}
	return tasks, err
}

func noBatches() exec.Cursor {
	return exec.NewCursor(func() (arrow.RecordBatch, error) { return nil, nil }, func() {})
}

// skip still opens a file that may be gone, if it may have hidden rows. Otherwise the
// predicates under which the scan fails would spell out their bounds.
func (p *fileScanner) skip(ctx context.Context, file scanFile) ([]exec.Task, error) {
	if p.unasked == nil || file.retired == nil {
		return nil, ctx.Err()
	}
	if verdict, err := p.unasked.Judge(file.add); err != nil || verdict != filter.MayMatch {
		return nil, err
	} else if retired, err := file.retired(); !retired {
		return nil, err
	}
	return []exec.Task{func(exec.Form) (exec.Cursor, error) {
		_, err := datafile.Open(ctx, p.scope, file.add)
		return noBatches(), err
	}}, nil
}

// open gives a file's row groups that may match, and what chooses among their rows.
func (p *fileScanner) open(ctx context.Context, file scanFile) (*datafile.Reader, []int, *pqread.Filter, error) {
	reader, err := datafile.Open(ctx, p.scope, file.add)
	if err != nil {
		return nil, nil, nil, file.explain(err)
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
	extra := make([]pushdown.Column, len(p.extra))
	for i, field := range p.extra {
		extra[i] = pushdown.Column{Field: field, Constant: file.extra[i] != nil, Value: file.extra[i]}
	}
	rows, err := p.filter.Rows(file.add, extra)
	return reader, groups, rows, err
}

func (p *fileScanner) task(ctx context.Context, file scanFile, stored *datafile.Cursor) exec.Task {
	return func(form exec.Form) (exec.Cursor, error) {
		if p.plan.HidesRows() {
			form = form.Sealed()
		}
		stored.Form = exec.Form{Transient: form.Transient, AsStored: form.AsStored && p.plan.TakesStored()}
		return exec.NewCursor(func() (arrow.RecordBatch, error) {
			for {
				before := stored.RowsRead()
				read, err := stored.Next(ctx)
				p.count(func(r *ScanReport) { r.RowsRead += stored.RowsRead() - before })
				if read.RecordBatch == nil {
					return nil, err
				}
				if batch, err := p.finish(file, read); err != nil || batch.NumRows() > 0 {
					return batch, err
				}
			}
		}, stored.Close), nil
	}
}

func (p *fileScanner) finish(file scanFile, read arrow.RecordBatch) (arrow.RecordBatch, error) {
	rows, columns := int(read.NumRows()), make([]arrow.Array, p.firstExtra+len(p.extra))
	for i, column := range p.plan.Kept {
		columns[column] = read.Column(i)
		if n := column - p.firstExtra; n >= 0 && file.extra[n] != nil {
			columns[column] = arrays.Repeat(p.extra[n].Type, file.extra[n], rows)
		}
	}
	return p.plan.Show(columns, rows)
}
