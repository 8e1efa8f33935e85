package delta

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
)

// SnapshotAt returns one version. If the log no longer reaches back to it, or
// not yet that far, the error is a *VersionError.
func (t *Table) SnapshotAt(ctx context.Context, version int64) (*Snapshot, error) {
	return produce(ctx, t, opTimeTravel, func(scope *credentials.Scope) (*Snapshot, error) { return t.load(ctx, scope, version) })
}

// SnapshotAsOf returns the last version that was committed at or before a time,
// by the timestamps of [Table.History]. A time before the earliest version that
// is left is an error that gives that version and its time.
func (t *Table) SnapshotAsOf(ctx context.Context, when time.Time) (*Snapshot, error) {
	return produce(ctx, t, opTimeTravel, func(scope *credentials.Scope) (*Snapshot, error) {
		version, err := t.versionAsOf(ctx, scope, when)
		if err != nil {
			return nil, err
		}
		return t.load(ctx, scope, version)
	})
}

// At gives the version that a scan's options name, or else latest.
func (x internalTable) At(ctx context.Context, opts *ScanOptions, latest *Snapshot) (*Snapshot, error) {
	switch {
	case opts == nil || opts.Version == nil && opts.AsOf == nil:
		return latest, nil
	case opts.Version == nil:
		return x.table.SnapshotAsOf(ctx, *opts.AsOf)
	case opts.AsOf == nil:
		return x.table.SnapshotAt(ctx, *opts.Version)
	}
	return nil, x.table.fail("scan", errors.New("give Version or AsOf, not both"))
}

func (t *Table) load(ctx context.Context, scope *credentials.Scope, version int64) (*Snapshot, error) {
	state, err := txlog.At(ctx, scope, version)
	if err != nil {
		return nil, err
	}
	return t.interpret(state, nil)
}

func (t *Table) versionAsOf(ctx context.Context, scope *credentials.Scope, when time.Time) (int64, error) {
	latest, err := t.refresh(ctx, scope)
	if err != nil {
		return 0, err
	}
	earliest, err := txlog.Earliest(ctx, scope)
	if err != nil {
		return 0, err
	}
	earliest = max(earliest, latest.state.Cut())
	commits, err := commitTimes(ctx, scope, latest.state.Cut())
	if err != nil {
		return 0, err
	}
	commits = slices.DeleteFunc(commits, func(c txlog.CommitFile) bool { return c.Version < earliest })
	if len(commits) == 0 {
		return 0, harmlessf("the log holds only a checkpoint, of version %d, which has no time", earliest)
	}

	// File times and in-commit times need not agree, so a search keeps to one kind.
	sinceVersion, sinceMillis, inCommit := latest.def.InCommitTimestamps()
	split := sort.Search(len(commits), func(i int) bool { return inCommit && commits[i].Version >= sinceVersion })
	if split < len(commits) && (split == 0 || when.UnixMilli() >= sinceMillis) {
		commits = commits[split:]
	} else {
		commits = commits[:split]
	}
	timeOf := func(i int) time.Time {
		var info *action.CommitInfo
		if err == nil { // commits keep their times after the feature is turned off
			info, err = txlog.ReadInfo(ctx, scope, commits[i].Version)
		}
		return commitTime(commits[i], info)
	}
	later := sort.Search(len(commits), func(i int) bool { return timeOf(i).After(when) })
	if later > 0 {
		return commits[later-1].Version, err
	}
	if first := timeOf(0); err == nil {
		err = harmlessf("%s is before the earliest version that is left, %d, of %s",
			when.UTC().Format(time.RFC3339Nano), commits[0].Version, first.Format(time.RFC3339Nano))
	}
	return 0, err
}

// commitTimes lists the log with times in whole milliseconds that strictly
// grow, as Spark makes them. They start afresh at the cut, which is older than the stubs before it.
func commitTimes(ctx context.Context, scope *credentials.Scope, cut int64) ([]txlog.CommitFile, error) {
	files, err := txlog.Commits(ctx, scope)
	return growingTimes(files, cut), err
}

func growingTimes(files []txlog.CommitFile, cut int64) []txlog.CommitFile {
	for i := range files {
		millis := files[i].ModTime.UnixMilli()
		if i > 0 && files[i].Version != cut {
			millis = max(millis, files[i-1].ModTime.UnixMilli()+1)
		}
		files[i].ModTime = time.UnixMilli(millis).UTC()
	}
	return files
}

func commitTime(file txlog.CommitFile, info *action.CommitInfo) time.Time {
	if info != nil && info.InCommitTimestamp != nil {
		return time.UnixMilli(*info.InCommitTimestamp).UTC()
	} else if info != nil && info.Erased {
		return time.UnixMilli(info.Timestamp).UTC()
	}
	return file.ModTime
}
