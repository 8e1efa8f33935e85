package views

import (
	"context"
	"fmt"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

func parseAlter(p *syntax.Parser) stmt.Statement {
	view := parseName(p)
	switch {
	case p.Accept("rename", "to"):
		return &renameView{view, parseName(p)}
	case p.Accept("owner", "to"), p.Accept("set", "owner", "to"):
		return &giveView{view, credentials.Principal(p.Name())}
	case !p.Accept("as"):
		p.Want("AS, RENAME TO, OWNER TO, SET TAGS or UNSET TAGS")
	}
	return &redefineView{createView{creation: creation{name: view, orReplace: true}, query: p.Query()}}
}

// redefineView is ALTER VIEW … AS, which replaces a view that exists, and keeps its comment.
type redefineView struct{ createView }

func (r *redefineView) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	if view := s.TempView(r.name.parts); view != nil {
		r.temporary, r.comment = true, view.Comment
		return r.createView.Run(ctx, s)
	}
	name, err := r.name.whole(s)
	if err != nil {
		return nil, err
	}
	view, err := s.Session.Get(ctx, catalog.View(name))
	if err != nil {
		return nil, stmt.At(r.name.at, err)
	}
	r.comment = view.Comment
	return r.createView.Run(ctx, s)
}

type renameView struct{ from, to name }

func (r *renameView) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	if view := s.TempView(r.from.parts); view != nil {
		return nil, r.renameTemporary(s, view)
	}
	from, err := r.from.whole(s)
	if err != nil {
		return nil, err
	}
	to, err := r.to.whole(s)
	if err != nil {
		return nil, err
	}
	return nil, stmt.At(r.from.at, s.Session.Rename(ctx, catalog.View(from), to))
}

func (r *renameView) renameTemporary(s *stmt.State, view *stmt.TempView) error {
	to, err := r.to.local(s)
	if err != nil {
		return err
	}
	if s.TempViews[to] != nil {
		return stmt.At(r.to.at, fmt.Errorf("temporary %s %w", catalog.View(to), catalog.ErrExists))
	}
	delete(s.TempViews, view.Name)
	view.Name, s.TempViews[to] = to, view
	return nil
}

type giveView struct {
	name  name
	owner credentials.Principal
}

func (g *giveView) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	if s.TempView(g.name.parts) != nil {
		return nil, stmt.At(g.name.at, stmt.Invalidf("a temporary view has no owner"))
	}
	name, err := g.name.whole(s)
	if err != nil {
		return nil, err
	}
	return nil, stmt.At(g.name.at, s.Session.SetOwner(ctx, catalog.View(name), g.owner))
}

type dropView struct {
	ifExists bool
	name     name
}

func (d *dropView) Run(ctx context.Context, s *stmt.State) (*stmt.Result, error) {
	if view := s.TempView(d.name.parts); view != nil {
		delete(s.TempViews, view.Name)
		return nil, nil
	}
	name, err := d.name.whole(s)
	if err != nil {
		return nil, err
	}
	return nil, stmt.At(d.name.at, s.Session.Drop(ctx, catalog.View(name), &catalog.DropOptions{IfExists: d.ifExists}))
}
