package pqread

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const (
	defaultBatchRows = 8192
	batchBytes       = 64 << 20 // shared equally by the leaves that are read
	minColumnBytes   = 16 << 10
)

// ReadOptions adjust [File.Read]. Nil means the defaults.
type ReadOptions struct {
	// ByFieldID matches wanted fields that have "PARQUET:field_id" metadata by
	// that id. A file with no ids at all is then an [ErrMismatch].
	ByFieldID bool
	// RowGroups are read in the order given. Nil means all.
	RowGroups []int
	// BatchRows is the most rows in a batch; the default is 8192. A batch also
	// ends with its row group, and when it nears 64 MiB.
	BatchRows int
	// Nearby says that requests are cheap, as on a local disk, so that the Read
	// holds less of the file at a time.
	Nearby bool
}

// Batch is a run of consecutive rows. It is the caller's to keep.
type Batch struct {
	arrow.RecordBatch
	FirstRow int64 // position in the file
}

// Read streams the rows in the schema want, reading only the leaves it names.
//
// Fields match by name, exactly or else ignoring case, at any depth. A field
// that the file lacks is null. Stored values are converted to the wanted type
// where that loses nothing, and are an [ErrMismatch] otherwise. Whether want
// allows nulls is not checked. An error is the last thing yielded.
//
// Beside the batch, a Read holds about 32 MiB of the file, and one page and
// the dictionary of each leaf.
func (f *File) Read(ctx context.Context, want *arrow.Schema, opts *ReadOptions) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		r, err := f.newReader(want, opts)
		if err != nil {
			yield(Batch{}, err)
			return
		}
		defer r.release()
		for {
			batch, err := r.next(ctx)
			if err == nil && batch.RecordBatch == nil || !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

// reader is the state of one Read.
type reader struct {
	file      *File
	want      *arrow.Schema
	fields    []*field
	columns   []*column
	batchRows int
	fetcher   fetcher
	lanes     []lane

	queue     []int // row groups not yet started
	loaded    int   // how many at the head of the queue the fetcher holds
	group     int
	row, left int64 // the next row, and how many its group still has
}

func (f *File) newReader(want *arrow.Schema, opts *ReadOptions) (_ *reader, err error) {
	if opts == nil {
		opts = &ReadOptions{}
	}
	if opts.ByFieldID && !f.hasIDs {
		return nil, errNoFieldIDs
	}
	r := &reader{file: f, want: want, batchRows: opts.BatchRows, fetcher: fetcher{file: f, budget: fetchBytes, buf: scratch{pool: &fetchPool}}}
	if opts.Nearby {
		r.fetcher.budget = nearbyFetchBytes
	}
	if r.batchRows <= 0 {
		r.batchRows = defaultBatchRows
	}
	if r.queue, err = f.groupsWithRows(opts.RowGroups); err != nil {
		return nil, err
	}
	b := binder{file: f, byID: opts.ByFieldID}
	if r.fields, err = b.bindFields(f.root, want.Fields()); err != nil {
		return nil, err
	}
	r.columns = b.columns
	for _, c := range r.columns {
		c.budget = max(batchBytes/len(r.columns), minColumnBytes)
	}
	return r, nil
}

func (f *File) groupsWithRows(chosen []int) (groups []int, err error) {
	if chosen == nil {
		for i := range f.groups {
			chosen = append(chosen, i)
		}
	}
	for _, i := range chosen {
		if i < 0 || i >= len(f.groups) {
			return nil, fmt.Errorf("no row group %d in a Parquet file of %d", i, len(f.groups))
		}
		if f.groups[i].Rows > 0 {
			groups = append(groups, i)
		}
	}
	return groups, nil
}

func (r *reader) release() {
	r.fetcher.buf.release()
	for _, c := range r.columns {
		c.release()
	}
}

// next returns the next batch, or the zero Batch at the end.
func (r *reader) next(ctx context.Context) (_ Batch, err error) {
	defer catchPanic(&err)
	if r.left == 0 && len(r.queue) == 0 {
		return Batch{}, nil
	}
	if err := ctx.Err(); err != nil {
		return Batch{}, err
	}
	if r.left == 0 {
		if err := r.startGroup(ctx); err != nil {
			return Batch{}, err
		}
	}
	rows, err := r.takeRows(ctx)
	if err != nil {
		return Batch{}, err
	}
	arrays := make([]arrow.Array, len(r.fields))
	for i, f := range r.fields {
		data, err := f.assemble(rows)
		if err != nil {
			return Batch{}, fmt.Errorf("row group %d: %w", r.group, err)
		}
		arrays[i] = array.MakeFromData(data)
	}
	batch := Batch{RecordBatch: array.NewRecordBatch(r.want, arrays, int64(rows)), FirstRow: r.row}
	r.row += int64(rows)
	return batch, nil
}

// takeRows has every column take the same rows: as many as all can afford.
func (r *reader) takeRows(ctx context.Context) (rows int, err error) {
	if rows, err = r.fillColumns(ctx, int(min(int64(r.batchRows), r.left))); err != nil {
		return 0, err
	}
	r.left -= int64(rows)
	for _, c := range r.columns {
		if c.take(rows); r.left == 0 {
			if err := c.finish(); err != nil {
				return 0, r.locate(c, err)
			}
		}
	}
	return rows, nil
}

func (r *reader) locate(c *column, err error) error {
	return fmt.Errorf("row group %d, column %q: %w", r.group, c.leaf.path(), err)
}

func (r *reader) startGroup(ctx context.Context) error {
	if r.loaded == 0 {
		if err := r.fetcher.load(ctx, r.nextRun()); err != nil {
			return fmt.Errorf("row group %d: %w", r.queue[0], err)
		}
	}
	r.group, r.queue, r.loaded = r.queue[0], r.queue[1:], r.loaded-1
	r.row, r.left = r.file.groups[r.group].FirstRow, r.file.groups[r.group].Rows
	for _, c := range r.columns {
		chunk := r.file.chunk(r.group, c.leaf)
		if chunk.Crypto.Valid {
			return r.locate(c, failf(ErrUnsupported, "encryption"))
		}
		c.start(&r.fetcher, &chunk.Meta)
	}
	r.planLanes()
	return nil
}

// nextRun returns the wanted chunks of the next row group, and of those after
// it while all are small, and counts these groups as loaded.
func (r *reader) nextRun() (chunks []span) {
	var size int64
	for _, group := range r.queue {
		before := len(chunks)
		for _, c := range r.columns {
			meta := &r.file.chunk(group, c.leaf).Meta
			chunks = append(chunks, span{start: meta.start(), end: meta.start() + meta.Size})
			size += meta.Size
		}
		if r.loaded > 0 && size > min(runBytes, r.fetcher.budget) {
			return chunks[:before]
		}
		r.loaded++
	}
	return chunks
}

func (f *File) chunk(group int, leaf *node) *columnChunk {
	return &f.footer.RowGroups[group].Columns[leaf.column]
}
