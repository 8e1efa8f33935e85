package delta

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/txlog"
)

// A Commit is one entry of a table's history. All but Version and Timestamp is
// what its writer chose to record.
type Commit struct {
	Version int64
	// Timestamp is the in-commit timestamp if there is one, and otherwise the
	// time of the log file, raised where needed to grow with the version.
	Timestamp           time.Time
	Operation           string
	User, Engine        string
	Parameters, Metrics map[string]string
	Metadata            string
	// ReadVersion is the version that the commit built on, and BlindAppend says that
	// it added rows without reading any. Each is nil if it was not recorded.
	ReadVersion    *int64
	BlindAppend    *bool
	IsolationLevel string
	// Erased says that [Table.Erase] has given the version up. Its metrics, its note and
	// all parameters that could hold a value are gone.
	Erased bool
}

// History yields the commits that are still in the log, newest first. It reads
// each only when it is asked for.
func (t *Table) History(ctx context.Context) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		if err := t.do(ctx, opHistory, func(scope *credentials.Scope) error { return t.history(ctx, scope, yield) }); err != nil {
			yield(Commit{}, err)
		}
	}
}

func (t *Table) history(ctx context.Context, scope *credentials.Scope, yield func(Commit, error) bool) error {
	latest, err := t.refresh(ctx, scope)
	if err != nil {
		return err
	}
	files, err := commitTimes(ctx, scope, latest.state.Cut())
	if err != nil {
		return err
	}
	for _, file := range slices.Backward(files) {
		info, err := txlog.ReadInfo(ctx, scope, file.Version)
		if err != nil {
			return err
		}
		c := describeCommit(file, info)
		if t.isProtected() { // the rest may quote or count hidden rows
			c = Commit{Version: c.Version, Timestamp: c.Timestamp, Operation: c.Operation, User: c.User, Engine: c.Engine, Erased: c.Erased}
		}
		if !yield(c, nil) {
			break
		}
	}
	return nil
}

func describeCommit(file txlog.CommitFile, info *action.CommitInfo) Commit {
	commit := Commit{Version: file.Version, Timestamp: commitTime(file, info)}
	if info != nil {
		commit.Operation, commit.User, commit.Engine, commit.Metadata = info.Operation, info.UserName, info.EngineInfo, info.UserMetadata
		commit.Parameters, commit.Metrics, commit.Erased = shownParameters(info), maps.Clone(info.OperationMetrics), info.Erased
		if commit.IsolationLevel = info.IsolationLevel; info.ReadVersion != nil {
			commit.ReadVersion = new(*info.ReadVersion)
		}
		if info.IsBlindAppend != nil {
			commit.BlindAppend = new(*info.IsBlindAppend)
		}
	}
	return commit
}
