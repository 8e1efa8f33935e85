package copyinto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/format/manifest"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
)

var errOvertaken = errors.New("another commit took some of the same files or identity values, or changed the columns")

// An attempt is one transaction that tries to load a job's files.
//
// A file is loaded once because the ledger always belongs to the transaction's
// snapshot, no pending file is in it as it is now (unless forced), and the commit succeeds
// only if no other commit has replaced it.
type attempt struct {
	*job
	table   *delta.Table
	tx      *delta.Tx
	ledger  *ledger.Ledger
	pending []storage.Object
	result  *Result
	// redefines is set if the commit has new properties or a new file column, which another load may be setting too.
	redefines bool
	// moves is set if the ledger has a move that is not committed yet.
	moves bool
	// outgrown is what a survey found, and stored the types that the table's files have, if they are to be rewritten.
	outgrown map[string]*outgrown
	stored   map[string]types.Type

	// found is what the ledger has of the files that are pending or emptied. Each record has its URL.
	found   map[storage.Location]ledger.Record
	digests map[storage.Location]uint64 // of the pending files, once they are staged
	// emptied are files that have no bytes any more, and are to lose their rows.
	emptied []storage.Object
	// touched are files with a new ETag and the same bytes. Recording that spares later loads reading them.
	touched []ledger.File
	// unchecked is set if some of those are the same only by their size, and the caller's word that they have moved.
	unchecked bool
	changed   error // why the load may not go on, or nil
}

// choose gives each file its status and collects those to load.
func (a *attempt) choose(ctx context.Context) error {
	records, err := a.readLedger(ctx, a.files)
	if err != nil {
		return err
	}
	statuses, err := a.compare(ctx, records)
	if err != nil {
		return err
	}
	results := make([]FileResult, len(a.files))
	chosen := map[string]bool{} // links can give a file several names
	a.found = map[storage.Location]ledger.Record{}
	for i, f := range a.files {
		r, status := records[i], statuses[i]
		if status == Changed && a.opts.OnChanged == ReplaceChanged && a.opts.MovedFrom == "" && a.ledger.MovedAway(identity(a.files[i]).URL()) {
			return lasting{fmt.Errorf("%s lies where the source was before it moved, and differs from the file of that name that was loaded, "+
				"whose rows it would replace; give it another name or folder, or if the source has moved back, say so with movedFrom (--moved-from)", a.files[i].Location)}
		}
		replaced := status == Changed && a.opts.OnChanged == ReplaceChanged && a.isTraced(r)
		if replaced || status == Changed && a.opts.OnChanged == AppendChanged {
			status = Loaded
		}
		switch {
		case status != Loaded:
		case f.Size == 0 && !replaced:
			status = Empty
		case chosen[r.URL]:
			status, replaced = AlreadyLoaded, false
		case f.Size == 0:
			status, a.emptied, a.found[f.Location], chosen[r.URL] = Empty, append(a.emptied, f), r, true
		default:
			a.pending, a.found[f.Location], chosen[r.URL] = append(a.pending, f), r, true
		}
		results[i] = FileResult{Location: f.Location, Status: status, Replaced: replaced}
	}
	snap := a.tx.Snapshot()
	a.result = &Result{Version: snap.Version(), Files: results}
	a.result.Notices = slices.Concat(a.notices, a.result.skipNotices(Empty, "is empty; it is loaded once it has bytes"))
	if a.opts.OnChanged == SkipChanged {
		a.result.Notices = append(a.result.Notices, a.result.skipNotices(Changed, "has changed since it was loaded")...)
	} else {
		a.changed = refuseChanged(results, records, a.opts.OnChanged == ReplaceChanged)
	}
	if a.unchecked {
		a.result.Notices = append(a.result.Notices, "some moved files were loaded by a release that kept no checksums, so only their sizes were compared")
	}
	if snap.Version() >= 0 {
		a.result.Notices = append(a.result.Notices, propertyNotices(snap, a.opts.Properties)...)
	} else {
		a.result.Notices = append(a.result.Notices, mappingNotices(snap, a.opts.Properties)...)
	}
	return a.admitReplacing(ctx)
}

// hasWork reports whether there is anything to commit.
func (a *attempt) hasWork() bool {
	return len(a.pending) > 0 || len(a.emptied) > 0 || a.moves || a.unchecked
}

// readLedger opens the ledger of the transaction's snapshot and looks files up in it.
// Even a forced load does, so that it does not build on a missing segment.
func (a *attempt) readLedger(ctx context.Context, files []storage.Object) (records []ledger.Record, err error) {
	a.ledger = ledger.Empty(a.tx.Scope())
	if id, ok := a.tx.Snapshot().AppVersion(ledger.AppID); ok && id != manifest.Empty {
		if a.ledger, err = ledger.Open(ctx, a.tx.Scope(), id); err != nil {
			return nil, err
		}
	}
	if err := a.followMove(ctx); err != nil {
		return nil, err
	}
	listed := ledgerFiles(files)
	records, err = a.ledger.Lookup(ctx, listed)
	for i := range records {
		records[i].URL = cmp.Or(records[i].URL, listed[i].URL)
	}
	return records, err
}

