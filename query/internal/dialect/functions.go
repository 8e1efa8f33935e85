package dialect

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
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
		"is_member": {1, 1, membership}, "is_account_group_member": {1, 1, membership},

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
	return expr.IsFunction(name) || IsAggregate(name) || specials[name].bind != nil || windowFunctions[name].bind != nil || sessionValues[name] != nil
}

// IsNiladic reports whether a bare name in lower case that is no column is a call.
func IsNiladic(name string) bool {
	return slices.Contains([]string{"current_date", "current_timestamp", "current_user", "session_user", "user"}, name)
}

// ownFunctions lists the functions that package expr does not have.
func ownFunctions() []string {
	names := slices.Collect(maps.Keys(specials))
	names = slices.AppendSeq(names, maps.Keys(aggregates))
	names = slices.AppendSeq(names, maps.Keys(windowFunctions))
	return slices.AppendSeq(names, maps.Keys(sessionValues))
}

func userOf(o *Options) string   { return o.User }
func schemaOf(o *Options) string { return o.Schema }

var sessionValues = map[string]func(*Options) string{
	"current_user": userOf, "session_user": userOf, "user": userOf,
	"current_schema": schemaOf, "current_database": schemaOf,
	"current_catalog": func(o *Options) string { return o.Catalog },
}

func sessionConstants(opts *Options) map[string]expr.Function {
	functions := map[string]expr.Function{}
	for name, get := range sessionValues {
		value := get(opts)
		functions[name] = func(args []any) (any, error) {
			if len(args) > 0 {
				return nil, errors.New("it takes no arguments")
			}
			return value, nil
		}
	}
	return functions
}

// membership tests a group's name, which may differ from row to row.
func membership(t *translation) *expr.Term {
	group := t.coerce(t.bind(t.at.Args[0]), stringType)
	test := t.isMember
	if test == nil {
		test = func(string) bool { return false }
	}
	if name, ok := group.Value().(string); ok {
		return t.literal(syntax.Boolean, strconv.FormatBool(test(name)))
	}
	eval := func(args []arrow.Array, rows int) (arrow.Array, error) {
		groups, result := args[0].(*array.String), array.NewBooleanBuilder(memory.DefaultAllocator)
		for i := range rows {
			if groups.IsNull(i) {
				result.AppendNull()
			} else {
				result.Append(test(groups.Value(i)))
			}
		}
		return result.NewArray(), nil
	}
	name := t.kernelName("is_member", wire.Kernel{Args: []arrow.DataType{stringType}, Result: booleanType, Eval: eval})
	return t.sql(booleanType, name+"(%s)", group)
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
