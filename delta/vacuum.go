package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/sweep"
	"github.com/levee/levee/delta/internal/txlog"
)

// VacuumOptions adjust Vacuum.
type VacuumOptions struct {
	// DryRun only says what would be deleted.
	DryRun bool
	// Retention is how long a file stays after it was removed from the table, or,
	// if the log does not know it, after it was written. Nil means the table's
	// delta.deletedFileRetentionDuration, which is a week unless it is set.
	Retention *time.Duration
	// AllowShortRetention permits a Retention below the table's. A write that has
	// run for longer than the retention then loses its files, and damages the table.
	AllowShortRetention bool
}

// A VacuumResult says what Vacuum deleted, or would delete in a dry run.
type VacuumResult struct {
	Outcome
	// Files are names below the table's folder, sorted.
	Files []string
	Bytes int64
}

// ErrShortRetention means that Vacuum was asked to keep files for less time than
// the table says, without AllowShortRetention.
var ErrShortRetention = errors.New("the retention is shorter than the table's")

const (
	vacuumStart = "VACUUM START"
	vacuumEnd   = "VACUUM END"
)

// Vacuum deletes for good the files in the table's folder that no version within
// the retention needs, whoever put them there. It leaves alone names that start
// with "." or "_", symbolic links, and other tables inside the folder.
//
// It refuses a log that disagrees with its version checksum, with ErrCorrupt.
// It commits VACUUM START before it deletes anything, and VACUUM END after.
// If it fails in between, it is safe to run again.
func (t *Table) Vacuum(ctx context.Context, opts *VacuumOptions) (*VacuumResult, error) {
	opts, op := cmp.Or(opts, &VacuumOptions{}), opVacuum
	if opts.DryRun {
		op = opDryRun
	}
	return onExisting(ctx, t, op, func(ctx context.Context, tx *Tx) (*VacuumResult, error) { return t.vacuum(ctx, tx, opts) })
}

func (t *Table) vacuum(ctx context.Context, tx *Tx, opts *VacuumOptions) (_ *VacuumResult, err error) {
	plain := *t // the application of Once is recorded at the end alone
	plain.apps, tx.table = nil, &plain
	result := &VacuumResult{Outcome: Outcome{Version: tx.base.Version()}}
	if result.Replayed, err = t.isReplay(tx.base); err != nil {
		return nil, err
	} else if result.Replayed {
		return result, nil
	}
	inventory, parameters, err := tx.findGarbage(ctx, opts)
	if err != nil {
		return nil, err
	}
	if result.Files, result.Bytes = inventory.Garbage(); opts.DryRun {
		return result, nil
	}
	started, err := tx.commit(ctx, &CommitOptions{Operation: vacuumStart, Parameters: parameters, Metrics: map[string]string{
		"numFilesToDelete": strconv.Itoa(len(result.Files)), "sizeOfDataToDelete": strconv.FormatInt(result.Bytes, 10),
	}})
	if err != nil {
		return nil, err
	}
	// A RESTORE that got in first may have brought files back. A later one gives way.
	if started.Version != tx.base.Version()+1 {
		err = inventory.Mark(ctx, t.lastSeen().state)
		result.Files, result.Bytes = inventory.Garbage()
	}
	var deleted int64
	if err == nil {
		deleted, err = inventory.Delete(ctx, result.Files)
	}
	if err != nil {
		ctx, cancel := datafile.CleanupContext(ctx)
		defer cancel()
		if _, endErr := plain.endVacuum(ctx, result, "FAILED", deleted); endErr != nil {
			t.warn(ctx, "the end of a failed vacuum was not recorded", endErr)
		}
		return nil, err
	}
	return t.endVacuum(ctx, result, "COMPLETED", deleted)
}

// findGarbage leaves the transaction at the version that it judged by.
func (tx *Tx) findGarbage(ctx context.Context, opts *VacuumOptions) (*sweep.Inventory, map[string]string, error) {
	usual, err := tx.def.TombstoneRetention()
	if err != nil {
		return nil, nil, err
	}
	retention, now := *cmp.Or(opts.Retention, &usual), time.Now()
	switch {
	case retention < 0:
		return nil, nil, fmt.Errorf("the retention %v is negative", retention)
	case retention < usual && !opts.AllowShortRetention:
		return nil, nil, fmt.Errorf("%w: %v against %v, so running reads and writes could lose their files", ErrShortRetention, retention, usual)
	}
	parameters := map[string]string{
		"retentionCheckEnabled":  strconv.FormatBool(!opts.AllowShortRetention),
		"defaultRetentionMillis": strconv.FormatInt(usual.Milliseconds(), 10),
	}
	if opts.Retention != nil {
		parameters["specifiedRetentionMillis"] = strconv.FormatInt(retention.Milliseconds(), 10)
	}
	inventory, err := sweep.List(ctx, tx.scope, tx.def, now.Add(-retention))
	if err != nil {
		return nil, nil, err
	}
	// Afresh, so that marking holds the log as it is stored to its checksum.
	state, err := txlog.Latest(ctx, tx.scope)
	if err != nil {
		return nil, nil, err
	}
	latest, err := tx.table.interpret(state, nil)
	if err != nil {
		return nil, nil, err
	}
	if !sameDefinition(tx.base, latest) { // the retention or the features may be others now
		return nil, nil, &ConflictError{Kind: ConflictMetadata, Version: latest.Version()}
	}
	tx.base = latest
	if err := inventory.Mark(ctx, latest.state); err != nil {
		return nil, nil, err
	}
	return inventory, parameters, inventory.MarkHistory(ctx, now.Add(-usual))
}

func (t *Table) endVacuum(ctx context.Context, result *VacuumResult, status string, deleted int64) (*VacuumResult, error) {
	return operate(ctx, t, opVacuum, result, func(*Tx) (summary, error) {
		return summary{
			operation: vacuumEnd, parameters: map[string]string{"status": status},
			metrics: map[string]int64{"numDeletedFiles": deleted}, evenIfEmpty: true,
		}, nil
	})
}
