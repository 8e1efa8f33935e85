package render

import (
	"bytes"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// newCSVWriter does not use encoding/csv, which cannot quote an empty string
// to tell it from null.
func newCSVWriter(w io.Writer, schema *arrow.Schema, opts Options) Writer {
	appendField := func(dst, text []byte, isText bool) []byte {
		if opts.Terminal {
			text = []byte(Printable(string(text)))
		}
		if isText && !opts.Exact {
			var escaped bool
			if text, escaped = escapeFormulas(text); escaped && opts.Escaped != nil {
				*opts.Escaped++
			}
		}
		return appendCSVField(dst, text)
	}
	var header, text []byte
	for c, f := range schema.Fields() {
		header = appendField(appendComma(header, c), []byte(f.Name), true)
	}
	return &lineWriter{w: w, buf: append(header, '\n'), asJSON: arrow.IsNested, appendRow: func(dst []byte, columns []arrow.Array, row int) []byte {
		for c, column := range columns {
			dst = appendComma(dst, c)
			if !isNull(column, row) {
				text = appendText(text[:0], column, row)
				dst = appendField(dst, text, spellsText(column.DataType()))
			}
		}
		return dst
	}}
}

// spellsText tells text and bytes from numbers, dates and their like.
func spellsText(t arrow.DataType) bool {
	_, fixed := t.(arrow.FixedWidthDataType)
	return !fixed
}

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
