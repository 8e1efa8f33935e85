package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// An op says how a node is evaluated, and what pruning can know of it.
type op uint8

const (
	opConstant op = iota
	opColumn

	// These evaluate an argument only for the rows that still need it.
	opAnd
	opOr
	opCase // conditions and results in turn, then the ELSE
	opCoalesce

	// These run a kernel that sees nulls.
	opIsNull
	opSame // <=>
	opCallOnNull

	// These run a kernel, and are null where an argument is.
	opField
	opNot
	opCompare
	opIn
	opLike
	opCall
)

func (o op) lazy() bool   { return opAnd <= o && o <= opCoalesce }
func (o op) strict() bool { return o >= opField }

// A node is a typed expression. Nodes may be shared, and never change once bound.
type node struct {
	op     op
	typ    arrow.DataType
	args   []*node
	kernel kernel
	syntax *syntax.Node

	name   string // opCall and opCallOnNull: see Term.Operation
	recipe recipe // set only by a Binder
	leaf   any    // opColumn of a Binder: what Leaf was given

	try      bool  // a row that fails is null
	volatile bool  // depends on the time or the session
	height   int   // of the nodes below it
	declared bool  // it is a function's argument or result
	failure  error // of a constant that could not be folded
	certain  error // see certainFailure
	settled  *node // see settlement

	overWritten bool // a column below it has written set

	constant arrow.Array            // opConstant: one row
	value    any                    // opConstant: its value, unless nested
	column   *Column                // opColumn, and opField of one
	written  *node                  // opColumn: see Input.Written
	chars    int                    // opColumn, as it was named: the n of a char(n)
	pads     bool                   // opCall: it adds spaces to its first argument
	field    int                    // opField
	accept   ordering               // opCompare
	items    []any                  // opIn: sorted
	pattern  *likePattern           // opLike
	monotone func(any) (any, error) // opCall: set if it has one argument and never decreases
	total    bool                   // opCall and opCallOnNull: it never fails; see also isTotal
}

// walk visits each node once, and gives the operations that several others use.
func (n *node) walk(visit func(*node)) (shared map[*node]bool) {
	seen := map[*node]bool{}
	var enter func(*node)
	enter = func(n *node) {
		if !seen[n] {
			seen[n] = true
			visit(n)
			for _, arg := range n.args {
				enter(arg)
			}
			if field := n.packedField(); field != nil { // which evaluation reaches past its struct
				enter(field)
			}
		} else if len(n.args) > 0 {
			if shared == nil {
				shared = map[*node]bool{}
			}
			shared[n] = true
		}
	}
	enter(n)
	return shared
}

func (n *node) shared() map[*node]bool { return n.walk(func(*node) {}) }

func (n *node) isNullConstant() bool { return n.op == opConstant && n.constant.NullN() > 0 }

// certainFailure gives the error of a failing constant that every row would evaluate.
func (n *node) certainFailure() error {
	if n.failure != nil {
		return n.failure
	}
	if same := n.shortcut(); same != nil {
		return same.certain
	}
	always := n.args
	if n.op.lazy() {
		always = always[:1]
	}
	for _, arg := range always {
		if arg.certain != nil {
			return arg.certain
		}
	}
	return nil
}
