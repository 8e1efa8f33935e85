// Package structs moves rows between Go structs and Arrow batches.
//
// A Go type is studied once, into a shape. A Decoder or Encoder pairs that shape
// with the columns of one schema, and then works a column at a time through the
// fields' offsets. Only maps take reflection for each value.
package structs

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
)

type kind int

const (
	boolKind kind = iota
	intKind
	uintKind
	floatKind
	stringKind
	bytesKind     // []byte
	byteArrayKind // [N]byte
	timeKind
	decimalKind
	pointerKind
	nullKind // sql.Null[T], sql.NullString and their like
	listKind
	mapKind
	structKind
)

// A shape is what a Go type means as a column. It never changes once made.
type shape struct {
	kind      kind
	goType    reflect.Type
	sliceType reflect.Type // of goType
	key, elem *shape
	fields    []field
}

// nullable reports whether the Go type has a value that stands for NULL.
func (s *shape) nullable() bool {
	return slices.Contains([]kind{pointerKind, nullKind, bytesKind, listKind, mapKind}, s.kind)
}

// borrows reports whether a value refers to memory that its owner may use again. Even
// a string may be a view of a buffer, as those of Arrow's arrays are.
func (s *shape) borrows() bool {
	switch s.kind {
	case stringKind, bytesKind, pointerKind, listKind, mapKind:
		return true
	case nullKind:
		return s.elem.borrows()
	}
	return slices.ContainsFunc(s.fields, field.borrows)
}

// validOffset is that of Valid in an sql.Null, whose value comes first.
func (s *shape) validOffset() uintptr { return s.goType.Field(1).Offset }

var rowShapes sync.Map // reflect.Type to *shape

// rowShape gives the shape of the struct that T is, or points to.
func rowShape[T any]() (*shape, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if known, ok := rowShapes.Load(t); ok {
		return known.(*shape), nil
	}
	s, err := shapeOf(t, nil)
	if err != nil {
		return nil, err
	}
	if s.kind != structKind {
		return nil, fmt.Errorf("a row is a struct with a field for each column, which %s is not", t)
	}
	rowShapes.Store(t, s)
	return s, nil
}

// shapeOf studies a type that lies inside the types in outer.
func shapeOf(t reflect.Type, outer []reflect.Type) (*shape, error) {
	if slices.Contains(outer, t) {
		return nil, fmt.Errorf("%s contains itself, and no column type can", t)
	}
	k, ok := kindOf(t)
	if !ok {
		return nil, fmt.Errorf("no column type holds %s; the tag `delta:\"-\"` leaves a field out", t)
	}
	s, outer := &shape{kind: k, goType: t, sliceType: reflect.SliceOf(t)}, append(outer, t)
	var err error
	switch k {
	case pointerKind, listKind:
		s.elem, err = shapeOf(t.Elem(), outer)
	case nullKind:
		s.elem, err = shapeOf(t.Field(0).Type, outer)
	case structKind:
		s.fields, err = fieldsOf(t, outer)
	case mapKind:
		if s.key, err = shapeOf(t.Key(), outer); err != nil {
			return nil, err
		}
		if s.key.nullable() {
			return nil, fmt.Errorf("the keys of %s can be NULL, and those of a map column cannot", t)
		}
		s.elem, err = shapeOf(t.Elem(), outer)
	}
	return s, err
}

func kindOf(t reflect.Type) (kind, bool) {
	switch t.Kind() {
	case reflect.Bool:
		return boolKind, true
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return intKind, true
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return uintKind, true
	case reflect.Float32, reflect.Float64:
		return floatKind, true
	case reflect.String:
		return stringKind, true
	case reflect.Pointer:
		return pointerKind, true
	case reflect.Map:
		return mapKind, true
	case reflect.Array:
		return byteArrayKind, t.Elem().Kind() == reflect.Uint8
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return bytesKind, true
		}
		return listKind, true
	case reflect.Struct:
		return kindOfStruct(t), true
	}
	return 0, false
}

func kindOfStruct(t reflect.Type) kind {
	switch {
	case t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return timeKind
	case t.NumField() == 1 && t.Field(0).Type == reflect.TypeFor[Decimal]():
		return decimalKind
	case t.PkgPath() == "database/sql" && t.NumField() == 2 && t.Field(1).Name == "Valid":
		return nullKind
	}
	return structKind
}
