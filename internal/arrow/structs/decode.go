package structs

import (
	"errors"
	"iter"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A getter stores one row of an array in dst, which is addressable and zero.
type getter func(row int, dst reflect.Value) error

// A readPlan makes the getter for an array of the type that it was planned for.
type readPlan func(arrow.Array) getter

// A Decoder reads batches of one schema into values of type T.
type Decoder[T any] struct {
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
	d := &Decoder[T]{}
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

// Rows yields the rest of a reader's rows, and ends at the first error. They
// share no memory with the batches or with each other.
func (d *Decoder[T]) Rows(reader array.RecordReader) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := d.yieldAll(reader, yield); err != nil {
			yield(*new(T), err)
		}
	}
}

func (d *Decoder[T]) yieldAll(reader array.RecordReader, yield func(T, error) bool) error {
	var value T
	dst, count := reflect.ValueOf(&value).Elem(), int64(0)
	for reader.Next() {
		batch := reader.RecordBatch()
		get, err := d.bind(batch)
		if err != nil {
			return err
		}
		if dst.Kind() == reflect.Pointer {
			get = getPointer(dst.Type(), get)
		}
		for row := range int(batch.NumRows()) {
			count++
			value = *new(T)
			if err := get(row, dst); err != nil {
				return arrays.InRow(count, err)
			}
			if !yield(value, nil) {
				return nil
			}
		}
	}
	return reader.Err()
}

func (d *Decoder[T]) bind(batch arrow.RecordBatch) (getter, error) {
	columns := make([]arrow.Array, len(d.places))
	for i, place := range d.places {
		want := d.columns[i]
		if place >= int(batch.NumCols()) || batch.ColumnName(place) != want.Name {
			return nil, errors.New("a batch has other columns than its reader's schema")
		}
		if columns[i] = batch.Column(place); !arrow.TypeEqual(columns[i].DataType(), want.Type) {
			var err error
			if columns[i], err = arrays.ConformArray(arrays.Borrow(columns[i]), want.Type); err != nil {
				return nil, path(want.Name).errorf("%v", err)
			}
		}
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
		return func(row int, dst reflect.Value) error {
			for i, get := range getters {
				if err := get(row, dst.FieldByIndex(s.fields[i].index)); err != nil {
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
		return func(arrow.Array) getter { return func(int, reflect.Value) error { return onNull } }, nil
	}
	plan, err := planReadValue(s, t, at)
	return func(arr arrow.Array) getter {
		get := plan(arr)
		if arr.NullN() == 0 {
			return get
		}
		return func(row int, dst reflect.Value) error {
			if arr.IsNull(row) {
				return onNull
			}
			return get(row, dst)
		}
	}, err
}

func planReadValue(s *shape, t arrow.DataType, at path) (readPlan, error) {
	switch {
	case s.kind == pointerKind:
		plan, err := planReadValue(s.elem, t, at)
		return func(arr arrow.Array) getter { return getPointer(s.goType, plan(arr)) }, err
	case s.kind == nullKind:
		plan, err := planReadValue(s.elem, t, at)
		return func(arr arrow.Array) getter { return getValid(plan(arr)) }, err
	case s.kind == structKind && t.ID() == arrow.STRUCT:
		return planReadStruct(s, t.(*arrow.StructType), at)
	case s.kind == listKind && t.ID() == arrow.LIST:
		return planReadList(s, t.(*arrow.ListType), at)
	case s.kind == mapKind && t.ID() == arrow.MAP:
		return planReadMap(s, t.(*arrow.MapType), at)
	case goesWith(s.kind, t):
		return func(arr arrow.Array) getter { return getScalar(s, arr, at) }, nil
	}
	return nil, at.mismatch(s, t)
}

func getPointer(pointer reflect.Type, get getter) getter {
	target := pointer.Elem()
	return func(row int, dst reflect.Value) error {
		dst.Set(reflect.New(target))
		return get(row, dst.Elem())
	}
}

func getValid(get getter) getter {
	return func(row int, dst reflect.Value) error {
		dst.Field(1).SetBool(true)
		return get(row, dst.Field(0))
	}
}

func planReadStruct(s *shape, t *arrow.StructType, at path) (readPlan, error) {
	places, err := s.match(t.Fields(), at)
	if err != nil {
		return nil, err
	}
	plan, err := planReadFields(s, pick(places, t.Field), at)
	return func(arr arrow.Array) getter { return plan(pick(places, arr.(*array.Struct).Field)) }, err
}

func pick[E any](places []int, at func(int) E) []E {
	picked := make([]E, len(places))
	for i, place := range places {
		picked[i] = at(place)
	}
	return picked
}

func planReadList(s *shape, t *arrow.ListType, at path) (readPlan, error) {
	plan, err := planRead(s.elem, t.Elem(), at.child("element"))
	return func(arr arrow.Array) getter {
		list := arr.(*array.List)
		get := plan(list.ListValues())
		return func(row int, dst reflect.Value) error {
			start, end := list.ValueOffsets(row)
			length := int(end - start)
			dst.Set(reflect.MakeSlice(s.goType, length, length))
			for i := range length {
				if err := get(int(start)+i, dst.Index(i)); err != nil {
					return err
				}
			}
			return nil
		}
	}, err
}

func planReadMap(s *shape, t *arrow.MapType, at path) (readPlan, error) {
	keyPlan, keyErr := planRead(s.key, t.KeyType(), at.child("key"))
	valuePlan, valueErr := planRead(s.elem, t.ItemType(), at.child("value"))
	return func(arr arrow.Array) getter {
		entries := arr.(*array.Map)
		getKey, getValue := keyPlan(entries.Keys()), valuePlan(entries.Items())
		key, value := reflect.New(s.key.goType).Elem(), reflect.New(s.elem.goType).Elem()
		return func(row int, dst reflect.Value) error {
			start, end := entries.ValueOffsets(row)
			dst.Set(reflect.MakeMapWithSize(s.goType, int(end-start)))
			for i := range int(end - start) {
				key.SetZero()
				value.SetZero()
				if err := errors.Join(getKey(int(start)+i, key), getValue(int(start)+i, value)); err != nil {
					return err
				}
				if dst.SetMapIndex(key, value); dst.Len() == i {
					return at.errorf("it has the key %#v twice", key)
				}
			}
			return nil
		}
	}, errors.Join(keyErr, valueErr)
}
