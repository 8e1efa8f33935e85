package structs

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
)

// A Buffer gathers structs that arrive a few at a time. Unlike an Encoder, it goes on after a bad row.
type Buffer[T any] struct {
	encoder *Encoder[T]
	rows    int
}

// NewBuffer returns a Buffer that takes no rows until it is fitted.
func NewBuffer[T any]() (*Buffer[T], error) {
	e, err := newEncoder[T]()
	return &Buffer[T]{encoder: e}, err
}

// Needs is as the function of that name.
func (b *Buffer[T]) Needs(table *arrow.Schema) (*arrow.Schema, error) { return b.encoder.needs(table) }

// Fit is as the function of that name. The Buffer must be empty.
func (b *Buffer[T]) Fit(table *arrow.Schema) error { return b.encoder.fit(table) }

// Add copies all of the rows, or none.
func (b *Buffer[T]) Add(rows []T) error {
	before := b.encoder.bytes
	if err := b.put(rows); err != nil {
		b.undo(before)
		return err
	}
	b.rows += len(rows)
	return nil
}

// Try is Add to no lasting effect.
func (b *Buffer[T]) Try(rows []T) error {
	defer b.undo(b.encoder.bytes)
	return b.put(rows)
}

func (b *Buffer[T]) undo(bytes int64) {
	b.encoder.columns.truncate(b.rows)
	b.encoder.bytes = bytes
}

func (b *Buffer[T]) put(rows []T) error {
	e, step := b.encoder, chunkRows
	if e.ofPointers {
		step = 1
	}
	for chunk := range slices.Chunk(rows, step) {
		src := slotsOf(chunk)
		if e.ofPointers {
			if src.base = *slot[unsafe.Pointer](src, 0); src.base == nil {
				return errors.New("it is nil")
			}
		}
		if err := e.columns.put(src, len(chunk)); err != nil {
			return err
		}
	}
	return nil
}

// Size is about the bytes that the rows take. It counts too few for lists and maps.
func (b *Buffer[T]) Size() int64 {
	return b.encoder.bytes + int64(b.rows)*8*int64(len(b.encoder.columns))
}

// IsFull reports whether it has the rows of a batch.
func (b *Buffer[T]) IsFull() bool {
	return b.rows >= batchRows || b.encoder.bytes >= exec.BatchBytes/16
}

// Cut gives the rows so far, and starts anew.
func (b *Buffer[T]) Cut() arrow.RecordBatch {
	rows := b.rows
	b.rows = 0
	return b.encoder.batch(rows)
}

// Each sink can be cut back to a length that it had between two rows.

func (c *column) truncate(length int) {
	kept, _ := slices.BinarySearch(c.nulls, int32(length))
	c.length, c.nulls = length, c.nulls[:kept]
	c.values.truncate(length)
}

func (r record) truncate(length int) {
	for _, m := range r {
		m.truncate(length)
	}
}

func (f *fixed[V]) truncate(length int) { f.values = f.values[:length] }

func (b *booleans) truncate(length int) {
	if b.count, b.bits.values = length, b.bits.values[:(length+7)/8]; length%8 != 0 {
		b.bits.values[length/8] &= 1<<(length%8) - 1
	}
}

// cutBack gives the length of what the remaining values are made of.
func (e *extents) cutBack(length int) int {
	if length < len(e.offsets.values) {
		e.end, e.offsets.values = e.offsets.values[length], e.offsets.values[:length]
	}
	return int(e.end)
}

func (t *texts) truncate(length int) { t.bytes.values = t.bytes.values[:t.cutBack(length)] }

func (l *lists) truncate(length int) { l.elements.truncate(l.cutBack(length)) }

func (m *mappings) truncate(length int) {
	entries := m.cutBack(length)
	m.keys.truncate(entries)
	m.values.truncate(entries)
}
