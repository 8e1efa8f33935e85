package delta

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/structs"
)

// WriteOptions adjust a write.
type WriteOptions struct {
	// MergeSchema adds the columns and struct fields that the table lacks, as
	// nullable ones and in the same commit. If delta.enableTypeWidening is true, it
	// also widens a type to a larger one of its kind.
	MergeSchema bool
	// ReadVersion says that the rows were computed from this table, at that version.
	// The write then fails with a *ConflictError if a later commit changes any row.
	ReadVersion *int64
}

// makeRoom does what the options ask before rows are written.
func (tx *Tx) makeRoom(ctx context.Context, rows array.RecordReader, opts *WriteOptions) error {
	if opts == nil {
		return nil
	}
	if err := tx.dependOn(ctx, opts.ReadVersion); err != nil || !opts.MergeSchema {
		return err
	}
	columns, err := structs.Needs(rows, tx.def.Logical)
	if err == nil {
		err = tx.evolve(ctx, columns)
	}
	return tx.harmless(err)
}

// Append adds all of a reader's rows as one version, or none of them. Columns
// are matched as by [Writer.Write]. It does not release the reader.
func (t *Table) Append(ctx context.Context, rows array.RecordReader, opts *WriteOptions) (*WriteResult, error) {
	var result WriteResult
	return operate(ctx, t, opAppend, &result, func(tx *Tx) (summary, error) {
		err := tx.appendAll(ctx, t.checked(rows), opts)
		result = tx.written()
		return tx.writeSummary("Append"), err
	})
}

func (tx *Tx) appendAll(ctx context.Context, rows array.RecordReader, opts *WriteOptions) error {
	if err := tx.makeRoom(ctx, rows, opts); err != nil {
		return err
	}
	_, err := tx.insert(ctx, rows, insertion{})
	return err
}

// writeSummary lets a write of no rows create a prepared table.
func (tx *Tx) writeSummary(mode string) summary {
	return summary{operation: "WRITE", metrics: tx.written().metrics(), evenIfEmpty: tx.base.Version() < 0, parameters: map[string]string{
		"mode":        mode,
		"partitionBy": jsonText(append([]string{}, tx.base.PartitionColumns()...)),
	}}
}
