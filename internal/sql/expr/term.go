package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Term is a typed expression that a [Binder] made, open to a caller who
// computes some of it by other means. Its arguments have been cast to the types
// that its operation takes, and a term may be an argument more than once.
type Term node

// TermBytes is about the memory of a node once it is bound.
const TermBytes = 1 << 10

// Leaf makes a term whose values the caller has, and knows by a handle.
func Leaf(t arrow.DataType, tree *syntax.Node, handle any) *Term {
	return &Term{op: opColumn, typ: t, syntax: tree, leaf: handle}
}

// AsChar gives a leaf that compares as a char(n) column does, or for 0 as a string.
func (t *Term) AsChar(n int) *Term {
	column := *t
	column.chars = n
	return &column
}

// CharLength gives what AsChar was given, or 0 for any other term.
func (t *Term) CharLength() int { return t.chars }

// Type is the type of the result.
func (t *Term) Type() arrow.DataType { return t.typ }

// Handle gives what Leaf was given, or nil for any other term.
func (t *Term) Handle() any { return t.leaf }

// Constant gives a constant as an array of one row, or nil for any other term.
func (t *Term) Constant() arrow.Array { return t.constant }

// Settled gives the constant that a term is although it has arguments, as x + NULL
// is NULL, or else nil. No argument of such a term may raise an error.
func (t *Term) Settled() *Term { return (*Term)(t.settled) }

// Value gives a constant that is not nested as a value of package arrays, and otherwise nil.
func (t *Term) Value() any { return t.value }

// Field gives the index of the field that a "field" takes.
func (t *Term) Field() int { return t.field }

// Args gives the arguments. Those of a "case" are conditions and results in
// turn, then the ELSE; those of an "in" are the value and then its constants, unless those are many.
func (t *Term) Args() []*Term {
	const mostItems = 63
	items := t.items
	if len(items) > mostItems {
		items = nil
	}
	args := make([]*Term, 0, len(t.args)+len(items))
	for _, arg := range t.args {
		args = append(args, (*Term)(arg))
	}
	for _, item := range items {
		itemType := t.args[0].typ
		args = append(args, &Term{op: opConstant, typ: itemType, value: item, constant: single(itemType, item), syntax: t.syntax})
	}
	return args
}

var operationNames = map[op]string{
	opAnd: "and", opOr: "or", opCase: "case", opCoalesce: "coalesce", opIsNull: "is null", opSame: "<=>",
	opField: "field", opNot: "not", opIn: "in",
}

// Operation names what the term does, or is "". A name is that of a function
// (not an alias), a comparison, an operator on numbers, or one of: and, or, not,
// case, coalesce, is null, <=>, in, field, cast, negative, and like for a
// constant pattern without escapes.
func (t *Term) Operation() string {
	switch {
	case t.failure != nil:
		return ""
	case t.op == opCompare:
		for symbol, accept := range comparisons {
			if accept == t.accept {
				return symbol
			}
		}
	case t.op == opLike && !t.pattern.escapes:
		return "like"
	case t.op == opCall || t.op == opCallOnNull:
		return t.name
	}
	return operationNames[t.op]
}

// CommonType gives the least type that all convert to implicitly, or nil.
func CommonType(all ...arrow.DataType) arrow.DataType {
	common := nullType
	for _, t := range all {
		if common = commonType(common, t); common == nil {
			return nil
		}
	}
	return common
}

// TypeName spells a type as Spark does.
func TypeName(t arrow.DataType) string { return typeName(t) }

// Orderable reports whether values of a type compare: it holds no map.
func Orderable(t arrow.DataType) bool { return !types.Holds(t, arrow.MAP) }

// Advice gives what to add to an error about types, or "".
func Advice(all ...arrow.DataType) string {
	if !slices.ContainsFunc(all, HoldsInterval) {
		return ""
	}
	return "; for the time between two dates or timestamps, write datediff(later, earlier) or timestampdiff(SECOND, earlier, later)"
}

// HoldsInterval reports whether a type is an interval, or has one in it.
// Intervals are integers of 32 bits (months) or 64.
func HoldsInterval(t arrow.DataType) bool {
	return types.HoldsFunc(t, isInterval)
}
