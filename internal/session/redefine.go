package session

import (
	"context"
	"sync/atomic"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
)

// guardPolicies has the metastore judge each commit by the policies that the table has then,
// which need not bind the writer, and may be younger than its handle.
func (t *target) guardPolicies(opts *delta.Options) {
	if t.protected {
		opts.Logger = t.lake.discreet
	}
	var pending atomic.Pointer[func(context.Context)]
	earlier := opts.BeforeCommit
	opts.BeforeCommit = func(ctx context.Context, commit delta.CommitEvent) error {
		if earlier != nil { // first, as the metastore makes ready for a commit that it lets pass
			if err := earlier(ctx, commit); err != nil {
				return err
			}
		}
		follow, err := metastore.CheckRedefinition(ctx, t.lake.metastore.As(t.scope.Principal()), t.id, commit)
		if err != nil {
			return shown{err}
		} else if follow != nil {
			pending.Store(&follow)
		}
		return nil
	}
	next := opts.AfterCommit
	opts.AfterCommit = func(ctx context.Context, commit delta.CommitEvent) {
		if follow := pending.Swap(nil); follow != nil { // before another engine can change the columns again
			(*follow)(ctx)
		}
		if next != nil {
			next(ctx, commit)
		}
	}
}
