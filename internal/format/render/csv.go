package render

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvwrite"
	"github.com/levee/levee/internal/types/textconv"
)

// newCSVWriter does not use encoding/csv, which cannot quote an empty string
// to tell it from null.
func newCSVWriter(w io.Writer, schema *arrow.Schema, opts Options) Writer {
	quoter := csvwrite.NewQuoter(csvread.Dialect{Separator: ",", Quote: '"'}, "")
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
		return quoter.Append(dst, text)
	}
	var header, text []byte
	for c, f := range schema.Fields() {
		header = appendField(appendComma(header, c), []byte(f.Name), true)
	}
	return &lineWriter{w: w, buf: append(header, '\n'), asJSON: arrow.IsNested, appendRow: func(dst []byte, columns []arrow.Array, row int) []byte {
		for c, column := range columns {
			dst = appendComma(dst, c)
			if !arrays.IsNull(column, row) {
				text = textconv.Output.Append(text[:0], column, row)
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
