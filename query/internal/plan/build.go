package plan

import "github.com/levee/levee/internal/sqlsyntax"

// Build plans a query that was parsed from text. Its error is a
// [*sqlsyntax.Error] or an [*Error].
func Build(text string, q *sqlsyntax.Query, env *Env, opts *Options) (*Plan, error) {
	return nil, sqlsyntax.ErrorAt(text, q.Start, "queries are not planned yet")
}
