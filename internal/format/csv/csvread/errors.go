package csvread

import (
	"strings"

	"github.com/levee/levee/internal/badrow"
)

// A RecordError describes a record that cannot be read as it stands. Its Line is
// where the record starts or, for an unclosed quote, where the quote opens. Its
// Record has no line end, and is cut if it has no end or is over a limit.
type RecordError struct {
	badrow.RowError
	// Offset is the record's first byte, relative to the source.
	Offset int64
	// Field is the position of the field at fault, from 0, or -1 for the record.
	Field int
	// Unclosed marks a quote that never closes, which leaves the rest of the source unreadable.
	Unclosed bool
	// Doubtful marks a row that could be read, but perhaps not as its author meant.
	Doubtful bool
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

// excerptBytes is how much of an endless or oversized record a RecordError keeps.
const excerptBytes = 256

func excerpt(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), excerptBytes)]), "")
}
