package plan

import (
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

func callPath(n *syntax.Node) []string {
	if len(n.Path) > 0 {
		return n.Path
	}
	return []string{n.Text}
}

// userCall inlines a call of a user's function. It declines a simple name that
// there is no function for, and leaves the dialect to say so.
func (s *scope) userCall(n *syntax.Node, r *resolver) (value, bool) {
	var f *expr.Function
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
	}
	s.checkPlainCall(n)
	s.spend(len(f.Text)/bytesPerStep, n.Offset)

	args := make([]dialect.Expr, len(n.Args))
	for i, arg := range n.Args {
		args[i] = must(s.w.Translate(arg, r)) // the caller's resolver notes its columns
		if args[i].Volatile() && f.Uses(i) > 1 {
			s.fail(n.Offset, "in the function %s: %s is used more than once, so its argument cannot be random: compute that in a subquery",
				quote(f.Name...), quote(f.Parameters.Field(i).Name))
		}
	}
	return value{Expr: must(s.w.CallFunction(f, n, args...)), uses: uses{calls: []*expr.Function{f}}}, true
}
