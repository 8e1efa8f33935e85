package delta

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

const (
	// mergeBudgetPerWorker ties the number of open writers to the memory budget.
	mergeBudgetPerWorker = 48 << 20
	// mergeSourceRows is the most of a source batch that is converted at once.
	mergeSourceRows = 1 << 14
)

// A merger runs a plan. New and updated rows are written as the join finds
// them. Of the target it keeps only positions, which leave their files last.
type merger struct {
	*mergePlan
	tx    *Tx
	join  *join.Join
	sinks rowSinks
	files []*mergeFile
	// The filters say where the join and the clauses not matched by source can find rows.
	reach    *filter.Filter
	bySource []*filter.Filter

	sourceRows               int64
	inserted, copied         atomic.Int64
	updatedRows, deletedRows [seam.MergeCases]atomic.Int64
}

// A mergeFile is a file of the target that may hold rows to change.
type mergeFile struct {
	add                 *action.Add
	spelling            tabledef.Spelling
	inReach, inBySource bool

	mu      sync.Mutex
	matched dv.Rows // kept only for the clauses not matched by source
	changed dv.Rows
}

func (tx *Tx) merge(ctx context.Context, plan *mergePlan, source array.RecordReader, budget int64) (MergeResult, error) {
	j, err := join.New(plan.on, plan.targetWidth(), budget)
	if err != nil {
		return MergeResult{}, err
	}
	defer j.Close()
	workers := min(int64(runtime.GOMAXPROCS(0)), max(2, budget/mergeBudgetPerWorker))
	m := &merger{mergePlan: plan, tx: tx, join: j, sinks: tx.newRowSinks(int(workers), !plan.onlyInserts())}
	if err := m.readSource(ctx, source); err != nil {
		return MergeResult{}, err
	}
	if err := m.findFiles(ctx); err != nil {
		return MergeResult{}, err
	}
	if err := m.changeRows(ctx); err != nil {
		return MergeResult{}, err
	}
	return m.result(), nil
}

func (m *merger) changeRows(ctx context.Context) error {
	if err := m.sinks.spread(ctx, len(m.files), m.probeFile); err != nil {
		return err
	}
	err := m.sinks.spread(ctx, m.join.Parts(), func(ctx context.Context, sink *rowSink, part int) error {
		return m.join.Finish(ctx, part, len(m.sinks), m.visitor(ctx, sink))
	})
	if m.join.Close(); err != nil {
		return err
	}
	if err := m.sinks.spread(ctx, len(m.files), m.sweepFile); err != nil {
		return err
	}
	if err := m.sinks.close(ctx); err != nil {
		return err
	}
	return m.sinks.spread(ctx, len(m.files), m.dropChanged)
}

func (m *merger) result() MergeResult {
	r := MergeResult{
		FileCounts: m.tx.counts(), SourceRows: m.sourceRows, RowsInserted: m.inserted.Load(), RowsCopied: m.copied.Load(),
		RowsUpdatedNotMatchedBySource: m.updatedRows[seam.NotMatchedBySource].Load(),
		RowsDeletedNotMatchedBySource: m.deletedRows[seam.NotMatchedBySource].Load(),
		FilesScanned:                  int64(len(m.files)), Spilled: m.join.Spilled(),
	}
	r.RowsUpdated = m.updatedRows[seam.Matched].Load() + r.RowsUpdatedNotMatchedBySource
	r.RowsDeleted = m.deletedRows[seam.Matched].Load() + r.RowsDeletedNotMatchedBySource
	return r
}

// sides sorts columns into the target's and the source's, each once.
func (p *mergePlan) sides(lists ...[]int) (target, source []int) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
	n, _ := slices.BinarySearch(all, p.targetWidth())
	return all[:n], all[n:]
}

func (m *merger) readSource(ctx context.Context, source array.RecordReader) error {
	_, used := m.sides(m.on.Columns(), m.steps[seam.Matched].columns(0, false), m.steps[seam.NotMatched].columns(0, false))
	visitor := m.visitor(ctx, m.sinks[0])
	for source.Next() {
		batch := source.RecordBatch()
		for start := int64(0); start < batch.NumRows(); start += mergeSourceRows {
			rows, err := m.sourcePart(batch, used, start, min(start+mergeSourceRows, batch.NumRows()))
			if err != nil {
				return arrays.Blame(err, batch, m.sourceRows, func(part arrow.RecordBatch) error {
					_, err := m.sourcePart(part, used, 0, part.NumRows())
					return err
				})
			}
			err = ctx.Err()
			if err == nil {
				err = m.join.Add(rows, visitor)
			}
			if err != nil {
				return err
			}
		}
		m.sourceRows += batch.NumRows()
	}
	if err := source.Err(); err != nil {
		return err
	}
	return m.join.Seal()
}

