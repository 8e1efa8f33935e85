package stmt

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/exec/spill"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/types"
)

// heldBatchRows cuts a program's large batches, so that all cores get some.
const heldBatchRows = 32 << 10

// HeldRows are a copy of a program's rows, which any number of scans may read at once.
// Their scratch file goes when nothing refers to them any more: a query may outlast their name.
type HeldRows struct {
	*session.Given
	Schema *arrow.Schema
	Count  int64

	first []arrow.RecordBatch
	rest  *spill.File
}

// Hold reads rows to their end. It keeps about so many bytes in memory, and up to scratch
// more in a file. Zero sets no limit on those.
func Hold(ctx context.Context, rows array.RecordReader, from *session.Given, memory, scratch int64) (*HeldRows, error) {
	fields, err := types.FromArrow(rows.Schema())
	if err != nil {
		return nil, Invalidf("%v", err)
	}
	for i := range fields {
		fields[i].Nullable = true
	}
	h := &HeldRows{Given: from, Schema: types.WithCharLengthsOf(fields.Arrow(), rows.Schema()), rest: &spill.File{}}
	if err := h.fill(ctx, rows, memory, scratch); err != nil {
		h.rest.Discard()
		return nil, err
	}
	runtime.AddCleanup(h, (*spill.File).Discard, h.rest)
	return h, nil
}

func (h *HeldRows) fill(ctx context.Context, rows array.RecordReader, memory, scratch int64) error {
	conform := func(batch arrow.RecordBatch) error {
		_, err := arrays.Conform(batch, h.Schema)
		return err
	}
	var size, spilled int64
	for ctx.Err() == nil && rows.Next() {
		batch, err := arrays.Conform(rows.RecordBatch(), h.Schema)
		if err != nil {
			return arrays.Blame(err, rows.RecordBatch(), h.Count, conform)
		}
		for start := int64(0); start < batch.NumRows(); start += heldBatchRows {
			part := batch.NewSlice(start, min(start+heldBatchRows, batch.NumRows()))
			part = arrays.TakeBatch(part, arrays.Sequence(int(part.NumRows()))) // the reader may fill its buffers again
			if size += arrays.Size(part); size <= memory {
				h.first = append(h.first, part)
			} else if spilled += arrays.Size(part); scratch > 0 && spilled > scratch {
				return fmt.Errorf("%w: the rows take more than the %d bytes that may be spilled", exec.ErrOutOfMemory, scratch)
			} else if err := h.rest.Write(part); err != nil {
				return err
			}
		}
		h.Count += batch.NumRows()
	}
	return cmp.Or(rows.Err(), ctx.Err(), h.rest.EndWriting())
}

// Read starts at the first row.
func (h *HeldRows) Read(ctx context.Context) array.RecordReader {
	return exec.NewReader(ctx, exec.Source{Schema: h.Schema, Tasks: func(context.Context) iter.Seq2[exec.Task, error] { return h.tasks }}, 0)
}

func (h *HeldRows) tasks(yield func(exec.Task, error) bool) {
	defer runtime.KeepAlive(h)
	for _, batch := range h.first {
		if !yield(exec.TaskOf(arrays.BorrowBatch(batch)), nil) {
			return
		}
	}
	for batch, err := range h.rest.Batches() {
		if err != nil {
			yield(nil, err)
		} else if !yield(exec.TaskOf(arrays.BorrowBatch(batch)), nil) {
			return
		}
	}
}
