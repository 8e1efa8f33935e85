package structs

import (
	"errors"
	"iter"
	"math"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A batch ends at whichever of these it reaches first.
const (
	batchRows  = 8192
	batchBytes = 16 << 20
)

// A putter adds an addressable value to a builder.
type putter func(src reflect.Value) error

// A writePlan makes the putter for a builder of the type that it was planned for.
type writePlan func(array.Builder) putter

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
type Encoder[T any] struct{ codec }

// A codec writes a struct to the columns that it was last aimed at.
type codec struct {
	byteCounter
	shape   *shape
	builder *array.RecordBuilder
	put     putter
}

// NewEncoder checks that each field of T has a column in target that it can be written to.
func NewEncoder[T any](target *arrow.Schema) (*Encoder[T], error) {
	s, err := rowShape[T]()
	if err != nil {
		return nil, err
	}
	e := &Encoder[T]{codec{shape: s}}
	return e, e.aimAt(target.Fields(), nil)
}

// aimAt may be called again between batches.
func (c *codec) aimAt(columns []arrow.Field, metadata *arrow.Metadata) error {
	target, err := canonical(columns)
	if err != nil {
		return err
	}
	columns, plan, err := c.planFields(c.shape, target.Fields(), "")
	if err != nil {
		return err
	}
	c.builder = array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(columns, metadata))
	c.put = plan(c.builder.Field)
	return nil
}

// Schema has the target's columns that the struct has fields for, in its order.
func (c *codec) Schema() *arrow.Schema { return c.builder.Schema() }

// Batches copies each row as it arrives, and ends at the first error.
func (e *Encoder[T]) Batches(rows iter.Seq2[T, error]) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		var current T
		src, count, held := reflect.ValueOf(&current).Elem(), int64(0), 0
		for row, err := range rows {
			if count++; err == nil {
				current = row
				err = e.add(src, count)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if held++; held == batchRows || e.bytes >= batchBytes {
				if held, e.bytes = 0, 0; !yield(e.builder.NewRecordBatch(), nil) {
					return
				}
			}
		}
		if held > 0 {
			yield(e.builder.NewRecordBatch(), nil)
		}
	}
}

func (e *Encoder[T]) add(src reflect.Value, number int64) error {
	if src = reflect.Indirect(src); !src.IsValid() {
		return arrays.InRow(number, errors.New("it is nil"))
	}
	if err := e.put(src); err != nil {
		return arrays.InRow(number, err)
	}
	return nil
}

// planFields also returns the columns that the struct has fields for.
func (t *byteCounter) planFields(s *shape, all []arrow.Field, parent path) ([]arrow.Field, func(func(int) array.Builder) putter, error) {
	places, err := s.match(all, parent)
	if err != nil {
		return nil, nil, err
	}
	columns, plans := make([]arrow.Field, len(places)), make([]writePlan, len(places))
	for i, place := range places {
		if columns[i], plans[i], err = t.planColumn(s.fields[i].shape, all[place], parent); err != nil {
			return nil, nil, err
		}
	}
	return columns, func(builder func(int) array.Builder) putter {
		putters := make([]putter, len(plans))
		for i, plan := range plans {
			putters[i] = plan(builder(i))
		}
		return func(src reflect.Value) error {
			for i, put := range putters {
				if err := put(src.FieldByIndex(s.fields[i].index)); err != nil {
					return err
				}
			}
			return nil
		}
	}, nil
}

// planColumn adds the handling of NULL to planValue. The column that it returns
// lacks the struct fields that the Go type lacks.
func (t *byteCounter) planColumn(s *shape, column arrow.Field, parent path) (arrow.Field, writePlan, error) {
	at, inner := parent.child(column.Name), s
	for inner.kind == pointerKind || inner.kind == nullKind {
		inner = inner.elem
	}
	var plan writePlan
	var err error
	if column.Type, plan, err = t.planValue(inner, column.Type, at); err != nil || !s.nullable() {
		return column, plan, err
	}
	return column, func(b array.Builder) putter {
		put := plan(b)
		return func(src reflect.Value) error {
			if value, ok := s.unwrap(src); ok {
				return put(value)
			}
			if !column.Nullable {
				return at.errorf("it is NOT NULL, but the %s stands for NULL", s.goType)
			}
			b.AppendNull()
			return nil
		}
	}, nil
}

