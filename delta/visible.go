package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/filter"
	"github.com/levee/levee/delta/internal/join"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/parquet/pqread"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// Every change finds its rows by pick, which is where a policy applies. From there on a row is
// a position in a file, and moves with its stored values. So a row that the filter hides is
// to a change like one that its predicate does not match.

// restrict puts an operation on the visible rows of a protected table under the policy of its base.
func (tx *Tx) restrict(ctx context.Context, op seam.Op) (err error) {
	if t := tx.table; t.isProtected() && op.Does == seam.ChangesVisibleRows {
		stored := t.stored(tx.scope)
		tx.policy, err = t.guard.Restrict(ctx, stored, &Snapshot{stored, tx.base.state, tx.base.def})
	}
	return err
}

// A search says which rows of a file to pick.
type search struct {
	// stored is tested while the file is read. Under a policy it must come from split, as it holds
	// most of the filter. Whether the rest meets a row then depends on that row, and not on its neighbours.
	stored *filter.Filter
	// choose, unless it is nil, gets columns of the visible rows as the caller sees them.
	choose  func(join.Rows) ([]int32, error)
	columns []int
	width   int // of choose's rows, if that is more than the table's
}

// split divides a predicate into what is tested on statistics and stored rows, and what
// must wait for the policy. Each may be nil, which matches all.
func (tx *Tx) split(predicate *expr.Expr) (stored, late *expr.Expr) {
	if tx.policy == nil {
		return predicate, nil
	}
	return tx.policy.Split(predicate)
}

func (tx *Tx) hidesRows() bool { return tx.policy != nil && tx.policy.FiltersRows() }

// hasRemainder reports whether the filter may hide a row that has passed a search's stored.
func (tx *Tx) hasRemainder() bool { return tx.policy != nil && tx.policy.HasRemainder() }

// masked lists those of some columns that the caller does not see as they are stored.
func (tx *Tx) masked(columns []int) []int {
	if tx.policy == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return !tx.policy.HidesColumn(column) })
}

// needed lists the columns to read, so that the caller can be shown some.
func (tx *Tx) needed(columns []int) []int {
	if tx.policy == nil {
		return columns
	}
	return tx.policy.Needs(columns)
}

// pick gives the positions of the rows that a search finds in some row groups of a file.
func (tx *Tx) pick(ctx context.Context, file *datafile.Reader, groups []int, s search) (*dv.Rows, error) {
	picked, read := new(dv.Rows), tx.needed(s.columns)
	test, err := s.stored.Rows(file.Add(), nil)
	if err != nil || len(groups) == 0 {
		return picked, err
	}
	cursor, err := file.Cursor(datafile.Project(tx.def, read), groups, test)
	if err != nil {
		return nil, err
	}
	var positions []uint64
	for batch, err := range pqread.Drain(ctx, cursor) {
		if ofPredicate, ok := errors.AsType[seam.Harmless](err); ok { // a policy lets none that can fail meet a hidden row
			return nil, tx.harmless(predicateError{ofPredicate.Err})
		} else if err != nil {
			return nil, err
		}
		chosen, err := tx.chooseAmong(ctx, placed(batch, read, max(s.width, len(tx.def.Fields))), s)
		if err != nil {
			return nil, tx.harmless(err)
		}
		positions = positions[:0]
		for _, row := range chosen {
			positions = append(positions, uint64(batch.Position(row)))
		}
		picked.AddMany(positions)
	}
	return picked, nil
}

// placed puts the first columns of a batch in the given places.
func placed(batch arrow.RecordBatch, places []int, width int) join.Rows {
	rows := join.Rows{Columns: make([]arrow.Array, width), Len: int(batch.NumRows())}
	for i, place := range places {
		rows.Columns[place] = batch.Column(i)
	}
	return rows
}

func (tx *Tx) chooseAmong(ctx context.Context, rows join.Rows, s search) (visible []int32, err error) {
	if tx.hasRemainder() {
		if visible, err = tx.policy.Passing(ctx, rows.Columns, rows.Len); err != nil || len(visible) == 0 {
			return nil, err
		}
		rows = rows.Keep(visible)
	}
	var chosen []int32
	if s.choose == nil {
		chosen = arrays.Sequence(rows.Len)
	} else if err = tx.mask(ctx, rows, tx.masked(s.columns)); err == nil {
		chosen, err = s.choose(rows)
	}
	if err != nil || visible == nil {
		return chosen, err
	}
	return join.Pick(visible, chosen), nil
}

// mask replaces some masked columns of visible rows by what the caller sees of them.
func (tx *Tx) mask(ctx context.Context, rows join.Rows, masked []int) error {
	if len(masked) == 0 {
		return nil
	}
	shown, err := tx.policy.Mask(ctx, rows.Columns, rows.Len, masked)
	if err != nil {
		return err
	}
	for _, column := range masked {
		rows.Columns[column] = shown[column]
	}
	return nil
}

// dependsOn reports whether the transaction has read a file, or would have, given that its
// statistics allow that. Under a filter those are of hidden rows too, so there the visible rows decide.
func (tx *Tx) dependsOn(ctx context.Context, add *action.Add) bool {
	if !tx.hidesRows() {
		return true
	}
	file, err := datafile.Open(ctx, tx.scope, add)
	return err != nil || slices.ContainsFunc(tx.reads.filters, func(f *filter.Filter) bool {
		rows, err := tx.pick(ctx, file, f.RowGroups(file), search{stored: f})
		return err != nil || !rows.IsEmpty()
	})
}

// harmless marks an error that comes of what the caller gave, or of values that it sees.
// Of any other, the guard of a protected table shows only the kind.
func (tx *Tx) harmless(err error) error {
	if err == nil || tx.policy == nil || errors.As(err, new(withheld)) {
		return err
	}
	return seam.Harmless{Err: err}
}

// withheld is an error over stored values, which no caller on its way out may call harmless.
type withheld struct{ error }

func (w withheld) Unwrap() error { return w.error }
