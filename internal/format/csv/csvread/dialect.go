package csvread

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/format/csv/csvscan"
)

// The limits of a Dialect that states none.
const (
	DefaultMaxColumns     = 20480
	DefaultMaxRecordBytes = 16 << 20
)

// recordBytesCeiling keeps a block and its unescaped copy within 32-bit offsets.
const recordBytesCeiling = 512 << 20

// Dialect describes how a file is written.
type Dialect struct {
	// Separator stands between fields. Empty means a comma.
	Separator string
	// Quote encloses a field; zero means that no field is quoted. Inside quotes,
	// a doubled Quote stands for one, whatever Escape is.
	Quote byte
	// Escape, inside quotes, makes data of a following Quote or Escape. Before
	// any other byte it is data itself. Zero or Quote gives RFC 4180.
	Escape byte
	// EscapeEscape, unless zero, stands in for Escape before an Escape.
	EscapeEscape byte
	// Backslash reads the escapes of PostgreSQL's COPY and MySQL's INTO OUTFILE, in
	// any field. \N is then null, an empty field is empty text, and a lone CR is data.
	Backslash bool
	// Unescaped says what becomes of a quoted field that holds a lone Quote.
	Unescaped Unescaped
	// Comment, unless zero, marks the lines that start with it as comments.
	Comment byte
	// TrimLeading and TrimTrailing remove spaces and tabs from the ends of bare
	// fields. TrimLeading also lets them precede an opening quote.
	TrimLeading, TrimTrailing bool
	// MaxColumns and MaxRecordBytes limit a record. Zero means the default.
	MaxColumns, MaxRecordBytes int
}

// Unescaped is a way to read a field such as "a"b,c".
type Unescaped int

const (
	RaiseError         Unescaped = iota // the row is bad
	SkipValue                           // null, up to the next separator
	StopAtDelimiter                     // as written, up to the next separator: "a"b
	BackToDelimiter                     // as written, up to the first separator, even one before the lone quote
	StopAtClosingQuote                  // up to a quote that ends a field: a"b,c
)

// Validate reports whether files can be read in this dialect.
func (d Dialect) Validate() error {
	_, err := d.resolve()
	return err
}

// resolve fills in the defaults and checks the result.
func (d Dialect) resolve() (Dialect, error) {
	d.Separator = cmp.Or(d.Separator, ",")
	d.Escape = cmp.Or(d.Escape, d.Quote)
	d.MaxColumns = cmp.Or(d.MaxColumns, DefaultMaxColumns)
	d.MaxRecordBytes = cmp.Or(d.MaxRecordBytes, DefaultMaxRecordBytes)
	marks := string([]byte{d.Quote, d.Escape, d.Comment})
	switch {
	case !utf8.ValidString(d.Separator) || strings.ContainsAny(d.Separator, "\r\n"):
		return d, fmt.Errorf("the separator %q must be UTF-8 text without a line break", d.Separator)
	case max(d.Quote, d.Escape, d.Comment) >= utf8.RuneSelf || strings.ContainsAny(marks, "\r\n \t"):
		return d, errors.New("the quote, escape and comment characters must be ASCII and not white space")
	case d.Quote != 0 && strings.IndexByte(d.Separator, d.Quote) >= 0:
		return d, fmt.Errorf("the separator %q contains the quote character", d.Separator)
	case d.Comment != 0 && (d.Comment == d.Quote || d.Comment == d.Separator[0]):
		return d, fmt.Errorf("the comment character %q also starts a quoted field or a separator", d.Comment)
	case d.EscapeEscape != 0 && d.EscapeEscape != d.Escape && (d.Escape == d.Quote || d.EscapeEscape == d.Quote):
		return d, errors.New("charToEscapeQuoteEscaping needs an escape character, and neither may be the quote")
	case d.Backslash && (strings.Contains(d.Separator, `\`) || d.Quote == '\\' || d.Escape != d.Quote && d.Escape != '\\' || d.Unescaped != RaiseError):
		return d, errors.New("backslashEscapes cannot be combined with another use of the backslash, another escape character or unescapedQuoteHandling")
	case d.MaxColumns < 0:
		return d, fmt.Errorf("the limit of %d columns is negative", d.MaxColumns)
	case d.MaxRecordBytes < 0 || d.MaxRecordBytes > recordBytesCeiling:
		return d, fmt.Errorf("the limit on a record must be from 1 to %d bytes, not %d", recordBytesCeiling, d.MaxRecordBytes)
	}
	return d, nil
}

func (d *Dialect) syntax() csvscan.Syntax {
	s := csvscan.Syntax{
		EscapeEscape:   d.EscapeEscape,
		Separator:      d.Separator,
		Quote:          d.Quote,
		Escape:         d.Escape,
		Comment:        d.Comment,
		IndentedQuotes: d.TrimLeading,
		Backslash:      d.Backslash,
	}
	switch d.Unescaped {
	case StopAtClosingQuote:
		s.Stray = csvscan.StrayIsData
	case BackToDelimiter:
		s.Stray = csvscan.StrayUnquotes
	default:
	}
	return s
}

// kind says what a record is for.
type kind int

const (
	content        kind = iota
	blank               // nothing but spaces and tabs
	comment             // starts with the comment character
	bareSeparators      // nothing but separators, spaces and tabs
)

func (d *Dialect) kindOf(line []byte) kind {
	if d.Comment != 0 && len(line) > 0 && line[0] == d.Comment || d.Backslash && string(line) == endOfData {
		return comment
	}
	k, n := blank, len(d.Separator)
	for len(line) > 0 {
		switch {
		case line[0] == d.Separator[0] && len(line) >= n && string(line[:n]) == d.Separator:
			k, line = bareSeparators, line[n:]
		case isSpace(line[0]):
			line = line[1:]
		default:
			return content
		}
	}
	return k
}

// trim removes from the field data[start:end] the spaces that are not data.
func (d *Dialect) trim(data []byte, start, end uint32) (uint32, uint32) {
	for d.TrimLeading && start < end && isSpace(data[start]) {
		start++
	}
	for d.TrimTrailing && start < end && isSpace(data[end-1]) {
		end--
	}
	return start, end
}

// isQuoted reports whether a trimmed field is in quotes.
func (d *Dialect) isQuoted(field []byte) bool {
	return len(field) > 0 && d.Quote != 0 && field[0] == d.Quote
}

// unquote appends the value of a quoted field to dst. It reports false if the
// field has a lone quote and d.Unescaped gives it no value.
func (d *Dialect) unquote(dst, field []byte) ([]byte, bool) {
	if d.Backslash {
		return d.unescape(dst, field)
	}
	start, from, syntax := len(dst), 1, d.syntax()
	for i := 1; i < len(field); i++ {
		c := field[i]
		if c != d.Quote && c != d.Escape && c != d.EscapeEscape {
			continue
		}
		if i+1 < len(field) && syntax.Escapes(c, field[i+1]) {
			dst = append(dst, field[from:i]...)
			i++
			from = i
		} else if c == d.Quote && len(bytes.TrimLeft(field[i+1:], " \t")) == 0 {
			return append(dst, field[from:i]...), true
		} else if c == d.Quote && d.Unescaped != StopAtClosingQuote {
			break
		}
	}
	if d.Unescaped == StopAtDelimiter || d.Unescaped == BackToDelimiter {
		return append(dst[:start], field...), true
	}
	return dst, false
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func trimSpaces(text []byte) []byte {
	if len(text) == 0 || !isSpace(text[0]) && !isSpace(text[len(text)-1]) {
		return text
	}
	return bytes.Trim(text, " \t")
}
