package render

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
)

const (
	flushBytes = 64 << 10
	// chunkCells is about how many values are printed before they are joined, so that they stay in the cache.
	chunkCells = 4096
	// Short texts are moved as blocks of a fixed size, which is faster than a call of copy.
	blockBytes = 16
)

type block = [blockBytes]byte

// Lines makes a line of each row, a column at a time. It is safe for concurrent use.
type Lines struct {
	start, end string
	columns    []lineColumn
	// asJSON tells which types of column are written as JSON.
	asJSON  func(arrow.Type) bool
	scratch sync.Pool // of *workspace
}

type lineColumn struct {
	before string
	dress
}

func (l *Lines) add(before string, d dress) { l.columns = append(l.columns, lineColumn{before, d}) }

// comma is the separator that goes before item n of a sequence.
func comma(n int) string { return ","[:min(n, 1)] }

// A workspace is the memory for one chunk after another.
type workspace struct {
	plain, dressed []cells
	fields         []field
}

// A field is a column's cells, and what follows each.
type field struct {
	cells
	after      string
	afterBlock block
}

func (l *Lines) workspace() *workspace {
	if w, ok := l.scratch.Get().(*workspace); ok {
		return w
	}
	w := &workspace{make([]cells, len(l.columns)), make([]cells, len(l.columns)), make([]field, len(l.columns))}
	for c := range w.fields {
		f := &w.fields[c]
		if f.after = l.end + l.lead(); c+1 < len(l.columns) {
			f.after = l.columns[c+1].before
		}
		copy(f.afterBlock[:], f.after)
	}
	return w
}

// lead is all that comes before a line's first value.
func (l *Lines) lead() string { return l.start + l.columns[0].before }

// Append appends the lines of a batch.
func (l *Lines) Append(dst []byte, batch arrow.RecordBatch) ([]byte, error) {
	rows := int(batch.NumRows())
	if len(l.columns) == 0 {
		return append(dst, strings.Repeat(l.start+l.end, rows)...), nil
	}
	if err := checkUTF8(batch, l.asJSON); err != nil {
		return nil, err
	}
	w, lead, size := l.workspace(), l.lead(), max(chunkCells/len(l.columns), 16)
	defer l.scratch.Put(w)
	for start := 0; start < rows; start += size {
		for c, column := range batch.Columns() {
			f := &w.fields[c]
			if f.cells = w.plain[c].printed(column, start, min(start+size, rows)); len(w.plain[c].text) <= math.MaxInt32 {
				f.cells = w.dressed[c].dressed(f.cells, &l.columns[c].dress, column, start)
			}
			if max(len(w.plain[c].text), len(w.dressed[c].text)) > math.MaxInt32 {
				return nil, fmt.Errorf("the values of column %q are too large to write as text; use the Arrow format", batch.ColumnName(c))
			}
		}
		dst = join(append(dst, lead...), w.fields)
		dst = dst[:len(dst)-len(lead)] // of a line that has not come
	}
	return dst, nil
}

// join appends each row's fields in turn.
func join(dst []byte, fields []field) []byte {
	rows, size := len(fields[0].bounds)-1, 0
	for _, f := range fields {
		size += int(f.bounds[rows]-f.bounds[0]) + rows*len(f.after)
	}
	at, out := len(dst), slices.Grow(dst, size+2*blockBytes)[:len(dst)+size+2*blockBytes]
	for row := range rows {
		for c := range fields {
			f := &fields[c]
			start, end := int(f.bounds[row]), int(f.bounds[row+1])
			if end-start <= 2*blockBytes && start+2*blockBytes <= len(f.text) {
				to, from := (*[2 * blockBytes]byte)(out[at:]), (*[2 * blockBytes]byte)(f.text[start:])
				*(*block)(to[:]), *(*block)(to[blockBytes:]) = *(*block)(from[:]), *(*block)(from[blockBytes:])
			} else {
				copy(out[at:], f.text[start:end])
			}
			if at += end - start; len(f.after) <= blockBytes {
				*(*block)(out[at:]) = f.afterBlock
			} else {
				copy(out[at:], f.after)
			}
			at += len(f.after)
		}
	}
	return out[:at]
}

// lineWriter writes one line for each row.
type lineWriter struct {
	w     io.Writer
	lines *Lines
	buf   []byte
}

func (l *lineWriter) Write(batch arrow.RecordBatch) (err error) {
	if l.buf, err = l.lines.Append(l.buf, batch); err != nil || len(l.buf) < flushBytes {
		return err
	}
	return l.flush()
}

func (l *lineWriter) writeAll(ctx context.Context, src exec.Source) error {
	spare := sync.Pool{New: func() any { return new([]byte) }}
	format := func(batch arrow.RecordBatch) (text *[]byte, _ int64, err error) {
		text = spare.Get().(*[]byte)
		*text, err = l.lines.Append((*text)[:0], batch)
		return text, int64(cap(*text)), err
	}
	for text, err := range exec.Ordered(ctx, src, exec.Form{Transient: true}, 0, format) {
		if err == nil {
			err = l.writeText(*text)
		}
		if err != nil {
			return err
		}
		spare.Put(text)
	}
	return l.flush()
}

// writeText holds back only what is short.
func (l *lineWriter) writeText(text []byte) error {
	if len(l.buf)+len(text) < flushBytes {
		l.buf = append(l.buf, text...)
		return nil
	}
	if len(l.buf) > 0 {
		if err := l.flush(); err != nil {
			return err
		}
	}
	_, err := l.w.Write(text)
	return err
}

func (l *lineWriter) Close() error { return l.flush() }

func (l *lineWriter) flush() error {
	_, err := l.w.Write(l.buf)
	l.buf = l.buf[:0]
	return err
}
