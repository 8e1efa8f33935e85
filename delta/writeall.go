package delta

import (
	"context"
	"iter"
	"reflect"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
	"github.com/levee/levee/internal/types"
)

// share gives a write all the cores that it has memory for.
func (tx *Tx) share(ctx context.Context) datafile.Share {
	return datafile.ShareOf(ctx, tx.def, runtime.GOMAXPROCS(0))
}

// An insertion is new rows that one Writer takes, on all cores.
type insertion struct {
	// statsAlso is as in [datafile.Options].
	statsAlso [][]string
	// verify may refuse rows that the table's rules take.
	verify func(arrow.RecordBatch) error
	// record is shown the rows that pass, in order.
	record func(arrow.RecordBatch) error
}

// insert writes a reader's rows, and returns their closed Writer.
func (tx *Tx) insert(ctx context.Context, rows array.RecordReader, in insertion) (*Writer, error) {
	tx.origins.Rows = rows
	if err := structs.Fit(rows, tx.def.Logical); err != nil {
		return nil, err
	}
	admit := func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		batch, err := tx.rules.Insert(batch)
		if err == nil && in.verify != nil {
			err = in.verify(batch)
		}
		return batch, err
	}
	check := datafile.Check{
		Rows: func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
			batch, err := admit(batch)
			if err == nil && in.record != nil {
				err = in.record(batch)
			}
			return batch, err
		},
		Blame: func(err error, batch arrow.RecordBatch, before int64) error {
			return arrays.Blame(err, batch, before, tx.tryRows(admit))
		},
	}
	w := tx.newWriter(datafile.Options{StatsAlso: in.statsAlso, Share: tx.share(ctx)})
	if w.err != nil {
		return nil, w.err
	}
	if in.record != nil || tx.hasIdentity() { // identity values follow the order of the rows
		w.err = w.out.WriteStream(ctx, batchesOf(rows), check)
	} else {
		w.err = spreadRows(ctx, w.out, rows, check)
	}
	if w.err != nil {
		return nil, w.err
	}
	return w, w.Close(ctx)
}

func batchesOf(rows array.RecordReader) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for rows.Next() {
			if !yield(rows.RecordBatch(), nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// residentReaders are the readers of rows that are all in memory. Any other may
// be endless, or fill the same buffers again.
var residentReaders = func() []reflect.Type {
	ofBatches, _ := array.NewRecordReader(nil, nil)
	return []reflect.Type{reflect.TypeOf(ofBatches), reflect.TypeFor[*array.TableReader](), reflect.TypeFor[heldRows]()}
}()

// spreadRows has workers take a reader's own tasks or, if its rows are in memory, parts of them.
func spreadRows(ctx context.Context, out *datafile.Writer, rows array.RecordReader, check datafile.Check) error {
	if src, ok := exec.TakeSource(rows); ok {
		return out.WriteSource(ctx, src, check)
	} else if !slices.Contains(residentReaders, reflect.TypeOf(rows)) {
		return out.WriteStream(ctx, batchesOf(rows), check)
	}
	var batches []arrow.RecordBatch
	var total int64
	for rows.Next() {
		batch := rows.RecordBatch()
		batch.Retain()
		defer batch.Release()
		batches, total = append(batches, batch), total+batch.NumRows()
	}
	if total <= datafile.InlineRows {
		return out.WriteStream(ctx, exec.Items(batches), check)
	}
	tasks := exec.Items(cutTasks(batches, total, out.Share.Workers))
	return out.WriteSource(ctx, exec.Source{Tasks: func(context.Context) iter.Seq2[exec.Task, error] { return tasks }}, check)
}

// cutTasks gives full row groups and then ever smaller ones, so that the workers end
// together and with little left to write.
func cutTasks(batches []arrow.RecordBatch, left int64, workers int) (tasks []exec.Task) {
	type span struct {
		batch    arrow.RecordBatch
		from, to int64
	}
	next := func() int64 {
		rows := min(max(left/int64(workers+1), datafile.MinGroupRows), pqwrite.MaxRowGroupRows)
		if left -= rows; left < datafile.MinGroupRows/4 {
			rows += left
		}
		return max(rows, 1)
	}
	parts, room := [][]span{nil}, next()
	for _, batch := range batches {
		step := min(datafile.MinGroupRows/2, arrays.RowsWithin(batch, exec.BatchBytes))
		for from := int64(0); from == 0 || from < batch.NumRows(); {
			if room == 0 {
				parts, room = append(parts, nil), next()
			}
			to := min(batch.NumRows(), from+room, from+step)
			parts[len(parts)-1], room, from = append(parts[len(parts)-1], span{batch, from, to}), room-(to-from), max(to, 1)
		}
	}
	for _, spans := range parts {
		tasks = append(tasks, func(exec.Form) (exec.Cursor, error) {
			var slice arrow.RecordBatch
			release := func() {
				if slice != nil {
					slice.Release()
				}
			}
			return exec.NewCursor(func() (arrow.RecordBatch, error) {
				if release(); len(spans) == 0 {
					slice = nil
				} else {
					slice, spans = spans[0].batch.NewSlice(spans[0].from, spans[0].to), spans[1:]
				}
				return slice, nil
			}, release), nil
		})
	}
	return tasks
}

// newRewriter returns a Writer for the rows of files of one partition, as wholeRows gives them.
func (tx *Tx) newRewriter(from *action.Add, share datafile.Share, target int64) *Writer {
	return tx.newWriter(datafile.Options{Extra: tx.def.TrackingColumns(), From: from, Share: share, TargetSize: target})
}

// A rowGroupReader yields some row groups of a file.
type rowGroupReader func(context.Context, *datafile.Reader, []int) iter.Seq2[datafile.Batch, error]

// rowGroupTasks yields a task for each row group of a file that has live rows, and reports whether to go on.
func rowGroupTasks(ctx context.Context, file *datafile.Reader, rows rowGroupReader, yield func(exec.Task, error) bool) bool {
	for _, group := range file.RowGroups() {
		if !yield(func(exec.Form) (exec.Cursor, error) { return pullBatches(rows(ctx, file, []int{group})), nil }, nil) {
			return false
		}
	}
	return true
}

func pullBatches(batches iter.Seq2[datafile.Batch, error]) exec.Cursor {
	return exec.Pull(func(yield func(arrow.RecordBatch, error) bool) {
		for batch, err := range batches {
			if !yield(batch.RecordBatch, err) {
				return
			}
		}
	})
}

// putAll stores a source's rows, which have been checked, and closes the Writer.
func (w *Writer) putAll(ctx context.Context, src exec.Source) error {
	if w.err == nil {
		w.err = w.out.WriteSource(ctx, src, datafile.Check{})
	}
	if w.err != nil {
		return w.err
	}
	return w.Close(ctx)
}

func (tx *Tx) hasIdentity() bool {
	return slices.ContainsFunc(tx.def.Fields, func(f types.Field) bool { return f.Metadata[types.IdentityStartKey] != nil })
}
