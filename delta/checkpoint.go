package delta

import (
	"context"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
)

// A checkpoint costs as much as the table has files. So unless the table sets
// delta.checkpointInterval, a large one gets them less often.
const (
	smallTableInterval = 10
	largeTableInterval = 100
	largeTableActions  = 1000
)

// Checkpoint writes a checkpoint of the latest version, and returns that
// version. Commits write one at the table's interval by themselves.
func (t *Table) Checkpoint(ctx context.Context) (int64, error) {
	return onExisting(ctx, t, onFiles("checkpoint", "a checkpoint on request"), func(ctx context.Context, tx *Tx) (int64, error) {
		err := t.checkpoint(ctx, tx.scope, tx.base)
		if err == nil {
			t.cleanLogIfDue(ctx, tx.scope, tx.base)
		}
		return tx.base.Version(), err
	})
}

func (t *Table) checkpointIfDue(ctx context.Context, scope *credentials.Scope, s *Snapshot) (written bool) {
	interval, set := s.def.CheckpointInterval()
	if !set {
		if interval = smallTableInterval; s.state.CheckpointRows() >= largeTableActions {
			interval = largeTableInterval
		}
	}
	if s.Version() == 0 || s.Version()%interval != 0 {
		return false
	}
	err := t.checkpoint(ctx, scope, s)
	if err != nil {
		t.warn(ctx, "the checkpoint was not written", err)
	}
	return err == nil
}

func (t *Table) checkpoint(ctx context.Context, scope *credentials.Scope, s *Snapshot) (err error) {
	if s.state.CheckpointVersion() == s.Version() {
		return nil
	}
	opts := txlog.CheckpointOptions{V2: s.def.Supports(tabledef.V2Checkpoint)}
	if opts.TombstonesAfter, err = cutoff(s.def.TombstoneRetention()); err != nil {
		return err
	}
	if opts.TxnsAfter, err = cutoff(s.def.TxnRetention()); err != nil {
		return err
	}
	state, err := s.state.WriteCheckpoint(ctx, scope, opts)
	if err != nil {
		return err
	}
	t.remember(&Snapshot{t, state, s.def}, s)
	return nil
}

// cutoff is when what is kept for retention began, or zero for ever.
func cutoff(retention time.Duration, err error) (time.Time, error) {
	if err != nil || retention == tabledef.Forever {
		return time.Time{}, err
	}
	return time.Now().Add(-retention), nil
}
