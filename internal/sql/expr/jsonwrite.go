package expr

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

func (b *binder) toJSON(args []*node) *node {
	unwritable := func(t arrow.DataType) bool {
		m, ok := t.(*arrow.MapType)
		return isInterval(t) || ok && !isString(m.KeyType()) && !isInteger(m.KeyType())
	}
	if !isNested(args[0].typ) || types.HoldsFunc(args[0].typ, unwritable) {
		return b.mismatch(args...)
	}
	return b.apply(stringType, func(c *call) (arrow.Array, error) {
		return eachRow(c, func(row int) (string, error) { return string(appendJSON(nil, c.args[0], row)), nil })
	}, args...)
}

// appendJSON leaves out the fields of a struct that are null.
func appendJSON(out []byte, arr arrow.Array, row int) []byte {
	if nullAt(arr, row) {
		return append(out, "null"...)
	}
	member := func(name string, values arrow.Array, row int) {
		out = appendJSON(append(appendJSONString(appendComma(out), name), ':'), values, row)
	}
	switch arr := arr.(type) {
	case *array.Struct:
		out = append(out, '{')
		for i, field := range parts(arr.DataType()) {
			if !nullAt(arr.Field(i), row) {
				member(field.Name, arr.Field(i), row)
			}
		}
	case *array.Map:
		out = append(out, '{')
		for _, at := range placesOf(arr, row, 0) {
			member(cellText(arr.Keys(), int(at)), arr.Items(), int(at))
		}
	case *array.List:
		out = append(out, '[')
		for _, at := range placesOf(arr, row, 0) {
			out = appendJSON(appendComma(out), arr.ListValues(), int(at))
		}
		return append(out, ']')
	default:
		return appendJSONValue(out, arr.DataType(), valueAt(arr, row))
	}
	return append(out, '}')
}

func appendJSONValue(out []byte, t arrow.DataType, value any) []byte {
	const millis = "2006-01-02T15:04:05.000"
	switch {
	case isFloat(t):
		return appendJSONFloat(out, value.(float64), 8*width(t))
	case isDecimal(t):
		return append(out, scientificIfTiny(value.(decimal), asDecimal(t).Scale)...)
	case isBinary(t):
		return appendJSONString(out, base64.StdEncoding.EncodeToString([]byte(value.(string))))
	case isInstant(t):
		return appendJSONString(out, timeText(timeOf(value.(int64)), millis)+"Z")
	case isTimestamp(t):
		return appendJSONString(out, timeText(timeOf(value.(int64)), millis))
	case isString(t) || isDate(t):
		return appendJSONString(out, valueText(t, value))
	}
	return append(out, valueText(t, value)...)
}

// scientificIfTiny writes a decimal as Java's BigDecimal does.
func scientificIfTiny(x decimal, scale int32) string {
	size := int32(len(decimalText(x.Abs(), 0)))
	if exponent := size - 1 - scale; exponent < -6 {
		return fmt.Sprint(decimalText(x, size-1), "E", exponent)
	}
	return decimalText(x, scale)
}

// appendComma goes before each member of an array or object, and does nothing for the first.
func appendComma(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func appendJSONFloat(out []byte, f float64, bits int) []byte {
	if isNaN(f) || math.IsInf(f, 0) {
		return appendJSONString(out, floatText(f, bits))
	}
	return append(out, floatText(f, bits)...)
}

// appendJSONString escapes only what it must, unlike package encoding/json.
func appendJSONString(out []byte, s string) []byte {
	out = append(out, '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			out = append(out, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			out = fmt.Appendf(out, `\u%04X`, c)
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
