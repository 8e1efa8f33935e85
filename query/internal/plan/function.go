package plan

import (
	"errors"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// An argument is what a function's parameter stands for in one call.
type argument struct {
	dialect.Expr
	reads int
}

func callPath(n *syntax.Node) []string {
	if len(n.Path) > 0 {
		return n.Path
	}
	return []string{n.Text}
}

// userCall inlines a call of a user's function. It declines a simple name that
// there is no function for, and leaves the dialect to say so.
func (s *scope) userCall(n *syntax.Node, r *resolver) (value, bool) {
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
	case len(n.Args) != len(f.Parameters):
		s.fail(n.Offset, "%s takes %s, not %d", quote(f.Name...), count(len(f.Parameters), "argument"), len(n.Args))
	}
	s.checkPlainCall(n)
	s.spend(len(f.Body)/bytesPerStep, n.Offset)

	parameters := &table{}
	for i, parameter := range f.Parameters {
		// The caller's resolver translates it, and so notes its columns. As in
		// Spark's implicit casts, text is read as any plain type.
		arg := n.Args[i]
		e := s.store("the argument for "+quote(parameter.Name), must(s.w.Translate(arg, r)), parameter.Type, arg.Offset)
		parameters.fields = append(parameters.fields, field{name: parameter.Name, qualifier: f.Name, argument: &argument{Expr: e}})
	}
	var result dialect.Expr
	err := attempt(func() { result = s.inline(f, parameters) })
	if placed, ok := errors.AsType[*syntax.Error](err); ok {
		s.fail(n.Offset, "in the function %s: %s", quote(f.Name...), placed.Message)
	}
	return value{Expr: must(result, err)}, true
}

// inline translates a function's body in a scope that has only its parameters.
func (s *scope) inline(f *Function, parameters *table) dialect.Expr {
	body := &source{planner: s.planner, text: f.Body, w: s.w.In(f.Body), names: &Names{}}
	inner := &scope{source: body, clause: "a function's body", input: parameters}
	result := inner.translate(must(syntax.Parse(f.Body)))
	for _, parameter := range parameters.fields {
		if parameter.argument.Volatile() && parameter.argument.reads > 1 {
			inner.fail(0, "%s is used more than once, so its argument cannot be random: compute that in a subquery", quote(parameter.name))
		}
	}
	return must(inner.w.Cast(result.Expr, f.Returns, 0))
}
