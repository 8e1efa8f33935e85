package expr

import "github.com/levee/levee/internal/sql/syntax"

// Spark's optimizer and DuckDB's both drop the operands that cannot change a result,
// and with them their errors. Evaluation passes over the same ones. They stay in the
// tree, so the expression still uses their columns.

// known gives the constant that a node is for every row, or nil.
func (n *node) known() *node {
	if n.op == opConstant {
		return n
	}
	return n.settled
}

// settlement finds the constant that one argument makes a node, whatever the others
// are: NULL in a strict operation, FALSE in an AND, or TRUE in an OR.
func (n *node) settlement() *node {
	if field := n.packedField(); field != nil {
		return field.known()
	}
	for _, arg := range n.args {
		switch value := arg.known(); {
		case value == nil:
		case n.op.strict() && value.isNullConstant():
			return &node{op: opConstant, typ: n.typ, constant: single(n.typ, nil), syntax: n.syntax}
		case n.op == opAnd && value.value == false, n.op == opOr && value.value == true:
			return value
		}
	}
	return nil
}

// packedField gives a for struct(a, b).a, and nil for a node of any other form.
func (n *node) packedField() *node {
	if n.op != opField {
		return nil
	}
	owner := n.args[0]
	for inner := owner.packedField(); inner != nil; inner = owner.packedField() {
		owner = inner
	}
	if owner.op != opCallOnNull || owner.name != "struct" && owner.name != "named_struct" {
		return nil
	}
	return owner.args[n.field]
}

// shortcut gives a node with the same values that leaves out such operands, or nil.
func (n *node) shortcut() *node {
	if n.settled != nil {
		return n.settled
	}
	return n.packedField()
}

// skipsAfter tells from the arguments that are bound so far whether every row skips the next one, or all the rest.
func skipsAfter(tree *syntax.Node, args []*node) (next, rest bool) {
	is := func(i int, value bool) bool { return args[i].known() != nil && args[i].known().value == value }
	switch last := len(args) - 1; {
	case tree.Kind == syntax.Operator && (tree.Text == "and" || tree.Text == "or"):
		return false, is(last, tree.Text == "or")
	case tree.Kind == syntax.Case && tree.Text != "subject", tree.Kind == syntax.Call && OwnName(tree.Text) == "if":
		return last%2 == 0 && is(last, false), last%2 == 1 && is(last-1, true)
	}
	return false, false
}
