package delta

import (
	"context"
	"fmt"
	"iter"
	"math"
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
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

const (
	// Past minMergeWorkers, each worker takes mergeBudgetPerWorker of what the source leaves of the merge's budget.
	minMergeWorkers, mergeBudgetPerWorker = 4, 12 << 20
	// mergeWorkerBytes is a worker's share of the operation's budget.
	mergeWorkerBytes = 32 << 20
	// mergePieceBytes is the least of a file that is worth opening it once more.
	mergePieceBytes = 4 << 20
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

// A mergeInput is the source of a merge. Its reader serves the first run, and the join of each run the next.
type mergeInput struct {
	rows  array.RecordReader
	count int64 // of the rows that were read
	join  *join.Join
}

func (in *mergeInput) close() {
	if in.join != nil {
		in.join.Close()
	}
}

func (tx *Tx) merge(ctx context.Context, plan *mergePlan, source *mergeInput, budget int64) (MergeResult, error) {
	var kinds [][]*expr.Expr
	for _, s := range plan.steps[seam.Matched] {
		if !plan.steps[seam.Matched].alwaysDelete() {
			kinds = append(kinds, s.conditions)
		}
	}
	j, err := join.New(ctx, plan.on, kinds, plan.targetWidth(), budget)
	if err != nil {
		return MergeResult{}, tx.harmless(err)
	}
	workers := min(exec.Workers(ctx, mergeWorkerBytes), mergeWorkers(budget))
	m := &merger{mergePlan: plan, tx: tx, join: j, sinks: tx.newRowSinks(ctx, workers, !plan.onlyInserts())}
	if err := m.readSource(ctx, source); err != nil {
		return MergeResult{}, tx.harmless(err)
	}
	if err := m.findFiles(ctx); err != nil {
		return MergeResult{}, err
	}
	if err := m.changeRows(ctx); err != nil {
		return MergeResult{}, err
	}
	return m.result(), nil
}

func mergeWorkers(bytes int64) int {
	return int(max(minMergeWorkers, min(bytes/mergeBudgetPerWorker, math.MaxInt32)))
}

func (m *merger) changeRows(ctx context.Context) error {
	if err := m.eachPiece(ctx, func(f *mergeFile) bool { return f.inReach }, m.probe); err != nil {
		return err
	}
	callers := m.join.Callers(len(m.sinks))
	err := m.sinks[:callers].spread(ctx, m.join.Parts(), func(ctx context.Context, sink *rowSink, part int) error {
		return m.tx.harmless(m.join.Finish(ctx, part, callers, m.visitor(ctx, sink)))
	})
	if err != nil {
		return err
	}
	if err := m.eachPiece(ctx, func(f *mergeFile) bool { return f.inBySource }, m.sweep); err != nil {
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

func (m *merger) readSource(ctx context.Context, source *mergeInput) error {
	parts := m.sourceParts(source.rows)
	if earlier := source.join; earlier != nil {
		defer earlier.Close()
		parts, m.sourceRows = earlier.Source(m.width()), source.count
	}
	source.join = m.join
	err := exec.Each(ctx, parts, len(m.sinks), func(ctx context.Context, worker, place int, rows join.Rows) error {
		return m.join.Add(ctx, place, rows, m.visitor(ctx, m.sinks[worker]))
	})
	if source.count = m.sourceRows; err != nil {
		return err
	}
	return m.join.Seal(ctx)
}

func (m *merger) sourceParts(source array.RecordReader) iter.Seq2[join.Rows, error] {
	_, used := m.sides(m.on.Columns(), m.steps[seam.Matched].columns(0, false), m.steps[seam.NotMatched].columns(0, false))
	return func(yield func(join.Rows, error) bool) {
		for source.Next() {
			batch := source.RecordBatch()
			step := min(mergeSourceRows, arrays.RowsWithin(batch, exec.BatchBytes))
			for start := int64(0); start < batch.NumRows(); start += step {
				rows, err := m.sourcePart(batch, used, start, min(start+step, batch.NumRows()))
				if err != nil {
					err = arrays.Blame(err, batch, m.sourceRows, func(part arrow.RecordBatch) error {
						_, err := m.sourcePart(part, used, 0, part.NumRows())
						return err
					})
				}
				if !yield(rows, err) {
					return
				}
			}
			m.sourceRows += batch.NumRows()
		}
		if err := source.Err(); err != nil {
			yield(join.Rows{}, err)
		}
	}
}

// sourcePart copies the used columns of some of a batch's rows, in canonical types.
func (m *merger) sourcePart(batch arrow.RecordBatch, used []int, start, end int64) (rows join.Rows, err error) {
	rows = join.Rows{Columns: make([]arrow.Array, m.width()), Len: int(end - start)}
	numbers := make([]int64, rows.Len)
	for i := range numbers {
		numbers[i] = m.sourceRows + start + int64(i) + 1
	}
	rows.Columns[m.extra(mergeSourceRow)] = join.Integers(numbers)
	for _, place := range used {
		if rows.Columns[place], err = sourceColumn(batch, m.source, m.given[place-m.targetWidth()], start, end); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// sourceColumn copies some rows of a batch's column, in the type that the source's schema gives it.
func sourceColumn(batch arrow.RecordBatch, source *arrow.Schema, i int, start, end int64) (arrow.Array, error) {
	field := source.Field(i)
	if i >= int(batch.NumCols()) || batch.ColumnName(i) != field.Name {
		return nil, fmt.Errorf("a batch of the source does not have column %q where the source's schema does", field.Name)
	}
	column, err := arrays.ConformArray(array.NewSlice(arrays.Borrow(batch.Column(i)), start, end), field.Type)
	if err != nil {
		return nil, arrays.OfColumn(field.Name, fmt.Errorf("source column %q: %w", field.Name, err))
	}
	return arrays.Take(column, arrays.Sequence(column.Len())), nil
}

// findFiles lists the files that the merge depends on, and registers no more as read.
func (m *merger) findFiles(ctx context.Context) error {
	byPath := map[string]*mergeFile{}
	include := func(predicate *expr.Expr, mark func(*mergeFile)) (*filter.Filter, error) {
		predicate = m.tx.skippable(predicate)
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
	steps := m.steps[seam.NotMatchedBySource]
	for _, s := range steps {
		var condition *expr.Expr
		if len(s.conditions) > 0 && (m.tx.policy == nil || len(steps) == 1) { // a search has one filter
			condition = s.conditions[0]
		}
		f, err := include(condition, func(f *mergeFile) { f.inBySource = true })
		if err != nil {
			return err
		}
		m.bySource = append(m.bySource, f)
	}
	if m.tx.hidesRows() && m.reach != nil && len(steps) > 0 {
		// Hidden rows may have put a file in reach. That must not show in the order of errors, or of rewritten rows.
		m.files = m.files[:0]
		for add, err := range m.tx.base.state.Files(ctx, m.tx.scope) {
			if err != nil {
				return err
			} else if f := byPath[add.Path]; f != nil {
				m.files = append(m.files, f)
			}
		}
	}
	return nil
}

// skippable gives what may be tested of a condition on the target's statistics and stored rows.
func (tx *Tx) skippable(condition *expr.Expr) *expr.Expr {
	if tx.policy != nil && condition != nil {
		condition, _ = condition.Sift(func(column int) bool { return column < len(tx.base.def.Fields) })
	}
	stored, _ := tx.split(condition)
	return stored
}

// A mergePiece is one of some equal shares of a file's row groups.
type mergePiece struct {
	index, part, parts int
	file               *datafile.Reader
}

func (p mergePiece) of(groups []int) []int {
	return groups[len(groups)*p.part/p.parts : len(groups)*(p.part+1)/p.parts]
}

// eachPiece works through the wanted files. If they are too few to keep every worker busy,
// several share each large one.
func (m *merger) eachPiece(ctx context.Context, wanted func(*mergeFile) bool, do func(context.Context, *rowSink, mergePiece) error) error {
	var total int64
	for _, f := range m.files {
		if wanted(f) {
			total += f.add.Size
		}
	}
	var pieces []mergePiece
	sinks := m.sinks[:min(len(m.sinks), mergeWorkers(m.join.Unused()))]
	size := max(mergePieceBytes, total/int64(2*len(sinks)))
	for index, f := range m.files {
		for part, parts := 0, int(max(1, f.add.Size/size)); wanted(f) && part < parts; part++ {
			pieces = append(pieces, mergePiece{index: index, part: part, parts: parts})
		}
	}
	return sinks.spread(ctx, len(pieces), func(ctx context.Context, sink *rowSink, i int) (err error) {
		p := pieces[i]
		if p.file, err = datafile.Open(ctx, m.tx.scope, m.files[p.index].add); err != nil {
			return err
		}
		return do(ctx, sink, p)
	})
}

// probe joins target rows with the source.
func (m *merger) probe(ctx context.Context, sink *rowSink, p mergePiece) error {
	read := m.readFor(seam.Matched, sink, m.reach, m.on.Columns(), m.join.Candidates)
	visitor := m.visitor(ctx, sink)
	return m.scan(ctx, p.file, p.of(m.reach.RowGroups(p.file)), read, func(rows join.Rows, batch datafile.Batch) error {
		return m.join.Probe(ctx, rows, func(rows join.Rows, indexes []int32) { m.locate(rows, p.index, batch, indexes) }, visitor)
	})
}

// sweep applies the clauses for target rows that no source row matched.
func (m *merger) sweep(ctx context.Context, sink *rowSink, p mergePiece) error {
	file, steps := p.file.Without(&m.files[p.index].matched), m.steps[seam.NotMatchedBySource]
	var groups []int
	for _, condition := range m.bySource {
		groups = append(groups, condition.RowGroups(file)...)
	}
	read := m.readFor(seam.NotMatchedBySource, sink, m.bySource[0], steps.conditionColumns(), func(rows join.Rows) (all []int32, err error) {
		err = steps.each(rows, func(_ mergeStep, _ join.Rows, indexes []int32) error {
			all = append(all, indexes...)
			return nil
		})
		return all, err
	})
	return m.scan(ctx, file, p.of(slices.Compact(slices.Sorted(slices.Values(groups)))), read, func(rows join.Rows, batch datafile.Batch) error {
		m.locate(rows, p.index, batch, arrays.Sequence(rows.Len))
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
