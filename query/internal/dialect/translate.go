package dialect

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// A translation is the work on one expression. It keeps its first error; what
// it makes after that is NULL, so that its users need not check at every step.
type translation struct {
	*Writer
	scope   Scope
	at      *syntax.Node // being bound
	err     error
	written map[*expr.Term]*fragment
	random  map[*expr.Term][]*fragment // the volatile leaves of each term
	// foldsFallible says that an argument of an aggregate may raise an error.
	foldsFallible bool
	// unrepeated bounds the text and the subqueries so far, if no operand were written twice.
	unrepeated struct{ bytes, expands int }
}

func (w *Writer) start(n *syntax.Node, scope Scope) *translation {
	return &translation{Writer: w, scope: scope, at: n, written: map[*expr.Term]*fragment{}, random: map[*expr.Term][]*fragment{}}
}

func (t *translation) finish(result *expr.Term) (Expr, error) {
	f := t.write(result)
	if t.err != nil {
		return Expr{}, t.err
	}
	return Expr{SQL: f.sql, Type: result.Type(), Chars: result.CharLength(), written: f.of(result)}, nil
}

// keep notes an error.
func (t *translation) keep(result *expr.Term, err error) *expr.Term {
	if t.err == nil {
		t.err = err
	}
	if t.err != nil {
		return expr.Leaf(arrow.Null, t.at, &fragment{sql: "NULL"})
	}
	return result
}

func (t *translation) failAt(offset int, format string, args ...any) *expr.Term {
	return t.keep(nil, syntax.ErrorAt(t.text, offset, fmt.Sprintf(format, args...)))
}

func (t *translation) fail(format string, args ...any) *expr.Term {
	return t.failAt(t.at.Offset, format, args...)
}

// mismatch fails because the function being bound does not take an argument's type.
func (t *translation) mismatch(arg *expr.Term) *expr.Term {
	return t.fail("%s cannot take %s%s", t.at.Text, expr.TypeName(arg.Type()), expr.Advice(arg.Type()))
}

func (t *translation) checkCount(least, most int) bool {
	if n := len(t.at.Args); n < least || n > most {
		t.fail("%s cannot take %d arguments", t.at.Text, n)
	}
	return t.err == nil
}

// operandAt stands for an operand that has no text of its own.
func operandAt(offset int) *syntax.Node {
	return &syntax.Node{Kind: syntax.Column, Offset: offset, Path: []string{"value"}}
}

// termOf makes a term of an expression that has been written.
func (t *translation) termOf(e Expr, at *syntax.Node) *expr.Term {
	f := e.fragment()
	if f.constant != nil && arrow.TypeEqual(f.constant.Type(), e.Type) {
		return expr.Relabel(f.constant, at)
	}
	t.unrepeated.bytes += len(f.sql)
	t.unrepeated.expands += f.expands
	return expr.Leaf(e.Type, at, f).AsChar(e.Chars)
}

func (t *translation) leaf(typ arrow.DataType, f *fragment) *expr.Term {
	return expr.Leaf(typ, t.at, f)
}

// sql makes a term of DuckDB's own: a format whose verbs take the arguments' text.
func (t *translation) sql(typ arrow.DataType, format string, args ...*expr.Term) *expr.Term {
	t.unrepeated.bytes += len(format)
	return t.leaf(typ, t.format(format, t.writeAll(args)...))
}

// typed is sql for a result to which DuckDB may give another type.
func (t *translation) typed(typ arrow.DataType, format string, args ...*expr.Term) *expr.Term {
	return t.sql(typ, castFormat(format, typ), args...)
}

