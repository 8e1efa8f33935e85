package delta

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/table/seam"
)

// This file keeps a change from storing what a mask shows, and from testing what it hides.

// admitUpdate judges the assignments of an update, and gives them the rules that its rows
// must meet. whole lists the columns that it sets besides.
func (tx *Tx) admitUpdate(ctx context.Context, s *setter, whole ...int) error {
	if s.rules = tx.rules; tx.policy == nil {
		return nil
	}
	for i, path := range s.paths {
		if masked := tx.masked(s.exprs[i].Columns()); len(masked) > 0 {
			return tx.policy.Refuse(ctx, seam.WrittenBack(s.columns[i], tx.def.Fields[masked[0]].Name))
		}
		if len(path) > 1 && tx.policy.HidesColumn(path[0]) {
			return tx.policy.Refuse(ctx, fmt.Errorf("setting %q, as the other fields of the masked column %q are hidden; set the whole column", s.columns[i], tx.def.Fields[path[0]].Name))
		}
		whole = append(whole, path[0])
	}
	update, err := tx.rules.Discreet(whole, tx.policy.HidesColumn)
	if err == nil {
		s.rules, s.setsMasked, err = update.Rules, len(tx.masked(whole)) > 0, tx.policy.CheckUpdate(update.Changed, update.Secret)
	}
	if errors.As(err, new(*seam.MixError)) {
		return tx.policy.Refuse(ctx, err)
	}
	return err
}

// noteUpdated shows the policy whole stored rows, with their new values.
func (tx *Tx) noteUpdated(ctx context.Context, s *setter, old arrow.RecordBatch, values map[int]arrow.Array) error {
	if !s.setsMasked {
		return nil
	}
	values = maps.Clone(values)
	for i, path := range s.paths {
		if value := values[path[0]]; len(path) == 1 && len(s.exprs[i].Columns()) == 0 && arrays.IsNull(value, 0) {
			delete(values, path[0]) // SET x = NULL is meant, also where the mask shows NULL
		}
	}
	return tx.policy.Echoes().Updated(ctx, old.Columns(), int(old.NumRows()), values)
}

// noteReplaced shows the policy the first of the rows that an overwrite removes.
func (tx *Tx) noteReplaced(ctx context.Context, matches []match) error {
	masked := tx.masked(tx.allColumns())
	if len(masked) == 0 {
		return nil
	}
	read := tx.needed(masked)
	for _, m := range matches {
		file, err := datafile.Open(ctx, tx.scope, m.add)
		if err != nil {
			return err
		}
		file = m.in(file)
		for batch, err := range file.Batches(ctx, datafile.Project(tx.def, read), file.RowGroups()) {
			if err != nil {
				return err
			}
			rows := placed(batch, read, len(tx.def.Fields))
			if more, err := tx.policy.Echoes().Replaced(ctx, rows.Columns, rows.Len); !more {
				return tx.harmless(err)
			}
		}
	}
	return nil
}

// checkEchoes refuses a change that has written back what a mask shows.
func (tx *Tx) checkEchoes(ctx context.Context) error {
	if tx.policy == nil {
		return nil
	}
	if err := tx.policy.Echoes().Verdict(); err != nil {
		return tx.harmless(tx.policy.Refuse(ctx, err))
	}
	return nil
}
