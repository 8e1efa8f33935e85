package csvfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvscan"
)

// setRecordEnd stores "" for the usual line ends, which are always understood.
func setRecordEnd(dst *string) func(string) error {
	return func(value string) error {
		switch value, err := unescapeOption(value); {
		case err != nil:
			return err
		case value == "\n", value == "\r", value == "\r\n":
		case value == "" || utf8.RuneCountInString(value) > 8 || !utf8.ValidString(value):
			return errors.New("use one to eight characters")
		default:
			*dst = value
		}
		return nil
	}
}

// checkRecordEnd refuses the dialects that a lineEndReader would misread.
func checkRecordEnd(d csvread.Dialect, recordEnd string) error {
	switch {
	case d.Quote == 0 || d.Comment != 0 || d.Backslash || d.Unescaped == csvread.BackToDelimiter || d.Unescaped == csvread.StopAtClosingQuote:
		return errors.New("a lineSep other than a line break needs a quote character, and cannot be combined with comment, backslashEscapes, BACK_TO_DELIMITER or STOP_AT_CLOSING_QUOTE")
	case strings.IndexByte(recordEnd, d.Quote) >= 0 || strings.Contains(recordEnd, d.Separator) || strings.Contains(d.Separator, recordEnd):
		return errors.New("lineSep overlaps the separator or the quote")
	}
	return nil
}

// A lineEndReader turns CSV whose records end in something unusual into CSV
// of lines. A line break within a field is data, so the field is put in quotes.
// One before a record or after the last is not.
type lineEndReader struct {
	src       *bufio.Reader
	dialect   csvread.Dialect
	recordEnd string

	midRecord bool
	field     []byte
	out       bytes.Buffer
	err       error
}

func newLineEndReader(r io.Reader, d csvread.Dialect, recordEnd string) io.Reader {
	return &lineEndReader{src: bufio.NewReader(r), dialect: d, recordEnd: recordEnd}
}

func (r *lineEndReader) Read(p []byte) (int, error) {
	for r.out.Len() < len(p) && r.err == nil {
		r.err = r.copyField()
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// copyField moves one field and its end to r.out. It gives up on a field that
// is too long, after passing on enough for the reader of the lines to say where.
func (r *lineEndReader) copyField() error {
	d := &r.dialect
	r.field = r.field[:0]
	quoted, inQuotes, bare := false, false, 0 // a separator or record end may start at field[bare:]
	for len(r.field) <= 2*csvread.DefaultMaxRecordBytes {
		c, err := r.src.ReadByte()
		if err != nil {
			r.put(bytes.TrimRight(r.field, "\r\n"), quoted, "")
			return err
		}
		switch r.field = append(r.field, c); {
		case inQuotes && r.escapes(c):
			c, _ = r.src.ReadByte() // escapes has seen it
			r.field = append(r.field, c)
		case c == d.Quote && (inQuotes || r.opensField()):
			quoted, inQuotes, bare = true, !inQuotes, len(r.field)
		case inQuotes:
		case bytes.HasSuffix(r.field[bare:], []byte(r.recordEnd)):
			r.put(r.field[:len(r.field)-len(r.recordEnd)], quoted, "\n")
			return nil
		case bytes.HasSuffix(r.field[bare:], []byte(d.Separator)):
			r.put(r.field[:len(r.field)-len(d.Separator)], quoted, d.Separator)
			return nil
		}
	}
	r.put(r.field, quoted, "")
	return errors.New("a field is longer than the limit on a record")
}

// escapes reports whether c, inside quotes, makes data of the byte that comes next.
func (r *lineEndReader) escapes(c byte) bool {
	syntax := csvscan.Syntax{Quote: r.dialect.Quote, Escape: r.dialect.Escape, EscapeEscape: r.dialect.EscapeEscape}
	next, err := r.src.Peek(1)
	return err == nil && syntax.Escapes(c, next[0])
}

// opensField reports whether nothing that is data precedes the last byte of the field.
func (r *lineEndReader) opensField() bool {
	before := r.field[:len(r.field)-1]
	if len(before) > maxIndentBytes {
		return false
	}
	if !r.midRecord {
		before = bytes.TrimLeft(before, beforeRecord)
	}
	return len(before) == 0 || r.dialect.TrimLeading && len(bytes.TrimLeft(before, " \t")) == 0
}

const (
	beforeRecord   = "\uFEFF\r\n"
	maxIndentBytes = 256
)

func (r *lineEndReader) put(field []byte, quoted bool, end string) {
	if !r.midRecord {
		field = bytes.TrimLeft(field, beforeRecord)
	}
	r.midRecord = end != "\n"
	if quote := []byte{r.dialect.Quote}; !quoted && bytes.ContainsAny(field, "\r\n") {
		if escape := []byte{r.dialect.Escape}; escape[0] != quote[0] {
			field = bytes.ReplaceAll(field, escape, []byte{cmp.Or(r.dialect.EscapeEscape, escape[0]), escape[0]})
		}
		field = slices.Concat(quote, bytes.ReplaceAll(field, quote, bytes.Repeat(quote, 2)), quote)
	}
	r.out.Write(field)
	r.out.WriteString(end)
}
