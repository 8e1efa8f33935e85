package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// These bound what the calls in one expression may grow to.
const (
	maxExpanded = 1 << 20 // nodes of bodies
	maxHeight   = 4 * syntax.MaxDepth
)

// A Function is a user's: an expression of its parameters and of built-in functions.
type Function struct {
	Name       []string // in full
	Parameters *arrow.Schema
	Returns    arrow.DataType // nil for the type of the body
	Text       string         // of the body
	body       *syntax.Node
}

// ParseFunction reads a function's body. Its error is a [*syntax.Error].
func ParseFunction(name []string, parameters *arrow.Schema, returns arrow.DataType, text string) (*Function, error) {
	body, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Function{name, parameters, returns, text, body}, nil
}

// Compile gives the function as an expression whose columns are its parameters.
// Its errors have their places in the body.
func (f *Function) Compile(opts *Options) (*Expr, error) {
	x, err := NewBinder(f.Text, opts)
	if err != nil {
		return nil, err
	}
	b := x.start(f.body, nil)
	args := make([]*node, f.Parameters.NumFields())
	for i, p := range f.Parameters.Fields() {
		args[i] = &node{op: opColumn, typ: p.Type, column: &Column{Index: i}, syntax: b.at}
	}
	return b.finish(b.result(b.expand(&expansion{Function: f, args: args})))
}

// CheckCall refuses a call with another number of arguments than the function takes.
func (f *Function) CheckCall(call *syntax.Node) error {
	want, noun := f.Parameters.NumFields(), "arguments"
	if want == len(call.Args) {
		return nil
	} else if want == 1 {
		noun = "argument"
	}
	return fmt.Errorf("%s takes %d %s, not %d", strings.Join(f.Name, "."), want, noun, len(call.Args))
}

// Uses counts how often the body names a parameter.
func (f *Function) Uses(parameter int) (uses int) {
	f.body.Walk(func(n *syntax.Node) {
		if n.Kind == syntax.Column && slices.ContainsFunc(Resolve(n.Path, f.input()), func(r Reference) bool { return r.Column == parameter }) {
			uses++
		}
	})
	return uses
}

func (f *Function) input() Input { return Input{Name: f.Name, Schema: f.Parameters} }

// An expansion is a function's body being bound, with a node for each parameter.
type expansion struct {
	*Function
	args []*node
	call *syntax.Node // if set, the place of all that is in the body
}

// callFunction binds a call as the function's body. Its arguments are stored in the parameters
// as values are in columns.
func (b *binder) callFunction(f *Function, args []*node) *node {
	call := b.at
	if err := f.CheckCall(call); err != nil {
		return b.fail("%w", err)
	}
	for i, p := range f.Parameters.Fields() {
		b.at = call.Args[i]
		if args[i] = declared(b.store(args[i], p.Type)); b.err != nil {
			return b.failedIn("the argument for `" + p.Name + "`")
		}
	}
	b.at = call
	result := b.expand(&expansion{f, args, call})
	if b.err != nil {
		return b.failedIn("in the function " + strings.Join(f.Name, "."))
	}
	if b.expanded > maxExpanded || result.height > maxHeight {
		return b.fail("the expression is too complex")
	}
	return declared(result)
}

func (b *binder) expand(e *expansion) *node {
	outer := b.inputs
	b.inputs, b.expanding = []Input{e.input()}, e
	result := b.bind(e.body)
	b.inputs, b.expanding = outer, nil
	if e.Returns == nil {
		return result
	}
	return b.assign(result, e.Returns)
}

// atCall moves a node of a body to the call, as the statement's text does not have the body.
func (b *binder) atCall(tree *syntax.Node) *syntax.Node {
	if b.expanding == nil || b.expanding.call == nil {
		return tree
	}
	moved := *tree
	moved.Offset = b.expanding.call.Offset
	b.expanded++
	return &moved
}

// argument gives a parameter's value. An error in it keeps its place among the call's arguments.
func (b *binder) argument(parameter int) *node {
	n := b.expanding.args[parameter]
	if b.expanding.call != nil {
		b.at.Offset = n.syntax.Offset // b.at is atCall's copy
	}
	return n
}

// declared gives a node that is no more than a value of its type: neither a char(n) nor the text of a file.
func declared(n *node) *node {
	plain := *n
	plain.chars, plain.declared = 0, true
	return &plain
}

// failedIn says where the binder's error arose.
func (b *binder) failedIn(where string) *node {
	if f, ok := errors.AsType[fault](b.err); ok {
		b.err = fault{f.offset, fmt.Errorf("%s: %w", where, f.error)}
	}
	return b.constant(nullType, nil)
}
