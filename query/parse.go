package query

import (
	"strings"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/objects"
	"github.com/levee/levee/query/internal/run"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables"
	"github.com/levee/levee/query/internal/views"
)

// grammars each take a statement, or return nil having taken nothing.
var grammars = []func(*sqlsyntax.Parser) stmt.Statement{
	tables.Parse, // before queries: WITH may start a change of rows
	run.Parse,
	views.Parse,
	objects.Parse, // last: it says what may follow CREATE, DROP and their like
}

// parse reads one whole statement.
func parse(text string) (stmt.Statement, error) {
	if len(text) > maxStatementBytes {
		return nil, stmt.Invalidf("the statement is longer than %d MiB", maxStatementBytes>>20)
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return nil, stmt.Invalidf("the text is in UTF-16; save it as UTF-8")
	}
	p := sqlsyntax.NewParser(text)
	for _, grammar := range grammars {
		if statement := grammar(p); statement != nil {
			if p.Peek().Kind != sqlsyntax.EndToken {
				p.Want("the end of the statement")
			}
			return statement, p.Err()
		}
	}
	p.Want("a statement")
	return nil, p.Err()
}
