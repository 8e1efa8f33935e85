package filesource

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
)

const (
	maxTextLineBytes  = 16 << 20
	maxWholeFileBytes = 256 << 20
	// A batch of lines ends at whichever comes first.
	textBatchRows, textBatchBytes = 8192, 4 << 20
)

// textFormat is the format "text" with its options.
type textFormat struct {
	statedTypes
	whole    bool
	lineSep  string            // empty for CR, CRLF or LF
	encoding encoding.Encoding // nil for UTF-8
}

func newTextFormat() format { return &textFormat{} }

func (x *textFormat) options() []option {
	return []option{
		{"wholeText", setBool(&x.whole)},
		{"encoding/charset", setEncoding(&x.encoding)},
		{"lineSep", func(value string) error {
			if x.lineSep = value; value == "" || len(value) > 64 || !utf8.ValidString(value) {
				return errors.New("use text of 1 to 64 bytes")
			}
			return nil
		}},
	}
}

func (x *textFormat) distrustingTypes() format { return x }

func lineColumn(name string) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
}

func (x *textFormat) schema(context.Context, []file, evidence) (*arrow.Schema, error) {
	return lineColumn("value"), nil
}

func (x *textFormat) cut(ctx context.Context, f file, _ *arrow.Schema, offset int64) (int64, error) {
	if x.whole || x.encoding != nil || f.decompressor() != nil {
		return 0, nil
	}
	return cutAfter(ctx, f, offset, []byte(cmp.Or(x.lineSep, "\n")))
}

type textDecoder struct {
	*textFormat
	stored, wanted *arrow.Schema
	buffer         []byte
}

// newDecoder lets the only column of a table have any name.
func (x *textFormat) newDecoder(wanted *arrow.Schema) decoder {
	name := "value"
	if wanted.NumFields() == 1 {
		name = wanted.Field(0).Name
	}
	return &textDecoder{textFormat: x, stored: lineColumn(name), wanted: wanted, buffer: make([]byte, 256<<10)}
}

func (d *textDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	wanted, _, err := matchColumns(p.file, d.stored, d.wanted)
	if err != nil {
		return tally{}, err
	}
	if p.limit != toEnd {
		p.file = p.upTo(p.limit + int64(2*len(d.buffer)))
	}
	s, err := p.open(ctx, p.start)
	if err != nil {
		return tally{}, err
	}
	defer s.close()
	lines, values := d.newLines(s, p.start), array.NewStringBuilder(memory.DefaultAllocator)
	flush := func() error {
		column := values.NewArray()
		return emitAs(p.file, array.NewRecordBatch(d.stored, []arrow.Array{column}, int64(column.Len())), wanted, s.stored.read, emit)
	}
	var rows int64
	for (p.limit == toEnd || lines.end < p.limit) && lines.Scan() && lines.Err() == nil {
		line, top := lines.Bytes(), p.start == 0 && rows == 0
		if top {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		// A NUL so early means UTF-16 or binary content.
		if rows++; !utf8.Valid(line) || top && bytes.IndexByte(line, 0) >= 0 {
			return tally{}, notText(ctx, p, rows)
		}
		if values.BinaryBuilder.Append(line); values.Len() == textBatchRows || values.DataLen() >= textBatchBytes {
			if err := flush(); err != nil {
				return tally{}, err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return tally{}, d.scanError(p, rows+1, err)
	}
	if values.Len() > 0 {
		err = flush()
	}
	return tally{end: lines.end, lines: rows, rows: rows}, err
}

func notText(ctx context.Context, p piece, line int64) error {
	if format, what := p.looksLike(ctx); p.decompressor() == nil && what != "" && !isTextFormat(format) {
		return corrupt(p.Location, &contentError{file: p.Location, reason: "the format is text, but this looks like " + what})
	}
	return &RowError{File: p.Location, Line: line, Reason: "the bytes are not valid text; set the option encoding to that of the file"}
}

func (d *textDecoder) scanError(p piece, line int64, err error) error {
	switch {
	case !errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("read %s: %w", p.Location, err)
	case d.whole:
		return tooLargeForRow(p.file)
	}
	return &RowError{File: p.Location, Line: line, Reason: fmt.Sprintf("the line is longer than %d MiB; check the option lineSep", maxTextLineBytes>>20)}
}

func tooLargeForRow(f file) error {
	return &contentError{file: f.Location, reason: fmt.Sprintf("a file that becomes one row can have at most %d MiB", maxWholeFileBytes>>20)}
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

func (d *textDecoder) newLines(r io.Reader, start int64) *textLines {
	if d.encoding != nil {
		r = toUTF8(r, d.encoding)
	}
	l := &textLines{Scanner: bufio.NewScanner(r), separator: []byte(d.lineSep), whole: d.whole, most: maxTextLineBytes, end: start}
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
	switch i := bytes.IndexAny(rest, "\r\n"); {
	case i < 0, rest[i] == '\r' && i == len(rest)-1 && !atEOF:
		return -1, 0
	case bytes.HasPrefix(rest[i:], []byte("\r\n")):
		return l.searched + i, 2
	default:
		return l.searched + i, 1
	}
}
