package run

import (
	"context"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// Parse takes a query, or a DESCRIBE of one. It returns nil, having taken
// nothing, at any other statement.
func Parse(p *syntax.Parser) stmt.Statement {
	if p.AtQuery() {
		return selection{p.Query()}
	}
	ahead := *p
	if !ahead.Accept("describe") && !ahead.Accept("desc") {
		return nil
	}
	if said := ahead.Accept("query"); !ahead.AtQuery() || !said && ahead.At("table") {
		return nil
	}
	*p = ahead
	return description{p.Query()}
}

type selection struct{ query *syntax.Query }

func (q selection) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	rows, err := s.Query(ctx, q.query, nil)
	if err != nil {
		return nil, err
	}
	s.Governed.Read(ctx, rows.Flow(types.ColumnNames(rows.Schema())))
	return &stmt.Result{Rows: rows.RecordReader}, nil
}

type description struct{ query *syntax.Query }

var descriptionColumns = stmt.Columns("col_name string, data_type string, comment string")

func (d description) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	columns, err := s.Describe(ctx, d.query)
	if err != nil {
		return nil, err
	}
	rows := make([][]any, columns.NumFields())
	for i, f := range columns.Fields() {
		rows[i] = []any{f.Name, types.TypeName(f.Type), nil}
		if comment, ok := f.Metadata.GetValue(types.CommentKey); ok {
			rows[i][2] = comment
		}
	}
	return stmt.Table(descriptionColumns, rows...), nil
}
