package objects

import (
	"context"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseDrop(p *syntax.Parser) stmt.Func {
	if kind := acceptPrincipalKind(p); kind != "" {
		return parseDropPrincipal(p, kind)
	} else if p.Accept("policy") {
		return parseDropPolicy(p)
	}
	kind := acceptKind(p)
	if kind == "" {
		return want(p, "CATALOG, SCHEMA, TABLE, VIEW, FUNCTION, POLICY, EXTERNAL LOCATION, STORAGE CREDENTIAL, USER, SERVICE PRINCIPAL or GROUP")
	}
	opts := catalog.DropOptions{IfExists: p.Accept("if", "exists")}
	t := parseTarget(p, kind)
	switch kind {
	case catalog.KindCatalog, catalog.KindSchema:
		opts.Cascade = !p.Accept("restrict") && p.Accept("cascade")
	case catalog.KindLocation, catalog.KindCredential:
		opts.Force = p.Accept("force")
	case catalog.KindTable:
		opts.Force = p.Accept("force")
		refuse(p, "a table is purged when its recovery period ends; for at once, first give its schema RETAIN DROPPED TO 0 DAYS", "purge")
	}
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		if kind == catalog.KindTable {
			// The session would drop a view too, and no UNDROP brings that back.
			if o, _ := s.Session.Get(ctx, object); o != nil && o.Kind == catalog.KindView {
				return stmt.Invalidf("%s is not a table; use DROP VIEW", o.Securable)
			}
		}
		return s.Session.Drop(ctx, object, &opts)
	})
}

func parseUndrop(p *syntax.Parser) stmt.Func {
	p.Expect("table")
	if !p.Accept("with", "id") {
		return parseTarget(p, catalog.KindTable).apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
			_, err := s.Session.Undrop(ctx, object.Name, nil)
			return err
		})
	}
	offset := p.Peek().Start
	id := strings.ToLower(p.Text())
	return action(func(ctx context.Context, s *stmt.State) error {
		_, err := s.Session.Undrop(ctx, "", &catalog.UndropOptions{ID: id})
		return stmt.At(offset, err)
	})
}

func parsePurge(p *syntax.Parser) stmt.Func {
	p.Expect("dropped", "tables")
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
		purged, err := s.Session.Purge(ctx)
		if err != nil {
			return nil, err
		}
		return stmt.Table(stmt.Columns("num_purged_tables bigint"), []any{purged.Tables}), nil
	}
}

func parseShowDropped(p *syntax.Parser) stmt.Func {
	t := parseContainer(p, catalog.KindSchema)
	matches := parsePattern(p)
	limit := -1
	if p.Accept("limit") {
		limit = int(p.Count(1<<31 - 1))
	}
	return t.report(func(ctx context.Context, s *stmt.State, schema catalog.Securable) (*stmt.Result, error) {
		tables, err := s.Session.DroppedTables(ctx, schema.Name)
		if err != nil {
			return nil, err
		}
		var rows [][]any
		for _, d := range tables {
			parts, kind := strings.Split(d.Name, "."), "EXTERNAL"
			if d.Managed {
				kind = "MANAGED"
			}
			if matches(parts[2]) && len(rows) != limit {
				rows = append(rows, []any{parts[0], parts[1], parts[2], d.ID, kind, d.DroppedAt, d.CreatedAt, d.DroppedAt, d.CreatedBy, d.Owner, arrays.OrNull(d.Comment), d.PurgeAt})
			}
		}
		return stmt.Table(stmt.Columns(`catalogName string, schemaName string, tableName string, tableId string, tableType string,
			deletedAt timestamp, createdAt timestamp, updatedAt timestamp, createdBy string, owner string, comment string, purgeAt timestamp`), rows...), nil
	})
}
