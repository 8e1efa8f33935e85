package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// A function that describes the caller is a constant once it is bound. This file works out
// what is left of an expression then, so that one can tell what it does without any row.

func (e *Expr) rebinder() *binder {
	return &binder{environment: e.source.environment, source: e.source, at: e.root.syntax}
}

// Reduced gives the expression without the branches and operands that constants rule out. Each
// column makes way for its argument, which must have its type, unless there are no arguments.
func (e *Expr) Reduced(arguments ...*Expr) *Expr {
	r := &reducer{binder: e.rebinder(), arguments: arguments, done: map[*node]*node{}}
	root := r.reduce(e.root)
	if r.err != nil { // it was stopped, and so will its rows be
		root = &node{op: opCall, typ: e.root.typ, syntax: e.root.syntax, failure: r.err}
	}
	return e.below(root)
}

type reducer struct {
	*binder
	arguments []*Expr
	done      map[*node]*node
}

func (r *reducer) reduce(n *node) *node {
	if r.done[n] == nil {
		r.done[n] = r.rebuild(n)
	}
	return r.done[n]
}

func (r *reducer) rebuild(n *node) *node {
	switch same := n.shortcut(); {
	case n.failure != nil:
		return n
	case same != nil:
		return r.reduce(same)
	case n.op == opColumn && len(r.arguments) > 0:
		return r.arguments[n.column.Index].root
	}
	args := make([]*node, len(n.args))
	for i, arg := range n.args {
		args[i] = r.reduce(arg)
	}
	switch n.op {
	case opAnd, opOr:
		return r.connected(n.op, args...)
	case opCase:
		args = decided(args)
	case opCoalesce:
		if left := slices.DeleteFunc(slices.Clone(args), (*node).isNullConstant); len(left) > 0 {
			args = left
		}
		if args[0].op == opConstant {
			args = args[:1]
		}
	}
	if n.op.lazy() && len(args) == 1 {
		return args[0]
	} else if slices.Equal(args, n.args) {
		return n
	}
	copied := *n
	if copied.args, copied.column = args, nil; n.op == opField && args[0].column != nil {
		copied.column = &Column{args[0].column.Index, append(slices.Clip(args[0].column.Fields), n.field)}
	}
	return r.settle(&copied)
}

func (b *binder) settle(n *node) *node {
	if n = b.add(n); n.settled != nil && n.failure == nil {
		return n.settled
	}
	return n
}

// connected is connect without the operands that change nothing.
func (b *binder) connected(o op, args ...*node) *node {
	switch args = slices.DeleteFunc(args, func(arg *node) bool { return arg.op == opConstant && arg.value == (o == opAnd) }); len(args) {
	case 0:
		return b.constant(booleanType, o == opAnd)
	case 1:
		return args[0]
	}
	return b.settle(&node{op: o, typ: booleanType, args: args})
}

// decided leaves of a CASE's arguments the branches that can make a difference.
func decided(args []*node) (left []*node) {
	for ; len(args) > 1; args = args[2:] {
		if when := args[0]; when.op != opConstant {
			left = append(left, when, args[1])
		} else if when.value == true {
			args = args[1:2]
			break
		}
	}
	otherwise := args[0]
	for ; len(left) > 0; left = left[:len(left)-2] {
		when, then := left[len(left)-2], left[len(left)-1]
		keepsNull := when.op == opIsNull && then.isNullConstant() && when.args[0].op == opColumn && alike(when.args[0], uncast(otherwise))
		if !keepsNull && (!alike(then, otherwise) || !when.infallible()) {
			break
		}
	}
	return append(left, otherwise)
}

func (n *node) isCast() bool { return n.op == opCall && n.name == "cast" }

func uncast(n *node) *node {
	for n.isCast() {
		n = n.args[0]
	}
	return n
}

// alike recognizes the same truth value, and the same casts of the same column.
func alike(a, b *node) bool {
	switch {
	case a.op != b.op || !arrow.TypeEqual(a.typ, b.typ):
		return false
	case a.op == opConstant:
		return isBoolean(a.typ) && a.value == b.value
	case a.op == opColumn:
		return a.column.Index == b.column.Index
	}
	return a.isCast() && b.isCast() && a.try == b.try && alike(a.args[0], b.args[0])
}

// AsFilter gives a predicate that is TRUE for the same rows, in the form that pruning sees
// through: with AND and OR for CASE. Where the predicate is FALSE it may be NULL, or the reverse.
func (e *Expr) AsFilter() *Expr {
	b, done := e.rebinder(), map[*node]*node{}
	var plain func(n *node) *node
	plain = func(n *node) (result *node) {
		if done[n] != nil {
			return done[n]
		}
		defer func() { done[n] = result }()
		last := len(n.args) - 1
		switch {
		case n.isNullConstant():
			return b.constant(booleanType, false)
		case !n.op.lazy() || !n.infallible(): // its operands may guard each other
			return n
		case n.op == opCoalesce:
			if last == 1 && n.args[1].value == false {
				return plain(n.args[0])
			}
			return n
		case n.op != opCase:
			args := make([]*node, len(n.args))
			for i, arg := range n.args {
				args[i] = plain(arg)
			}
			return b.connected(n.op, args...)
		}
		result = plain(n.args[last])
		for i := last - 2; i >= 0; i -= 2 {
			when, then := n.args[i], plain(n.args[i+1])
			if then.value != true {
				result = b.connected(opAnd, b.not(b.same(when, b.constant(booleanType, true))), result)
			}
			result = b.connected(opOr, b.connected(opAnd, plain(when), then), result)
		}
		return result
	}
	if root := plain(e.root); b.err == nil && root.height <= maxHeight {
		return e.below(root)
	}
	return e
}

// IsTrue reports whether the expression is the constant TRUE.
func (e *Expr) IsTrue() bool { return e.root.op == opConstant && e.root.value == true }

// Passes reports whether the expression gives back a column as it is, or else fails, if the
// column's values are all of one type.
func (e *Expr) Passes(column int, t arrow.DataType) bool {
	for n := e.root; keeps(t, n.typ) && !n.try; n = n.args[0] {
		if !n.isCast() {
			return n.op == opColumn && n.column.Index == column
		}
	}
	return false
}

// keeps reports whether a value that can be cast to a type stays the same there.
func keeps(from, to arrow.DataType) bool {
	isExact := func(t arrow.DataType) bool { return isInteger(t) || isDecimal(t) }
	fitsDouble := isFloat(from) || isInteger(from) && from.ID() != arrow.INT64
	return typeName(from) == typeName(to) || fitsDouble && to.ID() == arrow.FLOAT64 || isDate(from) && isTimestamp(to) ||
		isExact(from) && isExact(to) && types.AsDecimal(from).Scale <= types.AsDecimal(to).Scale
}
