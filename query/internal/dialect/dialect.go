// Package dialect translates Spark SQL expressions to DuckDB's.
//
// Package expr binds and types every scalar expression and folds its constants.
// This package writes the bound tree as DuckDB text wherever DuckDB computes the
// same value, and hands every other part back to expr as a kernel. Aggregates,
// window functions and functions of lambdas are typed here.
//
// Errors are [*syntax.Error] values placed in the text being translated.
package dialect

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
)

// An Expr is a DuckDB expression with its Spark type. A Scope may make one of
// SQL and Type alone, which is then taken to be a column.
type Expr struct {
	// SQL needs no parentheses around it, and has the DuckDB type of Type. One
	// Writer gives equal SQL for equal expressions, so text can match GROUP BY keys.
	SQL  string
	Type arrow.DataType
	// From tells apart the FROM items of one query block, for Condition. It is
	// any comparable value that is equal for the columns of one item, or nil.
	From any
	// Chars is the n of a char(n) column that the expression merely names, or 0.
	Chars int
	// Expands is the length of the query that a short SQL stands for, or 0.
	Expands int
	// HidesFallible marks a column in whose place DuckDB may put an expression that can fail.
	HidesFallible bool

	written *fragment // counts only while SQL is its text
}

func (e Expr) fragment() *fragment {
	f := fragment{sql: e.SQL}
	if e.written != nil && e.written.sql == e.SQL {
		f = *e.written
	}
	f.hidesFallible = f.hidesFallible || e.HidesFallible
	if f.expands += e.Expands; e.From != nil {
		f.from = []any{e.From}
	}
	return &f
}

// Constant gives the value, as in package arrays, of a constant that is not nested.
func (e Expr) Constant() (value any, ok bool) {
	if constant := e.fragment().constant; constant != nil && !isNested(e.Type) {
		return constant.Value(), true
	}
	return nil, false
}

// Term gives a constant apart from its Writer, or nil for any other expression.
func (e Expr) Term() *expr.Term { return e.fragment().constant }

// IsConstant reports whether the value is known, be it nested or not.
func (e Expr) IsConstant() bool { return e.fragment().constant != nil }

// Volatile reports whether each evaluation may give another value, as of rand().
func (e Expr) Volatile() bool { return e.fragment().volatile }

// Expanded sums the Expands of all that is in an expression.
func (e Expr) Expanded() int { return e.fragment().expands }

// Items lists each From that is in an expression.
func (e Expr) Items() []any { return e.fragment().from }

// Met stands for a conjunct of a condition that the rows are known to meet.
var Met = Expr{SQL: "true", Type: booleanType}

// A Scope gives meaning to what an expression takes from its query.
type Scope interface {
	// Resolve is asked about every node, from the outside in, and the Writer
	// translates those for which ok is false. It must answer for columns (use
	// Writer.Field for the rest of a path; decline an unknown name if
	// IsNiladic), subqueries, aggregates and calls with OVER (use
	// Writer.Aggregate and Writer.Window), grouping and grouping_id, and users'
	// functions. It may answer for any other node, such as a grouping key.
	Resolve(n *syntax.Node) (e Expr, ok bool, err error)
}

// A Writer translates the expressions of one query, and collects their
// parameters and kernels. It is not safe for concurrent use.
type Writer struct {
	text      string
	binder    *expr.Binder
	variables []variable // of the lambdas being translated, innermost last

	args        []arrow.Array
	kernels     []wire.Kernel
	argNames    map[expr.Digest]string
	kernelNames map[any]string
	lambdaDepth int
}

// NewWriter starts a query whose nodes have offsets in text.
func NewWriter(text string, opts *expr.Options) (*Writer, error) {
	binder, err := expr.NewBinder(text, opts)
	if err != nil {
		return nil, err
	}
	return &Writer{text: text, binder: binder, argNames: map[expr.Digest]string{}, kernelNames: map[any]string{}}, nil
}

// Args gives wire.Query.Args for all that has been translated.
func (w *Writer) Args() []arrow.Array { return w.args }

// Kernels gives wire.Query.Kernels for all that has been translated.
func (w *Writer) Kernels() []wire.Kernel { return w.kernels }

// Translate translates an expression.
func (w *Writer) Translate(n *syntax.Node, scope Scope) (Expr, error) {
	t := w.start(n, scope)
	return t.finish(t.bind(n))
}

