package dialect

import (
	"maps"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

var aggregateAliases = map[string]string{
	"mean": "avg", "first_value": "first", "last_value": "last", "any_value": "first", "array_agg": "collect_list",
	"every": "bool_and", "any": "bool_or", "some": "bool_or", "string_agg": "listagg",
	"stddev": "stddev_samp", "std": "stddev_samp", "variance": "var_samp", "percentile_approx": "approx_percentile",
}

func aggregateTable() map[string]aggregateFunction {
	table := map[string]aggregateFunction{
		"count":    {least: 1, most: many, bind: count},
		"count_if": unary(func(g *group, arg *expr.Term) *expr.Term { return g.fold(bigintType, "count", g.nullUnless(arg)) }),
		"sum":      unary(sum),
		"avg":      unary(average),
		"try_sum":  unary(func(g *group, arg *expr.Term) *expr.Term { return sum(g.trying(), arg) }),
		"try_avg":  unary(func(g *group, arg *expr.Term) *expr.Term { return average(g.trying(), arg) }),
		"min":      extreme("min"),
		"max":      extreme("max"),
		"min_by":   extremeBy("min"),
		"max_by":   extremeBy("max"),
		"first":    edge("first"),
		"last":     edge("last"),
		"bool_and": logical("bool_and"),
		"bool_or":  logical("bool_or"),
		"bit_and":  bitwise("bit_and"),
		"bit_or":   bitwise("bit_or"),
		"bit_xor":  bitwise("bit_xor"),

		"collect_list": unary(func(g *group, arg *expr.Term) *expr.Term { return g.collect(arg, g.at.Distinct) }),
		"collect_set":  unary(func(g *group, arg *expr.Term) *expr.Term { return g.collect(arg, true) }),
		"listagg":      {least: 1, most: 2, ordered: true, bind: listagg},

		// The exact count is within any error that may be asked for.
		"approx_count_distinct": {least: 1, most: 2, bind: func(g *group, args []*expr.Term) *expr.Term {
			return g.foldAs(bigintType, "count(DISTINCT %s)", args[0])
		}},
	}
	maps.Copy(table, statisticsTable())
	for alias, name := range aggregateAliases {
		table[alias] = table[name]
	}
	return table
}

func unary(bind func(g *group, arg *expr.Term) *expr.Term) aggregateFunction {
	return aggregateFunction{least: 1, most: 1, bind: func(g *group, args []*expr.Term) *expr.Term { return bind(g, args[0]) }}
}

func (g *group) nullUnless(condition *expr.Term) *expr.Term {
	return g.call("if", g.coerce(condition, booleanType), g.literal(syntax.Boolean, "true"), g.null(booleanType))
}

// count counts the rows in which no argument is null.
func count(g *group, args []*expr.Term) *expr.Term {
	if len(args) < 2 {
		return g.fold(bigintType, "count", args...)
	}
	tests := make([]*expr.Term, len(args))
	for i, arg := range args {
		tests[i] = g.notNull(arg)
	}
	return g.where(g.operator("and", tests...)).fold(bigintType, "count", g.call("struct", args...))
}

func sum(g *group, arg *expr.Term) *expr.Term {
	if typ := arg.Type(); expr.HoldsInterval(typ) && !isNested(typ) {
		return g.fold(typ, "sum", arg)
	}
	arg = g.number(arg)
	if decimal, ok := arg.Type().(*arrow.Decimal128Type); ok {
		return g.fold(decimalType(decimal.Precision+10, decimal.Scale), "sum", arg)
	}
	if isInteger(arg.Type()) {
		return g.fold(bigintType, "sum", arg)
	}
	return g.fold(doubleType, "sum", g.cast(arg, doubleType))
}

func average(g *group, arg *expr.Term) *expr.Term {
	arg = g.number(arg)
	if decimal, ok := arg.Type().(*arrow.Decimal128Type); ok {
		return g.keep(g.binder.Mean(sum(g, arg), g.fold(bigintType, "count", arg), decimalType(decimal.Precision+4, decimal.Scale+4), g.at))
	}
	return g.fold(doubleType, "avg", g.cast(arg, doubleType))
}

func extreme(name string) aggregateFunction {
	return unary(func(g *group, arg *expr.Term) *expr.Term {
		if isNested(arg.Type()) {
			return g.foldAs(arg.Type(), "arg_"+name+"(%s, %s)", arg, g.sortKey(arg))
		}
		return g.foldAs(arg.Type(), name+"(%s)", arg)
	})
}

func extremeBy(name string) aggregateFunction {
	return aggregateFunction{least: 2, most: 2, bind: func(g *group, args []*expr.Term) *expr.Term {
		return g.foldAs(args[0].Type(), "arg_"+name+"_null(%s, %s)", args[0], g.sortKey(args[1]))
	}}
}

// edge is first or last.
func edge(name string) aggregateFunction {
	return aggregateFunction{least: 1, most: 2, skipsNulls: true, bind: func(g *group, args []*expr.Term) *expr.Term {
		arg, skips := args[0], g.flag(args, 1) || g.at.Nulls == "ignore"
		switch {
		case g.over != "" && skips:
			return g.foldAs(arg.Type(), name+"_value(%s IGNORE NULLS)", arg)
		case g.over != "":
			return g.foldAs(arg.Type(), name+"_value(%s)", arg)
		case skips:
			g = g.where(g.notNull(arg))
		}
		return g.fold(arg.Type(), name, arg)
	}}
}

func logical(name string) aggregateFunction {
	return unary(func(g *group, arg *expr.Term) *expr.Term {
		return g.fold(booleanType, name, g.coerce(arg, booleanType))
	})
}

func bitwise(name string) aggregateFunction {
	return unary(func(g *group, arg *expr.Term) *expr.Term {
		if !isInteger(arg.Type()) {
			return g.mismatch(arg)
		}
		return g.fold(arg.Type(), name, arg)
	})
}

// collect leaves out nulls, and is empty rather than NULL for no rows.
func (g *group) collect(arg *expr.Term, distinct bool) *expr.Term {
	typ := types.ArrayOf(arg.Type())
	if distinct && !expr.Orderable(typ) {
		return g.mismatch(arg)
	}
	format := "list(%s)"
	if distinct {
		format = "list(DISTINCT %s)"
	}
	return g.sql(typ, "coalesce(%s, "+castFormat("[]", typ)+")", g.where(g.notNull(arg)).foldAs(typ, format, arg))
}

func listagg(g *group, args []*expr.Term) *expr.Term {
	separator := g.literal(syntax.String, "")
	if len(args) > 1 {
		separator = g.call("coalesce", g.coerce(args[1], stringType), separator)
	}
	if separator.Constant() == nil {
		return g.fail("the separator of %s must be a constant", g.at.Text)
	}
	if args[0].Type().ID() == arrow.BINARY {
		return g.mismatch(args[0])
	}
	format := "string_agg(%s, %s"
	if g.at.Distinct {
		format = "string_agg(DISTINCT %s, %s"
	}
	order, keys := g.orderBy(g.at.WithinGroup)
	return g.foldAs(stringType, format+order+")", append([]*expr.Term{g.coerce(args[0], stringType), separator}, keys...)...)
}
