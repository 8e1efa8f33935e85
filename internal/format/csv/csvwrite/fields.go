// Package csvwrite writes CSV that package csvread reads back as the same values.
package csvwrite

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// A Quoter protects the text of fields in one dialect.
type Quoter struct {
	dialect csvread.Dialect
	special [256]bool // bytes that a bare field cannot hold
}

// NewQuoter returns a Quoter that treats the bytes of reserved as it does the separator.
func NewQuoter(d csvread.Dialect, reserved string) *Quoter {
	q := &Quoter{dialect: d}
	for _, c := range []byte(d.Separator + reserved + "\r\n") {
		q.special[c] = true
	}
	if d.Quote != 0 && !d.Backslash {
		q.special[d.Quote] = true
	}
	return q
}

// Append appends text as a field, in quotes if it needs them. The dialect must have a quote.
func (q *Quoter) Append(dst, text []byte) []byte {
	// Readers take an empty field for null, and may drop spaces from the ends of a bare one.
	if len(text) > 0 && len(bytes.TrimSpace(text)) == len(text) && q.canBeBare(text) {
		return append(dst, text...)
	}
	return q.appendQuoted(dst, text)
}

// canBeBare reports whether the dialect's own reader would take text as it is.
func (q *Quoter) canBeBare(text []byte) bool {
	for _, c := range text {
		if q.special[c] {
			return false
		}
	}
	return !q.startsAsMark(text) && (!q.dialect.TrimLeading || bytes.IndexAny(text, " \t") != 0) && !q.losesEnd(text)
}

// startsAsMark reports text that starts with a quote, a comment character or a byte order mark.
func (q *Quoter) startsAsMark(text []byte) bool {
	return len(text) > 0 && text[0] != 0 && (text[0] == q.dialect.Quote || text[0] == q.dialect.Comment) || bytes.HasPrefix(text, []byte("\uFEFF"))
}

func (q *Quoter) losesEnd(text []byte) bool {
	return q.dialect.TrimTrailing && len(bytes.TrimRight(text, " \t")) < len(text)
}

func (q *Quoter) appendQuoted(dst, text []byte) []byte {
	d := &q.dialect
	escape := cmp.Or(d.Escape, d.Quote)
	beforeQuote, beforeEscape := escape, cmp.Or(d.EscapeEscape, escape)
	if beforeEscape != escape { // data that ends in it would swallow the escape
		beforeQuote = d.Quote
	}
	dst = append(dst, d.Quote)
	for escape == d.Quote {
		i := bytes.IndexByte(text, d.Quote)
		if i < 0 {
			return append(append(dst, text...), d.Quote)
		}
		dst, text = append(append(dst, text[:i]...), beforeQuote, d.Quote), text[i+1:]
	}
	for _, c := range text {
		switch c {
		case d.Quote:
			dst = append(dst, beforeQuote)
		case escape:
			dst = append(dst, beforeEscape)
		}
		dst = append(dst, c)
	}
	return append(dst, d.Quote)
}

// appendEscaped appends text as a bare field of a Backslash dialect.
func (q *Quoter) appendEscaped(dst, text []byte) []byte {
	for i, c := range text {
		if k := strings.IndexByte("\x00\n\r\t", c); k >= 0 {
			dst, c = append(dst, '\\'), "0nrt"[k]
		} else if c == '\\' || c == q.dialect.Separator[0] || q.special[c] && c < utf8.RuneSelf && !isAlphanumeric(c) || i == 0 && (c == ' ' || q.startsAsMark(text)) {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }
