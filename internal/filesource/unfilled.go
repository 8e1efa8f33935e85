package filesource

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// A Delta table fills in a column with a default, a generated column or an
// identity only if a batch comes without it. A null would be taken for a value.

// without gives the columns for which drop is false, and the new place of each old one.
func without(columns *arrow.Schema, drop func(i int, f arrow.Field) bool) (*arrow.Schema, []int) {
	var kept []arrow.Field
	places := make([]int, columns.NumFields())
	for i, f := range columns.Fields() {
		if places[i] = len(kept); !drop(i, f) {
			kept = append(kept, f)
		}
	}
	if len(kept) == len(places) {
		return columns, places
	}
	return arrow.NewSchema(kept, nil), places
}

// positional gives the columns that a file without names holds, in order.
func positional(columns *arrow.Schema) *arrow.Schema {
	if given, _ := without(columns, func(_ int, f arrow.Field) bool { return types.IsComputed(f) }); given.NumFields() > 0 {
		return given
	}
	return columns
}

// leaveUnfilled takes out the columns that the table fills itself and no field
// of a file does. Targets are the fields' columns, before and after.
func leaveUnfilled(columns *arrow.Schema, targets []int) (*arrow.Schema, []int) {
	kept, places := without(columns, func(i int, f arrow.Field) bool { return types.FillsItself(f) && !slices.Contains(targets, i) })
	targets = slices.Clone(targets)
	for i, column := range targets {
		if column >= 0 {
			targets[i] = places[column]
		}
	}
	return kept, targets
}

// withoutRules is for a reader whose batches must all have one schema.
func withoutRules(columns *arrow.Schema) *arrow.Schema {
	fields := columns.Fields()
	if !slices.ContainsFunc(fields, types.FillsItself) {
		return columns
	}
	for i, f := range fields {
		if types.FillsItself(f) {
			fields[i].Metadata = arrow.Metadata{}
		}
	}
	return arrow.NewSchema(fields, nil)
}
