package policy

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// Reveals gives what lists, for a column, the stored ones whose values the reader may get by reading it.
// Those are itself and all that it is derived from, unless a mask hides them in every row and at any time.
func (r *Rules) Reveals(table *arrow.Schema) func(column int) []int {
	timeless := *r
	timeless.timeless = true
	e, err := timeless.Compile(table)
	if err != nil {
		e = &Enforcer{} // nothing is known to be hidden
	}
	derived := r.derivations(table)
	var shown func(column int) []int
	shown = func(column int) (columns []int) {
		switch mask, d := e.masks[column], e.derived[column]; {
		case !e.hidden[column], mask != nil && mask.closed != nil:
			return withOrigins([]int{column}, derived)
		case mask != nil:
			return withOrigins(mask.body.Reveals(), derived)
		case d.formula != nil:
			for _, source := range d.sources {
				columns = append(columns, shown(source)...)
			}
			if len(columns) > 0 {
				columns = append(columns, column)
			}
		}
		return columns
	}
	return shown
}

// withOrigins adds to some columns those that they are derived from, at any remove.
func withOrigins(columns []int, derived map[int]derivation) []int {
	for i := 0; i < len(columns); i++ {
		for _, source := range derived[columns[i]].sources {
			if !slices.Contains(columns, source) {
				columns = append(columns, source)
			}
		}
	}
	return columns
}

// RawText names the columns in which a load keeps what does not fit the others.
func (s Shape) RawText(table *arrow.Schema) (names []string) {
	for column := range s.derivations(table) {
		if f := table.Field(column); !types.IsComputed(f) {
			names = append(names, f.Name)
		}
	}
	return names
}
