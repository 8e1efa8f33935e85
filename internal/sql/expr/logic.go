package expr

import "github.com/apache/arrow-go/v18/arrow"

// condition checks that a node is boolean.
func (b *binder) condition(n *node) *node {
	if !isBoolean(n.typ) && !isNull(n.typ) {
		b.at = n.syntax
		return b.fail("a condition must be boolean, but %.60s is %s", n.syntax, typeName(n.typ))
	}
	return b.cast(n, booleanType, castStrict)
}

func (b *binder) connect(o op, args ...*node) *node {
	for i, arg := range args {
		args[i] = b.condition(arg)
	}
	return b.add(&node{op: o, typ: booleanType, args: args})
}

func (b *binder) not(n *node) *node {
	return b.add(&node{op: opNot, typ: booleanType, args: []*node{b.condition(n)}, kernel: func(c *call) (arrow.Array, error) {
		_, no := truth(c.args[0], c.rows)
		return booleans(c.rows, no, c.valid), nil
	}})
}

func (b *binder) isNull(n *node) *node {
	return b.add(&node{op: opIsNull, typ: booleanType, args: []*node{n}, kernel: func(c *call) (arrow.Array, error) {
		return booleans(c.rows, validity(c.args[0], c.rows).invert(c.rows), c.valid), nil
	}})
}

// cases takes conditions and results in turn, then the ELSE.
func (b *binder) cases(args []*node) *node {
	last := len(args) - 1
	var results []*node
	for i := 1; i < last; i += 2 {
		results = append(results, args[i])
	}
	results = b.unify(b.besideText(append(results, args[last])...)...)
	typed := make([]*node, 0, len(args))
	for i := 0; i < last; i += 2 {
		typed = append(typed, b.condition(args[i]), results[i/2])
	}
	return b.add(&node{op: opCase, typ: results[0].typ, args: append(typed, results[len(results)-1])})
}

func (b *binder) coalesce(args []*node) *node {
	args = b.unify(b.besideText(args...)...)
	return b.add(&node{op: opCoalesce, typ: args[0].typ, args: args})
}
