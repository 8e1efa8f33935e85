package delta

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/action"
)

// CommitOptions say how a commit appears in the table's history.
type CommitOptions struct {
	// Operation defaults to "WRITE".
	Operation  string
	Parameters map[string]string
	// Metrics join those of the files written.
	Metrics map[string]string
	// Metadata is the caller's own note on the commit.
	Metadata string
	// App is recorded in the same atomic step as the rows, whatever version the
	// application had before. To pass over a replay, ask [Snapshot.AppVersion].
	App *AppVersion
}

// An AppVersion is an application's own mark of how far it has written.
type AppVersion struct {
	ID      string
	Version int64
	// NeverExpires keeps it whatever delta.setTransactionRetentionDuration says.
	NeverExpires bool
}

// endOfTime is the last millisecond of the year 9999.
const endOfTime = 253402300799999

func (a *AppVersion) action() *action.Txn {
	updated := time.Now().UnixMilli()
	if a.NeverExpires {
		updated = endOfTime
	}
	return &action.Txn{AppID: a.ID, Version: a.Version, LastUpdated: &updated}
}

// A WriteResult says what a commit added.
type WriteResult struct {
	Version            int64
	Rows, Files, Bytes int64
}

// Commit makes the transaction's files part of the table, as one new version.
// It retries for as long as harmless commits get in first.
//
// After a *ConflictError the transaction is still open. After success or
// ErrOutcomeUnknown it is over, and its files stay.
func (tx *Tx) Commit(ctx context.Context, opts *CommitOptions) (*WriteResult, error) {
	if opts == nil {
		opts = &CommitOptions{}
	}
	commit, result, err := tx.describe(opts)
	if err == nil {
		result.Version, err = tx.commit(ctx, commit)
	}
	if err != nil {
		return nil, tx.table.fail("commit to", err)
	}
	return result, nil
}

func (tx *Tx) describe(opts *CommitOptions) (*action.Commit, *WriteResult, error) {
	files, err := tx.stagedFiles()
	if err != nil {
		return nil, nil, err
	}
	commit := &action.Commit{Info: tx.table.newCommitInfo(opts.Operation, opts.Parameters)}
	result := &WriteResult{Files: int64(len(files))}
	for _, f := range files {
		commit.Adds = append(commit.Adds, f.Add)
		result.Rows += f.Rows
		result.Bytes += f.Add.Size
	}
	commit.Info.IsBlindAppend, commit.Info.UserMetadata = new(true), opts.Metadata
	commit.Info.OperationMetrics = map[string]string{
		"numFiles":       strconv.FormatInt(result.Files, 10),
		"numOutputRows":  strconv.FormatInt(result.Rows, 10),
		"numOutputBytes": strconv.FormatInt(result.Bytes, 10),
	}
	maps.Copy(commit.Info.OperationMetrics, opts.Metrics)
	if opts.App != nil {
		if opts.App.ID == "" {
			return nil, nil, errors.New("the application id is empty")
		}
		commit.Txns = []*action.Txn{opts.App.action()}
	}
	return commit, result, nil
}

func (t *Table) newCommitInfo(operation string, parameters map[string]string) *action.CommitInfo {
	if operation == "" {
		operation = "WRITE"
	}
	return &action.CommitInfo{
		Operation: operation, OperationParameters: maps.Clone(parameters),
		UserName: string(t.scope.Principal()), EngineInfo: "Levee", IsolationLevel: "Serializable", TxnID: uuid.NewString(),
	}
}

// commit lands the actions after whatever has been committed since the base.
// The data files are durable before this is called.
func (tx *Tx) commit(ctx context.Context, commit *action.Commit) (int64, error) {
	t := tx.table
	select {
	case t.committing <- struct{}{}:
		defer func() { <-t.committing }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	// Asked again, so that a long job cannot commit after a revocation.
	scope, err := t.scope.Begin(ctx, credentials.Write)
	if err != nil {
		return 0, err
	}
	if l := tx.redefined; l != nil {
		if commit.Metadata = l.Metadata; l.Protocol != tx.base.layout.Protocol {
			commit.Protocol = l.Protocol
		}
	}
	for attempt := 0; ; attempt++ {
		latest, err := tx.catchUp(ctx, scope, commit)
		if err != nil {
			return 0, err
		}
		commit.Info.ReadVersion = new(max(tx.base.Version(), 0))
		committed, err := t.write(ctx, scope, latest, commit)
		if err == nil {
			tx.end()
			t.checkpointIfDue(ctx, scope, committed)
			return committed.Version(), nil
		}
		if errors.Is(err, ErrOutcomeUnknown) {
			tx.end()
		}
		if !errors.Is(err, txlog.ErrVersionTaken) {
			return 0, err
		}
		if err := backOff(ctx, attempt); err != nil {
			return 0, err
		}
	}
}

// catchUp returns the latest snapshot, if the commit may follow it.
func (tx *Tx) catchUp(ctx context.Context, scope *credentials.Scope, commit *action.Commit) (*Snapshot, error) {
	latest, err := tx.table.ensureCreated(ctx, scope)
	if errors.Is(err, ErrOutcomeUnknown) { // of version 0, which names no files
		err = errors.New("create the table: " + err.Error())
	}
	if err != nil {
		return nil, err
	}
	conflict := func(kind ConflictKind) (*Snapshot, error) { return nil, &ConflictError{kind, latest.Version()} }
	was, now := tx.base.layout, latest.layout
	switch {
	case tx.base.Version() < 0 && (tx.redefined == nil || latest.ID() == tx.base.ID()) && now.TakesFilesOf(was) && maps.Equal(latest.Properties(), tx.base.Properties()):
		if err := now.CheckWritable(); err != nil {
			return nil, err
		}
	case !reflect.DeepEqual(now.Metadata, was.Metadata) || latest.Version() < tx.base.Version():
		return conflict(ConflictMetadata)
	case !reflect.DeepEqual(now.Protocol, was.Protocol):
		return conflict(ConflictProtocol)
	}
	for _, txn := range commit.Txns {
		if !reflect.DeepEqual(latest.state.Txn(txn.AppID), tx.base.state.Txn(txn.AppID)) {
			return conflict(ConflictApp)
		}
	}
	return latest, nil
}

// write tries once to store a commit as the version after latest.
func (t *Table) write(ctx context.Context, scope *credentials.Scope, latest *Snapshot, commit *action.Commit) (*Snapshot, error) {
	commit.Info.Timestamp = time.Now().UnixMilli()
	// Interpreted first, as nothing may fail once the commit has landed.
	committed, err := t.interpret(latest.state.Apply(commit), latest)
	if err == nil {
		err = txlog.Write(ctx, scope, committed.Version(), commit)
	}
	if err != nil {
		return nil, err
	}
	t.remember(committed, latest)
	return committed, nil
}

// backOff waits a random time that grows with the attempts, up to half a second.
// Each lost race means that another writer got through, so there is no last attempt.
func backOff(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(2 * time.Millisecond << min(attempt, 8))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Table) warn(ctx context.Context, message string, err error) {
	t.opts.Logger.WarnContext(ctx, message, "table", t.scope.Location().String(), "error", err)
}
