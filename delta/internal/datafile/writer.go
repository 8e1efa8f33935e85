// Package datafile writes a table's rows to Parquet files, one partition to a
// file, and reads them back.
package datafile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/stats"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/arrays"
)

const (
	// memoryBudget covers the open files of one partitioned Writer together.
	memoryBudget = 64 << 20
	// maxSharing keeps a share of the budget large enough for useful row groups.
	maxSharing = 4
	// parallelCloses overlaps the waits for fsync or upload of small files.
	parallelCloses = 8
)

// Options adjust a Writer.
type Options struct {
	// Extra are columns that batches and files have after the table's own.
	Extra []arrow.Field
	// Changes makes files of the change data feed.
	Changes bool
	// StatsAlso are physical paths that get statistics whatever the properties say.
	StatsAlso [][]string
	// Sharing counts the Writers that work at once, each of which then holds less.
	Sharing int
	// TargetSize, if not 0, stands in for the table's.
	TargetSize int64
	// Origin is the spelling of the partition that all rows come from.
	Origin tabledef.Spelling
	// Traced says that batches end in one more column, which is not stored: the
	// spelling of the partition that each row comes from, or null.
	Traced bool
}

// A Writer turns batches into data files. It is not safe for concurrent use,
// and after an error it is good only for Abort.
type Writer struct {
	scope      *credentials.Scope
	def        *tabledef.Definition
	stored     *arrow.Schema
	stats      *stats.Encoder
	targetSize int64
	budget     int64
	changes    bool
	origin     tabledef.Spelling
	traced     bool

	// uploads outlives each call, as an open file does, and ends if a call is cancelled.
	uploads context.Context
	cancel  context.CancelFunc

	router *router
	open   map[*openFile]bool
	names  []string // of every file begun, since a failed Close may have stored it
	done   []File
}

// NewWriter returns a Writer for the table at scope. It stores nothing yet.
func NewWriter(scope *credentials.Scope, def *tabledef.Definition, opts Options) *Writer {
	w := &Writer{
		scope: scope, def: def, stats: stats.NewEncoder(def, opts.StatsAlso), changes: opts.Changes, origin: opts.Origin, traced: opts.Traced,
		stored:     arrow.NewSchema(append(def.PhysicalOf(def.Stored).Fields(), opts.Extra...), nil),
		targetSize: cmp.Or(opts.TargetSize, def.TargetFileSize()), open: map[*openFile]bool{},
		budget: memoryBudget / int64(min(max(opts.Sharing, 1), maxSharing)),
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
	if len(w.names) == 0 {
		if err := w.def.CheckStorable(); err != nil {
			return err
		}
	}
	defer w.during(ctx)()
	return w.router.write(batch)
}

// partitionOf gives the partition values of the file that a row goes to.
func (w *Writer) partitionOf(batch arrow.RecordBatch, row int) (action.PartitionValues, error) {
	values, err := w.def.PartitionOf(batch, row)
	if err != nil {
		return nil, err
	}
	origin := w.origin
	if w.traced {
		text, _ := arrays.Value(lastColumn(batch), row).(string)
		origin = tabledef.Spelling(text)
	}
	origin.Restore(values)
	return values, nil
}

func lastColumn(batch arrow.RecordBatch) arrow.Array { return batch.Column(int(batch.NumCols()) - 1) }

// writeRows adds rows of a batch, or all if rows is nil, to a partition's file.
func (w *Writer) writeRows(p *partition, batch arrow.RecordBatch, rows []int32) (err error) {
	if p.file == nil {
		if p.file, err = w.newFile(p.values); err != nil {
			return err
		}
		w.open[p.file] = true
	}
	columns := make([]arrow.Array, w.stored.NumFields())
	for i := range columns {
		index := i + len(w.def.Partitions) // of an extra column
		if i < len(w.def.Stored) {
			index = w.def.Stored[i]
		}
		column := batch.Column(index)
		if rows != nil {
			column = arrays.Take(column, rows)
		}
		columns[i] = arrays.Relabel(column, w.stored.Field(i).Type)
	}
	if err := p.file.parquet.Write(array.NewRecordBatch(w.stored, columns, int64(columns[0].Len()))); err != nil {
		return err
	}
	if p.file.parquet.Size() >= w.targetSize {
		return w.closeFiles([]*partition{p})
	}
	return nil
}

// keepToBudget ends the row groups of the files that hold the most memory.
func (w *Writer) keepToBudget() error {
	var total int64
	for f := range w.open {
		total += f.parquet.Memory()
	}
	if total <= w.budget {
		return nil
	}
	files := slices.Collect(maps.Keys(w.open))
	slices.SortFunc(files, func(a, b *openFile) int { return int(b.parquet.Memory() - a.parquet.Memory()) })
	for _, f := range files {
		if total <= w.budget*3/4 {
			break
		}
		total -= f.parquet.Memory()
		if err := f.parquet.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) closeFiles(partitions []*partition) error {
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return p.file == nil })
	files := make([]File, len(partitions))
	var group errgroup.Group
	group.SetLimit(parallelCloses)
	for i, p := range partitions {
		group.Go(func() (err error) {
			files[i], err = w.finish(p.file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range partitions {
		delete(w.open, p.file)
		p.file = nil
	}
	w.done = append(w.done, files...)
	return nil
}

// Close finishes the files and returns them all.
func (w *Writer) Close(ctx context.Context) ([]File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	defer w.during(ctx)()
	if err := w.router.close(); err != nil {
		return nil, err
	}
	w.cancel()
	return w.done, nil
}

// Abort deletes all that was written, even after Close or with ctx cancelled.
func (w *Writer) Abort(ctx context.Context) error {
	w.router.discard()
	for f := range w.open {
		f.abort()
	}
	if w.cancel != nil {
		w.cancel()
	}
	names := w.names
	w.open, w.names, w.done = nil, nil, nil
	ctx, cancel := CleanupContext(ctx)
	defer cancel()
	return w.scope.Delete(ctx, names...)
}
