package types

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// typeKey is the Arrow field metadata that tells a variant from a struct.
	typeKey = "delta.type"
	// variantKey does so on a variant's first field, and so goes wherever its type goes.
	variantKey = "variant"
	fieldIDKey = "PARQUET:field_id"
)

// Arrow gives the columns as users see them: by their own names, with comments and the marks of [InferredKey] and [FileColumnKey].
func (fs Fields) Arrow() *arrow.Schema { return arrow.NewSchema(fs.toArrow(false), nil) }

// Physical gives the columns as a table with column mapping stores them: by
// their physical names, with field ids.
func (fs Fields) Physical() *arrow.Schema { return arrow.NewSchema(fs.toArrow(true), nil) }

func (fs Fields) toArrow(physical bool) []arrow.Field {
	fields := make([]arrow.Field, len(fs))
	for i, f := range fs {
		name, metadata := f.Name, map[string]string{}
		if f.Type.Name == Variant {
			metadata[typeKey] = Variant
		}
		if comment, ok := f.Metadata.Text(CommentKey); ok && !physical {
			metadata[CommentKey] = comment
		}
		if f.Metadata[InferredKey] != nil && !physical {
			metadata[InferredKey] = "true"
		}
		if number, ok := f.Metadata.Text(FileColumnKey); ok && !physical { // FromArrow drops it, as it holds for one table only
			metadata[FileColumnKey] = number
		}
		if n := f.charLength(); n > 0 && !physical {
			metadata[charKey] = strconv.Itoa(n)
		}
		if stored, ok := f.Metadata.Text(PhysicalNameKey); ok && physical {
			name = stored
		}
		if id, ok := f.Metadata.Int(ColumnIDKey); ok && physical {
			metadata[fieldIDKey] = strconv.FormatInt(id, 10)
		}
		fields[i] = arrow.Field{Name: name, Type: f.Type.toArrow(physical), Nullable: f.Nullable}
		if len(metadata) > 0 {
			fields[i].Metadata = arrow.MetadataFrom(metadata)
		}
	}
	return fields
}

// Arrow gives the canonical Arrow type: the one that Levee's batches have.
func (t Type) Arrow() arrow.DataType { return t.toArrow(false) }

func (t Type) toArrow(physical bool) arrow.DataType {
	parts := t.Fields.toArrow(physical)
	switch t.Name {
	case Struct:
		return arrow.StructOf(parts...)
	case Array:
		return arrow.ListOfField(parts[0])
	case Map:
		return arrow.MapOfFields(parts[0], parts[1])
	}
	if p, ok := findPrimitive(func(p primitive) bool { return p.name == t.Name }); ok {
		return p.arrow
	}
	if _, _, sized := t.Length(); sized {
		return arrow.BinaryTypes.String
	}
	var decimal arrow.Decimal128Type
	_, _ = fmt.Sscanf(t.Name, "decimal(%d,%d)", &decimal.Precision, &decimal.Scale) // decimalType spelled it
	return &decimal
}

// FromArrow gives each Arrow column the narrowest Delta type that holds its values.
func FromArrow(s *arrow.Schema) (Fields, error) {
	if s == nil {
		return nil, errors.New("the schema is nil")
	}
	return fieldsFromArrow(s.Fields(), 0)
}

func fieldsFromArrow(from []arrow.Field, depth int) (Fields, error) {
	fields := make(Fields, len(from))
	for i, f := range from {
		if f.Name == "" || !utf8.ValidString(f.Name) {
			return nil, fmt.Errorf("column %d is named %q, which is empty or not UTF-8", i+1, f.Name)
		}
		t, err := typeFromArrow(f.Type, depth+1)
		if err != nil {
			return nil, inColumn(f.Name, err)
		}
		if marked, _ := f.Metadata.GetValue(typeKey); marked == Variant {
			t = Type{Name: Variant}
		}
		fields[i] = Field{Name: f.Name, Type: t, Nullable: f.Nullable || t.Name == Void}
		if comment, ok := f.Metadata.GetValue(CommentKey); ok {
			fields[i].Metadata = Metadata{}.With(CommentKey, comment)
		}
		if IsInferred(f) {
			fields[i].Metadata = fields[i].Metadata.With(InferredKey, true)
		}
	}
	return fields, fields.CheckNames()
}

// storedAs names the Delta types of the Arrow types that are not canonical.
var storedAs = map[arrow.Type]string{
	arrow.UINT8: "short", arrow.UINT16: "integer", arrow.UINT32: "long", arrow.UINT64: "decimal(20,0)",
	arrow.FLOAT16: "float", arrow.DATE64: "date",
	arrow.LARGE_STRING: "string", arrow.STRING_VIEW: "string",
	arrow.LARGE_BINARY: "binary", arrow.BINARY_VIEW: "binary", arrow.FIXED_SIZE_BINARY: "binary",
}

func typeFromArrow(from arrow.DataType, depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, ErrTooDeep
	}
	switch t := from.(type) {
	case nil:
		return Type{}, errors.New("it has no type")
	case arrow.ExtensionType:
		return typeFromArrow(t.StorageType(), depth)
	case *arrow.DictionaryType:
		return typeFromArrow(t.ValueType, depth)
	case arrow.DecimalType:
		return decimalType(t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return Type{Name: "timestamp_ntz"}, nil
		}
		return Type{Name: "timestamp"}, nil
	case *arrow.StructType:
		if variant := (Type{Name: Variant}); t.NumFields() == 2 && t.Field(0).Metadata.FindKey(variantKey) >= 0 && arrow.TypeEqual(t, variant.Arrow()) {
			return variant, nil
		}
		fields, err := fieldsFromArrow(t.Fields(), depth)
		return Type{Struct, fields}, err
	case *arrow.MapType:
		key, value := t.KeyField(), t.ItemField()
		key.Name, key.Nullable, value.Name = "key", false, "value"
		fields, err := fieldsFromArrow([]arrow.Field{key, value}, depth)
		return Type{Map, fields}, err
	case arrow.ListLikeType:
		element := t.ElemField()
		element.Name = "element"
		fields, err := fieldsFromArrow([]arrow.Field{element}, depth)
		return Type{Array, fields}, err
	}
	if p, ok := findPrimitive(func(p primitive) bool { return p.arrow.ID() == from.ID() }); ok {
		return Type{Name: p.name}, nil
	}
	if name, ok := storedAs[from.ID()]; ok {
		return Type{Name: name}, nil
	}
	return Type{}, fmt.Errorf("no Delta type holds Arrow's %s", from)
}
