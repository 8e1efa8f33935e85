package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// These bound what the calls in one expression may grow to.
const (
	maxExpanded = 1 << 20 // nodes of bodies
	maxNested   = 1 << 16 // nodes of the bodies that others call, which a short text can multiply
	maxHeight   = 4 * syntax.MaxDepth
)

// A Function is a user's: an expression of its parameters, of other functions and of tables.
// It reads a table when it is first bound, and keeps the rows. So one that has tables
// serves one operation, for one [Options.Caller].
type Function struct {
	Name []string // in full, or nil
	// Qualifier is the name that may stand before a parameter. It is Name at first.
	Qualifier  []string
	Parameters *arrow.Schema
	Returns    arrow.DataType // nil for the type of the body
	Text       string         // of the body
	// Functions and Tables say what the names of [Function.Mentions] mean, by their NameKey.
	Functions map[string]*Function
	Tables    map[string]Table
	// Withhold, if set, gives what may be shown of an error in the body. A call is then one
	// operation, and whoever walks its [Term] sees nothing of the body or the tables.
	Withhold func(error) error

	body     *syntax.Node
	mentions syntax.Names
	lookups  sync.Map // the *sharedLookup of each lookupKey
}

// ParseFunction reads a function's body. Its error is a [*syntax.Error].
func ParseFunction(name []string, parameters *arrow.Schema, returns arrow.DataType, text string) (*Function, error) {
	body, err := syntax.ParseBody(text)
	if err != nil {
		return nil, err
	}
	f := &Function{Name: name, Qualifier: name, Parameters: parameters, Returns: returns, Text: text, body: body}
	if err := f.checkForm(body, false); err != nil {
		return nil, err
	}
	return f, nil
}

// Mentions lists the tables in the body, and the functions that are not built in. Some may repeat.
func (f *Function) Mentions() syntax.Names { return f.mentions }

// NameKey is the same for all spellings of a dotted name.
func NameKey(path []string) string { return strings.ToLower(strings.Join(path, ".")) }

// Compile gives the function as an expression whose columns are its parameters.
// Its errors have their places in the body.
func (f *Function) Compile(opts *Options) (*Expr, error) {
	x, err := NewBinder(f.Text, opts)
	if err != nil {
		return nil, err
	}
	b := x.start(f.body, nil)
	return b.finish(b.result(b.expand(&expansion{Function: f, args: b.parametersOf(f)})))
}

// parametersOf gives a function's parameters as the columns of a frame.
func (b *binder) parametersOf(f *Function) []*node {
	columns := make([]*node, f.Parameters.NumFields())
	for i, p := range f.Parameters.Fields() {
		columns[i] = b.columnAt(i, p.Type)
	}
	return columns
}

func (b *binder) columnAt(index int, t arrow.DataType) *node {
	return &node{op: opColumn, typ: t, column: &Column{Index: index}, syntax: b.at}
}

// CheckCall refuses a call with another number of arguments than the function takes.
func (f *Function) CheckCall(call *syntax.Node) error {
	want, noun := f.Parameters.NumFields(), "arguments"
	if want == len(call.Args) {
		return nil
	} else if want == 1 {
		noun = "argument"
	}
	return fmt.Errorf("%s takes %d %s, not %d", f.nameAt(call), want, noun, len(call.Args))
}

func (f *Function) nameAt(call *syntax.Node) string {
	return cmp.Or(strings.Join(f.Name, "."), call.Text)
}

// Uses counts how often a call may evaluate an argument.
func (f *Function) Uses(parameter int) (uses int) {
	if f.Withhold != nil {
		return 1
	}
	f.body.Walk(func(n *syntax.Node) {
		if n.Kind == syntax.Column && slices.ContainsFunc(Resolve(n.Path, f.input()), func(r Reference) bool { return r.Column == parameter }) {
			uses++
		}
	})
	return uses
}

func (f *Function) input() Input { return Input{Name: f.Qualifier, Schema: f.Parameters} }

// An expansion is a function's body being bound, with a node for each parameter.
type expansion struct {
	*Function
	args   []*node
	call   *syntax.Node // if set, the place of all that is in the body
	nested bool         // the call is in another's body
	// subquery is the innermost one of the body that is being bound, if any.
	subquery *subquery
}

// callee gives the user's function that a call means, or nil.
func (b *binder) callee(call *syntax.Node) *Function {
	if b.expanding != nil {
		return b.expanding.Functions[call.Text]
	}
	return b.opts.Functions[call]
}

// callFunction binds a call as the function's body. Its arguments are stored in the parameters
// as values are in columns.
func (b *binder) callFunction(f *Function, args []*node) *node {
	call := b.at
	if err := f.CheckCall(call); err != nil {
		return b.fail("%w", err)
	} else if b.nested > maxNested {
		return b.fail("the expression is too complex")
	}
	for i, p := range f.Parameters.Fields() {
		b.at = b.atCall(call.Args[i])
		if args[i] = declared(b.store(args[i], p.Type)); b.err != nil {
			return b.failedIn("the argument for `" + p.Name + "`")
		}
	}
	b.at = call
	expand := b.expand
	if f.Withhold != nil {
		expand = b.seal
	}
	result := expand(&expansion{Function: f, args: args, call: call, nested: b.expanding != nil})
	if b.err != nil {
		return b.failedIn("in the function " + f.nameAt(call))
	}
	if b.expanded > maxExpanded || result.height > maxHeight {
		return b.fail("the expression is too complex")
	}
	return declared(result)
}

func (b *binder) expand(e *expansion) *node {
	inputs, outer := b.inputs, b.expanding
	b.inputs, b.expanding = []Input{e.input()}, e
	result := b.bind(e.body)
	b.inputs, b.expanding = inputs, outer
	if e.Returns == nil {
		return result
	}
	return b.assign(result, e.Returns)
}

// seal is expand with the body inside one kernel, which its errors cannot leave.
func (b *binder) seal(e *expansion) *node {
	args, recipe := e.args, b.recipe // the steps of the body differ once its tables have been read
	e.args = b.parametersOf(e.Function)
	body := b.expand(e)
	withhold := func(err error) error {
		if f, ok := errors.AsType[fault](err); ok {
			return fault{e.call.Offset, e.Withhold(f.error)}
		}
		return e.Withhold(err)
	}
	if b.recipe = recipe; b.err != nil {
		b.err = withhold(b.err)
	} else if body.height > maxHeight {
		b.fail("the expression is too complex")
	}
	shared := body.shared()
	return b.add(&node{op: opCallOnNull, typ: body.typ, args: args, volatile: true, kernel: func(c *call) (arrow.Array, error) {
		result, err := (&frame{meter: c.meter, rows: c.rows, columns: c.args, shared: shared}).eval(body, c.valid)
		if err != nil {
			return nil, withhold(err)
		}
		return result, nil
	}})
}

// atCall moves a node of a body to the call, as the statement's text does not have the body.
func (b *binder) atCall(tree *syntax.Node) *syntax.Node {
	if b.expanding == nil || b.expanding.call == nil {
		return tree
	}
	moved := *tree
	moved.Offset = b.expanding.call.Offset
	b.grow()
	return &moved
}

// grow counts one more node of a body.
func (b *binder) grow() {
	b.expanded++
	b.nested += int(bit(b.expanding.nested))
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
