package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/txlog"
)

// A RestoreResult says what Restore did. A file whose deletion vector differs
// counts as both restored and removed.
type RestoreResult struct {
	Outcome
	FilesRestored, FilesRemoved int64
	BytesRestored, BytesRemoved int64
}

// Restore commits a new version with the rows, schema, properties and applied
// changes of an earlier one. The protocol, the applications' versions and the files that
// COPY INTO has loaded stay as they are. If a file that it needs has been
// vacuumed, it fails with an error that matches fs.ErrNotExist.
func (t *Table) Restore(ctx context.Context, version int64) (*RestoreResult, error) {
	return t.restore(ctx, map[string]string{}, func(*Tx) (int64, error) { return version, nil })
}

// RestoreAsOf is Restore to the version that [Table.SnapshotAsOf] gives.
func (t *Table) RestoreAsOf(ctx context.Context, when time.Time) (*RestoreResult, error) {
	return t.restore(ctx, map[string]string{"timestamp": when.UTC().Format(time.RFC3339Nano)},
		func(tx *Tx) (int64, error) { return t.versionAsOf(ctx, tx.scope, when) })
}

func (t *Table) restore(ctx context.Context, parameters map[string]string, choose func(*Tx) (int64, error)) (*RestoreResult, error) {
	var result RestoreResult
	return operate(ctx, t, opRestore, &result, func(tx *Tx) (summary, error) {
		version, err := choose(tx)
		if err != nil {
			return summary{}, err
		}
		if err := tx.base.checkNotErased(version); err != nil { // its files may not have been deleted yet
			return summary{}, err
		}
		target, err := t.load(ctx, tx.scope, version)
		if err != nil {
			return summary{}, err
		}
		if err := tx.restoreDefinition(target); err != nil {
			return summary{}, err
		}
		after, err := tx.restoreFiles(ctx, target)
		if err == nil {
			err = tx.restoreApplied(ctx, target)
		}
		if err != nil {
			return summary{}, err
		}
		restored, removed := txlog.Total(tx.added), txlog.Total(tx.removed)
		result = RestoreResult{FilesRestored: restored.Files, BytesRestored: restored.Bytes, FilesRemoved: removed.Files, BytesRemoved: removed.Bytes}
		parameters["version"] = strconv.FormatInt(version, 10)
		return summary{operation: "RESTORE", parameters: parameters, metrics: map[string]int64{
			"numRestoredFiles": restored.Files, "restoredFilesSize": restored.Bytes,
			"numRemovedFiles": removed.Files, "removedFilesSize": removed.Bytes,
			"numOfFilesAfterRestore": after.Files, "tableSizeAfterRestore": after.Bytes,
		}}, nil
	})
}

func (tx *Tx) restoreDefinition(target *Snapshot) error {
	def, err := tx.def.Restored(target.def)
	if err != nil {
		return err
	}
	if def.Protocol != tx.def.Protocol || !reflect.DeepEqual(def.Metadata, tx.def.Metadata) {
		tx.redefine(def)
	}
	if then := target.domain(clusteringDomain); then != tx.base.domain(clusteringDomain) {
		tx.domains = append(tx.domains, &action.DomainMetadata{Domain: clusteringDomain, Configuration: cmp.Or(then, `{"clusteringColumns":[]}`)})
	}
	return nil
}

// restoreFiles returns the target's totals.
func (tx *Tx) restoreFiles(ctx context.Context, target *Snapshot) (after txlog.Totals, err error) {
	current, err := tx.candidates(ctx, nil)
	if err != nil {
		return after, err
	}
	stays := make(map[action.Key]bool, len(current))
	for _, add := range current {
		stays[add.Key()] = false
	}
	for add, err := range target.state.Files(ctx, tx.scope) {
		if err != nil {
			return after, err
		}
		after.Count(add.Size)
		if _, live := stays[add.Key()]; live {
			stays[add.Key()] = true
			continue
		}
		again := *add
		again.DataChange = true
		tx.add(&again)
	}
	for _, add := range current {
		if !stays[add.Key()] {
			tx.remove(add)
		}
	}
	if tx.reviving = len(tx.added) > 0; !tx.reviving {
		return after, nil
	}
	if err := tx.checkNoVacuum(ctx, target.Version()); err != nil {
		return after, err
	}
	return after, checkStillStored(ctx, tx.scope, tx.added, target.Version())
}

// longestVacuum is when a VACUUM START with no end is taken to have died.
const longestVacuum = 24 * time.Hour

// checkNoVacuum refuses to bring files back that may be about to be deleted. A
// vacuum that starts after the base is a conflict at the commit.
func (tx *Tx) checkNoVacuum(ctx context.Context, target int64) error {
	commits, err := txlog.Commits(ctx, tx.scope)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(commits) {
		if c.Version <= target || time.Since(c.ModTime) > longestVacuum {
			break
		}
		switch info, err := txlog.ReadInfo(ctx, tx.scope, c.Version); {
		case err != nil:
			return err
		case info != nil && info.Operation == vacuumEnd:
			return nil
		case info != nil && info.Operation == vacuumStart:
			return fmt.Errorf("%w: the VACUUM of version %d has not ended; wait for it, or run it again if it died", ErrConflict, c.Version)
		}
	}
	return nil
}

func checkStillStored(ctx context.Context, table *credentials.Scope, files []*action.Add, target int64) error {
	uris := map[string]bool{}
	for _, add := range files {
		if uris[add.Path] = true; add.DeletionVector == nil {
			continue
		}
		uri, err := dv.Path(add.DeletionVector)
		if err != nil {
			return fmt.Errorf("the deletion vector of %s: %w", add.Path, err)
		} else if uri != "" {
			uris[uri] = true
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readWorkers(table))
	for uri := range uris {
		group.Go(func() error {
			scope, location, err := datafile.Locate(table, uri)
			if err != nil {
				return err
			}
			name, _ := scope.Location().Rel(location)
			if _, err = scope.Stat(ctx, name); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("version %d needs a file that is gone, perhaps by VACUUM: %w", target, err)
			}
			return err
		})
	}
	return group.Wait()
}
