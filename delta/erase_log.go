package delta

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/sweep"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
)

// This file has what an erasure writes in the log, and what other writers make of that.

// An erasure makes up to three commits.
const (
	erasureRewrite = seam.ErasureRewrite
	erasureCut     = seam.ErasureCut
	erasureEnd     = "ERASE END"
)

const (
	// erasureApp has as its version that of the last commit of an unfinished erasure, or 0.
	erasureApp = "levee.erasure"
	// ownVersion in a mark becomes the version that its commit gets.
	ownVersion = -1

	accountTag = "levee.erasure.account"
	// A cut lists the uncommitted files that its erasure deletes, and names the cut before it.
	condemnedTag, previousCutTag = "levee.erasure.condemned", "levee.erasure.previous"
)

// An erasure is one call of Erase.
type erasure struct {
	table *Table
	scope *credentials.Scope
	where seam.Expression
	id    string

	at      *Snapshot       // what the round began with, and later its cut
	mine    int64           // the version of the call's last commit, or 0
	account *erasureAccount // as that commit has it
	// pure has the paths of the files that a round found or made with no match and no deleted
	// row, while the table had the schema pureUnder. Rows that others delete from them are harmless.
	pure      map[string]bool
	pureUnder string
}

// An erasureAccount is what an unfinished erasure has done or is about to do, for whoever finishes it.
type erasureAccount struct {
	ID string `json:"id"`
	// Before version From the log has only stubs. First is the first version that is given up.
	From  int64 `json:"from"`
	First int64 `json:"first"`
	// Files and Bytes count what is deleted for the versions before Cut, which is 0 until there is one.
	Cut     int64 `json:"-"`
	Files   int64 `json:"files"`
	Bytes   int64 `json:"bytes"`
	Rows    int64 `json:"rows"`
	Outside int64 `json:"outside"`
}

func newMark(app string, version int64) *action.Txn {
	return (&AppVersion{ID: app, Version: version, NeverExpires: true}).action()
}

func stampMarks(txns []*action.Txn, version int64) []*action.Txn {
	txns = slices.Clone(txns)
	for i, txn := range txns {
		if strings.HasPrefix(txn.AppID, erasureApp) && txn.Version == ownVersion {
			txns[i] = newMark(txn.AppID, version)
		}
	}
	return txns
}

func markOf(s *Snapshot) int64 {
	if txn := s.state.Txn(erasureApp); txn != nil {
		return txn.Version
	}
	return 0
}

func (e *erasure) begin(ctx context.Context) (*Tx, error) { return e.table.begin(ctx, e.scope) }

// list takes stock of the folder. A write is taken to run for a day at most.
func (e *erasure) list(ctx context.Context) (*sweep.Inventory, error) {
	return sweep.List(ctx, e.scope, e.at.def, time.Now())
}

// openAccount goes on with an unfinished erasure if there is one, and reports whether so.
func (e *erasure) openAccount(ctx context.Context) (a erasureAccount, open bool, err error) {
	mark, cut := markOf(e.at), e.at.state.Cut()
	a = erasureAccount{ID: e.id, From: cut, First: math.MaxInt64}
	if mark > 0 {
		info, err := txlog.ReadInfo(ctx, e.scope, mark)
		if _, cleaned := errors.AsType[*txlog.VersionError](err); err != nil && !cleaned {
			return a, false, err
		}
		if a.From = 0; info != nil {
			_ = json.Unmarshal([]byte(info.Tags[accountTag]), &a) // without it only the counts are lost
		}
	}
	if own := e.account; own != nil && own.ID != a.ID { // another erasure has ended this call's
		from := min(a.From, own.From)
		a = *own
		a.From = from
	}
	if cut > a.From {
		a.Cut = cut
	}
	return a, mark > 0 || e.account != nil, nil
}

// commit conflicts with the commits of any other erasure, as they set the same mark.
func (e *erasure) commit(ctx context.Context, tx *Tx, operation string, a erasureAccount) error {
	text, _ := json.Marshal(a) // of numbers and an id
	tags := map[string]string{}
	maps.Copy(tags, tx.tags)
	tags[accountTag] = string(text)
	if tx.marks, tx.tags = []*action.Txn{newMark(erasureApp, ownVersion)}, tags; operation == erasureCut {
		tx.marks = append(tx.marks, newMark(txlog.CutApp, ownVersion))
	}
	outcome, err := tx.commit(ctx, &CommitOptions{Operation: operation, Parameters: map[string]string{"id": a.ID}})
	if err == nil {
		e.mine, e.account = outcome.Version, &a
	}
	return err
}

