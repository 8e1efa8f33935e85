package csvread

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// RowError describes a record that cannot be read as it stands.
type RowError struct {
	// Line is the physical line, from 1, on which the record starts or, for an
	// unclosed quote, on which the quote opens. Offset is the record's first
	// byte. Both are relative to the source.
	Line, Offset int64
	// Field is the position of the field at fault, from 0, or -1 for the record.
	Field int
	// Column and Type are those of the field's column, if it has one.
	Column string
	Type   arrow.DataType
	// Value is the field's text, and Record the record's as it is in the file,
	// without its line end. A record that has no end or is over a limit is cut.
	Value, Record string
	// Reason is empty if the value is simply not of the type.
	Reason string
	// Dropped tells Config.OnBad that the row is left out, not loaded with nulls.
	Dropped bool
	// Unclosed marks a quote that never closes, which leaves the rest of the source unreadable.
	Unclosed bool
	// Doubtful marks a row that could be read, but perhaps not as its author meant.
	Doubtful bool
}

func (e *RowError) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "line %d", e.Line)
	switch {
	case e.Type != nil:
		fmt.Fprintf(&b, ", column %q: cannot read %.80q as %s", e.Column, e.Value, e.Type)
	case e.Field >= 0:
		fmt.Fprintf(&b, ", field %d: cannot read %.80q", e.Field+1, e.Value)
	}
	if e.Reason != "" {
		b.WriteString(": " + e.Reason)
	}
	return b.String()
}

const (
	reasonEncoding   = "the text is not valid UTF-8; set the encoding option to the file's encoding"
	reasonAfterQuote = "text follows the closing quote; a quote inside a quoted field must be doubled, or set the escape, quote or unescapedQuoteHandling option"
	reasonEscape     = `it has an unknown escape or a stray quote; if backslashes are data, set backslashEscapes to false`
	reasonLastEscape = "the file ends after a backslash, within a row; if backslashes are data, set backslashEscapes to false"
	reasonBlank      = "the line is blank, in a file of one column; set blankRows to data if it is a null, or to skip if it is not a row"
	reasonNull       = "the column does not allow nulls"
	reasonUnclosed   = "a quote opens on this line and is never closed"
)

// excerptBytes is how much of an endless or oversized record a RowError keeps.
const excerptBytes = 256

func excerpt(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), excerptBytes)]), "")
}
