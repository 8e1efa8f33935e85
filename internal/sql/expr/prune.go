package expr

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Bounds say what is known of a column's values in some rows. The zero value knows nothing.
type Bounds struct {
	// Min and Max enclose the values that are not null, with NaN above all
	// others. They are values of package arrays; nil is unknown.
	Min, Max any
	// NoNulls and AllNull are both false if neither is known.
	NoNulls, AllNull bool
	// Exact says that every row holds Min, as with a partition value.
	Exact bool
}

// A Column is a top-level column, or a struct field below one.
type Column struct {
	Index  int
	Fields []int // the index at each level; not to be changed
}

// MayMatch is false only if no row within the bounds makes the predicate TRUE.
func (e *Expr) MayMatch(bounds func(Column) Bounds) bool {
	return !isBoolean(e.Type()) && !isNull(e.Type()) || e.pruner(bounds).outcomes(e.root)&canBeTrue != 0
}

// MustMatch is true only if every row within the bounds makes the predicate
// TRUE, or fails in a part that the result does not depend on.
func (e *Expr) MustMatch(bounds func(Column) Bounds) bool {
	return isBoolean(e.Type()) && e.pruner(bounds).outcomes(e.root) == canBeTrue
}

// only gives the value of every row, if they all have one.
func (b Bounds) only(t arrow.DataType) (value any, ok bool) {
	if b.AllNull {
		return nil, true
	}
	return b.Min, b.Exact && represents(t, b.Min)
}

// represents reports whether a value has the Go type that stands for t.
func represents(t arrow.DataType, value any) bool {
	switch value.(type) {
	case int64:
		return isInteger(t) || isDatetime(t)
	case float64:
		return isFloat(t)
	case string:
		return isString(t) || isBinary(t)
	case decimal:
		return isDecimal(t)
	case bool:
		return isBoolean(t)
	}
	return false
}

// exactly gives the bounds of one value, which may be null.
func exactly(value any) Bounds {
	return Bounds{Min: value, Max: value, NoNulls: value != nil, AllNull: value == nil}
}

// outcomes is a set of results that includes every one a predicate can have.
type outcomes uint8

const (
	canBeTrue outcomes = 1 << iota
	canBeFalse
	canBeNull
)

func possible(yes, no, null bool) outcomes { return outcomes(bit(yes) | bit(no)<<1 | bit(null)<<2) }

func (o outcomes) not() outcomes { return o&canBeNull | o&canBeTrue<<1 | o&canBeFalse>>1 }

func (o outcomes) and(other outcomes) outcomes {
	both, either := o&other, o|other
	return both&canBeTrue | either&canBeFalse | possible(false, false, either&canBeNull != 0 && o != canBeFalse && other != canBeFalse)
}

// A pruner reasons about nodes from the bounds of their columns.
type pruner struct {
	*Expr
	given func(Column) Bounds
	// These have what was found for shared nodes, and are nil if there are none.
	outcomesOf map[*node]outcomes
	boundsOf   map[*node]Bounds
	knownOf    map[*node]bool
}

func (e *Expr) pruner(given func(Column) Bounds) *pruner {
	p := &pruner{Expr: e, given: given}
	if e.shared != nil {
		p.outcomesOf, p.boundsOf, p.knownOf = map[*node]outcomes{}, map[*node]Bounds{}, map[*node]bool{}
	}
	return p
}

// once finds something about a node, and about a shared one only the first time.
func once[T any](p *pruner, n *node, found map[*node]T, find func(*pruner, *node) T) T {
	if !p.shared[n] {
		return find(p, n)
	}
	result, ok := found[n]
	if !ok {
		result = find(p, n)
		found[n] = result
	}
	return result
}

func (p *pruner) outcomes(n *node) outcomes { return once(p, n, p.outcomesOf, (*pruner).findOutcomes) }
func (p *pruner) bounds(n *node) Bounds     { return once(p, n, p.boundsOf, (*pruner).findBounds) }
func (p *pruner) known(n *node) bool        { return once(p, n, p.knownOf, (*pruner).findKnown) }

func (p *pruner) findOutcomes(n *node) outcomes {
	switch n.op {
	case opAnd, opOr:
		return p.connect(n)
	case opNot:
		return p.outcomes(n.args[0]).not()
	case opIsNull:
		x := p.bounds(n.args[0])
		return possible(!x.NoNulls, !x.AllNull, false)
	case opCompare, opSame, opIn, opLike:
		if !isNested(n.args[0].typ) {
			return p.test(n)
		}
	}
	x := p.bounds(n)
	if x.AllNull {
		return canBeNull
	}
	return possible(x.Max != false, x.Min != true, !x.NoNulls)
}

func (p *pruner) connect(n *node) outcomes {
	all := canBeTrue
	for i := 0; i < len(n.args) && all != canBeFalse; i++ {
		if next := p.outcomes(n.args[i]); n.op == opAnd {
			all = all.and(next)
		} else {
			all = all.and(next.not())
		}
	}
	if n.op == opOr {
		return all.not()
	}
	return all
}

