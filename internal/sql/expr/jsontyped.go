package expr

import (
	"encoding/base64"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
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
		texts, builder := operandOf[string](c.args[0]), array.NewBuilder(memory.DefaultAllocator, t)
		for row := range c.rows {
			var v *jsonValue
			if c.valid.has(row) {
				v = document(texts.at(row), t)
			}
			build(builder, t, v)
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

func document(text string, t arrow.DataType) *jsonValue {
	r := &jsonReader{rest: text}
	if r.accept(""); r.rest == "" {
		return nil
	}
	switch v := r.value(0); {
	case t.ID() == arrow.STRUCT && (v == nil || v.kind != '{'):
		return &jsonValue{kind: '{'}
	case v != nil && v.kind == '{' && isList(t) && elementOf(t).ID() == arrow.STRUCT:
		return &jsonValue{kind: '[', items: []*jsonValue{v}}
	default:
		return v
	}
}

// fits reports whether a value can be of a type. One element that cannot spoils an array or a map.
func (v *jsonValue) fits(t arrow.DataType) bool {
	if v.kind == 'n' {
		return true
	}
	all := func(t arrow.DataType) bool {
		return !slices.ContainsFunc(v.items, func(item *jsonValue) bool { return !item.fits(t) })
	}
	switch t := t.(type) {
	case *arrow.StructType:
		return v.kind == '{'
	case *arrow.MapType:
		return v.kind == '{' && all(t.ItemType())
	case *arrow.ListType:
		return v.kind == '[' && all(t.Elem())
	}
	return v.as(t) != nil
}

func build(builder array.Builder, t arrow.DataType, v *jsonValue) {
	if v == nil || v.kind == 'n' || !v.fits(t) {
		builder.AppendNull()
		return
	}
	switch builder := builder.(type) {
	case *array.StructBuilder:
		builder.Append(true)
		for i, field := range parts(t) {
			var member *jsonValue
			for j, key := range v.keys {
				if key == field.Name {
					member = v.items[j]
				}
			}
			build(builder.FieldBuilder(i), field.Type, member)
		}
	case *array.MapBuilder:
		builder.Append(true)
		seen := map[string]bool{}
		for i, key := range v.keys {
			if !seen[key] {
				arrays.Append(builder.KeyBuilder(), key)
				build(builder.ItemBuilder(), t.(*arrow.MapType).ItemType(), v.items[i])
			}
			seen[key] = true
		}
	case *array.ListBuilder:
		builder.Append(true)
		for _, item := range v.items {
			build(builder.ValueBuilder(), elementOf(t), item)
		}
	default:
		arrays.Append(builder, v.as(t))
	}
}

// as gives a value of a type that is not nested, or nil.
func (v *jsonValue) as(t arrow.DataType) any {
	quoted := v.kind == '"'
	switch {
	case isString(t) && quoted:
		return v.text
	case isString(t):
		return v.String()
	case isBoolean(t) && (v.kind == 't' || v.kind == 'f'):
		return v.kind == 't'
	case isInteger(t) && v.isWhole():
		return orNil(strconv.ParseInt(v.text, 10, 8*width(t)))
	case isFloat(t) && (v.kind == '0' || quoted && slices.Contains([]string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}, v.text)):
		return orNil(parseFloat(v.text, 8*width(t)))
	case isDecimal(t) && (v.kind == '0' || quoted):
		return orNil(textconv.ParseDecimal(v.text, asDecimal(t).Precision, asDecimal(t).Scale))
	case isDate(t) && quoted:
		return orNil(parseDate(v.text))
	case isTimestamp(t) && quoted:
		return orNil(parseTimestamp(v.text, isInstant(t)))
	case isInstant(t) && v.isWhole():
		seconds, _ := strconv.ParseInt(v.text, 10, 64) // one that is too large gives an end, which overflows
		return orNil(multiply(seconds, secondMicros))
	case isBinary(t) && quoted:
		data, err := base64.StdEncoding.DecodeString(v.text)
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
