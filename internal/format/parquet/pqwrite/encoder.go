package pqwrite

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// DefaultRowGroupBytes is the default of Options.RowGroupBytes.
	DefaultRowGroupBytes = 32 << 20
	// MaxRowGroupRows is the most rows that a row group has.
	MaxRowGroupRows = 1 << 20
	// maxRowGroupWeight bounds what a row group of wide, repetitive cells expands to.
	maxRowGroupWeight = 256 << 20
	// maxStepRows keeps the working set of one column in the processor's cache.
	maxStepRows = 8192
)

var errClosed = errors.New("parquet: the writer is closed")

// Options configure an Encoder. Nil options give the defaults.
type Options struct {
	// Codec is "snappy" (the default), "zstd", "gzip" or "uncompressed".
	Codec string
	// RowGroupBytes is the most that a row group takes, encoded: by default
	// 32 MiB. A row group also ends at 1,048,576 rows, at 256 MiB of values
	// before encoding, and when Memory reaches 2.5 times this size or
	// [LeastMemory], whichever is larger.
	RowGroupBytes int64
	// LikelyBytes, if not 0, is the size at which the caller expects to end row groups.
	// Pages and dictionaries are then sized for that.
	LikelyBytes int64
}

// LeastMemory is what an Encoder of so many leaf columns needs for row groups of a useful size.
func LeastMemory(columns int) int64 { return min(max(int64(columns)*512<<10, 8<<20), 80<<20) }

// An Encoder turns batches into row groups. It is not safe for concurrent use.
// After an error every call returns that error.
type Encoder struct {
	schema       *fileSchema
	emit         func(*RowGroup) error
	groupBytes   int64
	mostRows     int // that a row group is likely to have
	rows, weight int // of the open row group
	err          error
}

// NewEncoder returns an Encoder of batches with the schema s, which gives each
// finished row group to emit. The field metadata "PARQUET:field_id" becomes the
// field id. Void fields are left out.
func NewEncoder(s *arrow.Schema, opts *Options, emit func(*RowGroup) error) (*Encoder, error) {
	if endian.IsBigEndian {
		return nil, errors.New("parquet: writing needs a little-endian processor")
	}
	var o Options
	if opts != nil {
		o = *opts
	}
	if o.RowGroupBytes <= 0 {
		o.RowGroupBytes = DefaultRowGroupBytes
	}
	codec, err := codecNamed(o.Codec)
	if err != nil {
		return nil, err
	}
	l, err := newFileSchema(s)
	if err != nil {
		return nil, fmt.Errorf("parquet: %w", err)
	}
	share := min(cmp.Or(o.LikelyBytes, o.RowGroupBytes), o.RowGroupBytes) / int64(len(l.columns))
	mostRows := int(min(share/4, MaxRowGroupRows)) // at a typical four bytes a value
	for _, c := range l.columns {
		c.compressor = compressor{codec: codec, words: c.physical == format.Int64 || c.physical == format.Double}
		c.pageBytes = int(min(max(share/4, minPageBytes), maxPageBytes))
		c.policy.likelyRows = mostRows
		c.startChunk()
	}
	return &Encoder{schema: l, emit: emit, groupBytes: o.RowGroupBytes, mostRows: mostRows}, nil
}

// Write adds the rows of batch and keeps no reference to it. Fields match the
// schema by position and type; names and declared nullability may differ.
func (e *Encoder) Write(batch arrow.RecordBatch) error {
	return e.WriteRows(batch, 0, int(batch.NumRows()))
}

// WriteRows is Write of the rows [from, to).
func (e *Encoder) WriteRows(batch arrow.RecordBatch, from, to int) error {
	return e.run(func(s *scratch) error { return e.write(batch, from, to, s) })
}

// EndRowGroup ends the row group, if it has rows, and keeps the buffers for the next.
func (e *Encoder) EndRowGroup() error { return e.run(e.endRowGroup) }

// Flush ends the row group, if it has rows, and gives the buffers back.
func (e *Encoder) Flush() error {
	defer e.release()
	return e.EndRowGroup()
}

