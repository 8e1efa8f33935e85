package delta

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/layout"
	"github.com/levee/levee/internal/arrays"
)

// A Tx gathers the files of one commit. Nobody sees them before Commit.
//
// Its Writers may run concurrently, and must have ended before Commit, Rebase
// or Rollback is called. Defer Rollback, which does nothing after a commit.
type Tx struct {
	table *Table
	scope *credentials.Scope // holds the write grant
	base  *Snapshot          // what the transaction saw; conflicts are judged from here
	// redefined is the definition that the commit gives the table, if any.
	redefined *layout.Layout

	mu      sync.Mutex
	writers []*Writer
	done    bool
}

// Begin starts a transaction on the latest version.
func (t *Table) Begin(ctx context.Context) (*Tx, error) {
	scope, err := t.scope.Begin(ctx, credentials.Write)
	if err != nil {
		return nil, t.fail("write", err)
	}
	base, err := t.refreshToWrite(ctx, scope)
	if err == nil {
		err = base.layout.CheckWritable()
	}
	if err != nil {
		return nil, t.fail("write", err)
	}
	return &Tx{table: t, scope: scope, base: base}, nil
}

// Snapshot is the version that the transaction builds on.
func (tx *Tx) Snapshot() *Snapshot { return tx.base }

// Scope is the table's, with the transaction's grant. It is for files of the
// caller's own, in a folder whose name starts with "_".
func (tx *Tx) Scope() *credentials.Scope { return tx.scope }

// Rebase moves the transaction to the latest version and keeps its files. It is
// for a caller who has judged a ConflictApp harmless. If the files no longer
// fit the table, it fails with a *ConflictError.
func (tx *Tx) Rebase(ctx context.Context) error {
	if _, err := tx.stagedFiles(); err != nil {
		return tx.table.fail("write", err)
	}
	latest, err := tx.table.refresh(ctx, tx.scope)
	if err == nil {
		err = tx.moveTo(latest)
	}
	return tx.table.fail("write", err)
}

func (tx *Tx) moveTo(latest *Snapshot) error {
	sameTable := tx.base.Version() < 0 || tx.base.ID() == latest.ID()
	if !sameTable || !latest.layout.TakesFilesOf(tx.base.layout) {
		return &ConflictError{ConflictMetadata, latest.Version()}
	}
	if err := latest.layout.CheckWritable(); err != nil {
		return err
	}
	tx.base = latest
	return nil
}

// Rollback deletes the transaction's files, even if ctx is cancelled. One that
// it cannot delete is logged, and is no part of the table.
func (tx *Tx) Rollback(ctx context.Context) {
	for _, w := range tx.end() {
		w.discard(ctx)
	}
}

// end closes the transaction, and returns its writers the first time.
func (tx *Tx) end() []*Writer {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	writers := tx.writers
	tx.writers, tx.done = nil, true
	return writers
}

// stagedFiles refuses to go on while a writer's rows would be left out.
func (tx *Tx) stagedFiles() ([]datafile.File, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		return nil, ErrTxDone
	}
	var files []datafile.File
	for _, w := range tx.writers {
		if !errors.Is(w.err, errWriterClosed) {
			return nil, errors.New("a Writer was neither closed nor aborted")
		}
		files = append(files, w.files...)
	}
	return files, nil
}

// A Writer adds rows to a transaction, from one goroutine. It must end in a
// Close that succeeds, or in Abort.
type Writer struct {
	tx     *Tx
	schema *arrow.Schema
	out    *datafile.Writer
	files  []datafile.File
	err    error // why it takes no more rows
}

var (
	errWriterClosed  = errors.New("the Writer is closed")
	errWriterAborted = errors.New("the Writer was aborted")
)

// NewWriter returns a Writer. Each makes files of its own, which the commit
// lists in the order of the calls to NewWriter.
func (tx *Tx) NewWriter() *Writer {
	l := tx.base.layout
	w := &Writer{tx: tx, schema: l.Logical, out: datafile.NewWriter(tx.scope, l)}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		w.err = ErrTxDone
	} else {
		tx.writers = append(tx.writers, w)
	}
	return w
}

// Write adds a batch, and keeps no reference to it.
//
// Columns match by name, ignoring case. One that the batch lacks is null, and
// one that the table lacks is an error. A value of another Arrow type is taken
// if the column's type holds it exactly; timestamps are cut to microseconds.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	if w.err == nil {
		batch, w.err = arrays.Conform(batch, w.schema)
	}
	if w.err == nil {
		w.err = w.out.Write(ctx, batch)
	}
	return w.tx.table.fail("write", w.err)
}

// Close makes the Writer's files durable and adds them to the transaction.
func (w *Writer) Close(ctx context.Context) error {
	if w.err == nil {
		if w.files, w.err = w.out.Close(ctx); w.err == nil {
			w.err = errWriterClosed
			return nil
		}
	}
	return w.tx.table.fail("write", w.err)
}

// Abort takes the Writer's rows out of the transaction, even after Close, and
// deletes its files. Once the transaction is over it does nothing.
func (w *Writer) Abort(ctx context.Context) {
	tx := w.tx
	tx.mu.Lock()
	i := slices.Index(tx.writers, w)
	if i >= 0 {
		tx.writers = slices.Delete(tx.writers, i, i+1)
	}
	tx.mu.Unlock()
	if i >= 0 {
		w.discard(ctx)
	}
}

func (w *Writer) discard(ctx context.Context) {
	w.files, w.err = nil, errWriterAborted
	if err := w.out.Abort(ctx); err != nil {
		w.tx.table.warn(ctx, "uncommitted files were left behind", err)
	}
}
