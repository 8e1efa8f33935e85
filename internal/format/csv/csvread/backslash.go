package csvread

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/levee/levee/internal/types/textconv"
)

// After a backslash, each of EscapeLetters stands for the byte at its place in
// escapedBytes. These are all that PostgreSQL's COPY and MySQL's INTO OUTFILE
// write. Any byte but a letter or a digit stands for itself.
const (
	EscapeLetters = "0bfnrtvZ"
	escapedBytes  = "\x00\b\f\n\r\t\v\x1a"
)

const (
	// NullEscape, as a whole field, is null under Dialect.Backslash.
	NullEscape = `\N`
	// endOfData is a line with which PostgreSQL may end its rows.
	endOfData = `\.`
)

// unescape appends the value of a field of a Backslash dialect to dst. An escape that
// it does not know, or text after a closing quote, makes it return false.
func (d *Dialect) unescape(dst, field []byte) ([]byte, bool) {
	quoted := d.isQuoted(field)
	if quoted {
		field = field[1:]
	}
	for i := 0; i < len(field); i++ {
		c := field[i]
		switch {
		case c == '\\' && i+1 < len(field):
			i++
			c = field[i]
			if k := strings.IndexByte(EscapeLetters, c); k >= 0 {
				c = escapedBytes[k]
			} else if c != d.Separator[0] && (c|0x20-'a' < 26 || c-'0' < 10) {
				return dst, false
			}
		case quoted && c == d.Quote && i+1 < len(field) && field[i+1] == c:
			i++
		case quoted && c == d.Quote:
			return dst, len(trimSpaces(field[i+1:])) == 0
		}
		dst = append(dst, c)
	}
	return dst, true
}

// decodeEscaped gives the values of one field of r.rows in a Backslash dialect,
// where only \N is null. A field that cannot be read, already noted as a fault, is null too.
func (r *Reader) decodeEscaped(field int, free uint32) {
	b, d := &r.block, &r.cfg.Dialect
	for i, row := range r.rows {
		start, end := b.trimmed(row, field)
		text := b.text[start:end]
		r.spans[i] = textconv.Span{Start: start, End: end}
		switch {
		case string(text) == NullEscape, int(row.field) >= b.found && field >= b.recordOf(row).fields:
			r.spans[i] = textconv.Null
		case d.isQuoted(text) || bytes.IndexByte(text, '\\') >= 0:
			value, ok := d.unescape(b.buf[free:free], text)
			if r.spans[i] = textconv.Null; ok {
				r.spans[i] = textconv.Span{Start: free, End: free + uint32(len(value))}
				free = r.spans[i].End
			}
		}
	}
}

// checkEscapes finds a field of rec that a Backslash dialect cannot read for certain.
func (r *Reader) checkEscapes(rec record) (fault, bool) {
	b, d := &r.block, &r.cfg.Dialect
	for i := range rec.fields {
		start, end := b.trimmed(rec.row, i)
		text := b.text[start:end]
		if r.cfg.RefuseQuotes && d.isQuoted(text) {
			return fault{field: -1, verdict: Refuse, reason: fmt.Sprintf("field %d starts with a quote; "+
				"set quote to %c if quotes enclose values, or to nothing if they are data, as in PostgreSQL's text format", i+1, d.Quote)}, true
		}
		if bytes.IndexByte(text, '\\') < 0 || string(text) == NullEscape {
			continue
		}
		free := len(b.text) + 1
		if _, ok := d.unescape(b.buf[free:free], text); !ok {
			return fault{field: i, reason: reasonEscape}, true
		}
	}
	return fault{}, false
}

// needsEscapeCheck reports whether any record of the block may fail checkEscapes.
func (r *Reader) needsEscapeCheck() bool {
	has := func(c byte) bool { return bytes.IndexByte(r.block.text, c) >= 0 }
	return r.cfg.Backslash && (has('\\') || r.cfg.RefuseQuotes && has(r.cfg.Quote))
}
