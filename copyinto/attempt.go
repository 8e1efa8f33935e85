package copyinto

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"

	"github.com/levee/levee/copyinto/internal/ledger"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/format/manifest"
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
	// redefines is set if the commit has new properties, which another load may be setting too.
	redefines bool

	found  map[storage.Location]ledger.Record // what the ledger had of the pending files, if anything
	loaded []ledger.File                      // the pending files, once they are staged
	// touched are files with a new ETag and the same bytes. Recording that spares later loads reading them.
	touched []ledger.File
	changed error // why the load may not go on, or nil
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
	chosen := map[storage.Location]bool{} // links can give a file several names
	a.found = map[storage.Location]ledger.Record{}
	for i, f := range a.files {
		status := statuses[i]
		if status == Changed && a.opts.OnChanged == AppendChanged {
			status, a.found[f.Location] = Loaded, records[i]
		}
		switch {
		case status != Loaded:
		case f.Size == 0:
			status = Empty
		case chosen[identity(f)]:
			status = AlreadyLoaded
		default:
			chosen[identity(f)] = true
			a.pending = append(a.pending, f)
		}
		results[i] = FileResult{Location: f.Location, Status: status}
	}
	snap := a.tx.Snapshot()
	a.result = &Result{Version: snap.Version(), Files: results}
	a.result.Notices = slices.Concat(a.notices, a.result.skipNotices(Empty, "is empty; it is loaded once it has bytes"))
	if a.opts.OnChanged == SkipChanged {
		a.result.Notices = append(a.result.Notices, a.result.skipNotices(Changed, "has changed since it was loaded")...)
	} else {
		a.changed = refuseChanged(results, records)
	}
	if snap.Version() >= 0 {
		a.result.Notices = append(a.result.Notices, propertyNotices(snap, a.opts.Properties)...)
	} else {
		a.result.Notices = append(a.result.Notices, mappingNotices(snap, a.opts.Properties)...)
	}
	return nil
}

// readLedger opens the ledger of the transaction's snapshot and looks files up
// in it. To a forced load every file is absent.
func (a *attempt) readLedger(ctx context.Context, files []storage.Object) (records []ledger.Record, err error) {
	a.ledger = ledger.Empty(a.tx.Scope())
	if id, ok := a.tx.Snapshot().AppVersion(ledger.AppID); ok && id != manifest.Empty {
		if a.ledger, err = ledger.Open(ctx, a.tx.Scope(), id); err != nil {
			return nil, err
		}
	}
	// Even a forced load looks, so that it does not build on a missing segment.
	listed := make([]ledger.File, len(files))
	for i, f := range files {
		listed[i] = ledgerFile(f, 0)
	}
	records, err = a.ledger.Lookup(ctx, listed)
	if a.opts.Force {
		clear(records)
	}
	return records, err
}

func ledgerFile(f storage.Object, digest uint64) ledger.File {
	return ledger.File{URL: identity(f).URL(), Size: f.Size, ETag: f.ETag, ChangeTime: f.ChangeTime, Digest: digest}
}

// load stages the pending files and commits them. Their bad records are durable
// before the commit, and stay only if it may have happened.
func (a *attempt) load(ctx context.Context) (err error) {
	bad := &badRecordFile{folder: a.badRecords}
	defer func() {
		if !a.result.Committed && !errors.Is(err, delta.ErrOutcomeUnknown) {
			bad.discard(ctx)
		}
	}()
	if err := a.stage(ctx, bad); err != nil || len(a.pending) == 0 {
		return err
	}
	if a.result.BadRecords, err = bad.close(); err != nil {
		return err
	}
	err = a.commit(ctx)
	// The staged rows may hold the same identity values as the winner's, or lack its columns.
	redefined := isConflict(err, delta.ConflictMetadata)
	if redefined && (a.redefines || hasIdentity(a.tx.Schema())) || a.opts.MergeSchema && (redefined || isConflict(err, delta.ConflictProtocol)) {
		return errOvertaken
	}
	return err
}

// stage turns the pending files into data files of the transaction. Those that
// the source leaves out are pending no longer.
func (a *attempt) stage(ctx context.Context, bad *badRecordFile) error {
	p, err := a.plan(ctx, a.tx)
	if err == nil {
		a.redefines, err = a.noteDerived(p)
	}
	if err != nil {
		return err
	}
	crew, workers := delta.Internal(a.table).Crew(ctx, a.tx, cmp.Or(a.opts.Workers, runtime.GOMAXPROCS(0)))
	opts := filesource.ReadOptions{Workers: workers, Progress: a.opts.Progress, Digests: true}
	if bad.folder != nil {
		opts.Rejected = func(record filesource.BadRecord) error { return bad.add(ctx, record) }
	}
	read, err := p.read(ctx, a.pending, func() filesource.Sink { return crew.NewWriter() }, opts)
	if err == nil {
		err = crew.Join(ctx)
	}
	if err != nil {
		return err
	}
	a.result.count(read)
	if a.result.NewColumns = p.added; p.list != nil {
		a.result.Inputs = p.list.inputs()
		delta.Internal(nil).OriginsOf(a.tx).OfRows = a.result.Inputs
	}
	var loaded []storage.Object
	for i, f := range a.pending {
		if read.Files[i].Skipped == nil {
			loaded, a.loaded = append(loaded, f), append(a.loaded, ledgerFile(f, read.Files[i].Digest))
			a.result.BytesRead += f.Size
		}
	}
	if a.pending = loaded; len(loaded) == 0 {
		a.result.NewColumns = nil
	}
	return nil
}

// commit publishes the staged files. Each time another load gets in first it
// moves past that load, unless the two share a file. It needs no limit on
// tries: every lost race is another load's success.
func (a *attempt) commit(ctx context.Context) error {
	for {
		err := a.commitOnce(ctx)
		if !isConflict(err, delta.ConflictApp) {
			return err
		}
		if err := a.tx.Rebase(ctx); err != nil {
			return err
		}
		a.touched = nil // the winner may have recorded newer ones
		records, err := a.readLedger(ctx, a.pending)
		if err != nil {
			return err
		}
		for i, f := range a.pending {
			if records[i] != a.found[f.Location] {
				return errOvertaken
			}
		}
	}
}

// commitOnce stores the next ledger before the commit that names it, and
// deletes it only if that commit surely did not happen.
func (a *attempt) commitOnce(ctx context.Context) error {
	next, err := a.ledger.Append(ctx, slices.Concat(a.loaded, a.touched))
	if err != nil {
		return err
	}
	opts := a.commitOptions()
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
	res.FilesWritten, res.BytesWritten = written.Files, written.Bytes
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
	return &delta.CommitOptions{
		Operation:  "COPY INTO",
		Parameters: map[string]string{"fileFormat": a.src.Format(), "force": strconv.FormatBool(a.opts.Force)},
		Metrics:    a.metrics(),
	}
}

func (a *attempt) metrics() map[string]string {
	metrics := map[string]string{"numSourceFiles": strconv.Itoa(len(a.pending))}
	if corrupt := a.result.Count(Corrupt); corrupt > 0 {
		metrics["numSkippedCorruptFiles"] = strconv.Itoa(corrupt)
	}
	return metrics
}

func isConflict(err error, kind delta.ConflictKind) bool {
	conflict, ok := errors.AsType[*delta.ConflictError](err)
	return ok && conflict.Kind == kind
}
