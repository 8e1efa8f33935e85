package delta

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// A loadTx has what only COPY INTO does with a transaction.
type loadTx struct{ *Tx }

// Loading is for a transaction from Begin.
func (internalTable) Loading(tx *Tx) loadTx { return loadTx{tx} }

// Admit holds rows to the table's rules as [Writer.Write] does, and gives them as they are to be
// stored. It spoils no Writer. Its error notes the column, but not the row.
func (tx loadTx) Admit(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	checked, err := tx.rules.Insert(batch)
	if err != nil {
		return nil, tx.tryChecked(nil, err)
	}
	return checked, nil
}

// PutAdmitted is [Writer.Write] for what Admit gave.
func (loadTx) PutAdmitted(ctx context.Context, w *Writer, batch arrow.RecordBatch) error {
	return w.put(ctx, batch)
}

// Mark has the commit record an application's version, beside that of its options.
func (tx loadTx) Mark(app AppVersion) { tx.marks = append(tx.marks, app.action()) }
