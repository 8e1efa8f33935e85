package session

import (
	"context"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/scan"
)

func (g guard) Restrict(ctx context.Context, stored *delta.Table, snapshot *delta.Snapshot) (scan.ChangePolicy, error) {
	if err := g.followColumns(ctx, stored, snapshot); err != nil {
		return nil, err
	}
	v := &version{target: &g.target, columns: snapshot.Schema(), snapshot: snapshot}
	enforcer, err := v.enforcer(ctx)
	if err != nil {
		return nil, err
	}
	hasReadMasks := func() bool { return g.reads.whole().of(&g.target).maskedSteps > 0 }
	return &restriction{enforcer.Remainder(), enforcer, v.target, enforcer.Echoes(hasReadMasks)}, nil
}

func (g guard) Caller(ctx context.Context) func() (expr.Caller, error) { return g.caller(ctx) }

// A restriction is the scan.ChangePolicy of one change.
type restriction struct {
	*policy.Enforcer // the remainder of whole
	whole            *policy.Enforcer
	table            *target
	echoes           *policy.Echoes
}

func (r *restriction) FiltersRows() bool  { return r.whole.FiltersRows() }
func (r *restriction) HasRemainder() bool { return r.Enforcer.FiltersRows() }

func (r *restriction) Split(predicate *expr.Expr) (stored, late *expr.Expr) {
	return r.whole.Split(predicate)
}

func (r *restriction) CheckUpdate(changed, secret []int) error {
	return r.whole.CheckUpdate(changed, secret)
}

func (r *restriction) Echoes() scan.Echoes { return r.echoes }

func (r *restriction) Refuse(ctx context.Context, cause error) error {
	return r.table.refuse(ctx, credentials.Write, cause.Error())
}
