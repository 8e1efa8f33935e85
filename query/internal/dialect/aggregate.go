package dialect

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// An aggregateFunction binds a call that has an allowed number of arguments.
type aggregateFunction struct {
	least, most int
	bind        func(g *group, args []*expr.Term) *expr.Term
	ordered     bool // takes WITHIN GROUP
	skipsNulls  bool // takes IGNORE NULLS
}

// A group is the rows of one aggregate call, of which a function may ask
// several of DuckDB's aggregates.
type group struct {
	*translation
	filter *expr.Term // or nil
	over   string     // " OVER (…)", or ""
	try    bool       // a result that its type does not hold is NULL
}

func (t *translation) aggregate(over string) *expr.Term {
	call, f := t.at, aggregates[t.at.Text]
	switch {
	case f.bind == nil:
		return t.fail("%s is not an aggregate function", syntax.QuoteName(call.Text))
	case call.Nulls != "" && !f.skipsNulls:
		return t.fail("%s takes no IGNORE NULLS or RESPECT NULLS", call.Text)
	case call.WithinGroup != nil && !f.ordered:
		return t.fail("%s takes no WITHIN GROUP", call.Text)
	case call.Text == "count" && len(call.Args) == 0:
		return t.fail("count needs an argument, such as *")
	case !t.checkCount(f.least, f.most):
		return t.keep(nil, nil)
	}
	g := &group{translation: t, over: over}
	if call.Filter != nil {
		g.filter = t.condition(call.Filter)
	}
	var args []*expr.Term
	if !countsRows(call) {
		args = t.bindAll(call.Args)
	}
	for _, arg := range args {
		if call.Distinct && !expr.Orderable(arg.Type()) {
			t.fail("DISTINCT cannot take %s", expr.TypeName(arg.Type()))
		}
		if over == "" && len(t.volatileLeaves(arg)) > 0 {
			t.fail("%s cannot take a random value; compute it in a subquery", call.Text)
		}
	}
	if t.err != nil {
		return t.keep(nil, nil)
	}
	return f.bind(g, args)
}

func countsRows(call *syntax.Node) bool {
	return call.Text == "count" && !call.Distinct && len(call.Args) == 1 && call.Args[0].Kind == syntax.Star && len(call.Args[0].Path)+len(call.Args[0].Args) == 0
}

// where gives the group's rows for which a condition also holds.
func (g *group) where(condition *expr.Term) *group {
	if g.filter != nil {
		condition = g.operator("and", g.filter, condition)
	}
	return &group{g.translation, condition, g.over, g.try}
}

func (g *group) trying() *group { return &group{g.translation, g.filter, g.over, true} }

func (g *group) notNull(arg *expr.Term) *expr.Term { return g.call("isnotnull", arg) }

// fold calls an aggregate of DuckDB's, with the call's DISTINCT.
func (g *group) fold(typ arrow.DataType, name string, args ...*expr.Term) *expr.Term {
	format := verbs(len(args), ", ")
	if g.at.Distinct {
		format = "DISTINCT " + format
	}
	return g.foldAs(typ, name+"("+format+")", args...)
}

// foldAs is fold for a format of the whole call.
func (g *group) foldAs(typ arrow.DataType, format string, args ...*expr.Term) *expr.Term {
	parts := g.writeAll(args)
	if g.filter != nil {
		filter := g.holds(g.filter)
		for i, part := range parts {
			if part.fallible && !filter.volatile { // DuckDB computes the arguments of every row
				parts[i] = g.format("CASE WHEN %s THEN %s END", filter, part)
			}
		}
		format, parts = format+" FILTER (WHERE %s)", append(slices.Clip(parts), filter)
	}
	f := g.format(format, parts...)
	g.foldsFallible = g.foldsFallible || f.fallible
	sql := castFormat(f.sql+g.over, typ)
	if g.try {
		sql = "TRY_" + sql
	}
	return g.leaf(typ, &fragment{sql: sql, volatile: f.volatile})
}

// number casts text and NULL to double, and refuses what is not a number.
func (g *group) number(arg *expr.Term) *expr.Term {
	if types.IsNumber(arg.Type()) {
		return arg
	}
	return g.coerce(arg, doubleType)
}

// flag reports whether the optional argument at an index is TRUE.
func (t *translation) flag(args []*expr.Term, index int) bool {
	if index >= len(args) {
		return false
	}
	value, ok := args[index].Value().(bool)
	if !ok {
		t.fail("argument %d of %s must be TRUE or FALSE", index+1, t.at.Text)
	}
	return value
}
