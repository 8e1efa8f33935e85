package csvread

import (
	"fmt"
	"io"
	"slices"

	"github.com/segmentio/asm/utf8"

	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/format/csv/csvscan"
)

// overreadBytes is read past a limit, in the hope of finishing the last record.
const overreadBytes = 4 << 10

// block is a window on the source that starts at a record boundary, with the
// index of its fields. It ends with an unfinished record, which the next
// window starts with.
type block struct {
	dialect Dialect
	src     io.Reader
	size    int // bytes to read at a time
	spare   int // bytes to keep free in buf, besides as many again as the text
	eof     bool

	buf   []byte // the text, then room for unescaped values
	held  int    // bytes of buf that came from the source
	text  []byte // what index describes: at the end of the source, always whole lines
	index csvscan.Index
	found int  // entries of index.FieldEnds that the scan made; padRow adds more
	valid bool // all whole records of text are UTF-8

	offset int64 // bytes before text
	lines  int64 // line ends before text
	at     cursor

	// counted remembers a count of line ends, so that asking for the lines of
	// many records in order takes one pass.
	counted struct{ upTo, lines int }
}

// cursor is the place of a record in a block.
type cursor struct {
	start  uint32 // its first byte
	field  uint32 // its first entry in index.FieldEnds
	record int    // its entry in index.RecordEnds
}

// row is all that is needed to find the fields of a record.
type row struct{ start, field uint32 }

// record is a whole record in a block.
type record struct {
	row
	end    uint32 // its line end
	fields int
}

// reset starts on a new source, keeping the memory. d is resolved.
func (b *block) reset(src io.Reader, d Dialect, size, spare int) {
	*b = block{dialect: d, src: src, size: size, spare: spare, buf: b.buf, index: b.index}
	b.index.Scan(nil, d.syntax())
}

// more reports whether the cursor is at a whole record.
func (b *block) more() bool { return b.at.record < len(b.index.RecordEnds) }

// position returns the offset of the cursor in the source.
func (b *block) position() int64 { return b.offset + int64(min(int(b.at.start), b.held)) }

// next returns the record at the cursor and moves past it.
func (b *block) next() record {
	end := b.index.RecordEnds[b.at.record]
	ends := b.index.FieldEnds[b.at.field:]
	fields := 1
	for ends[fields-1] != end {
		fields++
	}
	rec := record{row{b.at.start, b.at.field}, end, fields}
	b.at = cursor{uint32(csvscan.NextLine(b.text, int(end))), b.at.field + uint32(fields), b.at.record + 1}
	return rec
}

// recordOf returns the record that r was made from.
func (b *block) recordOf(r row) record {
	i, _ := slices.BinarySearch(b.index.RecordEnds, r.start)
	end := b.index.RecordEnds[i]
	return record{r, end, slices.Index(b.index.FieldEnds[r.field:], end) + 1}
}

func (b *block) raw(rec record) []byte { return b.text[rec.start:rec.end] }

// bounds returns where field i of r lies, quotes and spaces included.
func (b *block) bounds(r row, i int) (start, end uint32) {
	ends := b.index.FieldEnds[r.field:]
	if i == 0 {
		return r.start, ends[0]
	}
	return min(ends[i-1]+uint32(len(b.dialect.Separator)), ends[i]), ends[i]
}

// trimmed is bounds without the spaces that are not data.
func (b *block) trimmed(r row, i int) (start, end uint32) {
	start, end = b.bounds(r, i)
	return b.dialect.trim(b.text, start, end)
}

// value returns the text of field i of r. If text follows the closing quote, it
// returns the field as written and false.
func (b *block) value(r row, i int) (string, bool) {
	start, end := b.trimmed(r, i)
	field := b.text[start:end]
	if b.isVerbatim(start, end) {
		return string(field), true
	}
	if value, ok := b.dialect.unquote(nil, field); ok {
		return string(value), true
	}
	return string(field), false
}

// isVerbatim reports whether a trimmed field is its own value.
func (b *block) isVerbatim(start, end uint32) bool {
	return !b.dialect.isQuoted(b.text[start:end]) && !b.dialect.Backslash
}

// lineAt returns the number of the line that holds text[i].
func (b *block) lineAt(i uint32) int64 {
	c := &b.counted
	if int(i) < c.upTo {
		c.upTo, c.lines = 0, 0
	}
	c.lines += csvscan.CountLines(b.text[c.upTo:i])
	c.upTo = int(i)
	return b.lines + int64(c.lines) + 1
}

// linesRead returns the number of lines before the cursor.
func (b *block) linesRead() int64 {
	return b.lines + int64(b.index.Lines-csvscan.CountLines(b.text[b.at.start:]))
}

