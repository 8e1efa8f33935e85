package delta

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// WriteOptions adjust a write.
type WriteOptions struct {
	// Metadata is the caller's own note on the commit, which History returns.
	Metadata string
}

// Append adds all of a reader's rows as one version, or none of them. Columns
// are matched as by [Writer.Write]. It does not release the reader.
func (t *Table) Append(ctx context.Context, rows array.RecordReader, opts *WriteOptions) (*WriteResult, error) {
	if opts == nil {
		opts = &WriteOptions{}
	}
	tx, err := t.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback(ctx)
	if err := tx.writeAll(ctx, rows); err != nil {
		return nil, t.fail("write", err)
	}
	return tx.Commit(ctx, &CommitOptions{Metadata: opts.Metadata, Parameters: map[string]string{
		"mode":        "Append",
		"partitionBy": jsonText(append([]string{}, tx.base.PartitionColumns()...)),
	}})
}

func (tx *Tx) writeAll(ctx context.Context, rows array.RecordReader) error {
	w := tx.NewWriter()
	for rows.Next() {
		if err := w.Write(ctx, rows.RecordBatch()); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.Close(ctx)
}
