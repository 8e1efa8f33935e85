package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// parsePrivileges leaves it to the metastore to say which ones there are.
func parsePrivileges(p *syntax.Parser) (privileges []catalog.Privilege) {
	for more := true; more; more = p.Accept(",") {
		var words []string
		for p.AtName() && !p.At("on") && !p.At("to") && !p.At("from") {
			words = append(words, p.Next().Text)
		}
		if words == nil {
			p.Want("a privilege")
		}
		privilege := catalog.Privilege(strings.ToUpper(strings.ReplaceAll(strings.Join(words, " "), "_", " ")))
		if privilege == "ALL" {
			privilege = catalog.AllPrivileges
		}
		privileges = append(privileges, privilege)
	}
	refuse(p, "a privilege is on a whole table: use a view or a mask to limit its columns", "(")
	return privileges
}

// parseSecurable takes ON and an object. Without a kind it is a table, and without
// a name the current catalog or schema.
func parseSecurable(p *syntax.Parser) target {
	p.Expect("on")
	refuse(p, "there is no ANY FILE: grant READ FILES or WRITE FILES on an external location", "any file")
	ahead := *p
	kind := acceptKind(&ahead)
	nameless := ahead.AtEnd() || ahead.At("to") || ahead.At("from")
	switch {
	case kind == "" || ahead.At("."):
		return parseTarget(p, catalog.KindTable)
	case nameless && (kind == catalog.KindCatalog || kind == catalog.KindSchema):
		return target{offset: p.Peek().Start, kind: acceptKind(p)}
	}
	return parseTarget(p, acceptKind(p))
}

func parseGrant(p *syntax.Parser) stmt.Func {
	privileges := parsePrivileges(p)
	on := parseSecurable(p)
	p.Expect("to")
	to := parsePrincipal(p)
	refuse(p, "there is no grant option: MANAGE lets a principal grant", "with grant option")
	return on.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		return s.Session.Grant(ctx, object, to.name, privileges...)
	})
}

func parseRevoke(p *syntax.Parser) stmt.Func {
	privileges := parsePrivileges(p)
	on := parseSecurable(p)
	p.Expect("from")
	from := parsePrincipal(p)
	return on.report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		if err := s.Session.Revoke(ctx, object, from.name, privileges...); err != nil {
			return nil, err
		}
		left, _ := s.Session.Grants(ctx, object) // the caller may just have lost sight of it
		result := &stmt.Result{}
		for _, g := range left {
			if sameName(g.Principal, from.name) && slices.ContainsFunc(privileges, func(p catalog.Privilege) bool { return overlap(p, g.Privilege) }) {
				result.Notices = append(result.Notices, fmt.Sprintf("%q still holds %s on %s", g.Principal, g.Privilege, g.On))
			}
		}
		return result, nil
	})
}

// overlap reports whether someone who revokes one privilege would want to know of a
// grant of another.
func overlap(revoked, held catalog.Privilege) bool {
	return revoked == held || revoked == catalog.AllPrivileges || held == catalog.AllPrivileges && revoked != catalog.Manage ||
		revoked == "USAGE" && held == catalog.UseSchema
}

func parseShowGrants(p *syntax.Parser) stmt.Func {
	var of *principal
	if !p.At("on") {
		acceptBeforeName(p, "to", "for")
		of = new(parsePrincipal(p))
	}
	return parseSecurable(p).report(func(ctx context.Context, s *stmt.State, object catalog.Securable) (*stmt.Result, error) {
		grants, err := s.Session.Grants(ctx, object)
		if err != nil {
			return nil, err
		}
		var rows [][]any
		for _, g := range grants {
			if of == nil || sameName(g.Principal, of.name) {
				rows = append(rows, []any{g.Principal, g.Privilege, g.On.Kind, arrays.OrNull(g.On.Name)})
			}
		}
		if of != nil && rows == nil { // a misspelt name must not pass for one without grants
			if err := checkPrincipals(ctx, s.Session, *of); err != nil {
				return nil, err
			}
		}
		return stmt.Table(stmt.Columns("Principal string, ActionType string, ObjectType string, ObjectKey string"), rows...), nil
	})
}
