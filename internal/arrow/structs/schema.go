package structs

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// SchemaOf gives the columns of a table for rows of type T, in canonical types.
func SchemaOf[T any]() (*arrow.Schema, error) {
	s, err := rowShape[T]()
	if err != nil {
		return nil, err
	}
	return s.schema(tableHint{})
}

// A tableHint is what a table has in the place of a Go type.
type tableHint struct {
	known arrow.DataType // nil if it has nothing; its names are taken
	// takeTypes takes its types too, wherever the Go types go with them.
	takeTypes bool
}

// part gives the hint for a part, if the table has the same kind of type.
func (h tableHint) part(kind arrow.Type, i int) tableHint {
	if h.known == nil || h.known.ID() != kind {
		return tableHint{}
	}
	return tableHint{types.Parts(h.known)[i].Type, h.takeTypes}
}

func (s *shape) schema(hint tableHint) (*arrow.Schema, error) {
	fields, err := s.columns("", hint)
	if err != nil {
		return nil, err
	}
	columns, err := canonical(fields)
	if err != nil {
		return nil, err
	}
	// A type in a tag is right if the field can be written to it.
	if _, err := new(byteCounter).planFields(s, columns.Fields(), ""); err != nil {
		return nil, err
	}
	return columns, nil
}

// columns makes only top-level columns NOT NULL, since Spark refuses that
// constraint inside arrays and maps.
func (s *shape) columns(parent path, hint tableHint) ([]arrow.Field, error) {
	columns, known := make([]arrow.Field, len(s.fields)), []arrow.Field(nil)
	if t, ok := hint.known.(*arrow.StructType); ok {
		known = t.Fields()
	}
	for i, f := range s.fields {
		name, inner := f.name, tableHint{}
		place, err := s.placeOf(f, known, parent)
		if err != nil {
			return nil, err
		}
		if place >= 0 {
			name, inner = known[place].Name, hint.part(arrow.STRUCT, place)
		}
		t, err := f.columnType(f.declared, parent.child(name), inner)
		if err != nil {
			return nil, err
		}
		columns[i] = arrow.Field{Name: name, Type: t, Nullable: f.nullable() || parent != ""}
	}
	return columns, nil
}

// columnType applies a declared type that is not nested to the innermost values.
func (s *shape) columnType(declared arrow.DataType, at path, hint tableHint) (arrow.DataType, error) {
	if hasNoType := s.kind == decimalKind && declared == nil; (hint.takeTypes || hasNoType) && goesWith(s.kind, hint.known) {
		return hint.known, nil
	}
	if _, nested := declared.(arrow.NestedType); nested || declared != nil && s.elem == nil {
		return declared, nil
	}
	switch s.kind {
	case pointerKind, nullKind:
		return s.elem.columnType(declared, at, hint)
	case listKind:
		elem, err := s.elem.columnType(declared, at.child("element"), hint.part(arrow.LIST, 0))
		if err != nil {
			return nil, err
		}
		return arrow.ListOf(elem), nil
	case mapKind:
		key, err := s.key.columnType(nil, at.child("key"), hint.part(arrow.MAP, 0))
		if err != nil {
			return nil, err
		}
		value, err := s.elem.columnType(declared, at.child("value"), hint.part(arrow.MAP, 1))
		if err != nil {
			return nil, err
		}
		return arrow.MapOf(key, value), nil
	case structKind:
		columns, err := s.columns(at, hint)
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
