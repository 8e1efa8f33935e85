package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/format/manifest"
)

// Mark notes what a version needs. It may be called again with a later one, and
// whatever any of them needs stays. After an error nothing may be deleted.
func (inv *Inventory) Mark(ctx context.Context, state *txlog.State) error {
	inv.cut = state.Cut()
	if err := inv.MarkLive(ctx, state); err != nil {
		return err
	}
	for remove, err := range state.Tombstones(ctx, inv.scope) {
		if err == nil {
			err = inv.markRemoved(remove)
		}
		if err != nil {
			return err
		}
	}
	if err := inv.markApplied(ctx, state, true); err != nil {
		return err
	}
	return inv.markLedger(ctx, state)
}

// MarkLive is Mark for the version's own files alone.
func (inv *Inventory) MarkLive(ctx context.Context, state *txlog.State) error {
	for add, err := range state.Files(ctx, inv.scope) {
		if err == nil {
			err = inv.markFile(add.Path, add.DeletionVector, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// markRemoved takes a tombstone with no time to be a young one.
func (inv *Inventory) markRemoved(r *action.Remove) error {
	return inv.markFile(r.Path, r.DeletionVector, r.DeletionTimestamp == nil || *r.DeletionTimestamp > inv.cutoff.UnixMilli())
}

func (inv *Inventory) markFile(uri string, vector *action.DeletionVector, needed bool) error {
	if vector != nil {
		vectorURI, err := dv.Path(vector)
		if err == nil && vectorURI != "" {
			err = inv.markFile(vectorURI, nil, needed)
		}
		if err != nil {
			return fmt.Errorf("the deletion vector of %s: %w", uri, err)
		}
	}
	_, location, err := datafile.Locate(inv.scope, uri)
	if err != nil {
		return fmt.Errorf("cannot tell which file the log means by %q: %w", uri, err)
	}
	name, _ := inv.scope.Location().Rel(location)
	switch e := inv.files[name]; {
	case e != nil && needed:
		e.needed = true
	case e != nil:
		e.removed = e.kind == dataKind
	case needed:
		inv.astray[strings.ToLower(location.Base())], inv.astray[strings.ToLower(path.Base(uri))] = true, true
	}
	return nil
}

// MarkHistory notes what only older commits can tell: the tombstones from before
// forgotten, which checkpoints may have dropped, and the ledger that was current
// when the oldest load that may still be running began.
func (inv *Inventory) MarkHistory(ctx context.Context, forgotten time.Time) error {
	hasOldLedger := false
	for _, e := range inv.files {
		hasOldLedger = hasOldLedger || (e.kind == ledgerKind || e.kind == appliedKind) && e.modified.Before(inv.sideCutoff)
	}
	if !hasOldLedger && !inv.cutoff.Before(forgotten) {
		return nil
	}
	commits, err := txlog.Commits(ctx, inv.scope)
	if err != nil {
		return err
	}
	commits = slices.DeleteFunc(commits, func(c txlog.CommitFile) bool { return c.Version < inv.cut })
	for _, file := range commits {
		// A commit is stored some time after the removals in it are dated.
		if inv.cutoff.Before(forgotten) && file.ModTime.After(inv.cutoff) && file.ModTime.Before(forgotten.Add(time.Hour)) {
			if err := inv.markCommit(ctx, file.Version); err != nil {
				return err
			}
		}
	}
	young := slices.IndexFunc(commits, func(c txlog.CommitFile) bool { return c.ModTime.After(inv.sideCutoff) })
	if !hasOldLedger || young < 0 {
		return nil
	}
	earliest, err := txlog.Earliest(ctx, inv.scope)
	if err != nil {
		return err
	}
	state, err := txlog.At(ctx, inv.scope, max(earliest, inv.cut, commits[young].Version-1))
	if err != nil {
		return err
	}
	if txn := state.Txn(manifest.AppID); txn != nil {
		if err := inv.markManifest(ctx, txn.Version, false); err != nil {
			return err
		}
	}
	return inv.markApplied(ctx, state, false)
}

// markApplied keeps a version's ledger of applied changes, or all such files if it cannot tell which those are.
// The ledgers of later versions need only its files and young ones.
func (inv *Inventory) markApplied(ctx context.Context, state *txlog.State, current bool) error {
	txn := state.Txn(applied.AppID)
	if txn == nil {
		return nil
	}
	ledger, err := applied.Open(ctx, inv.scope, txn.Version)
	switch {
	case err == nil:
		for _, name := range ledger.Files() {
			inv.keep(name)
		}
	case !errors.Is(err, applied.ErrDamaged):
		return err
	case current || !errors.Is(err, fs.ErrNotExist):
		for _, e := range inv.files {
			e.needed = e.needed || e.kind == appliedKind
		}
	}
	return nil
}

func (inv *Inventory) markCommit(ctx context.Context, version int64) error {
	commit, err := txlog.Read(ctx, inv.scope, version)
	if err != nil {
		return err
	}
	for _, remove := range commit.Removes {
		if err := inv.markRemoved(remove); err != nil {
			return err
		}
	}
	return nil
}

// markLedger keeps the version's manifest, and the young ones, which a load may
// be reading or about to commit.
func (inv *Inventory) markLedger(ctx context.Context, state *txlog.State) error {
	for _, txn := range state.Txns() {
		if strings.HasPrefix(txn.AppID, manifest.QuarantineApp) {
			inv.keep(manifest.RejectedName(txn.Version))
		}
	}
	if txn := state.Txn(manifest.AppID); txn != nil {
		if err := inv.markManifest(ctx, txn.Version, true); err != nil {
			return err
		}
	}
	for name, e := range inv.files {
		digits, isManifest := strings.CutSuffix(path.Base(name), ".manifest")
		if e.kind != ledgerKind || !isManifest || e.needed || e.modified.Before(inv.sideCutoff) {
			continue
		}
		id, _ := strconv.ParseInt(digits, 16, 64) // its name has been checked
		if err := inv.markManifest(ctx, id, false); err != nil {
			return err
		}
	}
	return nil
}

// markManifest keeps the whole ledger if it cannot tell which segments are needed.
func (inv *Inventory) markManifest(ctx context.Context, id int64, current bool) error {
	if id == manifest.Empty {
		return nil
	}
	data, err := inv.scope.ReadFile(ctx, manifest.Name(id))
	if missing := errors.Is(err, fs.ErrNotExist); missing && !current {
		return nil // its load gave up, or it was collected before
	} else if err != nil && !missing {
		return err
	}
	segments, err := manifest.Decode(id, data)
	if err != nil {
		for _, e := range inv.files {
			e.needed = e.needed || e.kind == ledgerKind
		}
	}
	inv.keep(manifest.Name(id))
	for _, s := range segments {
		inv.keep(manifest.SegmentName(s.ID))
	}
	return nil
}

func (inv *Inventory) keep(name string) {
	if e := inv.files[name]; e != nil {
		e.needed = true
	}
}
