package types

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

var plainName = regexp.MustCompile(`^[\pL\pM\pN_]+$`)

// QuoteName puts a name in backticks unless it is a plain word.
func QuoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return InBackticks(name)
}

// InBackticks quotes a name, whatever it is.
func InBackticks(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// JoinNames quotes each name, and puts a separator between them.
func JoinNames(names []string, separator string, quote func(string) string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return strings.Join(quoted, separator)
}

var aliases = map[string]string{"real": "float", "bool": "boolean", "timestamp_ltz": "timestamp"}

func primitiveCalled(word string) (primitive, bool) {
	return findPrimitive(func(p primitive) bool { return p.name == word || p.sql == word || p.name == aliases[word] })
}

// Sizes reports whether a word in lower case names a type that is not nested, in SQL
// or in the log, and how many numbers may follow it in parentheses.
func Sizes(word string) (most int, known bool) {
	switch word {
	case "decimal", "dec", "numeric":
		return 2, true
	case "char", "varchar":
		return 1, true
	}
	_, known = primitiveCalled(word)
	return 0, known
}

// Named gives the type that a word and its numbers stand for, as [Sizes] describes them.
func Named(word string, sizes ...int32) (Type, error) {
	switch most, known := Sizes(word); {
	case !known || len(sizes) > most:
		return Type{}, fmt.Errorf("unknown type %q", word)
	case most == 2:
		precisionAndScale := []int32{10, 0}
		copy(precisionAndScale, sizes)
		return decimalType(precisionAndScale[0], precisionAndScale[1])
	case len(sizes) == 1:
		return Type{Name: fmt.Sprintf("%s(%d)", word, sizes[0])}, nil
	case most == 1:
		return Type{Name: "string"}, nil
	}
	p, _ := primitiveCalled(word)
	return Type{Name: p.name}, nil
}

var loggedName = regexp.MustCompile(`^\s*(\w+)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)\s*)?$`)

// typeLogged reads the log's name of a type that is not nested, such as "decimal(5, 2)".
func typeLogged(name string) (Type, error) {
	if p, ok := primitiveCalled(name); ok {
		return Type{Name: p.name}, nil
	}
	parts := loggedName.FindStringSubmatch(name)
	if parts == nil {
		return Type{}, fmt.Errorf("unknown type %q", name)
	}
	var sizes []int32
	for _, digits := range parts[2:] {
		if digits != "" {
			n, _ := strconv.ParseInt(digits, 10, 32) // one that is too large becomes the largest
			sizes = append(sizes, int32(n))
		}
	}
	return Named(strings.ToLower(parts[1]), sizes...)
}

// TypeName spells an Arrow type as SQL does, for messages.
func TypeName(t arrow.DataType) string {
	converted, err := typeFromArrow(t, 0)
	if err != nil {
		return fmt.Sprint(t)
	}
	return converted.String()
}

// String spells the type as SQL does.
func (t Type) String() string {
	if p, ok := findPrimitive(func(p primitive) bool { return p.name == t.Name }); ok {
		return p.sql
	}
	if t.Name != Struct && len(t.Fields) == 0 {
		return t.Name
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		if parts[i] = f.Type.String(); t.Name == Struct {
			parts[i] = QuoteName(f.Name) + ":" + parts[i]
		}
	}
	return t.Name + "<" + strings.Join(parts, ",") + ">"
}

// DDL spells the columns as a list in SQL.
func (fs Fields) DDL() string {
	columns := make([]string, len(fs))
	for i, f := range fs {
		if columns[i] = QuoteName(f.Name) + " " + f.Type.String(); !f.Nullable {
			columns[i] += " not null"
		}
	}
	return "(" + strings.Join(columns, ", ") + ")"
}
