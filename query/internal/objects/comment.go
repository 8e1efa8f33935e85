package objects

import (
	"context"
	"fmt"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseComment(p *syntax.Parser) stmt.Func {
	p.Expect("on")
	if p.Accept("column") {
		return parseColumnComment(p)
	}
	kind := acceptKind(p)
	if kind == "" {
		return want(p, "METASTORE, CATALOG, SCHEMA, TABLE, VIEW, COLUMN, FUNCTION, EXTERNAL LOCATION or STORAGE CREDENTIAL")
	}
	t := parseTarget(p, kind)
	comment := parseIs(p)
	byName := t.report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		if err := s.Session.SetComment(ctx, object, comment); err != nil || kind != catalog.KindTable {
			return nil, err
		}
		// Other engines read the comment in the log, which a caller who manages a table
		// may have no way to.
		o, err := s.Session.Get(ctx, object)
		if err == nil && o.Table != nil && o.Table.Format == "delta" {
			err = commentInLog(ctx, s, o.Name, comment)
		}
		if err == nil {
			return nil, nil
		}
		return &stmt.Result{Notices: []string{fmt.Sprintf("the comment is set in the metastore, but not in the table's log: %v", err)}}, nil
	})
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		path, err := t.path(s)
		if err != nil {
			return nil, err
		} else if path != "" {
			return nil, stmt.At(t.offset, commentInLog(ctx, s, path, comment))
		}
		return byName(ctx, s)
	}
}

// parseIs gives "" for IS NULL.
func parseIs(p *syntax.Parser) string {
	if p.Expect("is"); p.Accept("null") {
		return ""
	}
	return p.Text()
}

func commentInLog(ctx context.Context, s *stmt.State, name, comment string) error {
	table, err := s.Session.Table(ctx, name)
	if err == nil {
		_, err = table.SetComment(ctx, comment)
	}
	return err
}

// parseColumnTarget takes the name of a table and one of its columns, with a dot between.
func parseColumnTarget(p *syntax.Parser) (table target, column *string) {
	t := parseTarget(p, catalog.KindTable)
	last := len(t.name) - 1
	if last == 0 {
		p.Fail(t.offset, "name the column with its table, as in orders.amount")
	}
	column, t.name = &t.name[last], t.name[:last]
	return t, column
}

func parseColumnComment(p *syntax.Parser) stmt.Func {
	t, column := parseColumnTarget(p)
	comment := parseIs(p)
	return action(func(ctx context.Context, s *stmt.State) error {
		name, err := t.path(s)
		if err != nil {
			return err
		}
		if name == "" {
			object, err := t.stored(s)
			if err != nil {
				return err
			}
			o, err := s.Session.Get(ctx, object)
			if err != nil {
				return stmt.At(t.offset, err)
			} else if name = o.Name; o.View != nil || o.Table.Format != "delta" {
				return stmt.At(t.offset, s.Session.CommentOnColumn(ctx, name, *column, comment))
			}
		}
		_, err = s.Session.SetColumnComment(ctx, name, syntax.QuoteName(*column), comment)
		return stmt.At(t.offset, err)
	})
}
