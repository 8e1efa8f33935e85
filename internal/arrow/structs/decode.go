package structs

import (
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A getter stores value first+row of an array in slot row of dst, which is zero, for each
// of some rows. Those ascend, and there is at least one. It is for one goroutine.
type getter func(dst slots, first int, rows []int32) error

// A readPlan makes the getter for an array of the type that it was planned for.
type readPlan func(arrow.Array) getter

// A Decoder reads batches of one schema into values of type T.
type Decoder[T any] struct {
	// Explain rewrites the error for a row that a T cannot hold.
	Explain func(error) error

	shape   *shape
	places  []int         // of each column, in the schema
	columns []arrow.Field // those that T has fields for, in canonical types
	plan    func([]arrow.Array) getter
}

// NewDecoder checks that each field of T has a column that it can be read from.
func NewDecoder[T any](source *arrow.Schema) (*Decoder[T], error) {
	s, err := rowShape[T]()
	if err != nil {
		return nil, err
	}
	d := &Decoder[T]{shape: s, Explain: func(err error) error { return err }}
	if d.places, err = s.match(source.Fields(), ""); err != nil {
		return nil, err
	}
	for _, place := range d.places {
		column, err := types.FromArrow(arrow.NewSchema([]arrow.Field{source.Field(place)}, nil))
		if err != nil {
			return nil, err
		}
		d.columns = append(d.columns, column.Arrow().Field(0))
	}
	if d.plan, err = planReadFields(s, d.columns, ""); err != nil {
		return nil, err
	}
	return d, nil
}

// Columns names the columns that T has fields for.
func (d *Decoder[T]) Columns() []string {
	names := make([]string, len(d.columns))
	for i, column := range d.columns {
		names[i] = column.Name
	}
	return names
}

// Rows yields the rest of a reader's rows, and ends at the first error. They share no
// memory with the batches, and a change to one shows in no other.
func (d *Decoder[T]) Rows(reader array.RecordReader) iter.Seq2[T, error] {
	return d.rowsOf(false, func(yield func(arrow.RecordBatch, error) bool) {
		for reader.Next() {
			if !yield(reader.RecordBatch(), nil) {
				return
			}
		}
		if err := reader.Err(); err != nil {
			yield(nil, err)
		}
	})
}

func yieldEach[T any](rows []T, yield func(T, error) bool) bool {
	for i := range rows {
		if !yield(rows[i], nil) {
			return false
		}
	}
	return true
}

func (d *Decoder[T]) rowsOf(asStored bool, batches iter.Seq2[arrow.RecordBatch, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var chunk []T
		var count int64
		for batch, err := range batches {
			var get getter
			if err == nil {
				get, err = d.bind(batch, asStored)
			}
			for first := 0; err == nil && first < int(batch.NumRows()); first += chunkRows {
				chunk, err = appendChunk(chunk[:0], get, first, min(chunkRows, int(batch.NumRows())-first))
				if !yieldEach(chunk, yield) {
					return
				}
				if count += int64(len(chunk)); err != nil {
					err = d.Explain(arrays.InRow(count+1, err))
				}
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
		}
	}
}

var everyRow = arrays.Sequence(chunkRows)

// appendChunk appends at most chunkRows rows, or those before the first that fails.
func appendChunk[T any](dst []T, get getter, first, count int) ([]T, error) {
	added := slices.Grow(dst, count)[:len(dst)+count]
	clear(added[len(dst):])
	err := get(slotsOf(added[len(dst):]), first, everyRow[:count])
	if err == nil {
		return added, nil
	}
	if count == 1 {
		return dst, err
	}
	for row := range count {
		if dst, err = appendChunk(dst, get, first+row, 1); err != nil {
			break
		}
	}
	return dst, err
}

func (d *Decoder[T]) bind(batch arrow.RecordBatch, asStored bool) (getter, error) {
	columns := make([]arrow.Array, len(d.places))
	for i, place := range d.places {
		want := d.columns[i]
		if place >= int(batch.NumCols()) || batch.ColumnName(place) != want.Name {
			return nil, errors.New("a batch has other columns than its reader's schema")
		}
		columns[i] = batch.Column(place)
		if coded, ok := columns[i].(*array.Dictionary); asStored && ok && coded.Dictionary().NullN() > 0 {
			columns[i] = arrays.Undictionary(coded)
		} else if !asStored && !arrow.TypeEqual(columns[i].DataType(), want.Type) {
			var err error
			if columns[i], err = arrays.ConformArray(arrays.Borrow(columns[i]), want.Type); err != nil {
				return nil, path(want.Name).errorf("%v", err)
			}
		}
	}
	if reflect.TypeFor[T]().Kind() == reflect.Pointer {
		return getPointers(d.shape, d.plan(columns)), nil
	}
	return d.plan(columns), nil
}

// planReadFields takes a column for each of the struct's fields, in their order.
func planReadFields(s *shape, columns []arrow.Field, parent path) (func([]arrow.Array) getter, error) {
	plans := make([]readPlan, len(s.fields))
	for i, f := range s.fields {
		var err error
		if plans[i], err = planRead(f.shape, columns[i].Type, parent.child(columns[i].Name)); err != nil {
			return nil, err
		}
	}
	return func(values []arrow.Array) getter {
		getters := make([]getter, len(plans))
		for i, plan := range plans {
			getters[i] = plan(values[i])
		}
		return func(dst slots, first int, rows []int32) error {
			for i, get := range getters {
				if err := get(dst.field(s.fields[i].offset), first, rows); err != nil {
					return err
				}
			}
			return nil
		}
	}, nil
}

// planRead adds the handling of NULL to planReadValue.
func planRead(s *shape, t arrow.DataType, at path) (readPlan, error) {
	var onNull error
	if !s.nullable() {
		onNull = at.errorf("it is NULL, which %s cannot hold; use a pointer or sql.Null", s.goType)
	}
	if t.ID() == arrow.NULL {
		return func(arrow.Array) getter { return func(slots, int, []int32) error { return onNull } }, nil
	}
	plan, err := planReadValue(s, t, at)
	return func(arr arrow.Array) getter {
		get := plan(arr)
		if arr.NullN() == 0 {
			return get
		}
		var valid []int32
		return func(dst slots, first int, rows []int32) error {
			switch valid = validRows(valid, arr, first, rows); {
			case len(valid) < len(rows) && onNull != nil:
				return onNull
			case len(valid) == 0:
				return nil
			}
			return get(dst, first, valid)
		}
	}, err
}

// validRows gives the rows that are not NULL, in the memory of an earlier result.
func validRows(valid []int32, arr arrow.Array, first int, rows []int32) []int32 {
	bits, offset, count := arr.NullBitmapBytes(), uint(arr.Data().Offset()+first), 0
	valid = slices.Grow(valid[:0], len(rows))[:len(rows)]
	for _, row := range rows {
		bit := offset + uint(row)
		valid[count] = row
		count += int(bits[bit/8] >> (bit % 8) & 1)
	}
	return valid[:count]
}

func planReadValue(s *shape, t arrow.DataType, at path) (readPlan, error) {
	switch {
	case s.kind == pointerKind:
		plan, err := planReadValue(s.elem, t, at)
		return func(arr arrow.Array) getter { return getPointers(s.elem, plan(arr)) }, err
	case s.kind == nullKind:
		plan, err := planReadValue(s.elem, t, at)
		return func(arr arrow.Array) getter { return getValid(s.validOffset(), plan(arr)) }, err
	case s.kind == structKind && t.ID() == arrow.STRUCT:
		return planReadStruct(s, t.(*arrow.StructType), at)
	case s.kind == listKind && t.ID() == arrow.LIST:
		return planReadList(s, t.(*arrow.ListType), at)
	case s.kind == mapKind && t.ID() == arrow.MAP:
		return planReadMap(s, t.(*arrow.MapType), at)
	case goesWith(s.kind, t):
		return func(arr arrow.Array) getter { return getScalar(s, t, arr, at) }, nil
	}
	return nil, at.mismatch(s, t)
}
