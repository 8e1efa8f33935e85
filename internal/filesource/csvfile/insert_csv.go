package csvfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/transform"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
)

// csvChunkBytes is more than the top of a file from which its layout is worked out.
const csvChunkBytes = 1 << 20

// A csvEncoder writes a chunk of rows only after the source's own decoder has
// read the same values from it. So no option can make it store a wrong one.
type csvEncoder struct {
	reader   csvFormat // the options under which the next chunk must read back
	dialect  csvread.Dialect
	columns  *arrow.Schema
	spellers []speller
	out      io.Writer

	text    []byte  // the lines above the rows, then the chunk
	head    int     // the length of those lines
	values  [][]any // the chunk's, by column
	written int64   // rows before the chunk
}

func (c *csvFormat) NewEncoder(ctx context.Context, w io.Writer, columns *arrow.Schema, sibling *driver.File) (driver.Encoder, error) {
	e := &csvEncoder{reader: *c, dialect: c.layout.Dialect, columns: columns, out: w, values: make([][]any, columns.NumFields())}
	e.reader.Mode = csvread.FailFast
	if e.dialect.Separator == "" && sibling != nil {
		layout, err := c.readLayout(ctx, *sibling, driver.ColumnNames(columns))
		if err != nil {
			return nil, err
		}
		e.dialect.Separator = layout.Dialect.Separator
	}
	e.dialect.Separator = cmp.Or(e.dialect.Separator, ",")
	if c.Encoding != nil {
		e.out = transform.NewWriter(w, c.Encoding.NewEncoder())
	}
	for _, column := range columns.Fields() {
		spell, err := newSpeller(column.Type, c.Values)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Name, err)
		}
		e.spellers = append(e.spellers, spell)
	}
	e.text = bytes.Repeat([]byte("\n"), c.layout.SkipRows)
	if c.layout.Header == csvhead.Present {
		for i, name := range driver.ColumnNames(columns) {
			e.separate(i)
			e.appendField(name)
		}
		e.text = append(e.text, '\n')
	}
	e.head = len(e.text)
	return e, nil
}

func (e *csvEncoder) Write(ctx context.Context, batch arrow.RecordBatch) error {
	for row := range int(batch.NumRows()) {
		for i, column := range batch.Columns() {
			value := arrays.Value(column, row)
			e.values[i] = append(e.values[i], value)
			e.separate(i)
			switch {
			case value != nil:
				e.appendField(e.spellers[i](value))
			case e.dialect.Backslash, e.reader.nullValue == csvread.NullEscape: // other readers take it for null only if it is bare
				e.text = append(e.text, csvread.NullEscape...)
			case e.reader.nullValue != "":
				e.appendField(e.reader.nullValue)
			case i == 0 && !slices.ContainsFunc(batch.Columns(), func(c arrow.Array) bool { return c.IsValid(row) }):
				e.appendField("") // a line of nothing but separators may be skipped
			}
		}
		if e.text = append(e.text, '\n'); len(e.text)-e.head >= csvChunkBytes {
			if err := e.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *csvEncoder) separate(field int) {
	if field > 0 {
		e.text = append(e.text, e.dialect.Separator...)
	}
}

func (e *csvEncoder) appendField(text string) {
	if e.dialect.Backslash {
		e.text = e.dialect.AppendEscaped(e.text, text)
		return
	}
	quote, escape := e.dialect.Quote, cmp.Or(e.dialect.Escape, e.dialect.Quote)
	if quote == 0 || !e.needsQuotes(text) {
		e.text = append(e.text, text...)
		return
	}
	e.text = append(e.text, quote)
	for _, b := range []byte(text) {
		if b == quote || b == escape {
			e.text = append(e.text, escape)
		}
		e.text = append(e.text, b)
	}
	e.text = append(e.text, quote)
}

// needsQuotes covers every separator that a reader might detect, and what it drops from a bare field.
func (e *csvEncoder) needsQuotes(text string) bool {
	return text == "" || text[0] == e.dialect.Comment || strings.IndexByte(text, e.dialect.Quote) >= 0 ||
		strings.ContainsAny(text, ",;|\t\x01\r\n\\\uFEFF") || strings.ContainsAny(text, e.dialect.Separator) ||
		text[0] == ' ' || text[len(text)-1] == ' '
}

func (e *csvEncoder) flush(ctx context.Context) error {
	if len(e.values[0]) == 0 {
		return nil
	}
	if err := e.readBack(ctx); err != nil {
		return err
	}
	from := e.head
	if e.written == 0 {
		from = 0
	}
	if _, err := e.out.Write(e.text[from:]); err != nil {
		return err
	}
	e.text, e.written = e.text[:e.head], e.written+int64(len(e.values[0]))
	for i := range e.values {
		e.values[i] = e.values[i][:0]
	}
	// The top of the file has settled these.
	e.reader.layout.Dialect.Separator = e.dialect.Separator
	if e.reader.layout.Header == csvhead.Unstated {
		e.reader.layout.Header = csvhead.Absent
	}
	return nil
}

func (e *csvEncoder) Finish(ctx context.Context) error {
	if err := e.flush(ctx); err != nil {
		return err
	}
	if encoding, ok := e.out.(*transform.Writer); ok {
		return encoding.Close()
	}
	return nil
}

// readBack reads the chunk as a file of its own, and compares the values.
func (e *csvEncoder) readBack(ctx context.Context) (err error) {
	chunk := driver.File{Fetched: e.text}
	if e.reader.Encoding != nil {
		if chunk.Fetched, err = e.reader.Encoding.NewEncoder().Bytes(e.text); err != nil {
			return errors.New("a value has a character that the table's encoding lacks")
		}
	}
	chunk.Size = int64(len(chunk.Fetched))
	read, rows := 0, len(e.values[0])
	_, err = e.reader.NewDecoder(e.columns).Decode(ctx, driver.Piece{File: chunk, Limit: driver.ToEnd}, func(batch arrow.RecordBatch, _ int64) error {
		for row := range min(int(batch.NumRows()), rows-read) {
			for i, column := range batch.Columns() {
				if got := arrays.Value(column, row); arrays.Compare(got, e.values[i][read+row]) != 0 {
					return e.altered(read+row, i, got)
				}
			}
		}
		read += int(batch.NumRows())
		return nil
	})
	const refusal = "the rows would not read back from CSV with the table's options"
	if bad, ok := errors.AsType[*driver.RowError](err); ok {
		return fmt.Errorf("%s%s", refusal, strings.TrimPrefix(bad.Error(), fmt.Sprintf("%s, line %d", bad.File, bad.Line)))
	} else if bad, ok := errors.AsType[*driver.ContentError](err); ok {
		return fmt.Errorf("%s: %s", refusal, bad.Reason)
	} else if err == nil && read != rows {
		return fmt.Errorf("%s: %d rows would be read as %d", refusal, rows, read)
	}
	return err
}

func (e *csvEncoder) altered(row, column int, got any) error {
	show := func(value any) string {
		if value == nil {
			return "null"
		}
		exact, _ := newSpeller(e.columns.Field(column).Type, defaultSpelling)
		return fmt.Sprintf("%.80q", exact(value))
	}
	advice := ""
	if got == nil {
		advice = "; set nullValue to a text that is not among the values"
	}
	name := e.columns.Field(column).Name
	return &arrays.RowError{Row: e.written + int64(row) + 1, Column: name,
		Err: fmt.Errorf("column %q: %s would read back from CSV as %s with the table's options%s", name, show(e.values[column][row]), show(got), advice)}
}
