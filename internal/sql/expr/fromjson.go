package expr

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// fromJSON is permissive, as Spark's is: a field that does not fit its type is
// null, and so is every field of a document that cannot be read.
func (b *binder) fromJSON(args []*node) *node {
	t, err := parseShape(b.constantText(args[1], "schema"))
	if err != nil {
		return b.fail("the schema of from_json: %v", err)
	}
	if !isNested(t) || types.HoldsFunc(t, func(t arrow.DataType) bool { return isMap(t) && !isString(t.(*arrow.MapType).KeyType()) }) {
		return b.fail("from_json cannot make %s", typeName(t))
	}
	return b.apply(t, func(c *call) (arrow.Array, error) {
		texts, builder := textsOf(c.args[0]), array.NewBuilder(memory.DefaultAllocator, t)
		parser := newJSONParser()
		parser.NonNumeric = true
		for row := range c.rows {
			if !c.valid.has(row) || strings.Trim(texts.at(row), " \t\r\n") == "" {
				builder.AppendNull()
				continue
			}
			switch v := parser.Parse(texts.at(row)); {
			case t.ID() == arrow.STRUCT && v.Kind() != jsonread.KindObject:
				appendFromJSON(builder, t, parser.Parse("{}"))
			case isList(t) && elementOf(t).ID() == arrow.STRUCT && v.Kind() == jsonread.KindObject:
				list := builder.(*array.ListBuilder)
				list.Append(true)
				appendFromJSON(list.ValueBuilder(), elementOf(t), v)
			default:
				appendFromJSON(builder, t, v)
			}
		}
		return builder.NewArray(), nil
	}, b.coerce(args[0], stringType))
}

// parseShape reads a type, or a list of fields.
func parseShape(text string) (arrow.DataType, error) {
	if t, err := syntax.ParseType(text); err == nil {
		return t.Arrow(), nil
	}
	columns, err := syntax.ParseSchema(text)
	if err != nil {
		return nil, err
	}
	return arrow.StructOf(columns.Fields()...), nil
}

// fitsJSON reports whether a value can be of a type. One element that cannot spoils an array or a map.
func fitsJSON(v jsonread.Value, t arrow.DataType) bool {
	all := func(t arrow.DataType) bool {
		for _, item := range v.Parts() {
			if item.Kind() != jsonread.KindNull && !fitsJSON(item, t) {
				return false
			}
		}
		return true
	}
	switch t := t.(type) {
	case *arrow.StructType:
		return v.Kind() == jsonread.KindObject
	case *arrow.MapType:
		return v.Kind() == jsonread.KindObject && all(t.ItemType())
	case *arrow.ListType:
		return v.Kind() == jsonread.KindArray && all(t.Elem())
	}
	return v.Kind() != jsonread.KindNull && jsonScalar(v, t) != nil
}

func appendFromJSON(builder array.Builder, t arrow.DataType, v jsonread.Value) {
	if !fitsJSON(v, t) {
		builder.AppendNull()
		return
	}
	switch builder := builder.(type) {
	case *array.StructBuilder:
		builder.Append(true)
		for i, field := range parts(t) {
			var last jsonread.Value
			for key, member := range v.Parts() {
				if string(key) == field.Name {
					last = member
				}
			}
			appendFromJSON(builder.FieldBuilder(i), field.Type, last)
		}
	case *array.MapBuilder:
		builder.Append(true)
		seen := map[string]bool{}
		for key, item := range v.Parts() {
			if key := string(key); !seen[key] {
				seen[key] = true
				arrays.Append(builder.KeyBuilder(), key)
				appendFromJSON(builder.ItemBuilder(), t.(*arrow.MapType).ItemType(), item)
			}
		}
	case *array.ListBuilder:
		builder.Append(true)
		for _, item := range v.Parts() {
			appendFromJSON(builder.ValueBuilder(), elementOf(t), item)
		}
	default:
		arrays.Append(builder, jsonScalar(v, t))
	}
}

// jsonScalar gives a value of a type that is not nested, or nil.
func jsonScalar(v jsonread.Value, t arrow.DataType) any {
	if isString(t) {
		return string(appendJSONText(nil, v))
	}
	text, quoted, whole := v.Text(), v.Kind() == jsonread.KindString, v.Kind() == jsonread.KindInteger
	switch number := whole || v.Kind() == jsonread.KindReal; {
	case isBoolean(t) && v.Kind() == jsonread.KindBoolean:
		return text == "true"
	case isInteger(t) && whole:
		return orNil(strconv.ParseInt(text, 10, 8*width(t)))
	case isFloat(t) && (number || quoted && slices.Contains([]string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}, text)):
		return orNil(parseFloat(text, 8*width(t)))
	case isDecimal(t) && (number || quoted):
		return orNil(textconv.ParseDecimal(text, types.AsDecimal(t).Precision, types.AsDecimal(t).Scale))
	case isDate(t) && quoted:
		return orNil(parseDate(text))
	case isTimestamp(t) && quoted:
		return orNil(parseTimestamp(text, isInstant(t), parseZone))
	case isInstant(t) && whole:
		seconds, _ := strconv.ParseInt(text, 10, 64) // one that is too large gives an end, which overflows
		return orNil(multiply(seconds, secondMicros))
	case isBinary(t) && quoted:
		data, err := base64.StdEncoding.DecodeString(text)
		return orNil(string(data), err)
	}
	return nil
}

func orNil[T any](value T, err error) any {
	if err != nil {
		return nil
	}
	return value
}
