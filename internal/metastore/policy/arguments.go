package policy

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// Arguments lists the columns that the functions get, in lower case, each with its parameter's type.
func (r *Rules) Arguments() (all []Parameter) {
	add := func(f Function, columns []string) {
		for i, name := range columns[:min(len(columns), len(f.Parameters))] {
			all = append(all, Parameter{nameKey(name), f.Parameters[i].Type})
		}
	}
	if r.Filter != nil {
		add(r.Filter.Function, r.Filter.Columns)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Masks)) {
		add(r.Masks[name].Function, append([]string{name}, r.Masks[name].Columns...))
	}
	return all
}

// Retyped names an argument that gets another type than its parameter has, which may not
// hold its values, or gives "". names has those of the columns after the change.
func (r *Rules) Retyped(before, after *arrow.Schema, names map[string]string) string {
	for _, argument := range r.Arguments() {
		from, to := columnIndex(before, argument.Name), columnIndex(after, names[argument.Name])
		if from < 0 || to < 0 {
			continue
		}
		now := types.TypeName(after.Field(to).Type)
		if taken, err := syntax.ParseType(argument.Type); now != types.TypeName(before.Field(from).Type) && (err != nil || now != types.TypeName(taken.Arrow())) {
			return argument.Name
		}
	}
	return ""
}
