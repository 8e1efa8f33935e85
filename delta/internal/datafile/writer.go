// Package datafile writes a table's rows to Parquet files, one partition to a
// file, and reads them back.
//
// Workers encode row groups, and files are filled with them to the target size, in
// row order. One Writer spreads a stream over workers (pipeline.go). Where each
// worker has rows and a Writer of its own, Join makes common files of what is too
// little for a file each (join.go).
package datafile

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/format/parquet/pqwrite"
)

// parallelCloses overlaps the waits for fsync or upload of small files.
const parallelCloses = 8

// Options adjust a Writer.
type Options struct {
	// Extra are columns that batches and files have after the table's own.
	Extra []arrow.Field
	// Changes makes files of the change data feed.
	Changes bool
	// StatsAlso are physical paths that get statistics whatever the properties say.
	StatsAlso [][]string
	Share     Share
	// Among counts the Writers that [Join] is to be given, if they are several.
	Among int
	// TargetSize, if not 0, stands in for the table's.
	TargetSize int64
	// From is a file whose partition all rows are of.
	From *action.Add
	// Traced says that batches end in one more column, which is not stored: the
	// spelling of the partition that each row comes from, or null.
	Traced bool
}

// A Writer turns batches into data files. It is not safe for concurrent use,
// and after an error it is good only for Abort.
type Writer struct {
	Options
	scope  *credentials.Scope
	def    *tabledef.Definition
	stored *arrow.Schema
	stats  *stats.Encoder

	// uploads outlives each call, as an open file does, and ends if a call is cancelled.
	uploads context.Context
	cancel  context.CancelFunc

	router *router
	shelf  shelf
	done   []*partition // in the order in which they were closed

	mu    sync.Mutex
	open  map[*openFile]bool
	names []string // of every file begun, since a failed Close may have stored it
}

// NewWriter returns a Writer for the table at scope. It stores nothing yet.
func NewWriter(scope *credentials.Scope, def *tabledef.Definition, opts Options) *Writer {
	opts.Share, opts.TargetSize = cmp.Or(opts.Share, Share{1, writerMemory}), cmp.Or(opts.TargetSize, def.TargetFileSize())
	w := &Writer{
		Options: opts, scope: scope, def: def, stats: stats.NewEncoder(def, opts.StatsAlso), open: map[*openFile]bool{},
		stored: arrow.NewSchema(append(def.PhysicalOf(def.Stored).Fields(), opts.Extra...), nil),
	}
	w.router = newRouter(w)
	return w
}

// during ties the open files to ctx until the result is called.
func (w *Writer) during(ctx context.Context) (stop func() bool) {
	if w.uploads == nil {
		w.uploads, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	return context.AfterFunc(ctx, w.cancel)
}

// Write takes a batch in the definition's logical schema, then any extra columns.
// It keeps no reference to it.
func (w *Writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	if err := ctx.Err(); err != nil || batch.NumRows() == 0 {
		return err
	}
	defer w.during(ctx)()
	rows, err := w.group(batch, false)
	if err != nil {
		return err
	}
	return w.router.route(rows)
}

func (w *Writer) isRouted() bool { return len(w.def.Partitions) > 0 && w.From == nil }

// storedOf gives the columns of a batch that files hold.
func (w *Writer) storedOf(batch arrow.RecordBatch) arrow.RecordBatch {
	columns := make([]arrow.Array, w.stored.NumFields())
	for i := range columns {
		index := i + len(w.def.Partitions) // of an extra column
		if i < len(w.def.Stored) {
			index = w.def.Stored[i]
		}
		columns[i] = arrays.Relabel(batch.Column(index), w.stored.Field(i).Type)
	}
	return array.NewRecordBatch(w.stored, columns, batch.NumRows())
}

// newEncoder returns one whose row groups fit a worker's memory, and are small
// enough for files to end near the target size. So many partitions are open.
func (w *Writer) newEncoder(partitions int, emit func(*pqwrite.RowGroup) error) (*pqwrite.Encoder, error) {
	const small = 4 << 20
	if err := w.def.CheckStorable(); err != nil {
		return nil, err
	}
	size := min(pqwrite.DefaultRowGroupBytes, w.Share.perWorker()/2, max(w.TargetSize/4, min(w.TargetSize, small)))
	return pqwrite.NewEncoder(w.stored, &pqwrite.Options{Codec: w.def.Codec(), RowGroupBytes: size, LikelyBytes: w.Share.memory / int64(partitions)}, emit)
}

// keepToShare frees memory if the open partitions hold too much: first that of
// row groups which wait, and then that of the largest encoders.
func (w *Writer) keepToShare(open []*partition) error {
	limit := min(w.Share.memory, writerMemory)
	total := w.shelf.memory()
	for _, p := range open {
		total += p.memory()
	}
	if total <= limit {
		return nil
	}
	total -= w.shelf.memory()
	open = slices.SortedFunc(slices.Values(open), func(a, b *partition) int { return cmp.Compare(b.memory(), a.memory()) })
	n := 0
	for ; n < len(open) && total > limit*3/4 && w.isRouted(); n++ {
		total -= open[n].memory()
	}
	defer w.shelf.moveOut()
	return w.each(open[:n], w.Share.Workers, (*partition).flush)
}

func (w *Writer) each(partitions []*partition, workers int, do func(*partition) error) error {
	if len(partitions) > 1 && workers > 1 {
		return exec.Each(w.uploads, exec.Items(partitions), workers, func(_ context.Context, _, _ int, p *partition) error { return do(p) })
	}
	for _, p := range partitions {
		if err := do(p); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) closePartitions(partitions []*partition) error {
	w.done = append(w.done, partitions...)
	err := w.each(partitions, max(parallelCloses/max(w.Among, 1), w.Share.Workers), (*partition).close)
	if w.shelf.memory() > w.Share.memory/2 {
		w.shelf.moveOut()
	}
	return err
}

// Close finishes the files and returns them all. A Writer among others may leave rows to [Join].
func (w *Writer) Close(ctx context.Context) (files []File, _ error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer w.during(ctx)()
	if err := w.router.close(); err != nil {
		return nil, err
	}
	w.cancel()
	w.uploads = nil
	for _, p := range w.done {
		files = append(files, p.files...)
	}
	return files, nil
}

// Abort deletes all that was written, even after Close or with ctx cancelled.
func (w *Writer) Abort(ctx context.Context) error {
	w.router.discard()
	w.shelf.discard()
	for f := range w.open {
		f.abort()
	}
	if w.cancel != nil {
		w.cancel()
	}
	names := w.names
	w.open, w.names, w.done, w.router = nil, nil, nil, newRouter(w)
	ctx, cancel := CleanupContext(ctx)
	defer cancel()
	return w.scope.Delete(ctx, names...)
}
