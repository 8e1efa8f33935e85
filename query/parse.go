package query

import (
	"context"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/objects"
	"github.com/levee/levee/query/internal/stmt"
)

// grammars each take a statement, or return nil having taken nothing.
var grammars = []func(*sqlsyntax.Parser) stmt.Statement{
	parseQuery,
	objects.Parse, // last: it says what may follow CREATE, DROP and their like
}

// parse reads one whole statement.
func parse(text string) (stmt.Statement, error) {
	if len(text) > maxStatementBytes {
		return nil, stmt.Invalidf("the statement is longer than %d MiB", maxStatementBytes>>20)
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

func parseQuery(p *sqlsyntax.Parser) stmt.Statement {
	if !p.AtQuery() {
		return nil
	}
	q := p.Query()
	return stmt.Func(func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		rows, err := s.Query(ctx, q, nil)
		if err != nil {
			return nil, err
		}
		return &stmt.Result{Rows: rows.RecordReader}, nil
	})
}
