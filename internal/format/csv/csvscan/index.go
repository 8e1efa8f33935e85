// Package csvscan finds where the fields and records of a block of CSV end.
//
// A quote opens a quoted field only as the field's first byte; elsewhere in a
// bare field it is data. Inside a quoted field a doubled quote is data, and a
// single one closes it. Outside quotes LF, CRLF and CR each end a record.
//
// Blocks are scanned as bit masks of 64 bytes, made with AVX2 where the
// processor has it (unless built with the purego tag) and 8 bytes at a time
// elsewhere. Rarer syntax is scanned byte by byte, to the same Index.
package csvscan

import (
	"bytes"
	"cmp"
)

// Syntax says which bytes have a meaning. They must differ from each other and
// from CR and LF. A zero byte turns its feature off.
type Syntax struct {
	Separator string // not empty
	Quote     byte
	Escape    byte // inside quotes, makes data of a following Quote or Escape
	Comment   byte // as a record's first byte, makes the line one opaque field
	// IndentedQuotes lets spaces and tabs precede an opening quote.
	IndentedQuotes bool
	// EscapeEscape, inside quotes, takes the place of Escape before an Escape.
	EscapeEscape byte
	// Stray says how a field goes on after a quote that neither ends it nor is escaped.
	Stray Stray
	// Backslash makes data of whatever follows a backslash, in any field, and of a CR without an LF.
	Backslash bool
}

// A Stray is a way to read on after a stray quote.
type Stray int

const (
	StrayCloses   Stray = iota // the rest of the field is bare, and is noted in Index.AfterQuote
	StrayIsData                // the field stays in quotes
	StrayUnquotes              // the whole field is bare, from its opening quote on
)

// Escapes reports whether, inside quotes, c only says that next is data.
func (s *Syntax) Escapes(c, next byte) bool {
	escape := cmp.Or(s.Escape, s.Quote)
	return next == s.Quote && (c == next || c == escape) || next == escape && c == cmp.Or(s.EscapeEscape, escape)
}

// Index describes one block. The zero value is ready for Scan, which reuses its
// memory. All offsets ascend, and a CRLF is represented by its CR.
type Index struct {
	// FieldEnds holds the offset of each separator and line end outside quotes.
	FieldEnds []uint32
	// RecordEnds holds those of FieldEnds that are line ends.
	RecordEnds []uint32
	// AfterQuote holds the offset of each byte that follows a closing quote
	// and does not end the field.
	AfterQuote []uint32
	// Lines counts line ends, those inside quotes too.
	Lines int
	// InQuotes reports that the block ends inside a quoted field.
	InQuotes bool
	// ASCII reports that no byte is above 127.
	ASCII bool
	// Quoting says how much work the block's fields need.
	Quoting Quoting

	doubled []uint64 // a bit at the end of each field that has a doubled quote
	strip   *strip
}

// Quoting classifies a block by the use it makes of quotes.
type Quoting int

const (
	// Unquoted blocks have no quoted field.
	Unquoted Quoting = iota
	// Regular blocks follow RFC 4180: a field that starts with a quote ends
	// with one, and Index.Doubled says whether there are more in between.
	Regular
	// Irregular blocks make no promise.
	Irregular
)

// Scan indexes data, which starts at a record boundary and is under 4 GB.
func (x *Index) Scan(data []byte, s Syntax) {
	*x = Index{
		FieldEnds:  x.FieldEnds[:0],
		RecordEnds: x.RecordEnds[:0],
		AfterQuote: x.AfterQuote[:0],
		ASCII:      true,
		doubled:    x.doubled[:0],
		strip:      x.strip,
	}
	if s.needsByteScan(data) {
		x.scanBytes(data, s)
	} else {
		x.scanWords(data, s.Separator[0], s.Quote)
	}
}

// Doubled reports whether the field that ends at offset end holds a doubled
// quote. It may be called for Regular blocks only.
func (x *Index) Doubled(end uint32) bool {
	return x.doubled[end/wordBytes]&(1<<(end%wordBytes)) != 0
}

// needsByteScan reports whether data may use syntax that masks cannot express.
func (s Syntax) needsByteScan(data []byte) bool {
	has := func(c byte) bool { return c != 0 && bytes.IndexByte(data, c) >= 0 }
	return len(s.Separator) > 1 ||
		s.Backslash && (has('\\') || has('\r')) ||
		s.Comment != 0 && startsALine(data, s.Comment) ||
		s.Escape != s.Quote && has(s.Escape) ||
		(s.IndentedQuotes || s.Stray != StrayCloses) && has(s.Quote)
}

// startsALine reports whether c is the first byte of any line of data.
func startsALine(data []byte, c byte) bool {
	for from := 0; ; {
		i := bytes.IndexByte(data[from:], c)
		if i < 0 {
			return false
		}
		if i += from; i == 0 || data[i-1] == '\n' || data[i-1] == '\r' {
			return true
		}
		from = i + 1
	}
}

// CountLines returns the number of line ends in text.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte{'\n'})
	if cr := bytes.Count(text, []byte{'\r'}); cr > 0 {
		n += cr - bytes.Count(text, []byte("\r\n"))
	}
	return n
}
