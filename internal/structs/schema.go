package structs

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/schema"
)

// SchemaOf gives the columns of a table for rows of type T, in canonical types.
func SchemaOf[T any]() (*arrow.Schema, error) {
	s, err := rowShape[T]()
	if err != nil {
		return nil, err
	}
	columns, err := s.columns("")
	if err != nil {
		return nil, err
	}
	fields, err := schema.FromArrow(arrow.NewSchema(columns, nil))
	if err != nil {
		return nil, err
	}
	canonical := fields.Arrow()
	// A type in a tag is right if the field can be written to it.
	if _, _, err := new(tally).planFields(s, canonical.Fields(), ""); err != nil {
		return nil, err
	}
	return canonical, nil
}

// columns makes only top-level columns NOT NULL, since Spark refuses that
// constraint inside arrays and maps.
func (s *shape) columns(parent path) ([]arrow.Field, error) {
	columns := make([]arrow.Field, len(s.fields))
	for i, f := range s.fields {
		t, err := f.columnType(f.declared, parent.child(f.name))
		if err != nil {
			return nil, err
		}
		columns[i] = arrow.Field{Name: f.name, Type: t, Nullable: f.nullable() || parent != ""}
	}
	return columns, nil
}

// columnType applies a declared type that is not nested to the innermost values.
func (s *shape) columnType(declared arrow.DataType, at path) (arrow.DataType, error) {
	if _, nested := declared.(arrow.NestedType); nested || declared != nil && s.elem == nil {
		return declared, nil
	}
	switch s.kind {
	case pointerKind, nullKind:
		return s.elem.columnType(declared, at)
	case listKind:
		elem, err := s.elem.columnType(declared, at.child("element"))
		if err != nil {
			return nil, err
		}
		return arrow.ListOf(elem), nil
	case mapKind:
		key, err := s.key.columnType(nil, at.child("key"))
		if err != nil {
			return nil, err
		}
		value, err := s.elem.columnType(declared, at.child("value"))
		if err != nil {
			return nil, err
		}
		return arrow.MapOf(key, value), nil
	case structKind:
		columns, err := s.columns(at)
		return arrow.StructOf(columns...), err
	case decimalKind:
		return nil, at.errorf("%s needs its precision and scale in a tag, such as `delta:\",decimal(18,2)\"`", s.goType)
	case timeKind:
		return arrow.FixedWidthTypes.Timestamp_us, nil
	case bytesKind, byteArrayKind:
		return arrow.BinaryTypes.Binary, nil
	}
	return basicTypes[s.goType.Kind()], nil
}

var basicTypes = map[reflect.Kind]arrow.DataType{
	reflect.Bool:    arrow.FixedWidthTypes.Boolean,
	reflect.Int8:    arrow.PrimitiveTypes.Int8,
	reflect.Int16:   arrow.PrimitiveTypes.Int16,
	reflect.Int32:   arrow.PrimitiveTypes.Int32,
	reflect.Int64:   arrow.PrimitiveTypes.Int64,
	reflect.Int:     arrow.PrimitiveTypes.Int64,
	reflect.Uint8:   arrow.PrimitiveTypes.Uint8,
	reflect.Uint16:  arrow.PrimitiveTypes.Uint16,
	reflect.Uint32:  arrow.PrimitiveTypes.Uint32,
	reflect.Uint64:  arrow.PrimitiveTypes.Uint64,
	reflect.Uint:    arrow.PrimitiveTypes.Uint64,
	reflect.Float32: arrow.PrimitiveTypes.Float32,
	reflect.Float64: arrow.PrimitiveTypes.Float64,
	reflect.String:  arrow.BinaryTypes.String,
}
