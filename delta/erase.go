package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/sweep"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/internal/table/seam"
)

// An EraseResult is the receipt of an erasure. It holds no value of any row.
type EraseResult struct {
	Outcome
	// ID names the erasure in the table's history and in the audit log.
	ID string
	// Resumed says that it finished another, which was killed or was still running.
	// It has the ID of that one, and the counts are of both.
	Resumed bool

	// Rows counts those that were taken out of the latest version.
	Rows int64
	// FilesDeleted counts the data, change and deletion vector files that are gone for good.
	FilesDeleted, BytesDeleted int64
	// EarliestVersion is the first that can still be read. LogEntries counts the
	// versions just before it that the erasure gave up.
	EarliestVersion, LogEntries int64

	// FilesLeft counts those in the table's folder that no commit names and that stay:
	// the files of writes that may be running, hidden ones, and any that are not Parquet.
	FilesLeft int64
	// FilesOutside counts those that may hold the rows, and that stay because they lie
	// outside the table's folder.
	FilesOutside int64
	// FilesLoaded counts the source files in the ledger of COPY INTO.
	FilesLoaded int64

	// Upstream and Downstream are the tables and paths that rows came from and went
	// to, in any number of steps. Hidden counts more of them, which the caller may not
	// see. Only a Session knows these.
	Upstream, Downstream []string
	Hidden               int64
}

// Erase removes the rows for which a predicate is true, as [Table.Delete] does, and then
// every trace of them in the table's folder. If the rows are or may have been in any
// version, it gives up all earlier versions. If not, it gives up none.
//
// It waits out conflicts. A concurrent operation that has read the table, or is adding
// rows that match, may get a [ConflictError]. After a failure or a crash, run it again:
// that finishes the work, and its receipt covers both runs.
//
// It records neither the predicate nor the note of [Table.Annotated], and its errors
// quote no row and name no data file.
func (t *Table) Erase(ctx context.Context, where string, args ...any) (*EraseResult, error) {
	if strings.TrimSpace(where) == "" {
		return nil, t.reject(ctx, opErase, errNoPredicate)
	}
	return Internal(t).Erase(ctx, seam.Where(where, args))
}

// Erase is [Table.Erase].
func (x internalTable) Erase(ctx context.Context, where seam.Expression) (*EraseResult, error) {
	t := x.table
	return onExisting(ctx, t, opErase, func(ctx context.Context, tx *Tx) (*EraseResult, error) {
		if replay, err := t.isReplay(tx.base); replay || err != nil {
			return &EraseResult{Outcome: Outcome{Version: tx.base.Version(), Replayed: replay}}, err
		}
		e := &erasure{table: t.discreet(), scope: tx.scope, where: where, id: uuid.NewString()}
		result, err := e.run(ctx)
		if err == nil && t.guard != nil {
			err = shown(t.guard.Erased(ctx, result))
		}
		if err == nil {
			err = e.end(ctx, result, t.apps)
		}
		return result, withhold(err)
	})
}

// maxOvertaken bounds the tries that fail on a missing part of the log, which may be damage.
const maxOvertaken = 5

func (e *erasure) run(ctx context.Context) (*EraseResult, error) {
	for attempt, overtaken := 0, 0; ; attempt++ {
		result, err := e.round(ctx)
		if err == nil {
			return result, e.describe(ctx, result)
		}
		if txlog.IsOvertaken(err) {
			overtaken++
		}
		if !errors.Is(err, ErrConflict) && (!txlog.IsOvertaken(err) || overtaken > maxOvertaken) && !e.wasOvertaken(ctx) {
			return nil, err
		}
		if err := backOff(ctx, attempt); err != nil {
			return nil, err
		}
	}
}

// wasOvertaken reports whether another erasure has made a cut, and so may have deleted what this one read.
func (e *erasure) wasOvertaken(ctx context.Context) bool {
	latest, err := e.table.refresh(ctx, e.scope)
	return err == nil && e.at != nil && latest.state.Cut() > e.at.state.Cut() && latest.state.Cut() != e.mine
}

// round goes through the steps once. Each leaves what a later round needs to find the rest:
// the log, which says what files there are, goes only after them.
func (e *erasure) round(ctx context.Context) (*EraseResult, error) {
	tx, err := e.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx)
	e.at = tx.base
	if err := tx.checkRemovable(); err != nil {
		return nil, shown(fmt.Errorf("%w; set that property to false for the erasure", err))
	}
	account, open, err := e.openAccount(ctx)
	if err != nil {
		return nil, err
	}
	s, err := e.search(ctx, tx, account.From, open)
	if err != nil {
		return nil, err
	}
	if !s.found {
		return e.tidy(ctx, s)
	}
	account.First, account.Outside = min(account.First, s.first), max(account.Outside, s.outside())
	if err := e.rewrite(ctx, tx, s, &account); err != nil {
		return nil, err
	}
	if err := e.cut(ctx, s, account); err != nil {
		return nil, err
	}
	result, err := e.deleteFiles(ctx, s, account)
	if err != nil {
		return nil, err
	}
	return result, e.scrubLog(ctx, s, account.From)
}

