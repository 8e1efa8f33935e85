package expr

import "github.com/apache/arrow-go/v18/arrow"

// Disjuncts splits an OR, or the NOT of an AND, into predicates of which one is TRUE
// wherever it is. It gives nil for any other.
func (e *Expr) Disjuncts() (parts []*Expr, _ error) {
	n, negated := e.root, e.root.op == opNot
	if negated {
		n = n.args[0]
	}
	if negated && n.op != opAnd || !negated && n.op != opOr {
		return nil, nil
	}
	for _, arg := range n.args {
		part, err := e.derive(func(b *binder) *node {
			if negated {
				return b.not(arg)
			}
			return arg
		})
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// Inequality gives the sides of <, <=, >, >=, <> or IS DISTINCT FROM, cast to one type.
// If it is TRUE for a value on one side, it is for all lower ones or for all higher ones.
func (e *Expr) Inequality() (left, right *Expr, ok bool) {
	n, accept := e.root, e.root.accept
	if n.op == opNot {
		n = n.args[0]
		accept = anyOrder &^ n.accept
	}
	if distinct := n.op == opSame && n != e.root; !distinct && (n.op != opCompare || accept == equal) || isInterval(n.args[0].typ) {
		return nil, nil, false
	}
	left, leftErr := e.derive(func(*binder) *node { return n.args[0] })
	right, rightErr := e.derive(func(*binder) *node { return n.args[1] })
	return left, right, leftErr == nil && rightErr == nil
}

// Order compares the rows of an array as the operators do, with null below all values.
func Order(arr arrow.Array) func(i, j int) int { return rowOrder(arr, arr) }
