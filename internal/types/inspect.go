package types

import (
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
)

// The canonical Arrow types of an instant and of a wall-clock time.
var (
	Timestamp    arrow.DataType = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	TimestampNTZ arrow.DataType = &arrow.TimestampType{Unit: arrow.Microsecond}
)

// ArrayOf gives the canonical type of an array whose elements may be null.
func ArrayOf(element arrow.DataType) arrow.DataType {
	return arrow.ListOfField(arrow.Field{Name: "element", Type: element, Nullable: true})
}

// IsNumber reports whether t is an integer, floating-point or decimal type.
func IsNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || t.ID() == arrow.DECIMAL128
}

// Parts returns a struct's fields, a list's element, or a map's key and value.
// The slice is the caller's.
func Parts(t arrow.DataType) []arrow.Field {
	switch t := t.(type) {
	case *arrow.MapType:
		return []arrow.Field{t.KeyField(), t.ItemField()}
	case arrow.NestedType:
		return t.Fields()
	}
	return nil
}

// WithParts returns a type of t's kind that has the given [Parts].
func WithParts(t arrow.DataType, parts []arrow.Field) arrow.DataType {
	switch t.ID() {
	case arrow.MAP:
		return arrow.MapOfFields(parts[0], parts[1])
	case arrow.LIST:
		return arrow.ListOfField(parts[0])
	case arrow.STRUCT:
		return arrow.StructOf(parts...)
	}
	return t
}

// Holds reports whether t is of a kind, or has such a part at any depth.
func Holds(t arrow.DataType, kind arrow.Type) bool {
	return HoldsFunc(t, func(t arrow.DataType) bool { return t.ID() == kind })
}

// HoldsFunc reports whether t, or a part of it at any depth, passes a test.
func HoldsFunc(t arrow.DataType, test func(arrow.DataType) bool) bool {
	return test(t) || slices.ContainsFunc(Parts(t), func(f arrow.Field) bool { return HoldsFunc(f.Type, test) })
}

// SameValues reports whether two types differ at most in their labels: the names,
// nullability and metadata of their parts, and the zone in which an instant is shown.
func SameValues(a, b arrow.DataType) bool {
	if a == b || a.ID() != b.ID() {
		return a == b
	}
	switch a := a.(type) {
	case arrow.NestedType:
		return slices.EqualFunc(Parts(a), Parts(b), func(x, y arrow.Field) bool { return SameValues(x.Type, y.Type) })
	case *arrow.TimestampType:
		b := b.(*arrow.TimestampType)
		return a.Unit == b.Unit && (a.TimeZone == "") == (b.TimeZone == "")
	}
	return arrow.TypeEqual(a, b)
}

// OnlyAdds reports whether a table's next columns are its old ones as they were, and then perhaps more.
func OnlyAdds(old, next *arrow.Schema) bool {
	n := old.NumFields()
	return next.NumFields() >= n && arrow.TypeEqual(arrow.StructOf(old.Fields()...), arrow.StructOf(next.Fields()[:n]...))
}

// FieldIndex finds a field by name, ignoring case, or returns -1.
func FieldIndex(fields []arrow.Field, name string) int {
	return slices.IndexFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) })
}

// Finder returns FieldIndex for names, in constant time. It is for a lookup of each of many columns.
func Finder(names []string) func(name string) int {
	fold := func(c rune) rune { // the least of the runes that EqualFold takes for the same
		least := c
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}
	ordinals := make(map[string]int, len(names))
	for i, name := range slices.Backward(names) {
		ordinals[strings.Map(fold, name)] = i + 1
	}
	return func(name string) int { return ordinals[strings.Map(fold, name)] - 1 }
}

// FieldFinder is [Finder] for fields.
func FieldFinder(fields []arrow.Field) func(name string) int {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return Finder(names)
}

// Namesake is FieldIndex, and looks at the likely place first.
func Namesake(fields []arrow.Field, name string, likely int) int {
	if likely < len(fields) && fields[likely].Name == name {
		return likely
	}
	return FieldIndex(fields, name)
}

// ColumnIndex is FieldIndex for a schema, whose fields it does not copy.
func ColumnIndex(columns *arrow.Schema, name string) int {
	for i := range columns.NumFields() {
		if strings.EqualFold(columns.Field(i).Name, name) {
			return i
		}
	}
	return -1
}

// ColumnNames lists the names of a schema's columns.
func ColumnNames(columns *arrow.Schema) []string {
	names := make([]string, columns.NumFields())
	for i := range names {
		names[i] = columns.Field(i).Name
	}
	return names
}
