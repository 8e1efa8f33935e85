package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

func statisticsTable() map[string]aggregateFunction {
	table := map[string]aggregateFunction{
		"corr":              {least: 2, most: 2, bind: correlation},
		"skewness":          unary(skewness),
		"kurtosis":          ofDoubles("kurtosis_pop", 1),
		"mode":              {least: 0, most: 1, ordered: true, bind: mode},
		"percentile":        {least: 2, most: 2, bind: func(g *group, args []*expr.Term) *expr.Term { return g.percentile(args[0], args[1]) }},
		"percentile_cont":   withinGroup("quantile_cont"),
		"percentile_disc":   withinGroup("quantile_disc"),
		"approx_percentile": {least: 2, most: 3, bind: approximatePercentile},
		"median": unary(func(g *group, arg *expr.Term) *expr.Term {
			return g.percentile(arg, g.literal(syntax.Number, "0.5D"))
		}),
	}
	for _, name := range []string{"stddev_samp", "stddev_pop", "var_samp", "var_pop"} {
		table[name] = ofDoubles(name, 1)
	}
	for _, name := range []string{"covar_samp", "covar_pop", "regr_avgx", "regr_avgy"} {
		table[name] = ofDoubles(name, 2)
	}
	for _, name := range []string{"regr_slope", "regr_intercept"} {
		table[name] = regression(name)
	}
	return table
}

func (g *group) doubles(args []*expr.Term) []*expr.Term {
	for i, arg := range args {
		args[i] = g.coerce(arg, doubleType)
	}
	return args
}

func ofDoubles(name string, count int) aggregateFunction {
	return aggregateFunction{least: count, most: count, bind: func(g *group, args []*expr.Term) *expr.Term {
		return g.fold(doubleType, name, g.doubles(args)...)
	}}
}

// regression is NULL where x does not vary.
func regression(name string) aggregateFunction {
	return aggregateFunction{least: 2, most: 2, bind: func(g *group, args []*expr.Term) *expr.Term {
		args = g.doubles(args)
		return g.sql(doubleType, "CASE WHEN %s <> 0 THEN %s END", g.fold(doubleType, "regr_sxx", args...), g.fold(doubleType, name, args...))
	}}
}

// correlation is NULL for one row and, as in Spark, divides by zero if a side does not vary.
func correlation(g *group, args []*expr.Term) *expr.Term {
	args = g.doubles(args)
	moment := func(name string) *expr.Term { return g.fold(doubleType, name, args...) }
	spread := g.sql(doubleType, "CASE WHEN %s > 1 THEN sqrt(%s * %s) END", moment("regr_count"), moment("regr_sxx"), moment("regr_syy"))
	return g.operator("/", moment("regr_sxy"), spread)
}

// skewness is that of the population. DuckDB has the sample's, which it leaves undefined for two rows.
func skewness(g *group, arg *expr.Term) *expr.Term {
	arg = g.coerce(arg, doubleType)
	const format = "CASE WHEN %[1]s = 0 THEN NULL WHEN %[2]s = 2 THEN 0 ELSE %[3]s * (%[2]s - 2) / sqrt(%[2]s * (%[2]s - 1)) END"
	return g.typed(doubleType, format, g.fold(doubleType, "var_pop", arg), g.fold(doubleType, "count", arg), g.fold(doubleType, "skewness", arg))
}

// mode gives any of the most frequent values or, WITHIN GROUP, the first.
func mode(g *group, args []*expr.Term) *expr.Term {
	if len(args)+len(g.at.WithinGroup) != 1 {
		return g.fail("mode takes one argument, or one key WITHIN GROUP")
	}
	if len(args) == 1 {
		return g.fold(args[0].Type(), "mode", args[0])
	}
	arg := g.bind(g.at.WithinGroup[0].Expr)
	order, keys := g.orderBy(g.at.WithinGroup)
	return g.foldAs(arg.Type(), "mode(%s"+order+")", arg, keys[0])
}

// fractions checks a constant from 0 to 1, or an array of them, and gives the type of that many elements.
func (g *group) fractions(arg *expr.Term, element arrow.DataType) (*expr.Term, arrow.DataType) {
	var values arrow.Array
	if arg.Type().ID() == arrow.LIST {
		arg, element = g.cast(arg, types.ArrayOf(doubleType)), types.ArrayOf(element)
		if list, ok := arg.Constant().(*array.List); ok && list.IsValid(0) {
			start, end := list.ValueOffsets(0)
			values = array.NewSlice(list.ListValues(), start, end)
		}
	} else {
		arg = g.coerce(arg, doubleType)
		values = arg.Constant()
	}
	numbers, valid := values.(*array.Float64)
	for i := 0; valid && i < numbers.Len(); i++ {
		valid = numbers.IsValid(i) && numbers.Value(i) >= 0 && numbers.Value(i) <= 1
	}
	if !valid || numbers.Len() == 0 {
		g.fail("the percentage of %s must be a constant from 0 to 1, or an array of them", g.at.Text)
	}
	return arg, element
}

func (g *group) percentile(arg, fraction *expr.Term) *expr.Term {
	fraction, typ := g.fractions(fraction, doubleType)
	return g.fold(typ, "quantile_cont", g.coerce(arg, doubleType), fraction)
}

// withinGroup is f(fraction) WITHIN GROUP (ORDER BY value). The descending order is that of the negated values.
func withinGroup(name string) aggregateFunction {
	return aggregateFunction{least: 1, most: 1, ordered: true, bind: func(g *group, args []*expr.Term) *expr.Term {
		if len(g.at.WithinGroup) != 1 || g.at.Distinct {
			return g.fail("%s needs WITHIN GROUP (ORDER BY …) with one key, and no DISTINCT", g.at.Text)
		}
		key := g.at.WithinGroup[0]
		value := g.coerce(g.bind(key.Expr), doubleType)
		fraction, typ := g.fractions(g.coerce(args[0], doubleType), doubleType)
		if key.Descending {
			return g.sql(typ, "(0 - %s)", g.fold(typ, name, g.operator("-", value), fraction))
		}
		return g.fold(typ, name, value, fraction)
	}}
}

// approximatePercentile is exact, which is within any accuracy that may be asked for.
func approximatePercentile(g *group, args []*expr.Term) *expr.Term {
	arg := args[0]
	if id := arg.Type().ID(); id != arrow.DATE32 && id != arrow.TIMESTAMP {
		arg = g.number(arg)
	}
	fraction, typ := g.fractions(args[1], arg.Type())
	return g.fold(typ, "quantile_disc", arg, fraction)
}