// unwrap gives the value inside any pointers and sql.Nulls, or false for NULL.
func (s *shape) unwrap(v reflect.Value) (reflect.Value, bool) {
	switch s.kind {
	case pointerKind:
		if v.IsNil() {
			return v, false
		}
		return s.elem.unwrap(v.Elem())
	case nullKind:
		if !v.Field(1).Bool() {
			return v, false
		}
		return s.elem.unwrap(v.Field(0))
	case bytesKind, listKind, mapKind:
		return v, !v.IsNil()
	}
	return v, true
}

func (t *byteCounter) planValue(s *shape, to arrow.DataType, at path) (arrow.DataType, writePlan, error) {
	switch {
	case s.kind == structKind && to.ID() == arrow.STRUCT:
		return t.planStruct(s, to.(*arrow.StructType), at)
	case s.kind == listKind && to.ID() == arrow.LIST:
		return t.planList(s, to.(*arrow.ListType), at)
	case s.kind == mapKind && to.ID() == arrow.MAP:
		return t.planMap(s, to.(*arrow.MapType), at)
	case goesWith(s.kind, to):
		return to, func(b array.Builder) putter { return t.putScalar(s, b, at) }, nil
	}
	return nil, nil, at.mismatch(s, to)
}

func (t *byteCounter) planStruct(s *shape, to *arrow.StructType, at path) (arrow.DataType, writePlan, error) {
	fields, plan, err := t.planFields(s, to.Fields(), at)
	return arrow.StructOf(fields...), func(builder array.Builder) putter {
		b := builder.(*array.StructBuilder)
		put := plan(b.FieldBuilder)
		return func(src reflect.Value) error {
			b.Append(true)
			return put(src)
		}
	}, err
}

func (t *byteCounter) planList(s *shape, to *arrow.ListType, at path) (arrow.DataType, writePlan, error) {
	elem, plan, err := t.planColumn(s.elem, to.ElemField(), at)
	if err != nil {
		return nil, nil, err
	}
	return arrow.ListOfField(elem), func(builder array.Builder) putter {
		b := builder.(*array.ListBuilder)
		put := plan(b.ValueBuilder())
		return func(src reflect.Value) error {
			b.Append(true)
			err := t.add(src.Len(), at)
			for i := 0; err == nil && i < src.Len(); i++ {
				err = put(src.Index(i))
			}
			return err
		}
	}, nil
}

func (t *byteCounter) planMap(s *shape, to *arrow.MapType, at path) (arrow.DataType, writePlan, error) {
	switch s.key.kind {
	case boolKind, intKind, uintKind, stringKind, byteArrayKind:
	default: // two NaNs, or one instant in two zones
		return nil, nil, at.errorf("keys of type %s cannot be written, since two of them could be stored as one", s.key.goType)
	}
	keys, keyPlan, keyErr := t.planColumn(s.key, to.KeyField(), at)
	values, valuePlan, valueErr := t.planColumn(s.elem, to.ItemField(), at)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return nil, nil, err
	}
	return arrow.MapOfFields(keys, values), func(builder array.Builder) putter {
		b := builder.(*array.MapBuilder)
		putKey, putValue := keyPlan(b.KeyBuilder()), valuePlan(b.ItemBuilder())
		key, value := reflect.New(s.key.goType).Elem(), reflect.New(s.elem.goType).Elem()
		return func(src reflect.Value) error {
			b.Append(true)
			err := t.add(src.Len(), at)
			for entry := src.MapRange(); err == nil && entry.Next(); {
				key.SetIterKey(entry)
				value.SetIterValue(entry)
				err = errors.Join(putKey(key), putValue(value))
			}
			return err
		}
	}, nil
}
