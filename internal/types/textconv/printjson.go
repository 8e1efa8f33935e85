package textconv

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

// AppendJSON appends a row of a as JSON, in the style SparkJSON or Output. What
// JSON has no form for is a string, and so is the key of a map.
func (s Style) AppendJSON(dst []byte, a arrow.Array, row int) []byte {
	if arrays.IsNull(a, row) {
		return append(dst, "null"...)
	}
	switch a := a.(type) {
	case *array.String:
		return AppendJSONString(dst, a.Value(row), s)
	case *array.Binary, *array.Date32, *array.Timestamp:
		return append(s.Append(append(dst, '"'), a, row), '"')
	case *array.Float32:
		return s.AppendJSONFloat(dst, float64(a.Value(row)), 32)
	case *array.Float64:
		return s.AppendJSONFloat(dst, a.Value(row), 64)
	}
	return s.Append(dst, a, row)
}

// AppendJSONFloat puts NaN and the infinities in quotes.
func (s Style) AppendJSONFloat(dst []byte, f float64, bits int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(s.appendFloat(append(dst, '"'), f, bits), '"')
	}
	return s.appendFloat(dst, f, bits)
}

// appendNested writes a struct, map or list as JSON, or in Cast as {1, a}, {k -> v} or [1, 2].
func (s Style) appendNested(dst []byte, a arrow.Array, row int) []byte {
	comma, appendPart := ",", Style.AppendJSON
	if s == Cast {
		comma, appendPart = ", ", Style.Append
	}
	brackets := "{}"
	if a.DataType().ID() == arrow.LIST {
		brackets = "[]"
	}
	dst, separator := append(dst, brackets[0]), ""
	switch a := a.(type) {
	case *array.Struct:
		for i := range a.NumField() {
			if s == SparkJSON && arrays.IsNull(a.Field(i), row) {
				continue
			}
			if dst, separator = append(dst, separator...), comma; s != Cast {
				dst = append(AppendJSONString(dst, a.DataType().(*arrow.StructType).Field(i).Name, s), ':')
			}
			dst = appendPart(s, dst, a.Field(i), row)
		}
	case *array.Map:
		var key []byte
		for at, end := a.ValueOffsets(row); at < end; at++ {
			key = s.Append(key[:0], a.Keys(), int(at))
			if dst, separator = append(dst, separator...), comma; s == Cast {
				dst = append(append(dst, key...), " -> "...)
			} else {
				dst = append(AppendJSONString(dst, key, s), ':')
			}
			dst = appendPart(s, dst, a.Items(), int(at))
		}
	case *array.List:
		for at, end := a.ValueOffsets(row); at < end; at++ {
			dst, separator = appendPart(s, append(dst, separator...), a.ListValues(), int(at)), comma
		}
	}
	return append(dst, brackets[1])
}

// AppendJSONString appends UTF-8 text in quotes, with the escapes that JSON demands.
// Output also escapes whatever [IsControl] reports.
func AppendJSONString[T string | []byte](dst []byte, text T, s Style) []byte {
	short, letters, long := "\"\\\n\t\r\b\f", `"\ntrbf`, `\u%04X`
	if s == Output {
		short, long = short[:4], `\u%04x`
	}
	dst, done := append(dst, '"'), 0
	for i, r := range string(text) {
		if r >= ' ' && r != '"' && r != '\\' && (r < 0x7f || s != Output || !IsControl(r)) {
			continue
		}
		dst, done = append(dst, text[done:i]...), i+utf8.RuneLen(r)
		if k := strings.IndexRune(short, r); k >= 0 {
			dst = append(dst, '\\', letters[k])
		} else {
			dst = fmt.Appendf(dst, long, r)
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// IsControl reports whether r can start an escape sequence on a terminal, move
// the cursor, or reorder the text around it.
func IsControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