// Fold is Translate for a caller who wants only a constant, and no SQL.
func (w *Writer) Fold(n *syntax.Node, scope Scope) (_ Expr, ok bool) {
	t := w.start(n, scope)
	term := t.bind(n)
	return Expr{Type: term.Type(), written: &fragment{constant: term}}, t.err == nil && term.Constant() != nil
}

// Condition translates the boolean of a WHERE, ON, HAVING or QUALIFY, for which
// NULL is as good as FALSE. Its conjuncts stay apart, so DuckDB finds join keys.
func (w *Writer) Condition(n *syntax.Node, scope Scope) (Expr, error) {
	t := w.start(n, scope)
	condition := t.condition(n)
	if n.Kind == syntax.Null {
		t.fail("a condition must be boolean, but NULL is void")
	}
	t.keep(nil, w.binder.CertainFailure(condition))
	if condition.Operation() == "and" || t.mustStay(condition) {
		condition = t.leaf(booleanType, t.filter(condition))
	}
	return t.finish(condition)
}

// Aggregate translates a call of an aggregate function, with its DISTINCT,
// FILTER and so on. The scope is that of its arguments.
func (w *Writer) Aggregate(call *syntax.Node, scope Scope) (Expr, error) {
	t := w.start(call, scope)
	e, err := t.finish(t.aggregate(""))
	if err == nil {
		e.written.fallible = t.foldsFallible
	}
	return e, err
}

// Window translates a call with OVER, whole. The scope is that of its
// arguments and of the window's keys.
func (w *Writer) Window(call *syntax.Node, scope Scope) (Expr, error) {
	t := w.start(call, scope)
	return t.finish(t.window())
}

// SortKey gives SQL that DuckDB orders as Spark orders e. The two differ on
// nulls within arrays and structs. Here and below, at is the offset for errors.
func (w *Writer) SortKey(e Expr, at int) (string, error) {
	t := w.start(&syntax.Node{Offset: at}, nil)
	key := t.sortKey(t.termOf(e, t.at))
	return t.write(key).sql, t.err
}

// Constant gives a term from [Expr.Term], of this Writer or another.
func (w *Writer) Constant(constant *expr.Term) (Expr, error) {
	t := w.start(operandAt(0), nil)
	return t.finish(expr.Relabel(constant, t.at))
}

// Field gives e.name.
func (w *Writer) Field(e Expr, name string, at int) (Expr, error) {
	return w.apply(&syntax.Node{Kind: syntax.Field, Offset: at, Text: name}, e)
}

// Cast converts as CAST does.
func (w *Writer) Cast(e Expr, to arrow.DataType, at int) (Expr, error) {
	return w.apply(&syntax.Node{Kind: syntax.Cast, Offset: at, Text: "cast", Type: to}, e)
}

// Store converts as storing in a column does.
func (w *Writer) Store(e Expr, to arrow.DataType, at int) (Expr, error) {
	t := w.start(&syntax.Node{Offset: at}, nil)
	return t.finish(t.keep(w.binder.Store(t.termOf(e, t.at), to)))
}

// Operator applies an operator of package syntax, such as "=" for JOIN USING.
func (w *Writer) Operator(name string, at int, args ...Expr) (Expr, error) {
	return w.apply(&syntax.Node{Kind: syntax.Operator, Offset: at, Text: name}, args...)
}

// Call applies a function of package expr, such as "coalesce".
func (w *Writer) Call(name string, at int, args ...Expr) (Expr, error) {
	return w.apply(&syntax.Node{Kind: syntax.Call, Offset: at, Text: name}, args...)
}

// CallFunction translates a call of a user's function, whose arguments have been translated.
func (w *Writer) CallFunction(f *expr.Function, call *syntax.Node, args ...Expr) (Expr, error) {
	t := w.start(call, nil)
	terms := make([]*expr.Term, len(args))
	for i, arg := range args {
		terms[i] = t.termOf(arg, call.Args[i])
	}
	return t.finish(t.keep(w.binder.Call(f, call, terms...)))
}

func (w *Writer) apply(n *syntax.Node, args ...Expr) (Expr, error) {
	t := w.start(n, nil)
	terms := make([]*expr.Term, len(args))
	for i, arg := range args {
		terms[i] = t.termOf(arg, operandAt(n.Offset))
	}
	return t.finish(t.combine(*n, terms...))
}
