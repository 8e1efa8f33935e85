package dialect

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A windowFunction is one that is no aggregate. All need an ORDER BY.
type windowFunction struct {
	least, most int
	bind        func(g *group, args []*expr.Term) *expr.Term
	framed      bool // takes any frame
	skipsNulls  bool // takes IGNORE NULLS
}

func windowTable() map[string]windowFunction {
	ranks := func(typ arrow.DataType) windowFunction {
		return windowFunction{bind: func(g *group, _ []*expr.Term) *expr.Term { return g.fold(typ, g.at.Text) }}
	}
	return map[string]windowFunction{
		"row_number": ranks(intType), "rank": ranks(intType), "dense_rank": ranks(intType),
		"percent_rank": ranks(doubleType), "cume_dist": ranks(doubleType),

		"lag":  {least: 1, most: 3, skipsNulls: true, bind: neighbour},
		"lead": {least: 1, most: 3, skipsNulls: true, bind: neighbour},
		"ntile": {least: 1, most: 1, bind: func(g *group, args []*expr.Term) *expr.Term {
			return g.foldAs(intType, fmt.Sprintf("ntile(%d)", g.positive(args[0], "number of buckets")))
		}},
		"nth_value": {least: 2, most: 2, framed: true, skipsNulls: true, bind: func(g *group, args []*expr.Term) *expr.Term {
			return g.foldAs(args[0].Type(), fmt.Sprintf("nth_value(%%s, %d%s)", g.positive(args[1], "offset"), g.ignoreNulls()), args[0])
		}},
	}
}

func (t *translation) positive(arg *expr.Term, what string) int64 {
	value := t.integer(arg, what)
	if value < 1 {
		t.fail("the %s of %s must be positive", what, t.at.Text)
	}
	return value
}

func (t *translation) ignoreNulls() string {
	if t.at.Nulls == "ignore" {
		return " IGNORE NULLS"
	}
	return ""
}

// neighbour is lag or lead.
func neighbour(g *group, args []*expr.Term) *expr.Term {
	typ, offset := args[0].Type(), int64(1)
	if len(args) > 1 {
		offset = g.integer(g.coerce(args[1], intType), "offset")
	}
	fallback := g.null(typ)
	if len(args) > 2 {
		if typ.ID() == arrow.NULL {
			typ = args[2].Type()
		}
		fallback = g.coerce(args[2], typ)
	}
	return g.foldAs(typ, fmt.Sprintf("%s(%%s, %d, %%s%s)", g.at.Text, offset, g.ignoreNulls()), g.cast(args[0], typ), fallback)
}

func (t *translation) window() *expr.Term {
	call, f := t.at, windowFunctions[t.at.Text]
	switch {
	case !IsBuiltin(call.Text):
		return t.unknownFunction()
	case f.bind == nil && !IsAggregate(call.Text):
		return t.fail("%s takes no OVER", call.Text)
	case call.Distinct || call.Filter != nil:
		return t.fail("a window function takes no DISTINCT or FILTER")
	case f.bind == nil:
		return t.aggregate(t.over())
	case len(call.Over.OrderBy) == 0:
		return t.fail("%s needs an ORDER BY in its window", call.Text)
	case call.Over.Frame != nil && !f.framed && !isRankingFrame(call):
		return t.failAt(call.Over.Frame.Offset, "%s takes no such frame", call.Text)
	case call.Nulls != "" && !f.skipsNulls || call.WithinGroup != nil:
		return t.fail("%s takes no IGNORE NULLS, RESPECT NULLS or WITHIN GROUP", call.Text)
	case !t.checkCount(f.least, f.most):
		return t.keep(nil, nil)
	}
	return f.bind(&group{translation: t, over: t.over()}, t.bindAll(call.Args))
}

// isRankingFrame reports whether a frame is the one that ranks have anyway.
func isRankingFrame(call *syntax.Node) bool {
	frame := call.Over.Frame
	return call.Text != "lag" && call.Text != "lead" && frame.From.Kind == syntax.UnboundedPreceding && frame.To.Kind == syntax.CurrentRow
}

