package delta

import (
	"context"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
)

// A tally is the totals of one version of a table.
type tally struct {
	table   string
	version int64
	txlog.Tally
}

// recordChecksum writes the checksum file of a commit that landed, if its totals
// follow from those before it, or if it has just had the cost of a checkpoint.
func (t *Table) recordChecksum(ctx context.Context, scope *credentials.Scope, s *Snapshot, commit *action.Commit, relists, checkpointed bool) {
	totals, known := t.totalsBefore(ctx, scope, s)
	totals = totals.After(commit)
	var err error
	if !known || relists || totals.VectorsUnknown && checkpointed {
		if !checkpointed {
			return
		}
		totals, err = s.state.Tally(ctx, scope)
	}
	if err == nil {
		t.tally.Store(&tally{s.ID(), s.Version(), totals})
		err = s.state.WriteChecksum(ctx, scope, commit.Info, totals)
	}
	if err != nil {
		t.warn(ctx, "the checksum file was not written", err)
	}
}

func (t *Table) totalsBefore(ctx context.Context, scope *credentials.Scope, s *Snapshot) (txlog.Tally, bool) {
	if s.Version() == 0 {
		return txlog.Tally{}, true
	}
	if last := t.tally.Load(); last != nil && last.table == s.ID() && last.version == s.Version()-1 {
		return last.Tally, true
	}
	return s.state.ReadTally(ctx, scope, s.Version()-1)
}

// relists reports whether the transaction may add a file that is live and that
// it does not remove, so that the add replaces it and changes no total.
func (tx *Tx) relists() bool {
	if tx.creating || tx.reviving || tx.plan != "" || len(tx.added) == 0 {
		return false
	}
	return tx.counts().VectorsAdded != int64(len(tx.added))
}
