package expr

import "github.com/levee/levee/internal/sql/syntax"

// A Set has values for a top-level column, as package arrays gives those of its type.
// They are ascending, distinct and not null.
type Set struct {
	Column string
	Values []any
}

// BindAmong binds a predicate after column IN (values) for each set. No text has those tests,
// so a set may be huge.
func (t *Tree) BindAmong(sets []Set, inputs ...Input) (*Expr, error) {
	if len(sets) == 0 {
		return t.Bind(inputs...)
	}
	b := t.binder.start(t.Node, inputs)
	var tests []*node
	for _, set := range sets {
		if len(set.Values) == 0 {
			return b.finish(b.constant(booleanType, false))
		}
		value := b.bind(&syntax.Node{Kind: syntax.Column, Path: []string{set.Column}})
		tests = append(tests, b.add(&node{op: opIn, typ: booleanType, args: []*node{value}, items: set.Values, kernel: lookupKernel(set.Values)}))
	}
	if own := b.bind(t.Node); own.op == opAnd {
		tests = append(tests, own.args...)
	} else if own.value != true {
		tests = append(tests, own)
	}
	if len(tests) == 1 {
		return b.finish(tests[0])
	}
	return b.finish(b.connect(opAnd, tests...))
}
