// Package types holds Delta's column types, and converts them from and to the
// log's JSON and Arrow types. Package syntax reads them from SQL.
package types

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// MaxDepth bounds the nesting of types.
const MaxDepth = 100

// The names of the types that hold other types. A variant is stored as a
// struct, but has no fields of its own in a schema.
const (
	Struct  = "struct"
	Array   = "array"
	Map     = "map"
	Variant = "variant"
)

// Void is the name of the type whose only value is null.
const Void = "void"

// A Type is a Delta type.
type Type struct {
	// Name is the log's name for it, such as "long", "decimal(5,2)" or "array".
	Name string
	// Fields are a struct's fields, an array's "element", or a map's "key" and "value".
	Fields Fields
}

// A Field is a column, or a part of one.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	Metadata Metadata

	logged *loggedType // nil if Type says all that the log does
}

// Fields are the columns of a table or the parts of a type. They are shared:
// change a Clone.
type Fields []Field

// Metadata holds a field's annotations as JSON, so that unknown ones survive.
type Metadata map[string]json.RawMessage

// The metadata keys that more than one package needs.
const (
	CommentKey      = "comment"
	PhysicalNameKey = "delta.columnMapping.physicalName"
	ColumnIDKey     = "delta.columnMapping.id"
)

// Text returns a value that is a string.
func (m Metadata) Text(key string) (text string, ok bool) {
	return text, json.Unmarshal(m[key], &text) == nil
}

// Int returns a value that is a whole number.
func (m Metadata) Int(key string) (n int64, ok bool) {
	return n, json.Unmarshal(m[key], &n) == nil
}

// With returns a copy in which key has a value that JSON can hold.
func (m Metadata) With(key string, value any) Metadata {
	with := Metadata{}
	maps.Copy(with, m)
	with[key], _ = json.Marshal(value)
	return with
}

// Index finds a field by name, ignoring case, or returns -1.
func (fs Fields) Index(name string) int {
	return slices.IndexFunc(fs, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Names lists the fields' names.
func (fs Fields) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Name
	}
	return names
}

// Clone copies the fields at every depth.
func (fs Fields) Clone() Fields {
	fs = slices.Clone(fs)
	for i := range fs {
		fs[i].Metadata = maps.Clone(fs[i].Metadata)
		fs[i].Type.Fields = fs[i].Type.Fields.Clone()
	}
	return fs
}

// A Place is a field met on a walk.
type Place struct {
	*Field
	// Path is the dotted name from the top.
	Path string
	// Named is false for an array's element, a map's key and value, and the parts
	// of a user-defined type.
	Named bool
}

// Walk lists the fields at every depth, each before its parts.
func (fs Fields) Walk() []Place { return fs.walk(nil, "", true, false) }

func (fs Fields) walk(places []Place, prefix string, named, opaque bool) []Place {
	for i := range fs {
		f := &fs[i]
		places = append(places, Place{f, prefix + f.Name, named && !opaque})
		if len(f.Type.Fields) > 0 {
			places = f.Type.Fields.walk(places, prefix+f.Name+".", f.Type.Name == Struct, opaque || f.IsUserType())
		}
	}
	return places
}

// RequiredField gives the path below f of a NOT NULL field that is reached through
// structs alone, or "". As Spark has it, such a field is null where f is.
func (f Field) RequiredField() string {
	if f.Type.Name != Struct || f.IsUserType() {
		return ""
	}
	for _, part := range f.Type.Fields {
		if !part.Nullable {
			return part.Name
		} else if below := part.RequiredField(); below != "" {
			return part.Name + "." + below
		}
	}
	return ""
}

// CheckNames holds one level of fields to names that are unique ignoring case.
func (fs Fields) CheckNames() error {
	seen := make(map[string]string, len(fs))
	for _, f := range fs {
		folded := strings.ToLower(f.Name)
		if first, ok := seen[folded]; ok {
			return fmt.Errorf("columns %q and %q have the same name, ignoring case", first, f.Name)
		}
		seen[folded] = f.Name
	}
	return nil
}

type primitive struct {
	name, sql string
	arrow     arrow.DataType
}

var primitives = []primitive{
	{"boolean", "boolean", arrow.FixedWidthTypes.Boolean},
	{"byte", "tinyint", arrow.PrimitiveTypes.Int8},
	{"short", "smallint", arrow.PrimitiveTypes.Int16},
	{"integer", "int", arrow.PrimitiveTypes.Int32},
	{"long", "bigint", arrow.PrimitiveTypes.Int64},
	{"float", "float", arrow.PrimitiveTypes.Float32},
	{"double", "double", arrow.PrimitiveTypes.Float64},
	{"string", "string", arrow.BinaryTypes.String},
	{"binary", "binary", arrow.BinaryTypes.Binary},
	{"date", "date", arrow.FixedWidthTypes.Date32},
	{"timestamp", "timestamp", Timestamp},
	{"timestamp_ntz", "timestamp_ntz", TimestampNTZ},
	{Void, Void, arrow.Null},
	{Variant, Variant, arrow.StructOf(
		arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary, Metadata: arrow.MetadataFrom(map[string]string{variantKey: "true"})},
		arrow.Field{Name: "value", Type: arrow.BinaryTypes.Binary})},
}

func findPrimitive(match func(primitive) bool) (primitive, bool) {
	if i := slices.IndexFunc(primitives, match); i >= 0 {
		return primitives[i], true
	}
	return primitive{}, false
}

func decimalType(precision, scale int32) (Type, error) {
	name := fmt.Sprintf("decimal(%d,%d)", precision, scale)
	if precision < 1 || precision > 38 || scale < 0 || scale > precision {
		return Type{}, fmt.Errorf("%s: the precision must be 1 to 38, and the scale 0 to the precision", name)
	}
	return Type{Name: name}, nil
}
