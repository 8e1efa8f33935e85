package delta

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// OverwriteOptions adjust Overwrite.
type OverwriteOptions struct {
	WriteOptions
	// Where, a predicate in Spark SQL, limits the overwrite to the rows for which
	// it is true. It must be true for every new row too. Args are its values.
	Where string
	Args  []any
}

// An OverwriteResult says what Overwrite did.
type OverwriteResult struct {
	Outcome
	FileCounts
	RowsWritten, RowsDeleted int64
	// RowsCopied counts the rows that stay and had to move to new files.
	RowsCopied int64
}

// Overwrite replaces the table's rows with a reader's, as one version. Columns
// are matched as by [Writer.Write]. It does not release the reader.
func (t *Table) Overwrite(ctx context.Context, rows array.RecordReader, opts *OverwriteOptions) (*OverwriteResult, error) {
	opts = cmp.Or(opts, &OverwriteOptions{})
	return Internal(t).Overwrite(ctx, rows, t.where(ctx, opts.Where, opts.Args), &opts.WriteOptions)
}

// Overwrite is [Table.Overwrite]. A nil predicate replaces every row.
func (x internalTable) Overwrite(ctx context.Context, rows array.RecordReader, where seam.Expression, opts *WriteOptions) (*OverwriteResult, error) {
	var result OverwriteResult
	return operate(ctx, x.table, opOverwrite, &result, func(tx *Tx) (_ summary, err error) {
		result, err = tx.overwrite(ctx, x.table.checked(rows), where, opts)
		s := tx.writeSummary("Overwrite")
		if where != nil {
			s.parameters["predicate"] = predicateParameter(where)["predicate"]
		}
		s.metrics["numDeletedRows"], s.metrics["numCopiedRows"] = result.RowsDeleted, result.RowsCopied
		result.metrics(s.metrics)
		return s, err
	})
}

func (r OverwriteResult) ofVisibleRows() OverwriteResult {
	return OverwriteResult{RowsWritten: r.RowsWritten, RowsDeleted: r.RowsDeleted}
}

func (tx *Tx) overwrite(ctx context.Context, rows array.RecordReader, where seam.Expression, opts *WriteOptions) (result OverwriteResult, err error) {
	if err := tx.makeRoom(ctx, rows, opts); err != nil {
		return result, err
	}
	if err := structs.Fit(rows, tx.def.Logical); err != nil {
		return result, tx.harmless(err)
	}
	predicate, err := tx.bind(ctx, where)
	if err != nil {
		return result, err
	}
	if predicate == nil {
		tx.forgetApplied()
	}
	matches, err := tx.findRows(ctx, predicate)
	if err == nil {
		err = tx.noteReplaced(ctx, matches)
	}
	if err != nil {
		return result, err
	}
	deleted, err := tx.deleteMatches(ctx, matches)
	if err != nil {
		return result, err
	}
	result.RowsDeleted, result.RowsCopied = deleted.RowsDeleted, deleted.RowsCopied
	in := insertion{verify: func(batch arrow.RecordBatch) error {
		if tx.policy != nil {
			tx.policy.Echoes().Inserted(batch.Columns())
		}
		return checkInside(predicate, batch)
	}}
	var feed rowSinks
	if deleted.ChangeFilesAdded > 0 {
		feed = tx.newRowSinks(ctx, 1, true)
		in.record = func(batch arrow.RecordBatch) error { return feed[0].record(ctx, batch, nil, changeInsert) }
	}
	w, err := tx.insert(ctx, rows, in)
	if err != nil {
		return result, tx.harmless(err)
	}
	for _, f := range w.files {
		result.RowsWritten += f.Rows
	}
	err = feed.close(ctx)
	result.FileCounts = tx.counts()
	return result, err
}

func checkInside(predicate *expr.Expr, batch arrow.RecordBatch) error {
	if predicate == nil {
		return nil
	}
	inside, err := predicate.Select(batch.Columns(), int(batch.NumRows()))
	if err != nil || int64(len(inside)) == batch.NumRows() {
		return err
	}
	return fmt.Errorf("it lies outside what is replaced: %s is not true for it", predicate)
}