// tidy serves a search that found nothing. It deletes only what no version needs and no write is using.
func (e *erasure) tidy(ctx context.Context, s *inquiry) (*EraseResult, error) {
	left, err := s.folder.Purge(ctx, nil)
	if cut := e.at.state.Cut(); err == nil && cut > 0 {
		err = txlog.Scrub(ctx, e.scope, cut, txlog.ScrubOptions{From: cut})
	}
	if err != nil {
		return nil, err
	}
	earliest, err := txlog.Earliest(ctx, e.scope)
	return &EraseResult{
		Outcome: Outcome{Version: e.at.Version()}, ID: e.id,
		EarliestVersion: max(earliest, e.at.state.Cut()), FilesLeft: left + s.spared + int64(len(s.condemned)),
	}, err
}

// cut commits the version that is to be the earliest, and writes its checkpoint. The commit names
// no file. It repeats the metadata, which stops the writers of other engines that began before it.
func (e *erasure) cut(ctx context.Context, s *inquiry, account erasureAccount) error {
	tx, err := e.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx)
	if mark := markOf(tx.base); mark != markOf(s.base) && mark != e.mine || tx.base.state.Cut() != s.base.state.Cut() || tx.base.ID() != s.base.ID() {
		return &ConflictError{Kind: ConflictErasure, Version: tx.base.Version()}
	}
	earlier, err := condemnedSince(ctx, e.scope, tx.base, account.From)
	if err != nil {
		return err
	}
	s.counted = func(name string) bool {
		file, known := s.logged[name]
		return account.Cut > 0 && (known && file.version < account.Cut || earlier[nameHash(name)])
	}
	doomed := s.doomed(s.folder)
	maps.DeleteFunc(doomed, func(name string, _ sweep.File) bool { return s.live[name] })
	tx.redefine(tx.def)
	tx.tags = condemning(tx.base, s.condemned)
	if err := e.commit(ctx, tx, erasureCut, s.plusDeleted(account, doomed)); err != nil {
		return err
	}
	at, err := e.table.load(ctx, e.scope, e.mine)
	if err != nil {
		return err
	}
	e.at = at
	return e.table.checkpoint(ctx, e.scope, at)
}

// deleteFiles deletes all that only the versions before the cut need.
func (e *erasure) deleteFiles(ctx context.Context, s *inquiry, account erasureAccount) (*EraseResult, error) {
	folder, err := e.list(ctx)
	if err != nil {
		return nil, err
	}
	latest, err := e.table.refresh(ctx, e.scope)
	if err == nil {
		err = s.catchUp(ctx, e.at.Version(), latest)
	}
	if err == nil {
		err = folder.MarkLive(ctx, e.at.state)
	}
	if err == nil && latest.Version() != e.at.Version() {
		err = folder.MarkLive(ctx, latest.state)
	}
	if err != nil {
		return nil, err
	}
	doomed := s.doomed(folder)
	left, err := folder.Purge(ctx, slices.Collect(maps.Keys(doomed)))
	account = s.plusDeleted(account, doomed)
	return &EraseResult{
		Outcome: Outcome{Version: latest.Version(), Committed: true}, ID: account.ID, Resumed: account.ID != e.id,
		Rows: account.Rows, FilesDeleted: account.Files, BytesDeleted: account.Bytes,
		EarliestVersion: e.at.Version(), LogEntries: e.at.Version() - account.First,
		FilesLeft: left + s.spared, FilesOutside: account.Outside,
	}, err
}

func (e *erasure) scrubLog(ctx context.Context, s *inquiry, from int64) error {
	expired, err := cutoff(e.at.def.LogRetention())
	if !expired.IsZero() {
		expired = expired.Add(-commitGrace)
	}
	if err == nil {
		err = txlog.Scrub(ctx, e.scope, e.at.Version(), txlog.ScrubOptions{From: from, Expired: expired, Keep: withoutValues})
	}
	if err != nil {
		return err
	}
	// An engine that knows nothing of cuts may have got a checkpoint in, from an earlier state.
	tombstones, err := txlog.CheckpointedTombstones(ctx, e.scope, e.at.Version())
	if slices.ContainsFunc(tombstones, func(r *action.Remove) bool { return s.isGone(r.Path) }) {
		return &ConflictError{Kind: ConflictErasure, Version: e.at.Version()}
	}
	return err
}

// describe adds what the ledger says. One that is missing or damaged says nothing.
func (e *erasure) describe(ctx context.Context, result *EraseResult) error {
	txn := e.at.state.Txn(manifest.AppID)
	if txn == nil || txn.Version == manifest.Empty {
		return nil
	}
	data, err := e.scope.ReadFile(ctx, manifest.Name(txn.Version))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	segments, _ := manifest.Decode(txn.Version, data)
	for _, segment := range segments {
		result.FilesLoaded += segment.Entries
	}
	return nil
}
