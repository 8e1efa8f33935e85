// Package textfile is the source formats "text", with a row for each line, and
// "binaryfile", with one for each file.
package textfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/textrows"
)

const (
	maxTextLineBytes  = 16 << 20
	maxWholeFileBytes = 256 << 20
	// A batch of lines ends at whichever comes first.
	textBatchRows, textBatchBytes = 8192, exec.BatchBytes / 2
)

// TextFormat is the format "text" with its options.
type TextFormat struct {
	driver.Defaults
	whole    bool
	LineSep  string            // empty for CR, CRLF or LF
	encoding encoding.Encoding // nil for UTF-8
}

// New returns the format with its default options.
func New() driver.Format { return &TextFormat{} }

func (x *TextFormat) Options() []driver.Option {
	return []driver.Option{
		{Names: "wholeText", Set: driver.SetBool(&x.whole)},
		{Names: "encoding/charset", Set: driver.SetEncoding(&x.encoding)},
		{Names: "lineSep", Set: func(value string) error {
			if x.LineSep = value; value == "" || len(value) > 64 || !utf8.ValidString(value) {
				return errors.New("use text of 1 to 64 bytes")
			}
			return nil
		}},
	}
}

func (x *TextFormat) For(driver.Use) driver.Format { return x }

func (x *TextFormat) Schema(context.Context, []driver.File, driver.Evidence) (*arrow.Schema, error) {
	return driver.TextSchema([]string{"value"}), nil
}

func (x *TextFormat) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (int64, error) {
	if x.whole || x.encoding != nil {
		return 0, nil
	}
	return f.CutAfter(ctx, offset, []byte(cmp.Or(x.LineSep, "\n")))
}

type TextDecoder struct {
	*TextFormat
	stored, wanted *arrow.Schema
	buffer         []byte
}

// NewDecoder lets the only column of a table have any name.
func (x *TextFormat) NewDecoder(wanted *arrow.Schema) driver.Decoder {
	name := "value"
	if wanted.NumFields() == 1 {
		name = wanted.Field(0).Name
	}
	return &TextDecoder{TextFormat: x, stored: driver.TextSchema([]string{name}), wanted: wanted, buffer: make([]byte, 256<<10)}
}

func (d *TextDecoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	wanted, _, err := driver.MatchColumns(p.File, d.stored, d.wanted)
	if err != nil {
		return driver.Tally{}, err
	}
	if p.Limit != driver.ToEnd {
		p.File = p.UpTo(p.Limit + int64(2*len(d.buffer)))
	}
	s, err := p.Open(ctx, p.Start)
	if err != nil {
		return driver.Tally{}, err
	}
	defer s.Close()
	lines, values := d.NewLines(s, p.Start), array.NewStringBuilder(memory.DefaultAllocator)
	flush := func() error {
		column := values.NewArray()
		return driver.EmitAs(p.File, array.NewRecordBatch(d.stored, []arrow.Array{column}, int64(column.Len())), wanted, s.BytesRead(), emit)
	}
	var rows int64
	for (p.Limit == driver.ToEnd || lines.end < p.Limit) && lines.Scan() && lines.Err() == nil {
		line, top := lines.Bytes(), p.Start == 0 && rows == 0
		if top {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		// A NUL so early means UTF-16 or binary content.
		if rows++; !utf8.Valid(line) || top && bytes.IndexByte(line, 0) >= 0 {
			return driver.Tally{}, notText(ctx, p, rows)
		}
		if values.BinaryBuilder.Append(line); values.Len() == textBatchRows || values.DataLen() >= textBatchBytes {
			if err := flush(); err != nil {
				return driver.Tally{}, err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return driver.Tally{}, d.scanError(p, rows+1, err)
	}
	if values.Len() > 0 {
		err = flush()
	}
	return driver.Tally{End: lines.end, Progress: textrows.Progress{Lines: rows, Rows: rows}}, err
}

func notText(ctx context.Context, p driver.Piece, line int64) error {
	if format, what := p.LooksLike(ctx); !p.Compressed() && what != "" && !driver.IsTextFormat(format) {
		return p.OtherFormat("text", what)
	}
	return &badrow.RowError{File: p.Location, Line: line, Reason: "the bytes are not valid text; set the option encoding to that of the file"}
}

func (d *TextDecoder) scanError(p driver.Piece, line int64, err error) error {
	switch {
	case !errors.Is(err, bufio.ErrTooLong):
		return p.Failed(err)
	case d.whole:
		return tooLargeForRow(p.File)
	}
	return &badrow.RowError{File: p.Location, Line: line, Reason: fmt.Sprintf("the line is longer than %d MiB; check the option lineSep", maxTextLineBytes>>20)}
}

func tooLargeForRow(f driver.File) error {
	return f.Invalid(fmt.Sprintf("a file that becomes one row can have at most %d MiB", maxWholeFileBytes>>20))
}

// textLines is a Scanner that knows how far it has come.
type textLines struct {
	*bufio.Scanner
	separator []byte
	whole     bool
	most      int   // bytes in a line
	end       int64 // of the last line
	searched  int   // bytes of the next line in which no separator starts
}

func (d *TextDecoder) NewLines(r io.Reader, start int64) *textLines {
	if d.encoding != nil {
		r = driver.ToUTF8(r, d.encoding)
	}
	l := &textLines{Scanner: bufio.NewScanner(r), separator: []byte(d.LineSep), whole: d.whole, most: maxTextLineBytes, end: start}
	if d.whole {
		l.most = maxWholeFileBytes
	}
	l.Buffer(d.buffer, l.most+len(l.separator)+len("\r\n"))
	l.Split(l.split)
	return l
}

func (l *textLines) split(data []byte, atEOF bool) (int, []byte, error) {
	length, separator := l.find(data, atEOF)
	switch {
	case length < 0 && !atEOF:
		l.searched = max(len(data)-len(l.separator)-1, 0)
		return 0, nil, nil
	case length < 0 && len(data) == 0 && !l.whole:
		return 0, nil, nil
	case length < 0:
		length = len(data)
	}
	if length > l.most {
		return 0, nil, bufio.ErrTooLong
	}
	l.searched, l.end = 0, l.end+int64(length+separator)
	if l.whole {
		return length, data, bufio.ErrFinalToken
	}
	return length + separator, data[:length], nil
}

// lineEnd is bytes.IndexAny for CR and LF, several times faster.
func lineEnd(text []byte) int {
	const step = 256 // so that a file of CRs is not searched to its end for each line
	for from := 0; from < len(text); from += step {
		part := text[from:min(from+step, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		} else if lf >= 0 {
			return from + lf
		}
	}
	return -1
}

// find returns the lengths of the first line and of its end, or -1 if none is certain.
func (l *textLines) find(data []byte, atEOF bool) (length, separator int) {
	if l.whole {
		return -1, 0
	}
	rest := data[l.searched:]
	if len(l.separator) > 0 {
		if i := bytes.Index(rest, l.separator); i >= 0 {
			return l.searched + i, len(l.separator)
		}
		return -1, 0
	}
	switch i := lineEnd(rest); {
	case i < 0, rest[i] == '\r' && i == len(rest)-1 && !atEOF:
		return -1, 0
	case bytes.HasPrefix(rest[i:], []byte("\r\n")):
		return l.searched + i, 2
	default:
		return l.searched + i, 1
	}
}