// test gives the outcomes of a comparison, IN or LIKE.
func (p *pruner) test(n *node) outcomes {
	x, y := p.bounds(n.args[0]), Bounds{NoNulls: true}
	if len(n.args) > 1 {
		y = p.bounds(n.args[1])
	}
	var yes, no bool
	switch {
	case x.AllNull || y.AllNull:
	case n.op == opIn:
		yes, no = amongItems(x, n.items)
	case n.op == opLike:
		yes, no = n.pattern.within(x)
	case n.op == opSame:
		order := orderings(x, y)
		yes, no = order&equal != 0, order != equal
	default:
		order := orderings(x, y)
		yes, no = order&n.accept != 0, order&^n.accept != 0
	}
	if n.op == opSame {
		return possible(yes || !x.NoNulls && !y.NoNulls, no || !x.NoNulls && !y.AllNull || !y.NoNulls && !x.AllNull, false)
	}
	return possible(yes, no, !x.NoNulls || !y.NoNulls)
}

// orderings gives the ways in which values within two bounds can compare.
func orderings(x, y Bounds) ordering {
	lowest, highest := -1, 1
	if x.Min != nil && y.Max != nil {
		lowest = compareValues(x.Min, y.Max)
	}
	if x.Max != nil && y.Min != nil {
		highest = compareValues(x.Max, y.Min)
	}
	return ordering(bit(lowest < 0) | bit(lowest <= 0 && highest >= 0)<<1 | bit(highest > 0)<<2)
}

func (b Bounds) onePoint() bool {
	return b.Min != nil && b.Max != nil && compareValues(b.Min, b.Max) == 0
}

func amongItems(x Bounds, items []any) (yes, no bool) {
	first := 0
	if x.Min != nil {
		first, _ = slices.BinarySearchFunc(items, x.Min, compareValues)
	}
	yes = first < len(items) && (x.Max == nil || compareValues(items[first], x.Max) <= 0)
	return yes, !yes || !x.onePoint()
}

// within relies on the texts with one prefix being adjacent in the order.
func (p *likePattern) within(x Bounds) (yes, no bool) {
	low, _ := x.Min.(string)
	if x.onePoint() {
		yes = p.matcher(&meter{ctx: context.Background()})(low)
		return yes, !yes
	}
	high, bounded := x.Max.(string)
	yes = (low <= p.prefix || strings.HasPrefix(low, p.prefix)) && (!bounded || high >= p.prefix)
	return yes, !p.onlyPrefix || !strings.HasPrefix(low, p.prefix) || !strings.HasPrefix(high, p.prefix)
}

// findBounds gives true bounds of a node's values, of the right Go type. It does not set Exact.
func (p *pruner) findBounds(n *node) Bounds {
	switch {
	case n.op == opConstant:
		null := n.isNullConstant()
		return Bounds{Min: n.value, Max: n.value, NoNulls: !null, AllNull: null}
	case n.column != nil:
		return p.column(n)
	case n.monotone != nil:
		return through(n, p.bounds(n.args[0]))
	case p.known(n):
		m := &meter{ctx: p.ctx}
		defer m.release()
		result, err := (&frame{meter: m, rows: 1, exact: p.given, shared: p.shared}).eval(n, nil)
		if err != nil {
			return Bounds{}
		}
		return p.bounds(&node{op: opConstant, constant: result, value: valueAt(result, 0)})
	case n.pads:
		return paddedBounds(p.bounds(n.args[0]))
	case n.op == opAnd || n.op == opOr || n.op == opNot || n.op == opIsNull ||
		(n.op == opCompare || n.op == opSame || n.op == opIn || n.op == opLike) && !isNested(n.args[0].typ):
		o := p.outcomes(n)
		return Bounds{Min: o&canBeFalse == 0, Max: o&canBeTrue != 0, NoNulls: o&canBeNull == 0, AllNull: o == canBeNull}
	}
	return Bounds{AllNull: n.op.strict() && slices.ContainsFunc(n.args, func(arg *node) bool { return p.bounds(arg).AllNull })}
}

func (p *pruner) column(n *node) Bounds {
	given := p.given(*n.column)
	if value, ok := given.only(n.typ); ok {
		return exactly(value)
	}
	x := Bounds{NoNulls: given.NoNulls}
	if represents(n.typ, given.Min) {
		x.Min = given.Min
	}
	if represents(n.typ, given.Max) {
		x.Max = given.Max
	}
	if x.Min != nil && x.Max != nil && compareValues(x.Min, x.Max) > 0 { // damaged statistics
		return Bounds{}
	}
	return x
}

// through maps the bounds of a monotone function's argument to those of its result.
func through(n *node, x Bounds) Bounds {
	image := func(value any) any {
		if value != nil {
			if mapped, err := n.monotone(value); err == nil {
				return mapped
			}
		}
		return nil
	}
	y := Bounds{Min: image(x.Min), Max: image(x.Max), AllNull: x.AllNull}
	y.NoNulls = x.NoNulls && (n.total || y.Min != nil && y.Max != nil)
	return y
}

// findKnown reports whether every column below a node has one value.
func (p *pruner) findKnown(n *node) bool {
	if n.column != nil {
		_, ok := p.given(*n.column).only(n.typ)
		return ok
	}
	for _, arg := range n.args {
		if !p.known(arg) {
			return false
		}
	}
	return true
}
