package structs

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"reflect"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// batchRows ends a batch that has not reached exec.BatchBytes.
const batchRows = 32 * chunkRows

// A byteCounter counts the bytes of a batch's strings, and one or more for each
// element of its lists and maps, so that 32-bit offsets cannot overflow.
type byteCounter struct{ bytes int64 }

func (t *byteCounter) add(n int, at path) error {
	if t.bytes += int64(n); t.bytes > math.MaxInt32 {
		return at.errorf("the row is too large; the limit is about 2 GB")
	}
	return nil
}

// An Encoder gathers values of type T into batches, for one use.
type Encoder[T any] struct {
	codec
	ofPointers bool
	chunk      []T   // whose late fields are not yet written
	count      int64 // of the rows so far, with those
}

func newEncoder[T any]() (*Encoder[T], error) {
	s, err := rowShape[T]()
	return &Encoder[T]{codec: codec{shape: s}, ofPointers: reflect.TypeFor[T]().Kind() == reflect.Pointer}, err
}

// A codec writes a struct to the columns that it was last aimed at.
type codec struct {
	// Transient lets each batch take the memory of the last, for a consumer that retains none.
	Transient bool

	byteCounter
	shape   *shape
	schema  *arrow.Schema
	columns record
	// Fields that borrow memory are written as each row arrives, and the rest a chunk at a time.
	early, late record
	strings     []stringField // are early too, and so common that they skip the calls between
}

type stringField struct {
	member
	text *texts
}

// putEarly writes the fields of one row that cannot wait.
func (c *codec) putEarly(src slots) error {
	for _, f := range c.strings {
		f.length++
		if err := f.text.putText(*slot[string](src.field(f.offset), 0)); err != nil {
			return err
		}
	}
	return c.early.put(src, 1)
}

// NewEncoder checks that each field of T has a column in target that it can be written to.
func NewEncoder[T any](target *arrow.Schema) (*Encoder[T], error) {
	e, err := newEncoder[T]()
	if err != nil {
		return nil, err
	}
	return e, e.aimAt(target.Fields(), nil)
}

// aimAt may be called again between batches.
func (c *codec) aimAt(columns []arrow.Field, metadata *arrow.Metadata) error {
	target, err := canonical(columns)
	if err != nil {
		return err
	}
	if c.columns, err = c.planFields(c.shape, target.Fields(), ""); err != nil {
		return err
	}
	c.schema, c.strings, c.early, c.late = arrow.NewSchema(c.columns.fields(), metadata), nil, nil, nil
	for _, m := range c.columns {
		if text, ok := m.values.(*texts); ok && m.shape.kind == stringKind {
			c.strings = append(c.strings, stringField{m, text})
		} else if m.shape.borrows() {
			c.early = append(c.early, m)
		} else {
			c.late = append(c.late, m)
		}
	}
	return nil
}

// Schema has the target's columns that the struct has fields for, in its order.
func (c *codec) Schema() *arrow.Schema { return c.schema }

// Batches copies each row as it arrives, and ends at the first error.
func (e *Encoder[T]) Batches(rows iter.Seq2[T, error]) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		held := 0
		for row, err := range rows {
			if err == nil {
				e.chunk = append(e.chunk, row)
				err = e.addLast()
			}
			held++
			isFull := held == batchRows || e.bytes >= exec.BatchBytes
			if err != nil || isFull || len(e.chunk) == chunkRows {
				if err = cmp.Or(e.flush(), err); err != nil {
					yield(nil, err)
					return
				}
			}
			if isFull {
				if !yield(e.batch(held), nil) {
					return
				}
				held = 0
			}
		}
		if err := e.flush(); err != nil {
			yield(nil, err)
		} else if held > 0 {
			yield(e.batch(held), nil)
		}
	}
}

// addLast writes what cannot wait of the chunk's last row. A bad row leaves the chunk.
func (e *Encoder[T]) addLast() (err error) {
	e.count++
	last := len(e.chunk) - 1
	src := slotsOf(e.chunk[last:])
	if !e.ofPointers {
		if err = e.putEarly(src); err == nil {
			return nil
		}
	} else if src.base = *slot[unsafe.Pointer](src, 0); src.base == nil {
		err = errors.New("it is nil")
	} else {
		err = e.columns.put(src, 1)
	}
	if e.chunk = e.chunk[:last]; err != nil {
		e.count--
		return arrays.InRow(e.count+1, err)
	}
	return nil
}

// flush writes the rest of the chunk's rows.
func (e *Encoder[T]) flush() error {
	chunk := e.chunk
	if e.chunk = chunk[:0]; len(chunk) == 0 {
		return nil
	}
	err := e.late.put(slotsOf(chunk), len(chunk))
	for i := 0; err != nil && i < len(chunk); i++ {
		if err := e.late.put(slotsOf(chunk[i:]), 1); err != nil {
			return arrays.InRow(e.count-int64(len(chunk)-i-1), err)
		}
	}
	return err
}

func (c *codec) batch(rows int) arrow.RecordBatch {
	columns := make([]arrow.Array, len(c.columns))
	for i, m := range c.columns {
		columns[i] = array.MakeFromData(m.data(c.Transient))
	}
	c.bytes = 0
	return array.NewRecordBatch(c.schema, columns, int64(rows))
}
