package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/dialect"
)

// maxCallDepth bounds functions that call functions.
const maxCallDepth = 32

// An argument is what a function's parameter stands for in one call.
type argument struct {
	dialect.Expr
	reads int
}

func callPath(n *sqlsyntax.Node) []string {
	if len(n.Path) > 0 {
		return n.Path
	}
	return []string{n.Text}
}

// userCall inlines a call of a user's function. It declines a simple name that
// there is no function for, and leaves the dialect to say so.
func (s *scope) userCall(n *sqlsyntax.Node, r *resolver) (value, bool) {
	if s.calls++; s.calls > maxCalls {
		s.fail(n.Offset, "the query makes more than %d calls of SQL functions", maxCalls)
	}
	var f *Function
	if s.names.Function != nil {
		var err error
		f, err = s.names.Function(callPath(n))
		checkLookup(err, n.Offset)
	}
	switch {
	case f == nil && isBuiltinCall(n):
		return value{}, false
	case f == nil:
		s.fail(n.Offset, "there is no function %s", quote(n.Path...))
	case len(n.Args) > len(f.Parameters):
		s.fail(n.Offset, "%s takes %s, not %d", quote(f.Name...), count(len(f.Parameters), "argument"), len(n.Args))
	}
	s.checkPlainCall(n)

	args := make([]value, len(f.Parameters))
	for i, parameter := range f.Parameters {
		switch {
		case i < len(n.Args):
			// The caller's resolver must translate it: it may name a lambda's variable.
			args[i].Expr = s.pass(must(s.w.Translate(n.Args[i], r)), parameter, n.Args[i].Offset)
		case parameter.Default == "":
			s.fail(n.Offset, "%s needs an argument for %s", quote(f.Name...), quote(parameter.Name))
		default:
			s.inFunction(f, n.Offset, func() { args[i] = s.defaultOf(f, parameter) })
			r.seen.include(args[i])
		}
	}
	var result value
	s.inFunction(f, n.Offset, func() { result = s.inline(f, args) })
	return result, true
}

// pass converts an argument as Spark's implicit casts do, which read text as any plain type.
func (s *source) pass(e dialect.Expr, parameter Parameter, at int) dialect.Expr {
	return s.store("the argument for "+quote(parameter.Name), e, true, parameter.Type, at)
}

// inFunction does work on one of a function's own texts, and moves its error to the call.
func (s *scope) inFunction(f *Function, at int, work func()) {
	name := quote(f.Name...)
	if slices.Contains(s.calling, name) {
		s.fail(at, "the function %s calls itself", name)
	}
	if len(s.calling) == maxCallDepth {
		s.fail(at, "functions may call one another at most %d deep", maxCallDepth)
	}
	s.calling = append(s.calling, name)
	err := attempt(work)
	s.calling = s.calling[:len(s.calling)-1]
	if lookup, ok := errors.AsType[*Error](err); ok {
		checkLookup(fmt.Errorf("in the function %s: %w", name, lookup.Err), at)
	}
	if placed, ok := errors.AsType[*sqlsyntax.Error](err); ok {
		s.fail(at, "in the function %s: %s", name, placed.Message)
	}
	checkLookup(err, at)
}

// inside gives the scope of one of a function's texts. It sees nothing of the caller's.
func (s *scope) inside(f *Function, text string) *scope {
	s.spend(len(text)/bytesPerStep, 0)
	inner := &source{planner: s.planner, text: text, w: s.w.In(text), names: f.Names}
	if f.Names == nil {
		inner.names = s.names
	}
	return &scope{source: inner, clause: "a function's body"}
}

func (s *scope) defaultOf(f *Function, parameter Parameter) value {
	inner := s.inside(f, parameter.Default)
	v := inner.translate(must(parseBody(parameter.Default)))
	v.Expr = inner.pass(v.Expr, parameter, 0)
	return v
}

// inline translates a function's body, with the SQL of its arguments for its parameters.
func (s *scope) inline(f *Function, args []value) value {
	inner := s.inside(f, f.Body)
	inner.input = &table{}
	for i, parameter := range f.Parameters {
		inner.input.fields = append(inner.input.fields, field{name: parameter.Name, qualifier: f.Name, argument: &argument{Expr: args[i].Expr}})
	}
	v := inner.translate(must(parseBody(f.Body)))
	for i, parameter := range inner.input.fields {
		if args[i].Volatile() && parameter.argument.reads > 1 {
			inner.fail(0, "%s is used more than once, so its argument cannot be random: compute that in a subquery", quote(parameter.name))
		}
	}
	if f.Returns != nil {
		v.Expr = must(inner.w.Cast(v.Expr, f.Returns, 0))
	}
	v.local = false // what it reads came in through its arguments
	return v
}

// parseBody reads an expression, or a query as a subquery.
func parseBody(text string) (*sqlsyntax.Node, error) {
	read := func(rule func(*sqlsyntax.Parser) *sqlsyntax.Node) (*sqlsyntax.Node, error) {
		p := sqlsyntax.NewParser(text)
		n := rule(p)
		if p.Peek().Kind != sqlsyntax.EndToken {
			p.Want("the end")
		}
		return n, p.Err()
	}
	if p := sqlsyntax.NewParser(text); p.AtQuery() {
		n, err := read(func(p *sqlsyntax.Parser) *sqlsyntax.Node {
			return &sqlsyntax.Node{Kind: sqlsyntax.Subquery, Query: p.Query()}
		})
		if err == nil || !p.At("(") { // or else it may be (SELECT …) + 1
			return n, err
		}
	}
	return read((*sqlsyntax.Parser).Expr)
}
