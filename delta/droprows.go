package delta

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
)

// vectorFileBytes is the size at which a file of deletion vectors is closed.
const vectorFileBytes = 32 << 20

// A match is the live rows of one file that a predicate holds for.
type match struct {
	add   *action.Add
	rows  *dv.Rows // nil for all
	count int64
}

// in gives the match's rows of its file.
func (m match) in(file *datafile.Reader) *datafile.Reader {
	if m.rows == nil {
		return file
	}
	return file.Only(m.rows)
}

// findRows returns the files with visible rows for which a predicate is true, reading
// only the columns that it needs. A nil predicate matches all.
func (tx *Tx) findRows(ctx context.Context, predicate *expr.Expr) ([]match, error) {
	if err := tx.checkRemovable(); err != nil {
		return nil, err
	}
	stored, late := tx.split(predicate)
	s := search{stored: filter.New(tx.def, stored)}
	if late != nil {
		s.columns, s.choose = late.Columns(), func(rows join.Rows) ([]int32, error) { return rows.Select(late) }
	}
	files, err := tx.candidates(ctx, stored)
	if err != nil {
		return nil, err
	}
	found := make([]match, len(files))
	if err := exec.Each(ctx, exec.Items(files), readWorkers(tx.scope), func(ctx context.Context, _, i int, add *action.Add) (err error) {
		found[i], err = tx.findInFile(ctx, add, s)
		return err
	}); err != nil {
		return nil, err
	}
	matches := found[:0]
	for _, m := range found {
		if m.count > 0 || m.rows == nil && tx.policy == nil { // a file with no rows goes too, unless that would tell of it
			matches = append(matches, m)
		}
	}
	return matches, nil
}

func (tx *Tx) findInFile(ctx context.Context, add *action.Add, s search) (match, error) {
	byStored := s.choose == nil && !tx.hasRemainder() // so bounds can prove that all rows match
	if byStored && s.stored.CoversPartition(add) {
		rows, err := physicalRows(ctx, tx.scope, add)
		if add.DeletionVector != nil {
			rows -= add.DeletionVector.Cardinality
		}
		return match{add: add, count: rows}, err
	}
	file, err := datafile.Open(ctx, tx.scope, add)
	if err != nil {
		return match{}, err
	}
	if byStored && s.stored.CoversFile(file) {
		return match{add: add, count: file.LiveRows()}, nil
	}
	m := match{add: add}
	if m.rows, err = tx.pick(ctx, file, s.stored.RowGroups(file), s); err != nil {
		return match{}, err
	}
	if m.count = int64(m.rows.GetCardinality()); m.count > 0 && m.count == file.LiveRows() {
		m.rows = nil
	}
	return m, nil
}

// takeOut removes a match from the table. If visit is not nil, it first gets the
// rows, as wholeRows gives them. The result counts the other rows that were copied.
func (tx *Tx) takeOut(ctx context.Context, m match, visit func(arrow.RecordBatch) error) (copied int64, err error) {
	if m.rows == nil && visit == nil {
		tx.remove(m.add)
		return 0, nil
	}
	file, err := datafile.Open(ctx, tx.scope, m.add)
	if err != nil {
		return 0, err
	}
	if visit != nil {
		matched := m.in(file)
		for batch, err := range tx.wholeRows(ctx, matched, matched.RowGroups()) {
			if err == nil {
				err = visit(batch.RecordBatch)
			}
			if err != nil {
				return 0, err
			}
		}
	}
	return tx.dropRows(ctx, file, m.rows)
}

// dropRows takes rows out of a file of the base, or all for nil: by a deletion
// vector if the table allows, and else by copying the rest to a new file. Call
// it once for a file. It is safe for concurrent use.
func (tx *Tx) dropRows(ctx context.Context, file *datafile.Reader, rows *dv.Rows) (copied int64, err error) {
	tx.remove(file.Add())
	if rows == nil {
		return 0, nil
	}
	rest := file.Without(rows)
	switch {
	case rest.LiveRows() == 0:
		return 0, nil
	case tx.def.WritesVectors():
		return 0, tx.addVector(ctx, rest)
	}
	_, err = tx.copyRows(ctx, rest)
	return rest.LiveRows(), err
}

// copyRows writes a file's live rows again, and gives the Writer, which it has closed.
func (tx *Tx) copyRows(ctx context.Context, rest *datafile.Reader) (*Writer, error) {
	src := exec.Source{Tasks: func(ctx context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) { rowGroupTasks(ctx, rest, tx.wholeRows, yield) }
	}}
	w := tx.newRewriter(rest.Add(), tx.itemShare(ctx), 0)
	return w, w.putAll(ctx, src)
}

func (tx *Tx) addVector(ctx context.Context, rest *datafile.Reader) error {
	add := *rest.Add()
	add.DataChange, add.Stats = true, stats.Loosened(add.Stats, rest.Rows())
	return tx.addWithout(ctx, add, rest.Deleted())
}

// addWithout has the commit add a file that exists, with a new vector of deleted rows.
func (tx *Tx) addWithout(ctx context.Context, add action.Add, deleted *dv.Rows) (err error) {
	tx.mu.Lock()
	if tx.vectors == nil {
		tx.vectors = dv.NewFile()
	}
	add.DeletionVector, err = tx.vectors.Add(deleted)
	full := len(tx.vectors.Bytes()) >= vectorFileBytes
	tx.mu.Unlock()
	if err != nil {
		return err
	}
	if tx.add(&add); full {
		return tx.storeVectors(ctx)
	}
	return nil
}

func (tx *Tx) storeVectors(ctx context.Context) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.vectors == nil {
		return nil
	}
	tx.stored = append(tx.stored, tx.vectors.Name())
	if err := tx.scope.Put(ctx, tx.vectors.Name(), tx.vectors.Bytes()); err != nil {
		return err
	}
	tx.vectors = nil
	return nil
}