// orderBy gives the format of an ORDER BY clause, or "", and the keys for it.
func (t *translation) orderBy(items []*syntax.SortItem) (format string, keys []*expr.Term) {
	if len(items) == 0 {
		return "", nil
	}
	formats := make([]string, len(items))
	for i, item := range items {
		keys = append(keys, t.sortKey(t.bind(item.Expr)))
		formats[i] = "%s" + direction(item)
	}
	return " ORDER BY " + strings.Join(formats, ", "), keys
}

func direction(item *syntax.SortItem) string {
	text := " ASC"
	if item.Descending {
		text = " DESC"
	}
	if item.NullsFirst {
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

// over writes the OVER clause of the call being bound.
func (t *translation) over() string {
	window, format := t.at.Over, ""
	partition := t.bindAll(window.PartitionBy)
	for _, key := range partition {
		if !expr.Orderable(key.Type()) {
			t.failAt(window.Offset, "PARTITION BY cannot take %s", expr.TypeName(key.Type()))
		}
	}
	if len(partition) > 0 {
		format = "PARTITION BY " + verbs(len(partition), ", ")
	}
	order, keys := t.orderBy(window.OrderBy)
	var frame string
	if window.Frame != nil {
		frame = t.frame(window.Frame, keys)
	}
	return " OVER (" + t.format(format+order, t.writeAll(append(partition, keys...))...).sql + frame + ")"
}

var boundWords = map[syntax.BoundKind]string{
	syntax.UnboundedPreceding: "UNBOUNDED PRECEDING", syntax.Preceding: " PRECEDING", syntax.CurrentRow: "CURRENT ROW",
	syntax.Following: " FOLLOWING", syntax.UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func (t *translation) frame(frame *syntax.Frame, keys []*expr.Term) string {
	from, to := frame.From.Kind, frame.To.Kind
	unbounded := from == syntax.UnboundedPreceding && to == syntax.UnboundedFollowing
	switch {
	case from > to || from == syntax.UnboundedFollowing || to == syntax.UnboundedPreceding:
		t.failAt(frame.Offset, "the frame ends before it starts")
	case frame.Range && len(keys) == 0 && !unbounded:
		t.failAt(frame.Offset, "a RANGE frame needs an ORDER BY")
	}
	var bounds [2]string
	for i, bound := range []syntax.Bound{frame.From, frame.To} {
		if bounds[i] = boundWords[bound.Kind]; bound.Distance != nil && t.err == nil {
			bounds[i] = t.distance(bound.Distance, frame.Range, keys) + bounds[i]
		}
	}
	if frame.Range {
		return " RANGE BETWEEN " + bounds[0] + " AND " + bounds[1]
	}
	return " ROWS BETWEEN " + bounds[0] + " AND " + bounds[1]
}

// distance writes how far a frame reaches, in rows or else in the values of its one key.
func (t *translation) distance(n *syntax.Node, inValues bool, keys []*expr.Term) string {
	distance := t.bind(n)
	typ := distance.Type()
	count, _ := distance.Value().(int64)
	if distance.Value() == nil || count < 0 || types.IsNumber(typ) && t.operator("<", distance, t.literal(syntax.Number, "0")).Value() == true {
		t.failAt(n.Offset, "a frame's distance must be a constant that is not negative")
		return ""
	}
	if !inValues {
		return fmt.Sprint(t.integer(distance, "frame's distance"))
	}
	key := keys[0].Type()
	dated := key.ID() == arrow.DATE32 || key.ID() == arrow.TIMESTAMP
	duration, _ := typ.(*arrow.DurationType)
	switch {
	case len(keys) > 1:
		t.failAt(n.Offset, "a RANGE frame with a distance needs an ORDER BY of one key")
	case types.IsNumber(key) && types.IsNumber(typ) && (isInteger(typ) || !isInteger(key)):
		return t.write(t.cast(distance, key)).sql
	case key.ID() == arrow.DATE32 && isInteger(typ):
		return fmt.Sprintf("to_days(%d)", count)
	case dated && typ.ID() == arrow.INTERVAL_MONTHS:
		return fmt.Sprintf("to_months(%d)", count)
	case dated && duration != nil && duration.Unit == arrow.Second:
		return fmt.Sprintf("to_seconds(%d)", count)
	case dated && duration != nil:
		return fmt.Sprintf("to_microseconds(%d)", count)
	default:
		t.failAt(n.Offset, "a RANGE frame over %s cannot have a distance of %s", expr.TypeName(key), expr.TypeName(typ))
	}
	return ""
}
