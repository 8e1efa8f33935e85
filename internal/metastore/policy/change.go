package policy

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/table/seam"
)

// This file has what a change of rows asks of an Enforcer.

// HidesColumn reports whether the reader may get a column other than as it is stored.
func (e *Enforcer) HidesColumn(column int) bool { return e.hidden[column] }

// Passing lists the rows that the reader may see.
func (e *Enforcer) Passing(ctx context.Context, stored []arrow.Array, rows int) ([]int32, error) {
	if e.filter == nil {
		return arrays.Sequence(rows), nil
	}
	verdicts, err := e.filter.eval(ctx, e.expanded(stored, e.filter.body), rows)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(arrays.Sequence(rows), func(row int32) bool {
		return verdicts.IsNull(int(row)) || !verdicts.(*array.Boolean).Value(int(row))
	}), nil
}

// Mask is Apply for rows that have passed the filter.
func (e *Enforcer) Mask(ctx context.Context, stored []arrow.Array, rows int, shown []int) ([]arrow.Array, error) {
	visible := make([]arrow.Array, len(stored))
	return visible, e.show(ctx, shown, stored, visible, rows)
}

// CheckUpdate fails if the filter or a mask takes both a column that an update changes and one
// that stays secret. The reader could then lift the mask, or test guesses by what it sees afterwards.
func (e *Enforcer) CheckUpdate(changed, secret []int) error {
	calls := []*boundCall{e.filter}
	for _, column := range slices.Sorted(maps.Keys(e.masks)) {
		calls = append(calls, e.masks[column])
	}
	for _, call := range calls {
		if call == nil {
			continue
		}
		used := call.body.Columns()
		set := slices.IndexFunc(used, func(column int) bool { return slices.Contains(changed, column) })
		kept := slices.IndexFunc(used, func(column int) bool { return slices.Contains(secret, column) })
		if set >= 0 && kept >= 0 {
			return &seam.MixError{Rule: call.what, Changed: e.table.Field(used[set]).Name, Secret: e.table.Field(used[kept]).Name}
		}
	}
	return nil
}
