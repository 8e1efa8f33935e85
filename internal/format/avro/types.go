package avro

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/format/logical"
	"github.com/levee/levee/internal/types"
)

var timestampUnits = map[string]time.Duration{
	"timestamp-millis": time.Millisecond, "local-timestamp-millis": time.Millisecond,
	"timestamp-micros": time.Microsecond, "local-timestamp-micros": time.Microsecond,
	"timestamp-nanos": time.Nanosecond, "local-timestamp-nanos": time.Nanosecond,
}

var foreignTypes = map[string]logical.Type{
	"time-millis": {Kind: logical.Time, Unit: time.Millisecond, Raw: true},
	"time-micros": {Kind: logical.Time, Unit: time.Microsecond, Raw: true},
	"uuid":        {Kind: logical.UUID, Raw: true},
	"duration":    {Kind: logical.Interval, Raw: true},
	"big-decimal": {Kind: logical.BigDecimal, Raw: true},
}

var plainTypes = map[string]arrow.DataType{
	"null": arrow.Null, "boolean": arrow.FixedWidthTypes.Boolean,
	"int": arrow.PrimitiveTypes.Int32, "long": arrow.PrimitiveTypes.Int64,
	"float": arrow.PrimitiveTypes.Float32, "double": arrow.PrimitiveTypes.Float64,
	"string": arrow.BinaryTypes.String, "enum": arrow.BinaryTypes.String,
	"bytes": arrow.BinaryTypes.Binary, "fixed": arrow.BinaryTypes.Binary,
}

var errNoFields = failf(ErrUnsupported, "records that have no fields")

// Arrow gives the columns that rows of s have, all nullable. The types are
// Spark's, and a schema that is not a record has the one column "value". A type
// that Delta lacks is given as it is stored, with a [logical.Type].
func (s *Schema) Arrow() (*arrow.Schema, error) {
	if len(s.asRecord().fields) == 0 {
		return nil, errNoFields
	}
	return arrow.NewSchema(arrowFields(s.asRecord().fields), nil), nil
}

// Only returns a schema that reads just some columns of s, or perhaps none.
func (s *Schema) Only(keep func(column string) bool) *Schema {
	record := *s.asRecord()
	record.fields = slices.DeleteFunc(slices.Clone(record.fields), func(f field) bool { return !keep(f.names[0]) })
	return &record
}

func (s *Schema) asRecord() *Schema {
	if s.kind == "record" {
		return s
	}
	return &Schema{kind: "record", fields: []field{{names: []string{"value"}, schema: s}}, types: s.types + 1}
}

func arrowFields(fields []field) []arrow.Field {
	converted := make([]arrow.Field, len(fields))
	for i, f := range fields {
		converted[i].Name = f.names[0]
		if f.doc != "" {
			converted[i].Metadata = arrow.NewMetadata([]string{types.CommentKey}, []string{f.doc})
		}
		converted[i] = f.schema.typed(converted[i])
	}
	return converted
}

// typed gives f the type of s.
func (s *Schema) typed(f arrow.Field) arrow.Field {
	if s.kind == "union" && s.single() != nil {
		return s.single().typed(f)
	}
	f.Type, f.Nullable = s.arrowType(), true
	if s.isWideDecimal() {
		return logical.Type{Kind: logical.Decimal, Scale: s.scale}.Mark(f)
	}
	return foreignTypes[s.logical].Mark(f)
}

func (s *Schema) isWideDecimal() bool { return s.precision > decimal128.MaxPrecision }

func (s *Schema) arrowType() arrow.DataType {
	switch {
	case s.logical == "decimal" && !s.isWideDecimal():
		return &arrow.Decimal128Type{Precision: s.precision, Scale: s.scale}
	case s.logical == "date":
		return arrow.FixedWidthTypes.Date32
	case strings.HasPrefix(s.logical, "local-"):
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case timestampUnits[s.logical] != 0:
		return arrow.FixedWidthTypes.Timestamp_us
	case s.kind == "map":
		return arrow.MapOfFields(arrow.Field{Name: "key", Type: arrow.BinaryTypes.String}, s.items.typed(arrow.Field{Name: "value"}))
	case s.kind == "array":
		return arrow.ListOfField(s.items.typed(arrow.Field{Name: "element"}))
	case s.kind == "union" || s.kind == "record":
		fields := s.fields
		for i, member := range s.members() {
			fields = append(fields, field{names: []string{fmt.Sprint("member", i)}, schema: member})
		}
		return arrow.StructOf(arrowFields(fields)...)
	}
	return plainTypes[s.kind]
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
