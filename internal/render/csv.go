package render

import (
	"bytes"
	"io"
	"regexp"

	"github.com/apache/arrow-go/v18/arrow"
)

// newCSVWriter does not use encoding/csv, which cannot quote an empty string
// to tell it from null.
func newCSVWriter(w io.Writer, schema *arrow.Schema, opts Options) Writer {
	appendField := func(dst, text []byte, isNumber bool) []byte {
		if opts.Terminal {
			text = []byte(Printable(string(text)))
		}
		if opts.Spreadsheet && !isNumber {
			text = defuse(text)
		}
		return appendCSVField(dst, text)
	}
	var header, text []byte
	for c, f := range schema.Fields() {
		header = appendField(appendComma(header, c), []byte(f.Name), false)
	}
	return &lineWriter{w: w, buf: append(header, '\n'), appendRow: func(dst []byte, columns []arrow.Array, row int) []byte {
		for c, column := range columns {
			dst = appendComma(dst, c)
			if !isNull(column, row) {
				text = appendText(text[:0], column, row)
				dst = appendField(dst, text, isNumeric(column.DataType().ID()))
			}
		}
		return dst
	}}
}

func isNumeric(id arrow.Type) bool {
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
}

// formulaStart matches what a spreadsheet may run, at the start of a field or
// where one that splits lines at semicolons or tabs would start a cell.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\p{Z}\x{feff}"]*[-=+@＝＋－＠])`)

func defuse(text []byte) []byte { return formulaStart.ReplaceAll(text, []byte("$1'$2")) }

func appendCSVField(dst, text []byte) []byte {
	if !needsQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, b := range text {
		if b == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, b)
	}
	return append(dst, '"')
}

// needsQuotes also covers what readers drop from a bare field: outer spaces
// and a byte order mark.
func needsQuotes(text []byte) bool {
	for _, b := range text {
		if b == ',' || b == '"' || b == '\n' || b == '\r' {
			return true
		}
	}
	return len(text) == 0 || len(bytes.TrimSpace(text)) < len(text) || bytes.HasPrefix(text, []byte("\ufeff"))
}
