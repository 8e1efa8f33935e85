package pqread

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
)

// DefaultBatchRows stands for a [ReadOptions.BatchRows] of zero.
const DefaultBatchRows = 8192

// ReadOptions adjust a read. Nil means the defaults.
type ReadOptions struct {
	// ByFieldID matches wanted fields that have "PARQUET:field_id" metadata by
	// that id. A file with no ids at all is then an [ErrMismatch].
	ByFieldID bool
	// RowGroups are read in the order given. Nil means all.
	RowGroups []int
	// FromRow and, unless it is zero, ToRow leave out the rows before the one and from the other on.
	FromRow, ToRow int64
	// BatchRows is the most rows in a batch. One also ends with its row group,
	// and when it nears exec.BatchBytes.
	BatchRows int
	// Nearby says that requests are cheap, as on a local disk, so that the read
	// holds less of the file at a time.
	Nearby bool
	// Live, unless nil, says which of so many rows from a position in the file on exist: all, or
	// those whose offsets it appends to dst. No test sees the others. It must be safe for concurrent use.
	Live func(first int64, rows int, dst []int32) (offsets []int32, all bool)
	// Filter, unless nil, chooses among the rows.
	Filter *Filter
}

// A Batch is rows of one row group, in order.
type Batch struct {
	arrow.RecordBatch
	FirstRow int64   // position in the file
	offsets  []int32 // less the first of them, the rows' distances from FirstRow; nil if they are consecutive
}

// Position is the place of one of the batch's rows in the file.
func (b Batch) Position(row int32) int64 {
	if b.offsets != nil {
		row = b.offsets[row] - b.offsets[0]
	}
	return b.FirstRow + int64(row)
}

// Read yields the batches of a [File.Cursor], which are the caller's to keep. An error is the last thing yielded.
func (f *File) Read(ctx context.Context, want *arrow.Schema, opts *ReadOptions) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		c, err := f.Cursor(want, opts)
		if err != nil {
			yield(Batch{}, err)
			return
		}
		Drain(ctx, c)(yield)
	}
}

// Drain yields the batches of a [Cursor], or of what wraps one, and closes it.
func Drain(ctx context.Context, c interface {
	Next(context.Context) (Batch, error)
	Close()
}) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		defer c.Close()
		for {
			batch, err := c.Next(ctx)
			if err == nil && batch.RecordBatch == nil || !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

func (f *File) chunk(group int, leaf *node) *columnChunk {
	return &f.footer.RowGroups[group].Columns[leaf.column]
}
