package query

import (
	"database/sql"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// checkArgs refuses arguments that a statement has no use for, before it runs.
// Those of a script are for all its statements, and so must have names.
func checkArgs(text string, args []any, script bool) error {
	if len(args) == 0 {
		return nil // a mark without a value is reported where it stands
	}
	marks, mentioned := parameters(text)
	positional, seen := 0, map[string]bool{}
	for _, arg := range args {
		named, ok := arg.(sql.NamedArg)
		switch {
		case !ok && script:
			return stmt.Invalidf("the arguments of a script need names: use :name and sql.Named")
		case !ok:
			positional++
			continue
		case seen[named.Name]:
			return stmt.Invalidf("two arguments are named %q", named.Name)
		case !script && !mentioned[named.Name]:
			return stmt.Invalidf("the argument :%s is not used", named.Name)
		}
		seen[named.Name] = true
	}
	if positional > marks {
		return stmt.Invalidf("there are %d arguments for %d ? marks", positional, marks)
	}
	return nil
}

// parameters counts the ? marks of a text, and finds the words that follow a colon.
func parameters(text string) (marks int, names map[string]bool) {
	names = map[string]bool{}
	var last syntax.Token
	for token := syntax.Scan(text, 0); token.Kind != syntax.EndToken; last, token = token, syntax.Scan(text, token.End) {
		if token.Is("?") {
			marks++
		} else if last.Is(":") {
			names[token.Text] = true
		}
	}
	return marks, names
}
