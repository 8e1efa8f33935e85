package tables

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/query/internal/stmt"
)

// A state is a statement's, with what binds its expressions.
type state struct {
	*stmt.State
	binder    *expr.Binder
	calls     map[*syntax.Node]*expr.Function // of users' functions
	functions map[string]*expr.Function       // by full name
}

func newState(ctx context.Context, outer *stmt.State) (s *state, err error) {
	s = &state{State: outer, calls: map[*syntax.Node]*expr.Function{}, functions: map[string]*expr.Function{}}
	caller := sync.OnceValues(func() (expr.Caller, error) {
		reader, err := s.Reader(ctx)
		if err != nil {
			return expr.Caller{}, err
		}
		return reader.Caller()
	})
	s.binder, err = expr.NewBinder(s.Text, &expr.Options{
		Context: ctx, Args: s.Args, Now: s.Now, Caller: caller, Namespace: []string{s.Catalog, s.Schema}, Functions: s.calls, Place: stmt.At,
	})
	return s, err
}

// sideOf names a table's columns by the alias of a reference, or else by the table's full name.
func sideOf(ref *syntax.TableRef, table string, columns *arrow.Schema) expr.Input {
	switch {
	case ref.Alias.Name != "":
		return expr.Input{Name: []string{ref.Alias.Name}, Schema: columns}
	case isPath(ref):
		return expr.Input{Name: ref.Name, Schema: columns}
	}
	return expr.Input{Name: strings.Split(table, "."), Schema: columns}
}

// A rowExpr is an expression over one row of each of some sides.
type rowExpr struct {
	*expr.Tree
	sides []expr.Input
	reads []expr.Reference // the columns in it
}

// Bind takes the columns that the operation finds, under the statement's names for the sides.
func (e *rowExpr) Bind(inputs ...expr.Input) (*expr.Expr, error) {
	inputs = slices.Clone(inputs)
	for i, side := range e.sides {
		inputs[i].Name, inputs[i].Added = side.Name, inputs[i].Schema.NumFields()-side.Schema.NumFields()
	}
	return e.Tree.Bind(inputs...)
}

// A queryOnlyError is about an expression that is not one over a row, or has a
// function that only a query may have.
type queryOnlyError struct{ error }

func (e queryOnlyError) Unwrap() error { return e.error }

func queryOnly(offset int, format string, args ...any) error {
	return queryOnlyError{stmt.At(offset, stmt.Unsupportedf(format, args...))}
}

func needsQuery(err error) bool { return errors.As(err, new(queryOnlyError)) }

// rowExpr looks up the users' functions in an expression, and notes its columns.
func (s *state) rowExpr(ctx context.Context, root *syntax.Node, sides ...expr.Input) (e *rowExpr, err error) {
	if found, what := root.QueryOnly(); found != nil {
		return nil, queryOnly(found.Offset, "%s is not supported here", what)
	}
	e = &rowExpr{Tree: s.binder.Tree(root), sides: sides}
	root.Walk(func(n *syntax.Node) {
		switch {
		case err != nil:
		case n.Kind == syntax.Call && (len(n.Path) > 1 || !s.binder.Knows(n.Text)):
			s.calls[n], err = s.function(ctx, n)
		case n.Kind == syntax.Parameter:
			if _, missing := s.binder.Argument(n); missing != nil {
				err = stmt.At(n.Offset, stmt.Invalidf("%v", missing))
			}
		case n.Kind == syntax.Column:
			found := expr.Resolve(n.Path, sides...)
			if e.reads = append(e.reads, found...); len(found) > 1 {
				err = stmt.At(n.Offset, stmt.Invalidf("the column %s is ambiguous; put its table's name or alias before it", stmt.QuotePath(found[0].Path[:1])))
			}
		}
	})
	return e, err
}

// resultsIn gives what the users' functions in an expression, which rowExpr has seen, take from tables.
func (s *state) resultsIn(root *syntax.Node) (results []session.Column) {
	if len(s.calls) > 0 {
		root.Walk(func(n *syntax.Node) { results = append(results, s.Governed.ResultOf(s.calls[n])...) })
	}
	return results
}