func (t *translation) bind(n *syntax.Node) *expr.Term {
	if t.err != nil {
		return t.keep(nil, nil)
	}
	outer := t.at
	t.at = n
	defer func() { t.at = outer }()
	if v := t.variable(n); v != nil {
		return v
	}
	if t.scope != nil {
		if e, ok, err := t.scope.Resolve(n); err != nil {
			return t.keep(nil, err)
		} else if ok {
			return t.termOf(e, n)
		}
	}
	switch n.Kind {
	case syntax.Column:
		if name := strings.ToLower(n.Path[0]); len(n.Path) == 1 && IsNiladic(name) {
			return t.call(name)
		}
		return t.fail("unknown column %s", n)
	case syntax.Star:
		return t.fail("* cannot stand here")
	case syntax.Subquery, syntax.Exists, syntax.InSubquery:
		return t.fail("a subquery cannot stand here")
	case syntax.Lambda:
		return t.fail("a lambda can only be the argument of a function such as transform")
	case syntax.Call:
		return t.bindCall(n)
	}
	return t.combine(*n, t.bindAll(n.Args)...)
}

func (t *translation) bindAll(nodes []*syntax.Node) []*expr.Term {
	terms := make([]*expr.Term, len(nodes))
	for i, n := range nodes {
		terms[i] = t.bind(n)
	}
	return terms
}

func (t *translation) bindCall(n *syntax.Node) *expr.Term {
	special, isSpecial := specials[n.Text]
	switch {
	case !IsBuiltin(n.Text):
		return t.unknownFunction()
	case n.Over != nil:
		return t.fail("a window function cannot stand here")
	case windowFunctions[n.Text].bind != nil:
		return t.fail("%s needs OVER", n.Text)
	case !isSpecial && !t.binder.Knows(n.Text):
		return t.fail("the aggregate function %s cannot stand here", n.Text)
	case n.Distinct || n.Filter != nil || n.Nulls != "" || n.WithinGroup != nil:
		return t.fail("%s is not an aggregate function, so it takes no DISTINCT, FILTER, NULLS or WITHIN GROUP", n.Text)
	case !isSpecial:
		return t.combine(*n, t.bindAll(n.Args)...)
	case !t.checkCount(special.least, special.most):
		return t.keep(nil, nil)
	}
	return expr.Relabel(special.bind(t), n)
}

func (t *translation) unknownFunction() *expr.Term {
	return t.fail("%s", expr.UnknownFunction(t.at.Text, ownFunctions()))
}

// combine has package expr bind a node.
func (t *translation) combine(n syntax.Node, args ...*expr.Term) *expr.Term {
	if t.err != nil {
		return t.keep(nil, nil)
	}
	for len(n.Args) < len(args) {
		n.Args = append(n.Args, operandAt(n.Offset))
	}
	return t.keep(t.binder.Combine(&n, args...))
}

func (t *translation) call(name string, args ...*expr.Term) *expr.Term {
	return t.combine(syntax.Node{Kind: syntax.Call, Offset: t.at.Offset, Text: name}, args...)
}

func (t *translation) operator(name string, args ...*expr.Term) *expr.Term {
	return t.combine(syntax.Node{Kind: syntax.Operator, Offset: t.at.Offset, Text: name}, args...)
}

func (t *translation) cast(arg *expr.Term, to arrow.DataType) *expr.Term {
	return t.combine(syntax.Node{Kind: syntax.Cast, Offset: t.at.Offset, Text: "cast", Type: to}, arg)
}

func (t *translation) literal(kind syntax.Kind, text string) *expr.Term {
	return t.combine(syntax.Node{Kind: kind, Offset: t.at.Offset, Text: text})
}

func (t *translation) null(typ arrow.DataType) *expr.Term {
	return t.cast(t.literal(syntax.Null, ""), typ)
}

func (t *translation) coerce(arg *expr.Term, to arrow.DataType) *expr.Term {
	return t.keep(t.binder.Coerce(arg, to, t.at))
}

func (t *translation) condition(n *syntax.Node) *expr.Term {
	return t.keep(t.binder.Condition(t.bind(n)))
}

// integer gives an argument that must be a constant integer.
func (t *translation) integer(arg *expr.Term, what string) int64 {
	value, ok := arg.Value().(int64)
	if !ok || !isInteger(arg.Type()) {
		t.fail("the %s of %s must be a constant integer", what, t.at.Text)
	}
	return value
}
