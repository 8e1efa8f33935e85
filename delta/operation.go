package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/table/seam"
)

// An Outcome says whether an operation made a version.
type Outcome struct {
	// Version is the one that was made, or else the latest one that was seen.
	Version int64
	// Committed is false if there was nothing to change, or for a replay.
	Committed bool
	// Replayed is set if the application of [Table.Once] had come this far before.
	Replayed bool
}

// FileCounts say what an operation did to the table's files. Under a row filter or a mask
// they are zero, and so are a result's other counts of files and of copied rows.
type FileCounts struct {
	FilesAdded, FilesRemoved int64
	BytesAdded, BytesRemoved int64
	// VectorsAdded counts the files that stay, with a new deletion vector.
	VectorsAdded int64
	// ChangeFilesAdded counts the files of the change data feed.
	ChangeFilesAdded int64
}

// Once returns a handle whose operations are idempotent. Each commits the
// application's id and version with its changes, and does nothing if the table
// has that version of the application, or a later one. So use it for one
// operation, and raise the version for the next.
//
// Chained calls commit each application, with the last version given for it. If
// the table has some of those versions and not all, the error is [ErrPartlyReplayed].
func (t *Table) Once(appID string, version int64) *Table {
	once := *t
	once.apps = slices.DeleteFunc(slices.Clone(t.apps), func(app *AppVersion) bool { return app.ID == appID })
	once.apps = append(once.apps, &AppVersion{ID: appID, Version: version})
	return &once
}

// ErrPartlyReplayed means that an operation is a replay for only some of its
// applications. To commit it could repeat rows, and to pass over it could lose some.
var ErrPartlyReplayed = errors.New("the operation is partly a replay")

// Annotated returns a handle whose commits carry the caller's own note, which
// [Table.History] gives as Metadata.
func (t *Table) Annotated(note string) *Table {
	annotated := *t
	annotated.note = note
	return &annotated
}

func (t *Table) isReplay(s *Snapshot) (bool, error) {
	if err := t.step.check(s); err != nil {
		return false, err
	}
	var done, due *AppVersion
	for _, app := range t.apps {
		if version, ok := s.AppVersion(app.ID); ok && version >= app.Version {
			done = app
		} else {
			due = app
		}
	}
	if done != nil && due != nil {
		return false, fmt.Errorf("%w: application %q has reached version %d, and %q has not reached %d; leave out the Once of the first, and its rows",
			ErrPartlyReplayed, done.ID, done.Version, due.ID, due.Version)
	}
	return done != nil, nil
}

// A summary is an operation's entry in the history.
type summary struct {
	operation  string
	parameters map[string]string
	metrics    map[string]int64
	app        *AppVersion // may be nil
	// evenIfEmpty makes a version though nothing changes.
	evenIfEmpty bool
	// reruns, unless it is nil, says after which conflicts of its commit the operation runs again.
	reruns func(*ConflictError) bool
}

// operate runs body in a transaction and commits what it did. Its error is
// ready for the caller. What body counted in the result is dropped unless the outcome
// is Committed, and for a protected table unless it is of the caller's own or visible rows.
func operate[R any, P hasOutcome[R]](ctx context.Context, t *Table, op seam.Op, result P, body func(tx *Tx) (summary, error)) (*R, error) {
	var outcome Outcome
	ctx, end := t.observe(ctx, op)
	err := t.perform(ctx, op, func(scope *credentials.Scope) (err error) {
		outcome, err = t.persist(ctx, scope, func(tx *Tx) (summary, Outcome, error) { return tx.try(ctx, op, body) })
		return err
	})
	end(outcome.observation(err), err)
	if t.isProtected() && op.Does != seam.AddsRows {
		var shown R
		if counted, ok := any(result).(interface{ ofVisibleRows() R }); ok {
			shown = counted.ofVisibleRows()
		}
		*result = shown
	}
	return settle(result, outcome, err)
}

// try runs body once, and ends the transaction.
func (tx *Tx) try(ctx context.Context, op seam.Op, body func(tx *Tx) (summary, error)) (s summary, outcome Outcome, err error) {
	defer tx.Rollback(ctx)
	t := tx.table
	if replay, err := t.isReplay(tx.base); replay || err != nil {
		return s, Outcome{Version: tx.base.Version(), Replayed: replay}, err
	}
	if err = tx.restrict(ctx, op); err == nil {
		s, err = body(tx)
	}
	if err == nil {
		err = tx.checkEchoes(ctx)
	}
	if err != nil {
		return summary{}, Outcome{}, err
	}
	if !s.evenIfEmpty && len(t.apps) == 0 && !tx.redefined && tx.counts() == (FileCounts{}) && len(tx.domains)+len(tx.marks) == 0 {
		return s, Outcome{Version: tx.base.Version()}, nil
	}
	outcome, err = tx.commit(ctx, &CommitOptions{Operation: s.operation, Parameters: s.parameters, Metrics: metricsText(s.metrics), App: s.app})
	return s, outcome, err
}

func metricsText(metrics map[string]int64) map[string]string {
	text := make(map[string]string, len(metrics))
	for name, value := range metrics {
		text[name] = strconv.FormatInt(value, 10)
	}
	return text
}

// hasOutcome is a pointer to a result that embeds an Outcome.
type hasOutcome[R any] interface {
	*R
	setOutcome(Outcome)
}

func (o *Outcome) setOutcome(to Outcome) { *o = to }

// settle gives an operation's result its outcome.
func settle[R any, P hasOutcome[R]](result P, outcome Outcome, err error) (*R, error) {
	if err != nil {
		return nil, err
	}
	if !outcome.Committed {
		*result = *new(R)
	}
	result.setOutcome(outcome)
	return result, nil
}

// counts sums up the transaction, once its writers are closed.
func (tx *Tx) counts() (c FileCounts) {
	for _, w := range tx.writers {
		if w.changes {
			c.ChangeFilesAdded += int64(len(w.files))
			continue
		}
		for _, f := range w.files {
			c.FilesAdded++
			c.BytesAdded += f.Add.Size
		}
	}
	removed := make(map[string]bool, len(tx.removed))
	for _, f := range tx.removed {
		removed[f.Key().Path] = true
		c.FilesRemoved++
		c.BytesRemoved += f.Size
	}
	for _, f := range tx.added {
		if removed[f.Key().Path] {
			c.VectorsAdded++
			c.FilesRemoved--
			c.BytesRemoved -= f.Size
		} else {
			c.FilesAdded++
			c.BytesAdded += f.Size
		}
	}
	return c
}

// metrics names the counts as Spark does for DELETE and UPDATE, and adds them to more.
func (c FileCounts) metrics(more map[string]int64) map[string]int64 {
	more["numAddedFiles"], more["numRemovedFiles"] = c.FilesAdded, c.FilesRemoved
	more["numAddedBytes"], more["numRemovedBytes"] = c.BytesAdded, c.BytesRemoved
	more["numDeletionVectorsAdded"], more["numAddedChangeFiles"] = c.VectorsAdded, c.ChangeFilesAdded
	return more
}

// ErrAppendOnly means that the operation could remove or change rows, and that
// the table's property delta.appendOnly forbids it.
var ErrAppendOnly = errors.New("the table is append-only (" + tabledef.AppendOnlyProperty + " is true)")

// checkRemovable lets an operation fail before its work. The commit checks again.
func (tx *Tx) checkRemovable() error {
	if tx.base.def.Enabled(tabledef.AppendOnlyProperty) {
		return tx.harmless(ErrAppendOnly)
	}
	return nil
}
