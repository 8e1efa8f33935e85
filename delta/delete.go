package delta

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// A DeleteResult says what Delete or Truncate did.
type DeleteResult struct {
	Outcome
	FileCounts
	RowsDeleted int64
	// RowsCopied counts the rows that stay and had to move to new files.
	RowsCopied int64
}

var errNoPredicate = errors.New(`the predicate is empty; "true" means every row`)

// Delete removes the rows for which a Spark SQL predicate is true; a row for
// which it is null stays. The args are the values of its ? or :name marks.
//
// Files that match whole are dropped. Others get a deletion vector if
// delta.enableDeletionVectors is true, and are otherwise written again.
func (t *Table) Delete(ctx context.Context, where string, args ...any) (*DeleteResult, error) {
	if strings.TrimSpace(where) == "" {
		return nil, t.reject(ctx, opDelete, errNoPredicate)
	}
	return Internal(t).Delete(ctx, t.where(ctx, where, args))
}

// Delete is [Table.Delete].
func (x internalTable) Delete(ctx context.Context, where seam.Expression) (*DeleteResult, error) {
	var result DeleteResult
	return operate(ctx, x.table, opDelete, &result, func(tx *Tx) (summary, error) {
		predicate, err := tx.bind(ctx, where)
		if err != nil {
			return summary{}, err
		}
		result, err = tx.deleteWhere(ctx, predicate)
		return summary{operation: "DELETE", parameters: predicateParameter(where), metrics: result.metrics(), reruns: lostToCompaction}, err
	})
}

// Truncate removes every row, and keeps the table's definition and history.
func (t *Table) Truncate(ctx context.Context) (*DeleteResult, error) {
	var result DeleteResult
	return operate(ctx, t, opTruncate, &result, func(tx *Tx) (_ summary, err error) {
		tx.forgetApplied()
		result, err = tx.deleteWhere(ctx, nil)
		return summary{operation: "TRUNCATE", metrics: result.metrics(), reruns: lostToCompaction}, err
	})
}

func (r DeleteResult) metrics() map[string]int64 {
	return r.FileCounts.metrics(map[string]int64{"numDeletedRows": r.RowsDeleted, "numCopiedRows": r.RowsCopied})
}

func (r DeleteResult) ofVisibleRows() DeleteResult { return DeleteResult{RowsDeleted: r.RowsDeleted} }

func (tx *Tx) deleteWhere(ctx context.Context, predicate *expr.Expr) (DeleteResult, error) {
	matches, err := tx.findRows(ctx, predicate)
	if err != nil {
		return DeleteResult{}, err
	}
	return tx.deleteMatches(ctx, matches)
}

func (tx *Tx) deleteMatches(ctx context.Context, matches []match) (result DeleteResult, err error) {
	// The feed shows a file that goes whole with no help.
	partly := slices.ContainsFunc(matches, func(m match) bool { return m.rows != nil })
	var copied atomic.Int64
	err = tx.inParallel(ctx, len(matches), partly, func(ctx context.Context, sink *rowSink, i int) error {
		var visit func(arrow.RecordBatch) error
		if sink.changes != nil {
			visit = func(rows arrow.RecordBatch) error { return sink.delete(ctx, rows, tx.originOf(matches[i].add, rows)) }
		}
		n, err := tx.takeOut(ctx, matches[i], visit)
		copied.Add(n)
		return err
	})
	for _, m := range matches {
		result.RowsDeleted += m.count
	}
	result.RowsCopied, result.FileCounts = copied.Load(), tx.counts()
	return result, err
}
