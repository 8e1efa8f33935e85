package delta

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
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
	var result UpdateResult
	outcome, err := t.operate(ctx, opUpdate, func(tx *Tx) (summary, error) {
		setter, predicate, err := tx.compileUpdate(set, where, args)
		if err != nil {
			return summary{}, err
		}
		result, err = tx.updateWhere(ctx, setter, predicate)
		metrics := result.metrics(map[string]int64{"numUpdatedRows": result.RowsUpdated, "numCopiedRows": result.RowsCopied})
		return summary{operation: "UPDATE", parameters: predicateParameter(where, args), metrics: metrics}, err
	})
	return settle(&result, &result.Outcome, outcome, err)
}

func (tx *Tx) compileUpdate(set []Assignment, where string, args []any) (*setter, *expr.Expr, error) {
	if strings.TrimSpace(where) == "" {
		return nil, nil, errNoPredicate
	}
	if len(set) == 0 {
		return nil, nil, errors.New("there is no column to set")
	}
	set = withDefaults(tx.def, set)
	exprs, err := expr.CompileAll(append(valueTexts(set), where), []expr.Input{{Schema: tx.def.Logical}}, &expr.Options{Args: args})
	if err != nil {
		return nil, nil, err
	}
	predicate, err := exprs[len(set)].AsPredicate()
	if err != nil {
		return nil, nil, fmt.Errorf("predicate: %w", err)
	}
	s, err := newSetter(tx.def, set, exprs[:len(set)])
	return s, predicate, err
}

func (tx *Tx) updateWhere(ctx context.Context, s *setter, predicate *expr.Expr) (result UpdateResult, err error) {
	if err := tx.checkRemovable(); err != nil {
		return result, err
	}
	matches, err := tx.findRows(ctx, predicate)
	if err != nil {
		return result, err
	}
	var copied atomic.Int64
	err = tx.inParallel(ctx, len(matches), true, func(ctx context.Context, sink *rowSink, i int) error {
		n, err := tx.takeOut(ctx, matches[i], func(old arrow.RecordBatch) error {
			values, err := s.values(old.Columns()[:len(tx.def.Fields)], int(old.NumRows()))
			if err != nil {
				return err
			}
			return sink.update(ctx, old, tx.originOf(matches[i].add, old), values)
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