func ledgerFiles(files []storage.Object) []ledger.File {
	listed := make([]ledger.File, len(files))
	for i, f := range files {
		listed[i] = ledgerFile(f, identity(f).URL(), 0, 0)
	}
	return listed
}

func ledgerFile(f storage.Object, url string, digest uint64, column uint16) ledger.File {
	return ledger.File{URL: url, Size: f.Size, ETag: f.ETag, ChangeTime: f.ChangeTime, Digest: digest, Column: column}
}

// entries are what the commit adds to the ledger. One of no bytes makes it forget a file.
func (a *attempt) entries() []ledger.File {
	entries := slices.Clone(a.touched)
	_, number := fileColumnOf(a.tx.Schema())
	for _, f := range slices.Concat(a.pending, a.emptied) {
		r, column := a.found[f.Location], number
		if r.State != ledger.Absent && !a.isTraced(r) { // its earlier rows stay, and nothing names them
			column = 0
		}
		entries = append(entries, ledgerFile(f, r.URL, a.digests[f.Location], column))
	}
	return entries
}

// load stages the pending files and commits them. Their bad records are durable
// before the commit, and stay only if it may have happened.
func (a *attempt) load(ctx context.Context) (err error) {
	bad := a.newRejects()
	defer func() {
		if !a.result.Committed && !errors.Is(err, delta.ErrOutcomeUnknown) {
			bad.discard(ctx)
		}
	}()
	if err := a.stage(ctx, bad); err != nil || !a.hasWork() {
		return err
	}
	if err := a.keepRejects(bad); err != nil {
		return err
	}
	if err = a.commit(ctx); err == nil {
		a.deliverOwn(ctx)
	}
	// The staged rows may hold the same identity values as the winner's, or lack its columns.
	redefined := isConflict(err, delta.ConflictMetadata)
	if redefined && (a.redefines || hasIdentity(a.tx.Schema()) || a.missedFileColumn(ctx) || a.missedWidening(ctx)) ||
		(a.opts.MergeSchema || a.result.Widened != nil) && (redefined || isConflict(err, delta.ConflictProtocol)) {
		return errOvertaken
	}
	return err
}

// stage turns the pending files into data files of the transaction. Those that
// the source leaves out are pending no longer.
func (a *attempt) stage(ctx context.Context, bad *rejects) error {
	if len(a.pending) == 0 {
		return nil
	}
	if err := a.widen(ctx, a.tx); err != nil {
		return err
	}
	p, err := a.plan(ctx, a.tx)
	if err == nil {
		err = a.noteDerived(p)
	}
	if err != nil {
		return err
	}
	crew, workers := delta.Internal(a.table).Crew(ctx, a.tx, cmp.Or(a.opts.Workers, runtime.GOMAXPROCS(0)))
	opts := filesource.ReadOptions{Workers: workers, Progress: a.opts.Progress, Digests: true}
	if strict, _ := a.src.IsStrict(); len(bad.files) > 0 || a.opts.Widen && !strict {
		opts.Rejected = func(record filesource.BadRecord) error {
			if record.Misfit && a.outgrows(p, record.Column) {
				return errOutgrown
			}
			return bad.add(ctx, record)
		}
	}
	newSink := func() filesource.Sink { return crew.NewWriter() }
	if a.opts.Quarantine != nil {
		p.admit, newSink = admissionTo(a.tx), func() filesource.Sink { return admittedWriter{crew.NewWriter()} }
	}
	read, err := p.read(ctx, a.pending, newSink, opts)
	if err != nil {
		return a.afterMisfit(p, err)
	}
	if err := crew.Join(ctx); err != nil {
		return err
	}
	a.result.count(read)
	if a.result.NewColumns = p.added; p.list != nil {
		a.result.Inputs = p.list.inputs()
		delta.Internal(nil).OriginsOf(a.tx).OfRows = a.result.Inputs
	}
	var loaded []storage.Object
	a.digests = map[storage.Location]uint64{}
	for i, f := range a.pending {
		if read.Files[i].Skipped == nil {
			loaded, a.digests[f.Location] = append(loaded, f), read.Files[i].Digest
			a.result.BytesRead += f.Size
		}
	}
	if a.pending = loaded; len(loaded) == 0 {
		a.result.NewColumns = nil
	}
	return nil
}