// predicate is rowExpr for a condition that may be missing, which gives nil.
func (s *state) predicate(ctx context.Context, n *syntax.Node, sides ...expr.Input) (seam.Expression, error) {
	if n == nil {
		return nil, nil
	}
	return s.rowExpr(ctx, n, sides...)
}

func (s *state) function(ctx context.Context, call *syntax.Node) (*expr.Function, error) {
	path := call.Path
	if len(path) == 0 {
		path = []string{call.Text}
	}
	name, err := s.ObjectName(path)
	if err == nil && s.functions[name] == nil {
		s.functions[name], err = s.Governed.Function(ctx, name, nil)
	}
	if denied, ok := errors.AsType[*catalog.DeniedError](err); len(path) == 1 && (ok && denied.Hidden || errors.Is(err, catalog.ErrNotFound)) {
		return nil, queryOnly(call.Offset, "the function %.100s is unknown, or can only be used in a query", syntax.QuoteName(call.Text))
	} else if err != nil {
		return nil, stmt.At(call.Offset, err)
	}
	if err := s.functions[name].CheckCall(call); err != nil {
		return nil, stmt.At(call.Offset, stmt.Invalidf("%v", err))
	}
	return s.functions[name], nil
}

// constant evaluates an expression without columns, as the one value of an array
// of the type that it is stored as.
func (s *state) constant(ctx context.Context, n *syntax.Node, storedAs arrow.DataType) (arrow.Array, error) {
	e, err := s.rowExpr(ctx, n)
	if err != nil {
		return nil, err
	}
	bound, err := e.Bind()
	if err == nil {
		err = stmt.At(n.Offset, checkFieldOrder(bound.Type(), storedAs))
	}
	if err == nil {
		bound, err = bound.StoreAs(storedAs)
	}
	if err != nil {
		return nil, err
	}
	return bound.Eval(nil, 1)
}

func (s *state) text(span syntax.Span) string { return s.Text[span.Start:span.End] }

// inStored places an error about an expression that a table stores as text, if that is at one of the spans.
func (s *state) inStored(err error, spans ...syntax.Span) error {
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		if i := slices.IndexFunc(spans, func(span syntax.Span) bool { return s.text(span) == fault.Source }); i >= 0 {
			return stmt.At(spans[i].Start+fault.Offset, stmt.Unplaced(err))
		}
	}
	return err
}

func isDefault(n *syntax.Node) bool {
	return n.Kind == syntax.Column && len(n.Path) == 1 && strings.EqualFold(n.Path[0], "default")
}

func columnNode(offset int, path ...string) *syntax.Node {
	return &syntax.Node{Kind: syntax.Column, Offset: offset, Path: path}
}

func cast(n *syntax.Node, to arrow.DataType, offset int) *syntax.Node {
	return &syntax.Node{Kind: syntax.Cast, Offset: offset, Text: "cast", Type: to, Args: []*syntax.Node{n}}
}

// same is left <=> right.
func same(left, right *syntax.Node) *syntax.Node {
	return &syntax.Node{Kind: syntax.Operator, Offset: left.Offset, Text: "<=>", Args: []*syntax.Node{left, right}}
}

// allOf joins conditions by AND. It gives nil for none.
func allOf(conditions []*syntax.Node) *syntax.Node {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &syntax.Node{Kind: syntax.Operator, Offset: conditions[0].Offset, Text: "and", Args: conditions}
}

// mentioned lists the columns whose names occur in some spans of a text, in
// subqueries too. It may list more than are in use, and never fewer.
func mentioned(text string, columns *arrow.Schema, spans ...syntax.Span) []arrow.Field {
	words := map[string]bool{}
	for _, span := range spans {
		var last syntax.Token
		for t := syntax.Scan(text, span.Start); t.Start < span.End; last, t = t, syntax.Scan(text, t.End) {
			if t.Is("*") && last.Is(".") {
				return columns.Fields()
			} else if t.Kind == syntax.WordToken || t.Kind == syntax.NameToken {
				words[strings.ToLower(t.Text)] = true
			}
		}
	}
	return slices.DeleteFunc(columns.Fields(), func(f arrow.Field) bool { return !words[strings.ToLower(f.Name)] })
}
