package render

import (
	"bytes"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvwrite"
)

// newCSVWriter does not use encoding/csv, which cannot quote an empty string
// to tell it from null.
func newCSVWriter(w io.Writer, schema *arrow.Schema, opts Options) Writer {
	quoter := csvwrite.NewQuoter(csvread.Dialect{Separator: ",", Quote: '"'}, "")
	appendField := func(dst, text []byte) []byte {
		if opts.Terminal {
			text = []byte(Printable(string(text)))
		}
		if !opts.Exact {
			var escaped bool
			if text, escaped = escapeFormulas(text); escaped && opts.Escaped != nil {
				atomic.AddInt64(opts.Escaped, 1)
			}
		}
		return quoter.Append(dst, text)
	}
	// Any other text is written as it is.
	text := dress{escape: appendField, special: byteSet{below: ' ', a: ',', b: '"', c: ';', fromDEL: opts.Terminal}, isOdd: hasOddEnd}
	lines := &Lines{end: "\n", asJSON: arrow.IsNested}
	var header []byte
	for c, f := range schema.Fields() {
		header = appendField(append(header, comma(c)...), []byte(f.Name))
		lines.add(comma(c), dress{})
		if _, fixed := f.Type.(arrow.FixedWidthDataType); !fixed { // not a number, a date or their like
			lines.columns[c].dress = text
		}
	}
	return &lineWriter{w: w, lines: lines, buf: append(header, '\n'), prompt: opts.Prompt}
}

// hasOddEnd reports text that is empty, or that may need quotes or an apostrophe for how it starts or ends.
func hasOddEnd(text []byte) bool {
	if len(text) == 0 {
		return true
	}
	first, last := text[0], text[len(text)-1]
	if first|last < utf8.RuneSelf {
		return oddStarts[first] || last == ' '
	}
	return len(bytes.TrimSpace(trimLead(text))) < len(text) || startsAsFormula(text)
}

var oddStarts = [256]bool{' ': true, '=': true, '+': true, '-': true, '@': true, 0x7f: true}