// commit publishes the staged files, and takes out the rows that they replace. Each time another
// load gets in first it moves past that load, unless the two share a file. After any commit that moves
// the old rows, it finds them again. It needs no limit on tries: every lost race is another's success.
func (a *attempt) commit(ctx context.Context) (err error) {
	swap, replaced := delta.Internal(nil).Supersede(a.tx), a.replacedURLs()
	var old seam.Expression
	if len(replaced) > 0 {
		old = rowsOfFiles(a.tx.Schema(), replaced)
	}
	for {
		if a.stored != nil {
			a.result.RowsRemoved, err = swap.Rewrite(ctx, a.stored, a.recast, old)
		} else if old != nil {
			a.result.RowsRemoved, err = swap.TakeOut(ctx, old)
		}
		if err != nil {
			return a.concealed(ctx, err)
		}
		err := a.commitOnce(ctx, swap.Written)
		if !isConflict(err, delta.ConflictApp, delta.ConflictAppend, delta.ConflictDeleteRead, delta.ConflictDeleteDelete) {
			return err
		}
		swap.Undo(ctx)
		if err := a.rebase(ctx); err != nil {
			return err
		}
	}
}

// rebase moves to the latest version, unless that knows more of the attempt's files.
func (a *attempt) rebase(ctx context.Context) error {
	if err := a.tx.Rebase(ctx); err != nil {
		return err
	}
	files := slices.Concat(a.pending, a.emptied)
	if len(files) == 0 {
		return errOvertaken
	}
	a.touched = nil // the winner may have recorded newer ones
	records, err := a.readLedger(ctx, files)
	if err != nil {
		return err
	}
	for i, f := range files {
		if was := a.found[f.Location]; records[i] != was && (!a.addsAgain() || records[i].URL != was.URL) {
			return errOvertaken
		}
		a.found[f.Location] = records[i]
	}
	return a.deliverEarlier(ctx)
}

// commitOnce stores the next ledger before the commit that names it, and
// deletes it only if that commit surely did not happen.
func (a *attempt) commitOnce(ctx context.Context, staged delta.WriteResult) error {
	next, err := a.ledger.Append(ctx, a.entries())
	if err != nil {
		return err
	}
	opts := a.commitOptions()
	// These leave out the rows that replacing copies, of which some may be hidden from the caller.
	for name, n := range map[string]int64{"numOutputRows": staged.Rows, "numFiles": staged.Files, "numOutputBytes": staged.Bytes} {
		opts.Metrics[name] = strconv.FormatInt(n, 10)
	}
	opts.App = &delta.AppVersion{ID: ledger.AppID, Version: next.ID(), NeverExpires: true}
	written, err := a.tx.Commit(ctx, opts)
	if err != nil {
		if !errors.Is(err, delta.ErrOutcomeUnknown) {
			_ = next.Discard(ctx) // nothing names these files, so they can only waste space
		}
		return err
	}
	if written.Replayed { // the table's handle came from Once
		_ = next.Discard(ctx)
		a.result = &Result{Version: written.Version}
		return nil
	}
	res := a.result
	res.Version, res.Committed = written.Version, true
	res.Created = a.tx.Snapshot().Version() < 0 && written.Version == 1
	res.FilesWritten, res.BytesWritten = staged.Files, staged.Bytes
	return nil
}

// createEmpty makes a new table whose files have no bytes yet.
func (a *attempt) createEmpty(ctx context.Context) error {
	written, err := a.tx.Commit(ctx, a.commitOptions())
	if err == nil {
		a.result.Version, a.result.Committed, a.result.Created = written.Version, true, true
	}
	return err
}

func (a *attempt) commitOptions() *delta.CommitOptions {
	parameters := map[string]string{"fileFormat": a.src.Format(), "force": strconv.FormatBool(a.opts.Force)}
	if a.result.LoadID != "" {
		parameters[loadIDParameter] = a.result.LoadID
	}
	return &delta.CommitOptions{Operation: "COPY INTO", Parameters: parameters, Metrics: a.metrics()}
}

func (a *attempt) metrics() map[string]string {
	metrics := map[string]string{"numSourceFiles": strconv.Itoa(len(a.pending))}
	if corrupt := a.result.Count(Corrupt); corrupt > 0 {
		metrics["numSkippedCorruptFiles"] = strconv.Itoa(corrupt)
	}
	if n := a.result.RowsQuarantined; n > 0 {
		metrics["numQuarantinedRows"] = strconv.FormatInt(n, 10)
	}
	if replaced := len(a.replacedURLs()); replaced > 0 {
		metrics["numReplacedFiles"], metrics["numDeletedRows"] = strconv.Itoa(replaced), strconv.FormatInt(a.result.RowsRemoved, 10)
	}
	return metrics
}

func isConflict(err error, kinds ...delta.ConflictKind) bool {
	conflict, ok := errors.AsType[*delta.ConflictError](err)
	return ok && slices.Contains(kinds, conflict.Kind)
}
