package delta

import (
	"context"
	"slices"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/internal/table/seam"
)

// A mergeRead says how to read the target: a few columns of all rows, to choose
// those of which more is needed.
type mergeRead struct {
	few    search
	all    []int
	masked []int // those that the clauses must see masked
	rowIDs bool
}

// readFor takes the filter by which the row groups are chosen.
func (m *merger) readFor(when seam.MergeCase, sink *rowSink, stored *filter.Filter, few []int, choose func(join.Rows) ([]int32, error)) mergeRead {
	steps := m.steps[when]
	if m.tx.policy == nil { // it is the whole condition, which choose tests
		stored = filter.New(m.def, nil)
	}
	r := mergeRead{few: search{stored: stored, choose: choose, width: m.width()}}
	r.rowIDs = sink.tracking != nil && slices.ContainsFunc(steps, func(s mergeStep) bool { return s.action == seam.Update })
	r.few.columns, _ = m.sides(few)
	tested, _ := m.sides(few, steps.conditionColumns())
	r.all, _ = m.sides(few, steps.columns(m.targetWidth(), sink.changes != nil || r.rowIDs))
	if r.masked = m.tx.masked(tested); len(r.masked) > 0 {
		r.all, _ = m.sides(r.all, m.tx.needed(r.masked))
	}
	return r
}

// scan visits at least the rows of the row groups that read chooses, and none that is hidden.
func (m *merger) scan(ctx context.Context, file *datafile.Reader, groups []int, read mergeRead, visit func(join.Rows, datafile.Batch) error) error {
	if len(read.few.columns) < len(read.all) || m.tx.policy != nil {
		chosen, err := m.tx.pick(ctx, file, groups, read.few)
		if err != nil {
			return err
		}
		file = file.Only(chosen)
		groups = file.RowGroups()
	}
	batches, places := file.Batches(ctx, datafile.Project(m.def, read.all), groups), read.all
	if read.rowIDs {
		batches, places = m.tx.wholeRows(ctx, file, groups), append(slices.Clip(read.all), m.extra(mergeRowID))
	}
	for batch, err := range batches {
		if err != nil {
			return err
		}
		rows := placed(batch, places, m.width())
		for i, column := range m.masked {
			rows.Columns[m.stored(i)] = rows.Columns[column]
		}
		if err = m.tx.mask(ctx, rows, read.masked); err == nil {
			err = visit(rows, batch)
		}
		if err != nil {
			return m.tx.harmless(err)
		}
	}
	return nil
}

// locate notes where rows come from, given their indexes in a batch of a file.
func (p *mergePlan) locate(rows join.Rows, file int, batch datafile.Batch, indexes []int32) {
	positions := make([]int64, len(indexes))
	for i, row := range indexes {
		positions[i] = batch.Position(row)
	}
	rows.Columns[p.extra(mergeFileIndex)] = join.Integers(slices.Repeat([]int64{int64(file)}, len(indexes)))
	rows.Columns[p.extra(mergePosition)] = join.Integers(positions)
}
