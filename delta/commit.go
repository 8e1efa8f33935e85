package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/applied"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
)

// CommitOptions say how a commit appears in the table's history.
type CommitOptions struct {
	// Operation defaults to "WRITE".
	Operation  string
	Parameters map[string]string
	// Metrics join those of the files written.
	Metrics map[string]string
	// App is recorded in the same atomic step as the rows, whatever version the
	// application had before. To pass over a replay, use [Table.Once].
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
	Outcome
	Rows, Files, Bytes int64
}

// written sums up the rows of the transaction's closed writers.
func (tx *Tx) written() (r WriteResult) {
	for _, w := range tx.writers {
		for _, f := range w.files {
			if !w.changes {
				r.Rows, r.Files, r.Bytes = r.Rows+f.Rows, r.Files+1, r.Bytes+f.Add.Size
			}
		}
	}
	return r
}

func (r WriteResult) metrics() map[string]int64 {
	return map[string]int64{"numFiles": r.Files, "numOutputRows": r.Rows, "numOutputBytes": r.Bytes}
}

// Commit makes the transaction's files part of the table, as one new version.
// It retries for as long as harmless commits get in first.
//
// After success or ErrOutcomeUnknown the transaction is over, and its files
// stay. After any other error, or a replay, it is still open.
func (tx *Tx) Commit(ctx context.Context, opts *CommitOptions) (*WriteResult, error) {
	described := *cmp.Or(opts, &CommitOptions{})
	result := tx.written()
	metrics := metricsText(result.metrics())
	maps.Copy(metrics, described.Metrics)
	described.Metrics = metrics
	outcome, err := tx.commit(ctx, &described)
	return settle(&result, outcome, tx.table.fail("commit to", err))
}

// land is the work of commit.
func (tx *Tx) land(ctx context.Context, opts *CommitOptions) (Outcome, error) {
	t := tx.table
	commit, err := tx.actions(opts)
	if err != nil {
		return Outcome{}, err
	}
	// Asked again, so that a long job cannot commit after a revocation.
	scope, err := tx.scope.Begin(ctx, credentials.Write)
	if err != nil {
		return Outcome{}, err
	}
	// Data files are durable by now; the vectors must be too.
	if err := tx.storeVectors(ctx); err != nil {
		return Outcome{}, err
	}
	if tx.rearranging {
		if err := tx.giveWay(ctx); err != nil {
			return Outcome{}, err
		}
	}
	needsVersionZero := tx.base.Version() < 0 && !tx.creating
	if needsVersionZero {
		if _, err := t.ensureCreated(ctx, scope, nil); errors.Is(err, ErrOutcomeUnknown) {
			return Outcome{}, fmt.Errorf("create the table: %v", err) // version 0 names none of our files
		} else if err != nil {
			return Outcome{}, err
		}
	}
	relists, compact := tx.relists(), tx.compactionAfter()
	snapshot, landed, err := tx.race(ctx, scope, commit, needsVersionZero)
	if landed != nil || errors.Is(err, ErrOutcomeUnknown) {
		tx.end()
	}
	if err != nil {
		return Outcome{}, err
	}
	if landed != nil {
		t.afterCommit(ctx, scope, snapshot, landed, tx.origins, relists)
		compact(ctx, snapshot)
	}
	return Outcome{Version: snapshot.Version(), Committed: landed != nil, Replayed: landed == nil}, nil
}

// actions gathers what does not depend on the version that the commit gets.
func (tx *Tx) actions(opts *CommitOptions) (*action.Commit, error) {
	if err := tx.checkSettled(); err != nil {
		return nil, err
	}
	if len(tx.removed) > 0 && !tx.rearranging {
		if err := tx.checkRemovable(); err != nil {
			return nil, err
		}
	}
	commit := &action.Commit{Info: tx.table.newCommitInfo(cmp.Or(opts.Operation, "WRITE"), opts.Parameters), Domains: tx.domains}
	tx.listFiles(commit)
	if tx.redefined {
		if commit.Metadata = tx.def.Metadata; tx.def.Protocol != tx.base.def.Protocol {
			commit.Protocol = tx.def.Protocol
		}
	}
	if tx.creating {
		commit.Protocol, commit.Metadata, commit.Domains = tx.def.Protocol, tx.def.Metadata, tx.table.firstDomains
	}
	commit.Metadata = cmp.Or(tx.rules.Marked(*tx.def.Metadata), commit.Metadata)
	for _, app := range append([]*AppVersion{opts.App}, tx.table.apps...) {
		switch {
		case app == nil:
		case app.ID == "" || len(commit.Txns) > 0 && commit.Txns[0].AppID == app.ID:
			return nil, fmt.Errorf("the application id %q is empty or given twice", app.ID)
		case strings.HasPrefix(app.ID, erasureApp) || app.ID == applied.AppID:
			return nil, fmt.Errorf("the application id %q is Levee's own; choose another", app.ID)
		default:
			commit.Txns = append(commit.Txns, app.action())
		}
	}
	commit.Txns = append(commit.Txns, tx.marks...)
	info := commit.Info
	info.Tags = tx.tags
	info.OperationMetrics, info.IsolationLevel, info.ReadVersion = opts.Metrics, tx.isolation(), new(max(tx.base.Version(), 0))
	info.IsBlindAppend = new(tx.isBlind())
	return commit, nil
}

