package datafile

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// The worker that reads a large task also encodes it, from buffers that it reuses. Small
// tasks and a plain stream's batches are gathered into chunks, which other workers encode.
// Rows of a partitioned table are grouped where they are read, and workers then take a
// partition each. Either way the row groups reach their files in row order.

const (
	// MinGroupRows is the least that is worth a row group, and a worker, of its own.
	MinGroupRows = 1 << 16
	// InlineRows is how much of a stream its caller encodes, so that a small write copies nothing and wakes nobody.
	InlineRows = MinGroupRows / 2
)

// A Check holds rows to a table's rules. The zero Check takes them as they are.
type Check struct {
	// Rows gives a batch as [Writer.Write] takes it.
	Rows func(arrow.RecordBatch) (arrow.RecordBatch, error)
	// Blame finds the row at fault for an error, if any, in a batch that follows so many rows.
	Blame func(err error, batch arrow.RecordBatch, before int64) error
}

// A piece is rows on their way to a file, in one of these forms.
type piece struct {
	batches []grouped
	bytes   int64 // of those
	// A row group comes with a batch that has a row of its partition.
	group  *pqwrite.RowGroup
	sample grouped
	// taskRows, alone, ends a task.
	taskRows int64
}

func pieceOf(rows grouped) piece {
	const columnOverhead = 256
	return piece{batches: []grouped{rows}, bytes: arrays.Size(rows.batch) + columnOverhead*rows.batch.NumCols()}
}

// A refusal is an error whose row counts from the start of its task.
type refusal struct{ error }

// admit checks and groups a batch.
func (w *Writer) admit(batch arrow.RecordBatch, check Check, before int64, copied bool) (rows grouped, err error) {
	if check.Rows == nil {
		return w.group(batch, copied)
	}
	checked, err := check.Rows(batch)
	if err == nil {
		rows, err = w.group(checked, copied)
	}
	for i := 0; err == nil && i < len(rows.stretches); i++ {
		_, err = w.def.PartitionOf(rows.batch, rows.stretches[i].from)
	}
	if err != nil {
		return rows, check.Blame(err, batch, before)
	}
	return rows, nil
}

// WriteStream takes batches that are valid until the next. It lists and checks them on the caller's goroutine.
func (w *Writer) WriteStream(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], check Check) error {
	return w.writePieces(ctx, func(ctx context.Context) iter.Seq2[piece, error] {
		return func(yield func(piece, error) bool) {
			var before int64
			inline := true // no piece has gone to the workers, so the router is the caller's
			take := func(part arrow.RecordBatch) (more bool, _ error) {
				defer part.Release()
				if inline && before+part.NumRows() > InlineRows {
					if inline = false; !w.isRouted() {
						if err := w.each(w.router.open, 1, (*partition).flush); err != nil {
							return false, err
						}
					}
				}
				rows, err := w.admit(part, check, before, !inline)
				if before += part.NumRows(); err != nil || part.NumRows() == 0 {
					return true, err
				} else if inline {
					return true, w.router.route(rows)
				}
				return yield(pieceOf(rows), nil), nil
			}
			for batch, err := range batches {
				more, step := true, int64(0)
				if err = cmp.Or(err, ctx.Err()); err == nil {
					step = min(MinGroupRows, arrays.RowsWithin(batch, 2*exec.BatchBytes))
				}
				for from := int64(0); more && err == nil && (from == 0 || from < batch.NumRows()); from += step {
					more, err = take(batch.NewSlice(from, min(from+step, batch.NumRows())))
				}
				if err != nil {
					yield(piece{}, err)
				}
				if err != nil || !more {
					return
				}
			}
		}
	})
}

// WriteSource takes a source's rows. The check must be safe for concurrent use.
func (w *Writer) WriteSource(ctx context.Context, src exec.Source, check Check) error {
	workers := make([]worker, max(w.Share.Workers, min(src.Overlap, int(4*w.Share.memory/writerMemory))))
	defer abortAll(workers)
	run := func(ctx context.Context, worker int, task exec.Task, emit func(piece, int64)) error {
		return workers[worker].bind(w, emit).runTask(ctx, task, check)
	}
	return w.writePieces(ctx, func(ctx context.Context) iter.Seq2[piece, error] {
		return func(yield func(piece, error) bool) {
			var before int64
			for p, err := range exec.Results(ctx, src.Tasks, len(workers), w.Share.memory/4, run) {
				if refused, ok := err.(refusal); ok { //nolint:errorlint // never wrapped
					err = refused.error
					if bad, ok := errors.AsType[*badrow.RowError](err); ok {
						bad.Row += before
					}
				}
				if before += p.taskRows; p.taskRows == 0 && !yield(p, err) {
					return
				}
			}
		}
	})
}

