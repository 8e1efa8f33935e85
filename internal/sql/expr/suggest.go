package expr

import (
	"cmp"
	"maps"
	"slices"

	"github.com/levee/levee/internal/editdistance"
	"github.com/levee/levee/internal/sql/syntax"
)

// IsFunction reports whether a name in lower case is a built-in function.
func IsFunction(name string) bool { return functions[name].bind != nil }

// FunctionNames lists the built-in functions in order.
func FunctionNames() []string { return slices.Sorted(maps.Keys(functions)) }

// UnknownFunction is the message for a name that is no function. It suggests
// the nearest of the built-in ones and the others, if that is near.
func UnknownFunction(name string, others []string) string {
	message := "unknown function " + syntax.QuoteName(name)
	nearest, limit := "", min(len(name)/3+1, 3)
	for _, known := range slices.Sorted(slices.Values(append(FunctionNames(), others...))) {
		if len(name) > len(known)+limit {
			continue
		}
		if distance := editdistance.Between(name, known); distance <= limit {
			nearest, limit = known, distance-1
		}
	}
	if nearest == "" {
		return message
	}
	return message + "; did you mean " + nearest + "?"
}

// OwnName gives the name of the function that an alias stands for, and any other name as it is.
func OwnName(name string) string { return cmp.Or(aliases[name], name) }
