// Package pqwrite writes Parquet files straight from Arrow buffers.
//
// It takes the canonical Arrow forms of Delta's types, nested or not, and keeps
// to what every engine reads: version 1 data pages in the plain or dictionary
// encoding. A batch is cut into steps; each field of a step is shredded into
// levels (shred.go) and values (numbers.go, strings.go), which a column gathers
// into pages (column.go) and holds, compressed, until the row group ends.
package pqwrite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic                = "PAR1"
	defaultRowGroupBytes = 32 << 20
	maxRowGroupRows      = 1 << 20
	// maxStepRows keeps the working set of one column in the processor's cache.
	maxStepRows = 8192
)

var errClosed = errors.New("parquet: the writer is closed")

// Options configure a Writer. Nil options give the defaults.
type Options struct {
	// Codec is "snappy" (the default), "zstd", "gzip" or "uncompressed".
	Codec string
	// RowGroupBytes is the encoded size at which a row group ends, by default
	// 32 MiB. A row group also ends at 1,048,576 rows, and when Memory reaches
	// 2.5 times this size or the default, whichever is larger.
	RowGroupBytes int64
}

// Summary describes a finished file.
type Summary struct {
	Rows, Bytes int64
	// Columns has the leaves that are not inside a list or map, in schema order.
	Columns []ColumnStats
}

// Writer writes one Parquet file. It is not safe for concurrent use. After an
// error the file is unusable and every call returns that error.
type Writer struct {
	out        output
	groupBytes int64
	schema     *fileSchema
	groupRows  int64 // in the open row group
	rows       int64 // in the finished ones
	groups     []format.RowGroup
	err        error
}

// NewWriter returns a Writer of batches with the schema s. The field metadata
// "PARQUET:field_id" becomes the field id. Void fields are left out of the file.
// Nothing is written to w before the first row group ends.
func NewWriter(w io.Writer, s *arrow.Schema, opts *Options) (*Writer, error) {
	if endian.IsBigEndian {
		return nil, errors.New("parquet: writing needs a little-endian processor")
	}
	var o Options
	if opts != nil {
		o = *opts
	}
	if o.RowGroupBytes <= 0 {
		o.RowGroupBytes = defaultRowGroupBytes
	}
	codec, err := codecNamed(o.Codec)
	if err != nil {
		return nil, err
	}
	l, err := newFileSchema(s)
	if err != nil {
		return nil, fmt.Errorf("parquet: %w", err)
	}
	share := o.RowGroupBytes / int64(len(l.columns))
	for _, c := range l.columns {
		c.compressor = compressor{codec: codec, words: c.physical == format.Int64 || c.physical == format.Double}
		c.pageBytes = int(min(max(share/4, minPageBytes), maxPageBytes))
		c.policy.likelyRows = int(min(share/4, maxRowGroupRows)) // at a typical four bytes a value
		c.startChunk()
	}
	return &Writer{out: output{w: w}, groupBytes: o.RowGroupBytes, schema: l}, nil
}

// Write adds the rows of batch and keeps no reference to it. Fields match the
// schema by position and type; names and declared nullability may differ.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	return w.run(func(s *scratch) error { return w.write(batch, s) })
}

// Flush ends the row group, if it has rows, and gives the buffers back.
func (w *Writer) Flush() error {
	return w.run(func(s *scratch) error {
		defer w.release()
		return w.endRowGroup(s)
	})
}

// Close writes the remaining rows and the footer. It does not close the
// underlying writer.
func (w *Writer) Close() (*Summary, error) {
	if err := w.run(w.finish); err != nil {
		return nil, err
	}
	w.Abort()
	summary := &Summary{Rows: w.rows, Bytes: w.out.offset}
	for _, c := range w.schema.columns {
		if c.maxRep == 0 {
			summary.Columns = append(summary.Columns, c.summary())
		}
	}
	return summary, nil
}

// Abort drops the buffered rows and closes the Writer. It is safe after Close.
func (w *Writer) Abort() {
	if w.err == nil {
		w.err = errClosed
	}
	w.release()
	w.groups = nil
}

// Size returns the bytes written so far plus an estimate of those buffered.
func (w *Writer) Size() int64 { return w.out.offset + w.buffered() }

// Memory returns the bytes of the buffers that the Writer holds, which is what
// Flush gives back. The schema and footer, under 1 KiB a column and as much
// again for each row group, are not counted.
func (w *Writer) Memory() int64 {
	var n int64
	for _, c := range w.schema.columns {
		n += int64(c.memory())
	}
	return n
}

// run lends scratch space to step, and makes its failure permanent.
func (w *Writer) run(step func(*scratch) error) error {
	if w.err != nil {
		return w.err
	}
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	if err := step(s); err != nil {
		w.err = fmt.Errorf("parquet: %w", err)
		w.Abort()
		return w.err
	}
	return nil
}

func (w *Writer) write(batch arrow.RecordBatch, s *scratch) error {
	if err := w.schema.check(batch); err != nil {
		return err
	}
	weigh := func(from, to int) (n int) {
		for _, f := range w.schema.fields {
			n += f.weigh(batch.Column(f.index).Data(), from, to)
		}
		return n
	}
	for from, rows := 0, int(batch.NumRows()); from < rows; {
		to := min(rows, from+maxStepRows, from+int(maxRowGroupRows-w.groupRows))
		to = fit(from, to, int(w.groupBytes/8), weigh)
		for _, f := range w.schema.fields {
			if err := f.write(batch.Column(f.index).Data(), from, to, s); err != nil {
				return err
			}
		}
		w.groupRows += int64(to - from)
		from = to
		if err := w.endRowGroupIfFull(s); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) endRowGroupIfFull(s *scratch) error {
	// Hash tables and spare capacity take memory that the file does not show.
	limit := max(w.groupBytes, defaultRowGroupBytes) / 2 * 5
	if w.groupRows < maxRowGroupRows && w.buffered() < w.groupBytes && w.Memory() < limit {
		return nil
	}
	err := w.endRowGroup(s)
	if w.Memory() > limit-limit/8 { // what is kept for reuse leaves no room for pages
		w.release()
	}
	return err
}

func (w *Writer) endRowGroup(s *scratch) error {
	if w.groupRows == 0 {
		return nil
	}
	w.out.begin()
	group := format.RowGroup{
		Columns:    make([]format.ColumnChunk, len(w.schema.columns)),
		NumRows:    w.groupRows,
		FileOffset: w.out.offset,
		Ordinal:    int16(min(len(w.groups), 1<<15-1)),
	}
	for i, c := range w.schema.columns {
		meta, err := c.endChunk(&w.out, s)
		if err != nil {
			return c.fail(err)
		}
		group.Columns[i].MetaData = meta
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	w.groups = append(w.groups, group)
	w.rows += w.groupRows
	w.groupRows = 0
	return w.out.end()
}

func (w *Writer) finish(s *scratch) error {
	if err := w.endRowGroup(s); err != nil {
		return err
	}
	footer, err := w.schema.footer(w.rows, w.groups)
	if err != nil {
		return err
	}
	w.out.begin()
	w.out.write(slices.Concat(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)))
	return w.out.end()
}

func (w *Writer) buffered() int64 {
	var n int64
	for _, c := range w.schema.columns {
		n += int64(c.size())
	}
	return n
}

func (w *Writer) release() {
	for _, c := range w.schema.columns {
		c.release()
	}
}
