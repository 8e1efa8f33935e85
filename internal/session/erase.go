package session

import (
	"context"
	"slices"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// An erasure takes MANAGE, and no policy applies to it, since a manager could lift them all.

func (s *Session) erasureOf(ctx context.Context, t *target) (*metastore.Erasure, error) {
	return metastore.ErasureOf(ctx, s.client, t.id, t.name, t.scope.Location())
}

func (g guard) startErasure(ctx context.Context) error {
	e, err := g.session.erasureOf(ctx, &g.target)
	if err != nil {
		return err
	}
	return e.Start(ctx)
}

func (g guard) Erased(ctx context.Context, receipt *delta.EraseResult) error {
	e, err := g.session.erasureOf(ctx, &g.target)
	if err != nil {
		return err
	}
	return e.Receipt(ctx, receipt)
}

// guardErase has the metastore hear of each commit by which a handle erases rows of t.
func (s *Session) guardErase(t *target, opts *delta.Options) *delta.Options {
	checkCommits(opts, func(ctx context.Context, commit delta.CommitEvent) (err error) {
		if commit.Operation != seam.ErasureRewrite && commit.Operation != seam.ErasureCut {
			return nil
		}
		var log *delta.Table
		if commit.Operation == seam.ErasureCut {
			if log, err = delta.Open(ctx, t.scope, nil); err != nil {
				return loggable(err)
			}
		}
		e, err := s.erasureOf(ctx, t)
		if err != nil {
			return err
		}
		return e.BeforeCommit(ctx, log)
	})
	return opts
}

// AnyMasked reports whether a mask hides something of these columns from their reader, through views too.
// An erasure compares stored values, so keys that are made of them would miss their rows.
func AnyMasked(ctx context.Context, columns []Column) (bool, error) {
	columns = slices.Clone(columns)
	for i := 0; i < len(columns); i++ {
		r, name := columns[i].Relation, columns[i].Name
		switch v := r.version; {
		case v == nil:
			columns = union(columns, r.upstream(name))
		case v.rules != nil:
			enforcer, err := v.enforcer(ctx)
			if err != nil || enforcer.HidesColumn(types.ColumnIndex(v.columns, name)) {
				return err == nil, r.conceal(ctx, v.conceal(ctx, err))
			}
		}
	}
	return false, nil
}
