package session

import (
	"context"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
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
