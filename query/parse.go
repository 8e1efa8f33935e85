package query

import (
	"context"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/objects"
	"github.com/levee/levee/query/internal/run"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables"
	"github.com/levee/levee/query/internal/views"
)

// grammars each take a statement, or return nil having taken nothing.
var grammars = []func(*syntax.Parser) stmt.Statement{
	objects.ParseTagging,
	tables.Parse, // before queries: WITH may start a change of rows
	run.Parse,
	views.Parse,
	objects.Parse, // last: it says what may follow CREATE, DROP and their like
}

const (
	noTransactions = "each statement commits on its own"
	noCache        = "each statement reads a table's latest version"
)

// unsupported says, for the first word of Databricks' other statements, why a script can do without.
var unsupported = map[string]string{
	"SET":     "there are no settings or variables; ANSI mode is on and the time zone is UTC",
	"DECLARE": "there are no variables; bind an argument such as :day",
	"ANALYZE": "statistics are kept as rows are written",
	"EXPLAIN": "DESCRIBE QUERY checks a query and gives its columns",
	"BEGIN":   noTransactions, "START": noTransactions, "COMMIT": noTransactions, "ROLLBACK": noTransactions,
	"REFRESH": noCache, "CACHE": noCache, "UNCACHE": noCache,
}

// parse reads one whole statement.
func parse(ctx context.Context, text string) (stmt.Statement, error) {
	if len(text) > maxStatementBytes {
		return nil, stmt.Invalidf("the statement is longer than %d MiB", maxStatementBytes>>20)
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return nil, stmt.Invalidf("the text is in UTF-16; save it as UTF-8")
	}
	p := syntax.NewParser(text).Within(ctx)
	for _, grammar := range grammars {
		if statement := grammar(p); statement != nil {
			if p.Peek().Kind != syntax.EndToken {
				p.Want("the end of the statement")
			}
			return statement, p.Err()
		}
	}
	if why := unsupported[strings.ToUpper(p.Peek().Text)]; why != "" && p.Peek().Is(strings.ToLower(p.Peek().Text)) {
		return nil, stmt.At(p.Peek().Start, stmt.Unsupportedf("%s is not supported: %s", strings.ToUpper(p.Peek().Text), why))
	}
	p.Want("a statement")
	return nil, p.Err()
}
