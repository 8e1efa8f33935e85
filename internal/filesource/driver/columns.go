package driver

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// Without gives the columns for which drop is false, and the new place of each old one.
func Without(columns *arrow.Schema, drop func(i int, f arrow.Field) bool) (*arrow.Schema, []int) {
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

// Positional gives the columns that a file without names holds, in order.
func Positional(columns *arrow.Schema) *arrow.Schema {
	if given, _ := Without(columns, func(_ int, f arrow.Field) bool { return types.IsComputed(f) }); given.NumFields() > 0 {
		return given
	}
	return columns
}

// LeaveDefaults takes out the columns that no field of a file fills and that have a default,
// are generated or are identities: a table fills those only if a batch comes without them.
// Targets are the fields' columns, before and after.
func LeaveDefaults(columns *arrow.Schema, targets []int) (*arrow.Schema, []int) {
	filled := make([]bool, columns.NumFields())
	for _, column := range targets {
		if column >= 0 {
			filled[column] = true
		}
	}
	kept, places := Without(columns, func(i int, f arrow.Field) bool { return !filled[i] && types.FillsItself(f) })
	targets = slices.Clone(targets)
	for i, column := range targets {
		if column >= 0 {
			targets[i] = places[column]
		}
	}
	return kept, targets
}

// A Selection is the columns that a reader uses. The zero value is all of them.
type Selection struct {
	Only   []string // nil for all; see Select
	Except []string
	find   func(string) int // among Only
}

// Select returns the Selection of only some columns.
func Select(only []string) Selection {
	return Selection{Only: append([]string{}, only...), find: types.Finder(only)}
}

func (s Selection) Takes(column string) bool {
	return (s.Only == nil || s.find(column) >= 0) && IndexFold(s.Except, column) < 0
}

// Of leaves the other columns out.
func (s Selection) Of(columns *arrow.Schema) *arrow.Schema {
	kept, _ := Without(columns, func(_ int, f arrow.Field) bool { return !s.Takes(f.Name) })
	return kept
}

// AnyText is a column that takes whatever CSV and JSON hold.
func AnyText(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}

// IndexFold finds a name in any case, or returns -1.
func IndexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// WithFields returns columns with each of fields in the place of its namesake, or at the end.
func WithFields(columns *arrow.Schema, fields []arrow.Field) *arrow.Schema {
	if len(fields) == 0 {
		return columns
	}
	all, find := columns.Fields(), types.Finder(types.ColumnNames(columns))
	for _, f := range fields {
		if i := find(f.Name); i >= 0 {
			all[i] = f
		} else {
			all = append(all, f)
		}
	}
	return arrow.NewSchema(all, nil)
}

// TextSchema gives each name a column of any text.
func TextSchema(names []string) *arrow.Schema {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = AnyText(name)
	}
	return arrow.NewSchema(fields, nil)
}
