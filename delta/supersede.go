package delta

import (
	"context"
	"slices"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/table/seam"
)

// A supersession takes stored rows out of the table, in a transaction that has written those
// that take their place. The new rows survive a lost race: Undo, Rebase, and call TakeOut again.
type supersession struct {
	tx *Tx
	// Written counts the new rows, and none that TakeOut copies.
	Written WriteResult
	writers []*Writer // of the new rows
}

// Supersede is for a transaction from Begin whose Writers are closed, and which has done nothing else to rows.
func (internalTable) Supersede(tx *Tx) *supersession {
	return &supersession{tx, tx.written(), slices.Clone(tx.writers)}
}

// TakeOut removes the base's rows for which a predicate is true, and counts them.
func (s *supersession) TakeOut(ctx context.Context, where seam.Expression) (rows int64, err error) {
	predicate, err := s.tx.bind(ctx, where)
	if err != nil {
		return 0, err
	}
	deleted, err := s.tx.deleteWhere(ctx, predicate)
	if err == nil && deleted.ChangeFilesAdded > 0 {
		err = s.recordInserts(ctx)
	}
	return deleted.RowsDeleted, err
}

// recordInserts copies the new rows to change files, since a version that has any must have all its changes there.
func (s *supersession) recordInserts(ctx context.Context) error {
	var files []datafile.File
	for _, w := range s.writers {
		files = append(files, w.files...)
	}
	tx := s.tx
	return tx.inParallel(ctx, len(files), true, func(ctx context.Context, sink *rowSink, i int) error {
		file, err := datafile.Open(ctx, tx.scope, files[i].Add)
		if err != nil {
			return err
		}
		for batch, err := range file.Batches(ctx, datafile.Project(tx.def, tx.allColumns()), file.RowGroups()) {
			if err == nil {
				err = sink.record(ctx, batch.RecordBatch, nil, changeInsert)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Undo leaves the transaction with the new rows alone.
func (s *supersession) Undo(ctx context.Context) {
	tx := s.tx
	for _, w := range slices.Clone(tx.writers[len(s.writers):]) {
		w.Abort(ctx)
	}
	tx.deleteStored(ctx, tx.stored)
	tx.added, tx.removed, tx.vectors, tx.stored, tx.reads = nil, nil, nil, nil, readSet{}
}

// Annotate has the commit set a key in the metadata of a top-level column.
func (internalTable) Annotate(tx *Tx, column, key, text string) error {
	return tx.edit(func(d *tabledef.Draft) error { return d.Annotate(column, key, text) })
}