func (tx *Tx) listFiles(commit *action.Commit) {
	for _, w := range tx.writers {
		for _, f := range w.files {
			if f.Add.DataChange = !tx.rearranging; w.changes {
				commit.CDCs = append(commit.CDCs, &action.CDC{Path: f.Add.Path, PartitionValues: f.Add.PartitionValues, Size: f.Add.Size})
			} else {
				commit.Adds = append(commit.Adds, f.Add)
			}
		}
	}
	commit.Adds = append(commit.Adds, tx.added...)
	now := time.Now().UnixMilli()
	for _, f := range tx.removed {
		commit.Removes = append(commit.Removes, f.Remove(now, !tx.rearranging))
	}
}

func (t *Table) newCommitInfo(operation string, parameters map[string]string) *action.CommitInfo {
	return &action.CommitInfo{
		Operation: operation, OperationParameters: storedParameters(parameters), UserMetadata: t.note,
		UserName: string(t.scope.Principal()), EngineInfo: engineName, IsolationLevel: "Serializable", TxnID: uuid.NewString(),
	}
}

// race tries one version after another. It returns the new snapshot and the
// commit as it landed, or for a replay the latest snapshot alone. If the handle
// has only just caught up with the log, the first try does not ask again.
func (tx *Tx) race(ctx context.Context, scope *credentials.Scope, commit *action.Commit, caughtUp bool) (*Snapshot, *action.Commit, error) {
	t := tx.table
	select {
	case t.committing <- struct{}{}:
		defer func() { <-t.committing }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	var err error
	latest := t.lastSeen()
	for attempt, checked := 0, tx.base.Version(); ; attempt++ {
		if attempt > 0 || !caughtUp {
			if latest, err = t.refresh(ctx, scope); err != nil {
				return nil, nil, err
			}
		}
		if replay, err := t.isReplay(latest); err != nil || replay {
			return latest, nil, err
		}
		if landed, err := tx.planLanded(ctx, scope, checked, latest); err != nil || landed {
			return latest, nil, err
		}
		if err := tx.checkState(latest, commit); err != nil {
			return nil, nil, err
		}
		if err := tx.checkFiles(ctx, scope, checked, latest); err != nil {
			return nil, nil, err
		}
		if err := tx.checkNotCondemned(ctx, checked, latest); err != nil {
			return nil, nil, err
		}
		checked = latest.Version()
		committed, landed, err := t.write(ctx, scope, latest, commit, tx.origins)
		if !errors.Is(err, txlog.ErrVersionTaken) {
			return committed, landed, err
		}
		if err := backOff(ctx, attempt); err != nil {
			return nil, nil, err
		}
	}
}

// write tries once to store a commit as the version after latest.
func (t *Table) write(ctx context.Context, scope *credentials.Scope, latest *Snapshot, draft *action.Commit, origins seam.Origins) (*Snapshot, *action.Commit, error) {
	commit, err := stamp(ctx, scope, latest, draft)
	if err != nil {
		return nil, nil, err
	}
	// Interpreted first, as nothing may fail once the commit has landed.
	committed, err := t.interpret(latest.state.Apply(commit), latest)
	if err == nil && t.opts.BeforeCommit != nil {
		event := t.event(committed, commit, origins)
		event.before, event.after = latest, committed
		err = t.opts.BeforeCommit(ctx, event)
	}
	if err == nil {
		err = txlog.Write(ctx, scope, committed.Version(), commit)
	}
	if err != nil {
		return nil, nil, err
	}
	t.remember(committed, latest)
	t.step.land()
	return committed, commit, nil
}

// afterCommit cannot fail the commit that it follows.
func (t *Table) afterCommit(ctx context.Context, scope *credentials.Scope, s *Snapshot, commit *action.Commit, origins seam.Origins, relists bool) {
	checkpointed := t.checkpointIfDue(ctx, scope, s)
	if t.recordChecksum(ctx, scope, s, commit, relists, checkpointed); checkpointed {
		t.cleanLogIfDue(ctx, scope, s)
	}
	if t.opts.AfterCommit != nil {
		t.opts.AfterCommit(ctx, t.event(s, commit, origins))
	}
}

func (t *Table) event(s *Snapshot, commit *action.Commit, origins seam.Origins) CommitEvent {
	file := txlog.CommitFile{Version: s.Version(), ModTime: time.UnixMilli(commit.Info.Timestamp).UTC()}
	described := describeCommit(file, commit.Info)
	// Only an append's files and bytes are all the caller's own. A vacuum's commits are blind too.
	if blind := described.BlindAppend; t.isProtected() && (blind == nil || !*blind || described.Operation == vacuumStart || described.Operation == vacuumEnd) {
		maps.DeleteFunc(described.Metrics, func(name, _ string) bool { return !countsVisibleRows(name) })
	}
	return CommitEvent{Commit: described, Table: t.scope.Location(), Schema: s.Schema(), origins: t.step.describe(origins)}
}

func countsVisibleRows(metric string) bool {
	return slices.Contains([]string{"numDeletedRows", "numUpdatedRows", "numSourceRows"}, metric) ||
		strings.HasPrefix(metric, "numTargetRows") && metric != "numTargetRowsCopied"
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
	if t.withholds {
		err = withhold(err)
	}
	t.opts.Logger.WarnContext(ctx, message, "table", t.scope.Location().String(), "error", err)
}
