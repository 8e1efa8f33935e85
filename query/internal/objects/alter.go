package objects

import (
	"context"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseAlter(p *syntax.Parser) stmt.Func {
	if p.Accept("group") {
		return parseAlterGroup(p)
	}
	kind := acceptKind(p)
	if kind == "" {
		return want(p, "METASTORE, CATALOG, SCHEMA, TABLE, VIEW, FUNCTION, EXTERNAL LOCATION, STORAGE CREDENTIAL or GROUP")
	}
	t := parseTarget(p, kind)
	if kind == catalog.KindLocation || kind == catalog.KindCredential {
		return discreetly(p, t.parseChange)
	}
	return t.parseChange(p)
}

func (t target) parseChange(p *syntax.Parser) stmt.Func {
	if p.Accept("rename", "to") {
		return t.rename(parseTarget(p, t.kind))
	}
	p.Accept("set")
	switch readOnly := p.At("read", "only"); {
	case p.Accept("owner", "to"):
		owner := parsePrincipal(p)
		return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
			return s.Session.SetOwner(ctx, object, owner.name)
		})
	case p.Accept("retain", "dropped"):
		period := parsePeriod(p)
		return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
			return s.Session.SetRecoveryPeriod(ctx, object, period)
		})
	case t.kind == catalog.KindMetastore && p.Accept("retain", "audit"):
		period := parseAuditRetention(p)
		return action(func(ctx context.Context, s *stmt.State) error { return s.Session.SetAuditRetention(ctx, period) })
	case p.AcceptAny("read only", "read write"):
		return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
			return s.Session.SetReadOnly(ctx, object, readOnly)
		})
	}
	refuse(p, "where an object's storage lies and how it is reached cannot be changed: drop it, and create it again",
		"url", "storage credential", "credential", "managed location", "location", "options")
	return want(p, "RENAME TO, OWNER TO, RETAIN DROPPED, SET TAGS, UNSET TAGS, READ ONLY or READ WRITE")
}

// rename completes the new name from the old one, so that an object moves only
// if it is told where to.
func (t target) rename(to target) stmt.Func {
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		parts := append(partsOf(object), "")
		renamed, err := to.complete(stmt.Namespace{Catalog: parts[0], Schema: parts[1]})
		if err != nil {
			return err
		}
		return s.Session.Rename(ctx, object, renamed.Name)
	})
}

var periodUnits = map[string]time.Duration{"hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour}

// parseAuditRetention gives zero for FOREVER.
func parseAuditRetention(p *syntax.Parser) time.Duration {
	if p.Accept("forever") {
		return 0
	}
	start := p.Peek().Start
	period := parsePeriod(p)
	if period == 0 {
		p.Fail(start, "the audit log is kept for at least an hour, or FOREVER")
	}
	return period
}

// parsePeriod takes what follows RETAIN DROPPED or RETAIN AUDIT.
func parsePeriod(p *syntax.Parser) time.Duration {
	p.AcceptAny("for", "to")
	count := int(p.Count(10_000))
	for name, unit := range periodUnits {
		if p.AcceptAny(name, name+"s") {
			return time.Duration(count) * unit
		}
	}
	p.Want("HOURS, DAYS or WEEKS")
	return 0
}