// advance moves the window to the cursor and reads until it holds a whole
// record, or returns io.EOF. It avoids reading far past the offset limit.
func (b *block) advance(limit int64) error {
	b.offset, b.lines = b.position(), b.linesRead()
	b.held = copy(b.buf, b.buf[min(int(b.at.start), b.held):b.held])
	b.at, b.counted.upTo, b.counted.lines = cursor{}, 0, 0
	want := int(min(int64(b.size)-overreadBytes, limit-b.offset) + overreadBytes)
	for {
		// Doubling keeps the rescans of a long record linear.
		want = max(want, min(2*b.held, b.dialect.MaxRecordBytes+len("\r\n")), b.held+1)
		err := b.read(want)
		b.scan()
		switch {
		case err != nil:
			return err
		case b.more():
			return nil
		case b.held == 0:
			return io.EOF
		}
		if bad := b.checkUnfinished(); bad != nil {
			return bad
		}
	}
}

// read makes buf hold want bytes, or all that are left.
func (b *block) read(want int) error {
	if need := 2*(want+1) + b.spare; len(b.buf) < need {
		b.buf = slices.Grow(b.buf[:b.held], need-b.held)[:need]
	}
	// Not io.ReadFull: a truncated source's own io.ErrUnexpectedEOF must not pass for the end.
	for b.held < want && !b.eof {
		n, err := b.src.Read(b.buf[b.held:want])
		b.held += n
		if err == io.EOF {
			b.eof = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (b *block) scan() {
	b.text = b.buf[:b.held]
	if b.held > 0 {
		switch last := b.text[b.held-1]; {
		case !b.eof && last == '\r':
			b.text = b.text[:b.held-1] // it may be half of a CRLF
		case b.eof && last != '\n' && (last != '\r' || b.dialect.Backslash):
			b.text = append(b.text, '\n')
		}
	}
	b.index.Scan(b.text, b.dialect.syntax())
	b.found = len(b.index.FieldEnds)
	ends := b.index.RecordEnds
	b.valid = b.index.ASCII || len(ends) == 0 || utf8.Valid(b.text[:ends[len(ends)-1]+1])
}

// checkUnfinished refuses a block-filling record that more input cannot mend.
func (b *block) checkUnfinished() *RecordError {
	ends := b.index.FieldEnds
	rec := record{end: uint32(len(b.text)), fields: len(ends) + 1}
	bad := b.checkLimits(rec)
	if bad == nil && b.eof && !b.index.InQuotes {
		return b.recordError(0, excerpt(b.text[:b.held]), reasonLastEscape)
	}
	if !b.index.InQuotes || rec.fields > b.dialect.MaxColumns || bad == nil && !b.eof {
		return bad
	}
	var open uint32
	if len(ends) > 0 {
		open = ends[len(ends)-1]
	}
	reason := reasonUnclosed
	if !b.eof {
		reason = fmt.Sprintf("a quote opens on this line and is not closed within %d bytes, the limit on a record", b.dialect.MaxRecordBytes)
	}
	bad = b.recordError(0, excerpt(b.text[:b.held]), reason)
	bad.Line, bad.Unclosed = b.lineAt(open), true
	return bad
}

func (b *block) checkLimits(rec record) *RecordError {
	var reason string
	switch d := &b.dialect; {
	case rec.fields > d.MaxColumns:
		reason = fmt.Sprintf("the record has more than %d fields, the limit set by maxColumns", d.MaxColumns)
	case int(rec.end-rec.start) > d.MaxRecordBytes:
		reason = fmt.Sprintf("the record is longer than the limit of %d bytes", d.MaxRecordBytes)
	default:
		return nil
	}
	return b.recordError(rec.start, excerpt(b.raw(rec)), reason)
}

// recordError blames the whole of the record that starts at an offset in the block.
func (b *block) recordError(start uint32, text, reason string) *RecordError {
	return &RecordError{RowError: badrow.RowError{Line: b.lineAt(start), Record: text, Reason: reason}, Offset: b.offset + int64(start), Field: -1}
}

// checkEncoding refuses a record that is not UTF-8.
func (b *block) checkEncoding(rec record) *RecordError {
	if b.valid || utf8.Valid(b.raw(rec)) {
		return nil
	}
	for i := range rec.fields {
		if start, end := b.bounds(rec.row, i); !utf8.Valid(b.text[start:end]) {
			return b.rowError(rec.row, i, reasonEncoding)
		}
	}
	return b.rowError(rec.row, -1, reasonEncoding)
}

// rowError blames a field of r, or with -1 all of it.
func (b *block) rowError(r row, field int, reason string) *RecordError {
	e := b.recordError(r.start, string(b.raw(b.recordOf(r))), reason)
	if e.Field = field; field >= 0 {
		e.Value, _ = b.value(r, field)
	}
	return e
}
