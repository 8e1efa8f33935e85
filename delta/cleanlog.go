package delta

import (
	"context"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/txlog"
)

// A CleanLogResult says how much CleanLog deleted.
type CleanLogResult struct{ Files, Bytes int64 }

// CleanLog deletes the commits and checkpoints that are needed only for versions
// older than delta.logRetentionDuration, which is 30 days unless it is set. It
// deletes nothing that no checkpoint stands in for, and nothing at all if
// delta.enableExpiredLogCleanup is false. Commits do the same after a checkpoint.
//
// The retention must be longer than any writer can stall in the middle of a commit.
func (t *Table) CleanLog(ctx context.Context) (*CleanLogResult, error) {
	return onExisting(ctx, t, onFiles("clean the log of", "cleaning its log on request"), func(ctx context.Context, tx *Tx) (*CleanLogResult, error) {
		var deleted txlog.Totals
		before, err := cutoff(tx.def.LogRetention())
		if !before.IsZero() {
			deleted, err = txlog.Clean(ctx, tx.scope, before)
		}
		return &CleanLogResult{deleted.Files, deleted.Bytes}, err
	})
}

// commitGrace keeps a version's name taken while a writer that saw it free may
// still be about to use it.
const commitGrace = time.Hour

// cleanLogIfDue cuts off at midnight UTC, so a handle cleans once a day at most.
func (t *Table) cleanLogIfDue(ctx context.Context, scope *credentials.Scope, s *Snapshot) {
	before, err := cutoff(s.def.LogRetention())
	if !before.IsZero() {
		midnight := before.Add(-commitGrace).Truncate(24 * time.Hour)
		if t.logCleanedTo.Swap(midnight.Unix()) != midnight.Unix() {
			_, err = txlog.Clean(ctx, scope, midnight)
		}
	}
	if err != nil {
		t.warn(ctx, "the log was not cleaned up", err)
	}
}