// Abort drops the buffered rows and closes the Encoder.
func (e *Encoder) Abort() {
	if e.err == nil {
		e.err = errClosed
	}
	e.release()
}

// Buffered estimates the bytes that the open row group would take in a file.
func (e *Encoder) Buffered() int64 {
	var n int64
	for _, c := range e.schema.columns {
		n += int64(c.size())
	}
	return n
}

// Memory returns the bytes of the buffers that the Encoder holds, which is what
// Flush gives back. The schema, under 1 KiB a column, is not counted.
func (e *Encoder) Memory() int64 {
	var n int64
	for _, c := range e.schema.columns {
		n += int64(c.memory())
	}
	return n
}

// run lends scratch space to step, and makes its failure permanent.
func (e *Encoder) run(step func(*scratch) error) error {
	if e.err != nil {
		return e.err
	}
	s := takeScratch()
	defer s.giveBack()
	if err := step(s); err != nil {
		e.err = err
		e.Abort()
	}
	return e.err
}

func (e *Encoder) write(batch arrow.RecordBatch, from, end int, s *scratch) error {
	if err := e.schema.check(batch); err != nil {
		return fmt.Errorf("parquet: %w", err)
	}
	weigh := func(from, to int) (n int) {
		for _, f := range e.schema.fields {
			n += f.weigh(batch.Column(f.index).Data(), from, to)
		}
		return n
	}
	for from < end {
		to, weight := fit(from, min(end, from+maxStepRows, from+MaxRowGroupRows-e.rows), int(e.groupBytes/8), weigh)
		for _, f := range e.schema.fields {
			if err := f.write(batch.Column(f.index).Data(), from, to, s); err != nil {
				return fmt.Errorf("parquet: %w", err)
			}
		}
		e.rows, e.weight, from = e.rows+to-from, e.weight+weight, to
		if err := e.endRowGroupIfFull(s); err != nil {
			return err
		}
	}
	return nil
}

func (e *Encoder) endRowGroupIfFull(s *scratch) error {
	// Hash tables and spare capacity take memory that the file does not show.
	limit := max(e.groupBytes/2*5, LeastMemory(len(e.schema.columns)))
	if e.rows < MaxRowGroupRows && e.weight < maxRowGroupWeight && !e.isLargeEnough() && e.Memory() < limit {
		return nil
	}
	err := e.endRowGroup(s)
	if e.Memory() > limit-limit/8 { // what is kept for reuse leaves no room for pages
		e.release()
	}
	return err
}

// isLargeEnough ends a row group early if its chunks are long and their dictionaries
// have paid off. That takes less memory, and leaves less to write at the end.
func (e *Encoder) isLargeEnough() bool {
	const longChunk, leastBytes = 1 << 20, 8 << 20
	size := e.Buffered()
	if size >= e.groupBytes || size < max(leastBytes, longChunk*int64(len(e.schema.columns))) {
		return size >= e.groupBytes
	}
	var dictionaries int64
	for _, c := range e.schema.columns {
		if d := c.values.dictionary(); d != nil && c.indexed {
			dictionaries += int64(len(d.plain()))
		}
	}
	return dictionaries <= size/64
}

func (e *Encoder) endRowGroup(s *scratch) error {
	if e.rows == 0 {
		return nil
	}
	g := &RowGroup{schema: e.schema, rows: int64(e.rows), chunks: make([]chunk, len(e.schema.columns))}
	for i, c := range e.schema.columns {
		if err := c.endChunk(&g.chunks[i], s); err != nil {
			return fmt.Errorf("parquet: %w", c.fail(err))
		}
		c.policy.likelyRows = min(e.mostRows, 2*e.rows) // the caller may end row groups early
		g.size += g.chunks[i].size
	}
	e.rows, e.weight = 0, 0
	return e.emit(g)
}

func (e *Encoder) release() {
	for _, c := range e.schema.columns {
		c.release()
	}
}
