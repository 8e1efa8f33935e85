package delta

import (
	"context"
	"slices"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
)

// stamp returns a copy of a commit with what depends on the version before it:
// its time, its row ids and the marks of an erasure.
func stamp(ctx context.Context, scope *credentials.Scope, latest *Snapshot, draft *action.Commit) (*action.Commit, error) {
	commit, info := *draft, *draft.Info
	commit.Info, info.Timestamp = &info, time.Now().UnixMilli()
	commit.Txns = stampMarks(draft.Txns, latest.Version()+1)
	def, err := latest.def.After(draft)
	if err != nil {
		return nil, err
	}
	if _, _, on := def.InCommitTimestamps(); on {
		millis, err := timeAfter(ctx, scope, latest)
		if err != nil {
			return nil, err
		}
		info.Timestamp = max(info.Timestamp, millis)
		info.InCommitTimestamp = new(info.Timestamp)
		if _, _, before := latest.def.InCommitTimestamps(); !before {
			commit.Metadata = def.StartingTimestamps(latest.Version()+1, info.Timestamp)
		}
	}
	if def.AssignsRowIDs() {
		if err := assignRowIDs(ctx, scope, latest, &commit); err != nil {
			return nil, err
		}
	}
	return &commit, nil
}

// timeAfter is the earliest in-commit timestamp that may follow a version.
func timeAfter(ctx context.Context, scope *credentials.Scope, s *Snapshot) (int64, error) {
	if s.Version() < 0 {
		return 0, nil
	}
	if last, ok := s.state.Since(s.Version() - 1); ok && last[0].Info != nil && last[0].Info.InCommitTimestamp != nil {
		return *last[0].Info.InCommitTimestamp + 1, nil
	}
	info, err := txlog.ReadInfo(ctx, scope, s.Version())
	if err != nil {
		return 0, err
	}
	if info != nil && info.InCommitTimestamp != nil {
		return *info.InCommitTimestamp + 1, nil
	}
	files, err := commitTimes(ctx, scope, s.state.Cut())
	if i := slices.IndexFunc(files, func(f txlog.CommitFile) bool { return f.Version == s.Version() }); i >= 0 {
		return files[i].ModTime.UnixMilli() + 1, err
	}
	return 0, err
}