func (w *Writer) writePieces(ctx context.Context, pieces func(context.Context) iter.Seq2[piece, error]) error {
	defer w.during(ctx)()
	workers := make([]worker, w.Share.Workers)
	defer abortAll(workers)
	chunks := func(ctx context.Context) iter.Seq2[piece, error] { return w.chunks(pieces(ctx)) }
	encode := func(_ context.Context, worker int, p piece, emit func(piece, int64)) error {
		if p.group != nil || w.isRouted() {
			emit(p, p.size())
			return nil
		}
		k := workers[worker].bind(w, emit)
		if err := k.encode(p.batches...); err != nil {
			return err
		}
		return k.encoder.EndRowGroup()
	}
	return exec.Pipe(ctx, chunks, len(workers), w.Share.memory/8, encode, func(p piece) error {
		if p.group == nil {
			return w.router.route(p.batches...)
		}
		only, err := w.router.partitionFor(p.sample, stretch{})
		if err != nil {
			return err
		}
		return only.add(p.group)
	})
}

func (p piece) size() int64 {
	if p.group != nil {
		return p.group.Memory()
	}
	return p.bytes
}

// chunks joins neighbouring batches. The first chunks are small, so that a small write is spread too.
func (w *Writer) chunks(pieces iter.Seq2[piece, error]) iter.Seq2[piece, error] {
	limit := w.Share.memory / int64(2*w.Share.Workers+2)
	if w.isRouted() {
		limit = min(limit, 2*exec.BatchBytes)
	}
	return func(yield func(piece, error) bool) {
		var chunk piece
		var rows, before int64
		flush := func() bool {
			full := chunk
			chunk, rows, before = piece{}, 0, before+rows
			return full.batches == nil || yield(full, nil)
		}
		for p, err := range pieces {
			if err != nil || p.group != nil {
				if !flush() || !yield(p, err) {
					return
				}
				continue
			}
			chunk.batches, chunk.bytes = append(chunk.batches, p.batches...), chunk.bytes+p.bytes
			for _, b := range p.batches {
				rows += b.batch.NumRows()
			}
			if (chunk.bytes >= limit || rows >= max(MinGroupRows, before)) && !flush() {
				return
			}
		}
		flush()
	}
}

// A worker has the buffers that one goroutine keeps from task to task.
type worker struct {
	writer  *Writer
	emit    func(piece, int64)
	encoder *pqwrite.Encoder
	sample  grouped
	small   bool // its last task was, so the next had best give batches that need no copy
}

func (k *worker) bind(w *Writer, emit func(piece, int64)) *worker {
	k.writer, k.emit = w, emit
	return k
}

func (k *worker) runTask(ctx context.Context, task exec.Task, check Check) error {
	w, form := k.writer, exec.Form{Transient: !k.small || k.writer.isRouted()}
	var held piece
	var taken int64
	k.small = true
	err := task.Run(ctx, form, func(batch arrow.RecordBatch) error {
		k.small = w.isRouted() || k.small && taken+batch.NumRows() < MinGroupRows && held.bytes < exec.BatchBytes
		rows, err := w.admit(batch, check, taken, k.small && form.Transient)
		if err != nil {
			return refusal{err}
		} else if batch.NumRows() == 0 {
			return nil
		}
		if taken += batch.NumRows(); !k.small {
			waiting := held.batches
			held = piece{}
			return k.encode(append(waiting, rows)...)
		}
		if p := pieceOf(rows); w.isRouted() {
			k.emit(p, p.bytes)
		} else {
			held.batches, held.bytes = append(held.batches, rows), held.bytes+p.bytes
		}
		return nil
	})
	if err == nil && !k.small {
		err = k.encoder.EndRowGroup()
	}
	if err == nil && taken > 0 {
		k.emit(held, held.bytes)
		k.emit(piece{taskRows: taken}, 0)
	}
	return err
}

func (k *worker) encode(batches ...grouped) (err error) {
	if k.encoder == nil {
		k.sample.batch = arrays.TakeBatch(batches[0].batch, []int32{0})
		k.encoder, err = k.writer.newEncoder(1, func(g *pqwrite.RowGroup) error {
			k.emit(piece{group: g, sample: k.sample}, g.Memory())
			return nil
		})
	}
	for i := 0; err == nil && i < len(batches); i++ {
		err = k.encoder.Write(batches[i].stretches[0].stored)
		batches[i] = grouped{}
	}
	return err
}

func abortAll(workers []worker) {
	for _, k := range workers {
		if k.encoder != nil {
			k.encoder.Abort()
		}
	}
}
