package expr

import (
	"slices"

	"github.com/levee/levee/internal/sql/syntax"
)

// passesWritten reports whether some values of n are those of a column in [Input.Written], unchanged.
func (n *node) passesWritten() bool {
	if n.declared || n.syntax != nil && n.syntax.Kind == syntax.Cast { // even one that had nothing to do
		return false
	}
	if !n.overWritten {
		return n.written != nil
	}
	if n.isImplicitCast() {
		return n.args[0].passesWritten()
	}
	for i, arg := range n.args {
		if n.mayGive(i) && arg.passesWritten() {
			return true
		}
	}
	return false
}

func (n *node) isImplicitCast() bool {
	return n.op == opCall && n.name == "cast" && len(n.args) == 1 && n.syntax == n.args[0].syntax
}

// mayGive reports whether n chooses its result among arguments, of which this is one.
func (n *node) mayGive(arg int) bool {
	return n.op == opCoalesce || n.op == opCase && (arg%2 == 1 || arg == len(n.args)-1)
}

// asWritten gives a node that passes written values on as text, without printing them anew.
func (b *binder) asWritten(n *node) *node {
	if n.written != nil {
		return n.written
	}
	if n.isImplicitCast() {
		return b.cast(n.args[0], stringType, castStrict)
	}
	args := slices.Clone(n.args)
	for i, arg := range args {
		if !n.mayGive(i) {
			continue
		}
		if arg.isImplicitCast() {
			arg = arg.args[0]
		}
		args[i] = b.cast(arg, stringType, castStrict)
	}
	return b.add(&node{op: n.op, typ: stringType, args: args})
}

// besideText takes numbers as they were written if all else among args is text,
// so that code = '1.10' does not hold for 1.1.
func (b *binder) besideText(args ...*node) []*node {
	if !slices.ContainsFunc(args, func(n *node) bool { return isString(n.typ) }) {
		return args
	}
	texts := slices.Clone(args)
	for i, arg := range args {
		switch {
		case isString(arg.typ) || isNull(arg.typ):
		case isNumeric(arg.typ) && arg.passesWritten():
			texts[i] = b.asWritten(arg)
		default:
			return args
		}
	}
	return texts
}
