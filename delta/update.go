package delta

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// An UpdateResult says what Update did.
type UpdateResult struct {
	Outcome
	FileCounts
	RowsUpdated int64
	// RowsCopied counts the unchanged rows that had to move to new files.
	RowsCopied int64
}

// Update changes the rows for which a Spark SQL predicate is true. Every value
// is computed from the row as it was. The args are those of the ? or :name
// marks, first in the values and then in the predicate.
func (t *Table) Update(ctx context.Context, set []Assignment, where string, args ...any) (*UpdateResult, error) {
	if strings.TrimSpace(where) == "" {
		return nil, t.reject(ctx, opUpdate, errNoPredicate)
	}
	if len(set) == 0 {
		return nil, t.reject(ctx, opUpdate, errors.New("there is no column to set"))
	}
	list, predicate := assignments(set), seam.Where(where, nil)
	if err := t.parseTogether(ctx, append(valuesOf(list), &predicate), args); err != nil {
		return nil, t.reject(ctx, opUpdate, err)
	}
	return Internal(t).Update(ctx, list, predicate)
}

// Update is [Table.Update].
func (x internalTable) Update(ctx context.Context, set []seam.Assignment, where seam.Expression) (*UpdateResult, error) {
	var result UpdateResult
	return operate(ctx, x.table, opUpdate, &result, func(tx *Tx) (summary, error) {
		setter, err := newSetter(tx.def, set, time.Now(), expr.Input{Schema: tx.def.Logical})
		if err == nil {
			err = tx.admitUpdate(ctx, setter)
		}
		if err != nil {
			return summary{}, tx.harmless(err)
		}
		tx.noteAssigned(setter, nil)
		predicate, err := tx.bind(ctx, where)
		if err != nil {
			return summary{}, err
		}
		result, err = tx.updateWhere(ctx, setter, predicate)
		metrics := result.metrics(map[string]int64{"numUpdatedRows": result.RowsUpdated, "numCopiedRows": result.RowsCopied})
		return summary{operation: "UPDATE", parameters: predicateParameter(where), metrics: metrics, reruns: lostToCompaction}, err
	})
}

func (r UpdateResult) ofVisibleRows() UpdateResult { return UpdateResult{RowsUpdated: r.RowsUpdated} }

func (tx *Tx) updateWhere(ctx context.Context, s *setter, predicate *expr.Expr) (result UpdateResult, err error) {
	matches, err := tx.findRows(ctx, predicate)
	if err != nil {
		return result, err
	}
	var copied atomic.Int64
	err = tx.inParallel(ctx, len(matches), true, func(ctx context.Context, sink *rowSink, i int) error {
		n, err := tx.takeOut(ctx, matches[i], func(old arrow.RecordBatch) error {
			values, err := s.values(old.Columns()[:len(tx.def.Fields)], int(old.NumRows()))
			if err == nil {
				err = sink.update(ctx, s, old, tx.originOf(matches[i].add, old), values)
			}
			return tx.harmless(err)
		})
		copied.Add(n)
		return err
	})
	for _, m := range matches {
		result.RowsUpdated += m.count
	}
	result.RowsCopied, result.FileCounts = copied.Load(), tx.counts()
	return result, err
}