// end closes the account, unless another erasure has taken it over, and records the applications of Once.
func (e *erasure) end(ctx context.Context, result *EraseResult, apps []*AppVersion) error {
	e.table.apps = apps
	for attempt := 0; result.Committed || len(apps) > 0; attempt++ {
		tx, err := e.begin(ctx)
		if err != nil {
			return err
		}
		if result.Committed && markOf(tx.base) == e.mine {
			tx.marks = []*action.Txn{newMark(erasureApp, 0)}
		}
		outcome, err := tx.commit(ctx, &CommitOptions{Operation: erasureEnd, Parameters: map[string]string{"id": result.ID}, Metrics: metricsText(map[string]int64{
			"numErasedRows": result.Rows, "numDeletedFiles": result.FilesDeleted, "numDeletedBytes": result.BytesDeleted, "numErasedVersions": result.LogEntries,
		})})
		switch {
		case err == nil:
			result.Version, result.Committed = outcome.Version, result.Committed || outcome.Committed
			return nil
		case errors.Is(err, ErrOutcomeUnknown): // all is erased, and a rerun might have no receipt to give
			e.table.warn(ctx, "the end of an erasure may not have been recorded", err)
			return nil
		case !errors.Is(err, ErrConflict):
			return err
		}
		if err := backOff(ctx, attempt); err != nil {
			return err
		}
	}
	return nil
}

// withoutValues keeps who did what and when, and what others need to know of a commit: a writer
// whether it landed or lost its files, and a policy whether it renamed, replaced or sorted columns.
func withoutValues(info *action.CommitInfo) *action.CommitInfo {
	only := func(all map[string]string, names ...string) map[string]string {
		kept := map[string]string{}
		for _, name := range names {
			if value, ok := all[name]; ok {
				kept[name] = value
			}
		}
		return kept
	}
	parameters := only(info.OperationParameters, planParameter, "mode", "zOrderBy", "oldColumnPath", "newColumnPath")
	if predicate := info.OperationParameters["predicate"]; predicate != "" && predicate != "[]" {
		parameters["predicate"] = `["(erased)"]`
	}
	return &action.CommitInfo{
		InCommitTimestamp: info.InCommitTimestamp, Timestamp: info.Timestamp, UserName: info.UserName, EngineInfo: info.EngineInfo, TxnID: info.TxnID,
		Operation: info.Operation, OperationParameters: parameters, Tags: only(info.Tags, condemnedTag, previousCutTag),
	}
}

// nameHash stands for a file in a cut. The name is random but for its folders, which may hold values.
func nameHash(name string) string {
	sum := sha256.Sum256([]byte(name[strings.LastIndexByte(name, '/')+1:]))
	return hex.EncodeToString(sum[:8])
}

func condemning(before *Snapshot, names map[string]bool) map[string]string {
	var hashes []string
	for name := range names {
		hashes = append(hashes, nameHash(name))
	}
	return map[string]string{previousCutTag: strconv.FormatInt(before.state.Cut(), 10), condemnedTag: strings.Join(hashes, " ")}
}

// condemnedSince gives the hashes that the cuts after a version list.
func condemnedSince(ctx context.Context, scope *credentials.Scope, latest *Snapshot, after int64) (map[string]bool, error) {
	hashes := map[string]bool{}
	for cut := latest.state.Cut(); cut > max(after, 0); {
		info, err := txlog.ReadInfo(ctx, scope, cut)
		if err != nil || info == nil {
			return hashes, err
		}
		for hash := range strings.FieldsSeq(info.Tags[condemnedTag]) {
			hashes[hash] = true
		}
		previous, _ := strconv.ParseInt(info.Tags[previousCutTag], 10, 64)
		cut = min(previous, cut-1)
	}
	return hashes, nil
}

// checkNotCondemned keeps a commit from naming a file that an erasure deletes. An erasure
// cannot tell the files of a running write from those of a killed one.
func (tx *Tx) checkNotCondemned(ctx context.Context, after int64, latest *Snapshot) error {
	cut := latest.state.Cut()
	if cut <= max(after, 0) {
		return nil
	}
	var own action.Commit
	tx.listFiles(&own)
	hashes, err := condemnedSince(ctx, tx.scope, latest, after)
	if _, cleaned := errors.AsType[*txlog.VersionError](err); cleaned || slices.ContainsFunc(own.Adds, func(a *action.Add) bool { return hashes[nameHash(a.Key().Path)] }) {
		return &ConflictError{Kind: ConflictErasure, Version: cut, Operation: erasureCut}
	}
	return err
}

// checkNotErased refuses a version before the snapshot's cut, even if the log still has it.
func (s *Snapshot) checkNotErased(version int64) error {
	if cut := s.state.Cut(); 0 <= version && version < cut {
		return &txlog.VersionError{Version: version, Earliest: cut, Latest: s.Version(), Erased: true}
	}
	return nil
}

func isErased(err error) bool {
	missing, ok := errors.AsType[*txlog.VersionError](err)
	return ok && missing.Erased
}
