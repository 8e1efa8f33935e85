// Package tables runs the statements on tables and their rows, which package ast parses.
//
// A Session carries each out. Expressions over one row go to it as trees, and so
// need no DuckDB; only what holds a query runs one.
package tables

import (
	"context"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// Parse takes a statement on a table, or returns nil having taken nothing.
func Parse(p *syntax.Parser) stmt.Statement {
	parsed := ast.Parse(p)
	if parsed == nil {
		return nil
	}
	return stmt.Func(func(ctx context.Context, outer *stmt.State) (*stmt.Result, error) {
		s, err := newState(ctx, outer)
		if err != nil {
			return nil, err
		}
		result, err := run(ctx, s, parsed)
		if _, bare := err.(*syntax.Error); !bare { //nolint:errorlint // a wrapped one is about another text, such as a stored constraint
			err = stmt.Unplaced(err)
		}
		return result, err
	})
}

func run(ctx context.Context, s *state, parsed ast.Statement) (*stmt.Result, error) {
	switch x := parsed.(type) {
	case *ast.Create:
		return create{x}.run(ctx, s)
	case *ast.Alter:
		return alter{x}.run(ctx, s)
	case *ast.Insert:
		return insert{x}.run(ctx, s)
	case *ast.Change:
		return change{x}.run(ctx, s)
	case *ast.Merge:
		return merge{x}.run(ctx, s)
	case *ast.Apply:
		return apply{x}.run(ctx, s)
	case *ast.Copy:
		return copyInto{x}.run(ctx, s)
	case *ast.Truncate:
		return nil, truncate(ctx, s, x)
	case *ast.Erase:
		return erase(ctx, s, x)
	case *ast.Optimize:
		return optimize(ctx, s, x)
	case *ast.Vacuum:
		return vacuum(ctx, s, x)
	case *ast.Restore:
		return restore(ctx, s, x.Table)
	case *ast.Convert:
		return convert(ctx, s, x.Table, x.Partitions)
	case *ast.History:
		return history(ctx, s, x.Table, x.Limit)
	case *ast.Detail:
		return detail(ctx, s, x.Table)
	case *ast.ShowProperties:
		return showProperties(ctx, s, x.Table, x.Only)
	case *ast.ShowPartitions:
		return showPartitions(ctx, s, x)
	case *ast.ShowCreate:
		text, err := showCreate(ctx, s, x.Table)
		return stmt.Table(createColumn, []any{text}), err
	}
	return nil, stmt.Unsupportedf("%T cannot be run", parsed)
}
