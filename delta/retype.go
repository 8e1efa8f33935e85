package delta

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// CheckRetype says why Retype would refuse the types, if it would.
func (tx loadTx) CheckRetype(wider map[string]types.Type) error {
	_, _, err := tx.retyped(wider)
	return err
}

// Retype has the commit give inferred columns other types, by their paths. If the protocol lets all of
// them widen so, the files stay and the result is nil. If not, it has the stored types, for Rewrite.
func (tx loadTx) Retype(wider map[string]types.Type) (stored map[string]types.Type, _ error) {
	def, stored, err := tx.retyped(wider)
	if err == nil {
		tx.redefine(def)
	}
	return stored, err
}

func (tx *Tx) retyped(wider map[string]types.Type) (def *tabledef.Definition, stored map[string]types.Type, err error) {
	draft, paths := tx.def.Edit(), slices.Sorted(maps.Keys(wider))
	if slices.ContainsFunc(paths, func(path string) bool { return draft.WidenInferred(path, wider[path]) != nil }) {
		if err := tx.checkRemovable(); err != nil {
			return nil, nil, err
		}
		draft, stored = tx.def.Edit(), map[string]types.Type{}
		for _, path := range paths {
			if stored[path], err = draft.Retype(path, wider[path]); err != nil {
				return nil, nil, err
			}
		}
	}
	def, err = draft.Define()
	return def, stored, err
}

// A recast gives stored values another type, or fails if that would alter one.
type recast = func(values arrow.Array, to arrow.DataType) (arrow.Array, error)

// Rewrite takes the place of TakeOut after a Retype that left stored types. It writes again all the rows of
// the base but those for which a predicate, which may be nil, is true. It counts the latter.
func (s *supersession) Rewrite(ctx context.Context, stored map[string]types.Type, convert recast, except seam.Expression) (takenOut int64, err error) {
	tx := s.tx
	old, err := tx.def.WithTypes(stored)
	if err != nil {
		return 0, err
	}
	leftOut := map[action.Key]match{}
	if except != nil {
		predicate, err := tx.bind(ctx, except)
		if err != nil {
			return 0, err
		}
		matches, err := tx.findRows(ctx, predicate)
		if err != nil {
			return 0, err
		}
		for _, m := range matches {
			leftOut[m.add.Key()], takenOut = m, takenOut+m.count
		}
	}
	files, err := tx.candidates(ctx, nil)
	if err != nil {
		return 0, err
	}
	rows := tx.recastRows(old, convert)
	return takenOut, tx.inParallel(ctx, len(files), false, func(ctx context.Context, _ *rowSink, i int) error {
		tx.remove(files[i])
		m, found := leftOut[files[i].Key()]
		if found && m.rows == nil {
			return nil
		}
		file, err := datafile.Open(ctx, tx.scope, files[i])
		if err != nil {
			return err
		} else if found {
			file = file.Without(m.rows)
		}
		w := tx.newRewriter(files[i], tx.itemShare(ctx), 0)
		err = w.putAll(ctx, exec.Source{Tasks: func(ctx context.Context) iter.Seq2[exec.Task, error] {
			return func(yield func(exec.Task, error) bool) { rowGroupTasks(ctx, file, rows, yield) }
		}})
		w.keepOrderOf(files[i])
		return err
	})
}

// recastRows is wholeRows for files of an old definition. It holds them to the rules of the new one.
func (tx *Tx) recastRows(old *tabledef.Definition, convert recast) rowGroupReader {
	own := tx.def.Logical
	whole := arrow.NewSchema(append(own.Fields(), tx.def.TrackingColumns()...), nil)
	retype := func(batch arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
		columns := slices.Clone(batch.Columns())
		for i, f := range own.Fields() {
			if columns[i], err = convert(columns[i], f.Type); err != nil {
				return nil, err
			}
		}
		_, err = tx.rules.Update(array.NewRecordBatch(own, columns[:own.NumFields()], batch.NumRows()), nil)
		if err != nil {
			return nil, tx.tryChecked(nil, err)
		}
		return array.NewRecordBatch(whole, columns, batch.NumRows()), nil
	}
	return func(ctx context.Context, file *datafile.Reader, rowGroups []int) iter.Seq2[datafile.Batch, error] {
		return func(yield func(datafile.Batch, error) bool) {
			for batch, err := range wholeRowsAs(ctx, old, tx.allColumns(), file, rowGroups) {
				if err == nil {
					batch.RecordBatch, err = retype(batch.RecordBatch)
				}
				if !yield(batch, err) {
					return
				}
			}
		}
	}
}
