package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/internal/arrow/arrays"
)

// A Writer adds rows to a transaction, from one goroutine. It must end in a
// Close that succeeds, or in Abort.
type Writer struct {
	tx      *Tx
	rules   *rules.Rules
	out     *datafile.Writer
	changes bool // its files are of the change data feed
	files   []datafile.File
	taken   int64 // rows, by Write
	err     error // why it takes no more rows
}

var (
	errWriterClosed  = errors.New("the Writer is closed")
	errWriterAborted = errors.New("the Writer was aborted")
)

// NewWriter returns a Writer. Each makes files of its own, which the commit
// lists in the order of the calls to NewWriter.
func (tx *Tx) NewWriter() *Writer { return tx.newWriter(datafile.Options{}) }

func (tx *Tx) newWriter(opts datafile.Options) *Writer {
	opts.StatsAlso = slices.Concat(opts.StatsAlso, tx.clusteringColumns())
	w := &Writer{tx: tx, rules: tx.rules, out: datafile.NewWriter(tx.scope, tx.def, opts), changes: opts.Changes}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.done {
		w.err = ErrTxDone
	} else if tx.writers = append(tx.writers, w); tx.prepare != nil {
		tx.prepare()
	}
	return w
}

// Write adds a batch, and keeps no reference to it.
//
// Columns match by name, ignoring case. One that the batch lacks is generated,
// takes its default or is null; one that the table lacks is an error. A value of
// another Arrow type is taken if the column's type holds it exactly; timestamps
// are cut to microseconds. A bad row is a [*RowError].
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	if w.err == nil {
		checked, err := w.rules.Insert(batch)
		if err == nil {
			err = w.out.Write(ctx, checked)
		}
		if err != nil {
			w.err = arrays.Blame(err, batch, w.taken, w.tx.tryRows(w.rules.Insert))
		}
		w.taken += batch.NumRows()
	}
	return w.tx.table.fail("write", w.err)
}

// put stores rows that have been checked.
func (w *Writer) put(ctx context.Context, batch arrow.RecordBatch) error {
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