// sourcePart gives the used columns of some of a batch's rows, in canonical types.
func (m *merger) sourcePart(batch arrow.RecordBatch, used []int, start, end int64) (rows join.Rows, err error) {
	rows = m.rows(int(end - start))
	numbers := make([]int64, rows.Len)
	for i := range numbers {
		numbers[i] = m.sourceRows + start + int64(i) + 1
	}
	rows.Columns[m.extra(mergeSourceRow)] = join.Integers(numbers)
	for _, place := range used {
		i := m.given[place-m.targetWidth()]
		field := m.source.Field(i)
		if i >= int(batch.NumCols()) || batch.ColumnName(i) != field.Name {
			return rows, fmt.Errorf("a batch of the source does not have column %q where the source's schema does", field.Name)
		}
		if rows.Columns[place], err = arrays.ConformArray(array.NewSlice(arrays.Borrow(batch.Column(i)), start, end), field.Type); err != nil {
			return rows, arrays.OfColumn(field.Name, fmt.Errorf("source column %q: %w", field.Name, err))
		}
	}
	return rows, nil
}

// findFiles lists the files that the merge depends on, and registers no more as read.
func (m *merger) findFiles(ctx context.Context) error {
	byPath := map[string]*mergeFile{}
	include := func(predicate *expr.Expr, mark func(*mergeFile)) (*filter.Filter, error) {
		adds, err := m.tx.candidates(ctx, predicate)
		for _, add := range adds {
			if byPath[add.Path] == nil {
				byPath[add.Path] = &mergeFile{add: add, spelling: m.def.SpellingOf(add.PartitionValues)}
				m.files = append(m.files, byPath[add.Path])
			}
			mark(byPath[add.Path])
		}
		return filter.New(m.def, predicate), err
	}
	reach, err := m.join.Reach()
	if err == nil && reach != nil {
		m.reach, err = include(reach, func(f *mergeFile) { f.inReach = true })
	}
	if err != nil {
		return err
	}
	for _, s := range m.steps[seam.NotMatchedBySource] {
		var condition *expr.Expr
		if len(s.conditions) > 0 {
			condition = s.conditions[0]
		}
		f, err := include(condition, func(f *mergeFile) { f.inBySource = true })
		if err != nil {
			return err
		}
		m.bySource = append(m.bySource, f)
	}
	return nil
}

// probeFile joins a file's rows with the source.
func (m *merger) probeFile(ctx context.Context, sink *rowSink, index int) error {
	if !m.files[index].inReach {
		return nil
	}
	file, err := datafile.Open(ctx, m.tx.scope, m.files[index].add)
	if err != nil {
		return err
	}
	read := m.readFor(seam.Matched, sink, m.on.Columns(), m.join.Candidates)
	visitor := m.visitor(ctx, sink)
	return m.scan(ctx, file, m.reach.RowGroups(file), read, func(rows join.Rows, batch datafile.Batch) error {
		return m.join.Probe(ctx, rows, func(rows join.Rows, indexes []int32) { m.locate(rows, index, batch, indexes) }, visitor)
	})
}

// sweepFile applies the clauses for a file's rows that no source row matched.
func (m *merger) sweepFile(ctx context.Context, sink *rowSink, index int) error {
	f, steps := m.files[index], m.steps[seam.NotMatchedBySource]
	if !f.inBySource {
		return nil
	}
	file, err := datafile.Open(ctx, m.tx.scope, f.add)
	if err != nil {
		return err
	}
	file, f.matched = file.Without(&f.matched), dv.Rows{}
	var groups []int
	for _, condition := range m.bySource {
		groups = append(groups, condition.RowGroups(file)...)
	}
	read := m.readFor(seam.NotMatchedBySource, sink, steps.conditionColumns(), func(rows join.Rows) (all []int32, err error) {
		err = steps.each(rows, func(_ mergeStep, _ join.Rows, indexes []int32) error {
			all = append(all, indexes...)
			return nil
		})
		return all, err
	})
	return m.scan(ctx, file, slices.Compact(slices.Sorted(slices.Values(groups))), read, func(rows join.Rows, batch datafile.Batch) error {
		m.locate(rows, index, batch, arrays.Sequence(rows.Len))
		return m.change(ctx, sink, seam.NotMatchedBySource, rows)
	})
}

func (m *merger) dropChanged(ctx context.Context, _ *rowSink, index int) error {
	f := m.files[index]
	if f.changed.IsEmpty() {
		return nil
	}
	file, err := datafile.Open(ctx, m.tx.scope, f.add)
	if err != nil {
		return err
	}
	copied, err := m.tx.dropRows(ctx, file, &f.changed)
	m.copied.Add(copied)
	return err
}
