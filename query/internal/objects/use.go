package objects

import (
	"context"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseUse(p *syntax.Parser) stmt.Func {
	var t target
	switch ahead := *p; {
	case ahead.Accept("catalog") && ahead.AtText():
		p.Next()
		t = target{kind: catalog.KindCatalog, offset: p.Peek().Start}
		t.name = []string{p.Text()}
	case acceptBeforeName(p, "catalog"):
		t = parseTarget(p, catalog.KindCatalog)
	default:
		acceptBeforeName(p, spellings[catalog.KindSchema]...)
		t = parseTarget(p, catalog.KindSchema)
	}
	return action(func(ctx context.Context, s *stmt.State) error {
		o, err := t.get(ctx, s)
		if err != nil {
			return err
		}
		parts := append(partsOf(o.Securable), "default")
		s.Namespace = stmt.Namespace{Catalog: parts[0], Schema: parts[1]}
		return nil
	})
}
