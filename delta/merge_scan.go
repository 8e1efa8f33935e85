package delta

import (
	"context"
	"iter"
	"slices"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/internal/table/seam"
)

// A mergeRead says how to read the target: a few columns of all rows, to choose
// those of which more is needed.
type mergeRead struct {
	few, all []int
	choose   func(join.Rows) ([]int32, error)
	rowIDs   bool
}

func (m *merger) readFor(when seam.MergeCase, sink *rowSink, few []int, choose func(join.Rows) ([]int32, error)) mergeRead {
	steps := m.steps[when]
	r := mergeRead{choose: choose}
	r.rowIDs = sink.tracking != nil && slices.ContainsFunc(steps, func(s mergeStep) bool { return s.action == seam.Update })
	r.few, _ = m.sides(few)
	r.all, _ = m.sides(few, steps.columns(m.targetWidth(), sink.changes != nil || r.rowIDs))
	return r
}

// scan visits at least the rows of the row groups that read chooses.
func (m *merger) scan(ctx context.Context, file *datafile.Reader, groups []int, read mergeRead, visit func(join.Rows, datafile.Batch) error) error {
	if len(read.few) < len(read.all) {
		chosen := new(dv.Rows)
		err := m.eachBatch(file.Batches(ctx, datafile.Project(m.def, read.few), groups), read.few, func(rows join.Rows, batch datafile.Batch) error {
			indexes, err := read.choose(rows)
			for _, row := range indexes {
				chosen.Add(uint64(batch.Position(row)))
			}
			return err
		})
		if err != nil {
			return err
		}
		file = file.Only(chosen)
		groups = file.RowGroups()
	}
	if read.rowIDs {
		return m.eachBatch(m.tx.wholeRows(ctx, file, groups), append(slices.Clip(read.all), m.extra(mergeRowID)), visit)
	}
	return m.eachBatch(file.Batches(ctx, datafile.Project(m.def, read.all), groups), read.all, visit)
}

// eachBatch puts the first columns of each batch in the given places.
func (p *mergePlan) eachBatch(batches iter.Seq2[datafile.Batch, error], places []int, visit func(join.Rows, datafile.Batch) error) error {
	for batch, err := range batches {
		if err != nil {
			return err
		}
		rows := p.rows(int(batch.NumRows()))
		for i, place := range places {
			rows.Columns[place] = batch.Column(i)
		}
		if err := visit(rows, batch); err != nil {
			return err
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
