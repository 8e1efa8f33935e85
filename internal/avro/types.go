package avro

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/schema"
)

var timestampUnits = map[string]time.Duration{
	"timestamp-millis": time.Millisecond, "local-timestamp-millis": time.Millisecond,
	"timestamp-micros": time.Microsecond, "local-timestamp-micros": time.Microsecond,
	"timestamp-nanos": time.Nanosecond, "local-timestamp-nanos": time.Nanosecond,
}

var plainTypes = map[string]arrow.DataType{
	"null": arrow.Null, "boolean": arrow.FixedWidthTypes.Boolean,
	"int": arrow.PrimitiveTypes.Int32, "long": arrow.PrimitiveTypes.Int64,
	"float": arrow.PrimitiveTypes.Float32, "double": arrow.PrimitiveTypes.Float64,
	"string": arrow.BinaryTypes.String, "enum": arrow.BinaryTypes.String,
	"bytes": arrow.BinaryTypes.Binary, "fixed": arrow.BinaryTypes.Binary,
}

// Arrow gives the columns that rows of s have, all nullable. The types are
// Spark's, and a schema that is not a record has the one column "value".
func (s *Schema) Arrow() (*arrow.Schema, error) {
	if len(s.asRecord().fields) == 0 {
		return nil, failf(ErrUnsupported, "records that have no fields")
	}
	fields, err := arrowFields(s.asRecord().fields, "")
	if err != nil {
		return nil, err
	}
	return arrow.NewSchema(fields, nil), nil
}

func (s *Schema) asRecord() *Schema {
	if s.kind == "record" {
		return s
	}
	return &Schema{kind: "record", fields: []field{{names: []string{"value"}, schema: s}}, types: s.types + 1}
}

func arrowFields(fields []field, prefix string) ([]arrow.Field, error) {
	converted := make([]arrow.Field, len(fields))
	for i, f := range fields {
		t, err := f.schema.arrowType(prefix + f.names[0])
		if err != nil {
			return nil, err
		}
		converted[i] = arrow.Field{Name: f.names[0], Type: t, Nullable: true}
		if f.doc != "" {
			converted[i].Metadata = arrow.NewMetadata([]string{schema.CommentKey}, []string{f.doc})
		}
	}
	return converted, nil
}

func (s *Schema) arrowType(path string) (arrow.DataType, error) {
	switch {
	case s.logical == "decimal" && s.precision > decimal128.MaxPrecision:
		return nil, failf(ErrUnsupported, "column %q is %s, a type that Delta lacks", path, s)
	case s.logical == "decimal":
		return &arrow.Decimal128Type{Precision: s.precision, Scale: s.scale}, nil
	case s.logical == "date":
		return arrow.FixedWidthTypes.Date32, nil
	case strings.HasPrefix(s.logical, "local-"):
		return &arrow.TimestampType{Unit: arrow.Microsecond}, nil
	case s.logical != "":
		return arrow.FixedWidthTypes.Timestamp_us, nil
	case s.items != nil:
		items, err := s.items.arrowType(path)
		if err != nil {
			return nil, err
		}
		if s.kind == "map" {
			return arrow.MapOf(arrow.BinaryTypes.String, items), nil
		}
		return arrow.ListOfField(arrow.Field{Name: "element", Type: items, Nullable: true}), nil
	case s.kind == "union" && s.single() != nil:
		return s.single().arrowType(path)
	case s.kind == "union" || s.kind == "record":
		fields := s.fields
		for i, member := range s.members() {
			fields = append(fields, field{names: []string{fmt.Sprint("member", i)}, schema: member})
		}
		converted, err := arrowFields(fields, path+".")
		return arrow.StructOf(converted...), err
	}
	return plainTypes[s.kind], nil
}

// members are a union's types other than null.
func (s *Schema) members() []*Schema {
	return slices.DeleteFunc(slices.Clone(s.choices), func(c *Schema) bool { return c.kind == "null" })
}

// single returns the one type that holds all of a union's values, or nil.
func (s *Schema) single() *Schema {
	switch members := s.members(); len(members) {
	case 0:
		return &Schema{kind: "null"}
	case 1:
		return members[0]
	case 2:
		switch members[0].String() + " " + members[1].String() {
		case "int long", "float double":
			return members[1]
		case "long int", "double float":
			return members[0]
		}
	}
	return nil
}
