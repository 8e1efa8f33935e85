package txlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
)

const (
	// sidecarGrace leaves a checkpoint time to name the sidecars written for it.
	sidecarGrace = 48 * time.Hour
	deleteBatch  = 1000
)

// Clean deletes the part of the log that is not needed to rebuild the table as
// it was at cutoff and ever since, and sums up what it deleted. That part ends
// before a checkpoint which reads well, and whose commit is there.
func Clean(ctx context.Context, scope *credentials.Scope, cutoff time.Time) (deleted Totals, err error) {
	// One request spares a young log the listing.
	if first, err := scope.Stat(ctx, commitName(0)); err == nil && first.ModTime.After(cutoff) {
		return deleted, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return deleted, err
	}
	old, last, err := listExpired(ctx, scope, cutoff)
	if err != nil || last < 0 {
		return deleted, err
	}
	base, err := soundCheckpoint(ctx, scope, old[0].version+1, last)
	if base == nil {
		return deleted, err
	}
	old = slices.DeleteFunc(old, func(f expiredFile) bool {
		return f.version > base.version || f.version == base.version && f.kind != compactionFile
	})
	if err := advanceHint(ctx, scope, base); err != nil {
		return deleted, err
	}
	if err := deleteInOrder(ctx, scope, old, &deleted); err != nil {
		return deleted, err
	}
	err = cleanSidecars(ctx, scope, time.Now().Add(-sidecarGrace), &deleted)
	return deleted, err
}

type expiredFile struct {
	logFile
	logName
}

// listExpired lists the log up to the first commit after cutoff, and gives the
// version of the commit before that one, or -1.
func listExpired(ctx context.Context, scope *credentials.Scope, cutoff time.Time) (files []expiredFile, last int64, err error) {
	last = -1
	for object, err := range scope.List(ctx, logDir, nil) {
		if err != nil {
			return nil, 0, err
		}
		base := object.Location.Base()
		name := parseName(base)
		if object.Folder || name.kind == strayFile {
			continue
		}
		if name.kind == commitFile {
			if object.ModTime.After(cutoff) {
				break
			}
			last = name.version
		}
		files = append(files, expiredFile{logFile{object, logDir + "/" + base}, name})
	}
	return files, last, nil
}

// soundCheckpoint returns the newest checkpoint between two versions that can
// stand in for the commits before it, or nil.
func soundCheckpoint(ctx context.Context, scope *credentials.Scope, from, to int64) (*checkpoint, error) {
	l, err := listOnce(ctx, scope, from, to)
	if err != nil {
		return nil, err
	}
	for _, files := range slices.Backward(l.checkpoints) {
		if _, ok := l.commit(files.version); !ok {
			continue
		}
		s, err := openCheckpoint(ctx, scope, files)
		for _, k := range []*kind{addKind, removeKind} {
			if err == nil {
				err = s.checkpoint.eachFileAction(ctx, scope, k, func(action.Action) error { return nil })
			}
		}
		if err == nil {
			return s.checkpoint, nil
		} else if !errors.Is(err, ErrCorrupt) {
			return nil, err
		}
	}
	return nil, nil
}

// deleteInOrder goes one by one on a local disk and stops at a failure, because
// Refresh there relies on no commit outliving a later one.
func deleteInOrder(ctx context.Context, scope *credentials.Scope, files []expiredFile, deleted *Totals) error {
	size := deleteBatch
	if isLocal(scope) {
		size = 1
	}
	for batch := range slices.Chunk(files, size) {
		names := make([]string, len(batch))
		for i, f := range batch {
			names[i] = f.name
			deleted.Count(f.Size)
		}
		if err := scope.Delete(ctx, names...); err != nil {
			return err
		}
	}
	return nil
}

// cleanSidecars deletes the sidecars up to a time that no checkpoint names.
func cleanSidecars(ctx context.Context, scope *credentials.Scope, until time.Time, deleted *Totals) error {
	var old []expiredFile
	for object, err := range scope.List(ctx, sidecarDir, nil) {
		if err != nil {
			return err
		}
		if !object.Folder && !object.ModTime.After(until) {
			old = append(old, expiredFile{logFile: logFile{object, sidecarDir + "/" + object.Location.Base()}})
		}
	}
	if len(old) == 0 {
		return nil
	}
	l, err := listAll(ctx, scope)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, files := range l.checkpoints {
		s, err := openCheckpoint(ctx, scope, files)
		if err != nil {
			return fmt.Errorf("cannot tell which sidecars are needed: %w", err)
		}
		for _, sidecar := range s.checkpoint.sidecars {
			named[sidecar.name] = true
		}
	}
	return deleteInOrder(ctx, scope, slices.DeleteFunc(old, func(f expiredFile) bool { return named[f.name] }), deleted)
}
