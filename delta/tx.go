package delta

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
)

// A Tx gathers the files of one commit. Nobody sees them before Commit.
//
// Its Writers may run concurrently, and must have ended before Commit, Rebase
// or Rollback is called. Defer Rollback, which does nothing after a commit.
type Tx struct {
	table *Table
	scope *credentials.Scope // holds the write grant
	base  *Snapshot          // what the transaction saw; conflicts are judged from here

	// def is the base's, unless the transaction redefines the table.
	def       *tabledef.Definition
	rules     *rules.Rules
	redefined bool
	origins   seam.Origins
	// creating marks the commit of a prepared table's definition with its first rows.
	creating bool
	// rearranging marks a commit that moves rows between files and changes none.
	rearranging bool
	// streaming marks a Stream's commit, which leaves compaction to the Stream.
	streaming bool
	// reviving marks one that adds removed files again, which VACUUM may be deleting.
	reviving bool
	domains  []*action.DomainMetadata
	reads    readSet
	plan     string // the id of the WritePlan that is being committed, if any
	// marks and tags are what an erasure, a Stream or a ledger records of itself.
	marks []*action.Txn
	tags  map[string]string
	// policy is nil unless the transaction changes the rows of a protected table.
	policy scan.ChangePolicy
	// prepare readies the store for the commit while the files are written. It may be nil.
	prepare   func()
	preparing sync.WaitGroup

	updates atomic.Int64 // counts the rows that were updated, to number them

	mu      sync.Mutex
	writers []*Writer
	added   []*action.Add // files that the transaction did not write
	removed []*action.Add
	vectors *dv.File // deletion vectors that are not stored yet
	stored  []string // files of vectors and of a ledger, to delete on rollback
	done    bool
}

// Begin starts a transaction on the latest version.
func (t *Table) Begin(ctx context.Context) (*Tx, error) {
	return produce(ctx, t, onFiles("write", "a transaction"), func(scope *credentials.Scope) (*Tx, error) {
		tx, err := t.begin(ctx, scope)
		if err == nil {
			tx.rules = rules.New(context.WithoutCancel(ctx), tx.def) // it may outlive this call's context
		}
		return tx, err
	})
}

func (t *Table) begin(ctx context.Context, scope *credentials.Scope) (*Tx, error) {
	base, err := t.refreshToWrite(ctx, scope)
	if err != nil {
		return nil, t.conceal(ctx, opRead, err)
	}
	tx := &Tx{table: t, scope: scope, base: base, def: base.def, rules: rules.New(ctx, base.def)}
	tx.prepare = sync.OnceFunc(func() { tx.preparing.Go(func() { txlog.PrepareWrite(ctx, scope, base.Version()+1) }) })
	return tx, base.def.CheckWritable()
}

// onExisting runs body in a transaction, unless the table is only prepared.
func onExisting[R any](ctx context.Context, t *Table, op seam.Op, body func(context.Context, *Tx) (R, error)) (result R, _ error) {
	ctx, end := t.observe(ctx, op)
	err := t.perform(ctx, op, func(scope *credentials.Scope) error {
		tx, err := t.begin(ctx, scope)
		if err != nil {
			return err
		} else if tx.base.Version() < 0 {
			return ErrNoTable
		}
		result, err = body(ctx, tx)
		return err
	})
	if end(Observation{}, err); err != nil {
		return *new(R), err
	}
	return result, nil
}

// Snapshot is the version that the transaction builds on.
func (tx *Tx) Snapshot() *Snapshot { return tx.base }

// Scope is the table's, with the transaction's grant. It is for files of the
// caller's own, in a folder whose name starts with "_".
func (tx *Tx) Scope() *credentials.Scope { return tx.scope }

// redefine has the commit give the table another definition, which Writers that
// are made from now on follow.
func (tx *Tx) redefine(def *tabledef.Definition) {
	tx.def, tx.rules, tx.redefined = def, tx.rules.For(def), true
}

// add has the commit add a file that exists. Its DataChange is kept.
func (tx *Tx) add(file *action.Add) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.added = append(tx.added, file)
}

// remove has the commit take out a file of the base.
func (tx *Tx) remove(file *action.Add) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.removed = append(tx.removed, file)
}

// Rebase moves the transaction to the latest version and keeps its files. It is
// for a caller who has judged a conflict harmless. If the files no longer fit
// the table, it fails with a *ConflictError.
func (tx *Tx) Rebase(ctx context.Context) error {
	if err := tx.checkSettled(); err != nil {
		return tx.table.fail("write", err)
	}
	latest, err := tx.table.refresh(ctx, tx.scope)
	if err == nil {
		err = tx.checkNotCondemned(ctx, tx.base.Version(), latest)
	}
	if err == nil {
		err = tx.moveTo(latest)
	}
	return tx.table.fail("write", err)
}

func (tx *Tx) moveTo(latest *Snapshot) error {
	sameTable := tx.base.Version() < 0 || tx.base.ID() == latest.ID()
	if !sameTable || !latest.def.TakesFilesOf(tx.base.def) || tx.redefined && !sameDefinition(tx.base, latest) {
		return &ConflictError{Kind: ConflictMetadata, Version: latest.Version()}
	}
	if err := latest.def.CheckWritable(); err != nil {
		return err
	}
	if tx.base = latest; !tx.redefined {
		tx.def = latest.def
	}
	return nil
}

// Rollback deletes the transaction's files, even if ctx is cancelled. One that
// it cannot delete is logged, and is no part of the table.
func (tx *Tx) Rollback(ctx context.Context) {
	writers, stored := tx.end()
	for _, w := range writers {
		w.discard(ctx)
	}
	tx.deleteStored(ctx, stored)
}

func (tx *Tx) deleteStored(ctx context.Context, stored []string) {
	if len(stored) > 0 {
		ctx, cancel := datafile.CleanupContext(ctx)
		defer cancel()
		if err := tx.scope.Delete(ctx, stored...); err != nil {
			tx.table.warn(ctx, "uncommitted files were left behind", err)
		}
	}
}

// end closes the transaction, and returns what it has stored the first time.
func (tx *Tx) end() (writers []*Writer, stored []string) {
	defer tx.preparing.Wait()
	tx.mu.Lock()
	defer tx.mu.Unlock()
	writers, stored = tx.writers, tx.stored
	tx.writers, tx.stored, tx.done = nil, nil, true
	return writers, stored
}

// checkSettled refuses to go on while a writer's rows would be left out.
func (tx *Tx) checkSettled() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return ErrTxDone
	}
	for _, w := range tx.writers {
		if !errors.Is(w.err, errWriterClosed) {
			return errors.New("a Writer was neither closed nor aborted")
		}
	}
	return nil
}
