package stmt

import (
	"database/sql"
	"slices"

	"github.com/levee/levee/internal/sql/syntax"
)

// ArgsOf gives the arguments for some expressions of the statement, once they
// are written out in this order: a value for each ?, and one for each :name.
// A nil expression is passed over.
func (s *State) ArgsOf(expressions ...*syntax.Node) []any {
	var positional, args []any
	named := map[string]any{}
	for _, arg := range s.Args {
		if n, ok := arg.(sql.NamedArg); ok {
			named[n.Name] = arg
		} else {
			positional = append(positional, arg)
		}
	}
	for _, root := range slices.DeleteFunc(slices.Clone(expressions), func(n *syntax.Node) bool { return n == nil }) {
		root.Walk(func(n *syntax.Node) {
			if n.Kind != syntax.Parameter {
				return
			}
			if arg, ok := named[n.Text]; ok {
				args = append(args, arg)
				delete(named, n.Text)
			} else if n.Text == "" && n.Count < int64(len(positional)) {
				args = append(args, positional[n.Count])
			}
		})
	}
	return args
}
