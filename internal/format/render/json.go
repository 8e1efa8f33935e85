package render

import (
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
)

func newJSONLWriter(w io.Writer, schema *arrow.Schema) Writer {
	keys := make([][]byte, schema.NumFields())
	for c := range keys {
		keys[c] = append(appendJSONString(nil, schema.Field(c).Name), ':')
	}
	return &lineWriter{w: w, asJSON: mayHoldText, appendRow: func(dst []byte, columns []arrow.Array, row int) []byte {
		dst = append(dst, '{')
		for c, column := range columns {
			dst = appendJSON(append(appendComma(dst, c), keys[c]...), column, row)
		}
		return append(dst, '}')
	}}
}

// CheckJSON refuses text that is not UTF-8, which other writers may have stored
// and JSON cannot hold.
func CheckJSON(batch arrow.RecordBatch) error { return checkUTF8(batch, mayHoldText) }

func mayHoldText(id arrow.Type) bool { return id == arrow.STRING || arrow.IsNested(id) }

func checkUTF8(batch arrow.RecordBatch, wanted func(arrow.Type) bool) error {
	for i, column := range batch.Columns() {
		if !wanted(column.DataType().ID()) {
			continue
		}
		if _, err := arrays.ConformArray(arrays.Borrow(column), column.DataType()); err != nil {
			return fmt.Errorf("column %q cannot be written as JSON; cast its text to binary, or use the Arrow format: %w", batch.ColumnName(i), err)
		}
	}
	return nil
}

// AppendTexts appends a row as a JSON array of strings and nulls, which no
// reader rounds. The columns must have passed [CheckText] and [CheckJSON].
func AppendTexts(dst []byte, columns []arrow.Array, row int) []byte {
	var text []byte
	dst = append(dst, '[')
	for c, column := range columns {
		if dst = appendComma(dst, c); isNull(column, row) {
			dst = append(dst, "null"...)
			continue
		}
		text = appendText(text[:0], column, row)
		dst = appendJSONString(dst, string(text))
	}
	return append(dst, ']')
}

// appendJSON appends a[i] as JSON. Numbers keep all their digits; what JSON
// has no form for is a string.
func appendJSON(dst []byte, a arrow.Array, i int) []byte {
	if isNull(a, i) {
		return append(dst, "null"...)
	}
	quoted := false
	switch a := a.(type) {
	case *array.String:
		return appendJSONString(dst, a.Value(i))
	case *array.Binary, *array.Date32, *array.Timestamp:
		quoted = true
	case *array.Float32:
		quoted = !isFinite(float64(a.Value(i)))
	case *array.Float64:
		quoted = !isFinite(a.Value(i))
	}
	if quoted {
		return append(appendText(append(dst, '"'), a, i), '"')
	}
	return appendText(dst, a, i)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func appendList(dst []byte, a *array.List, i int) []byte {
	start, end := a.ValueOffsets(i)
	dst = append(dst, '[')
	for n := range int(end - start) {
		dst = appendJSON(appendComma(dst, n), a.ListValues(), int(start)+n)
	}
	return append(dst, ']')
}

// appendMap writes an object whose names are the keys as text.
func appendMap(dst []byte, a *array.Map, i int) []byte {
	start, end := a.ValueOffsets(i)
	var key []byte
	dst = append(dst, '{')
	for n := range int(end - start) {
		key = appendText(key[:0], a.Keys(), int(start)+n)
		dst = append(appendJSONString(appendComma(dst, n), string(key)), ':')
		dst = appendJSON(dst, a.Items(), int(start)+n)
	}
	return append(dst, '}')
}

func appendStruct(dst []byte, a *array.Struct, i int) []byte {
	t := a.DataType().(*arrow.StructType)
	dst = append(dst, '{')
	for f := range a.NumField() {
		dst = append(appendJSONString(appendComma(dst, f), t.Field(f).Name), ':')
		dst = appendJSON(dst, a.Field(f), i)
	}
	return append(dst, '}')
}

// appendJSONString escapes more than JSON demands: everything that could
// steer a terminal. The text must be UTF-8.
func appendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case !isControl(r):
			dst = utf8.AppendRune(dst, r)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		}
	}
	return append(dst, '"')
}
