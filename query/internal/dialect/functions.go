package dialect

import (
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
)

const many = math.MaxInt

// A special is a scalar function that only queries have. It binds the arguments of t.at itself.
type special struct {
	least, most int
	bind        func(t *translation) *expr.Term
}

var (
	specials        map[string]special
	aggregates      map[string]aggregateFunction
	windowFunctions map[string]windowFunction
)

func init() { // the tables refer to the translation, which refers to them
	specials = map[string]special{
		"rand":   draws(doubleType, "random()"),
		"random": draws(doubleType, "random()"),
		"randn":  draws(doubleType, "(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))"),
		"uuid":   draws(stringType, "CAST(uuid() AS VARCHAR)"),
	}
	maps.Copy(specials, lambdaFunctions())
	aggregates, windowFunctions = aggregateTable(), windowTable()
}

// IsAggregate reports whether a name in lower case is an aggregate function.
func IsAggregate(name string) bool { return aggregates[name].bind != nil }

// IsBuiltin reports whether a name in lower case is a function of any kind.
func IsBuiltin(name string) bool {
	return expr.IsFunction(name) || IsAggregate(name) || specials[name].bind != nil || windowFunctions[name].bind != nil || slices.Contains(expr.SessionFunctions(), name)
}

// IsNiladic reports whether a bare name in lower case that is no column is a call.
func IsNiladic(name string) bool {
	return slices.Contains([]string{"current_date", "current_timestamp", "current_user", "session_user", "user"}, name)
}

// ownFunctions lists the functions that expr.FunctionNames does not.
func ownFunctions() []string {
	names := slices.Collect(maps.Keys(specials))
	names = slices.AppendSeq(names, maps.Keys(aggregates))
	names = slices.AppendSeq(names, maps.Keys(windowFunctions))
	return slices.Compact(slices.Sorted(slices.Values(append(names, expr.SessionFunctions()...))))
}

// draws is a function that gives each row a random value.
func draws(typ arrow.DataType, sql string) special {
	return special{0, 1, func(t *translation) *expr.Term {
		if len(t.at.Args) > 0 {
			return t.fail("%s takes no seed: its values could not be Spark's, or the same twice", t.at.Text)
		}
		return t.leaf(typ, &fragment{sql: sql, volatile: true})
	}}
}

// Builtins lists the functions of every kind, in order.
func Builtins() []string {
	return slices.Sorted(slices.Values(append(expr.FunctionNames(), ownFunctions()...)))
}
