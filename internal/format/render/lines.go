package render

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
)

const (
	flushBytes = 64 << 10
	// chunkCells is about how many values are printed before they are joined, so that they stay in the cache.
	chunkCells = 8192
	// Short texts are moved as blocks of a fixed size, which is faster than a call of copy.
	blockBytes = 16
	// slack is how far past its end a text may be read or written for that.
	slack = 2 * blockBytes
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
	w, lead, size := l.workspace(), l.lead(), max(chunkCells/len(l.columns), 64)
	defer l.scratch.Put(w)
	before := len(dst)
	for start := 0; start < rows; start += size {
		for c, column := range batch.Columns() {
			f := &w.fields[c]
			if f.cells = w.plain[c].printed(column, start, min(start+size, rows), l.columns[c].null); len(w.plain[c].text) <= math.MaxInt32 {
				f.cells = w.dressed[c].dressed(f.cells, &l.columns[c].dress, column, start)
			}
			if max(len(w.plain[c].text), len(w.dressed[c].text)) > math.MaxInt32 {
				return nil, fmt.Errorf("the values of column %q are too large to write as text; use the Arrow format", batch.ColumnName(c))
			}
		}
		dst = join(append(dst, lead...), w.fields)
		dst = dst[:len(dst)-len(lead)] // of a line that has not come
		if start == 0 {
			dst = slices.Grow(dst, min((len(dst)-before)*9/8*(rows/size), exec.BatchBytes))
		}
	}
	return dst, nil
}

// join appends each row's fields in turn. Their bounds must ascend, as those of a valid array do.
func join(dst []byte, fields []field) []byte {
	rows, size := len(fields[0].bounds)-1, 0
	for _, f := range fields {
		size += int(f.bounds[rows]-f.bounds[0]) + rows*len(f.after)
	}
	dst = slices.Grow(dst, size+slack)[:len(dst)+size]
	// Checks of bounds would double the time. No pointer passes the slack.
	out := unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst)-size)
	for row := range rows {
		for c := range fields {
			f := &fields[c]
			bounds := (*[2]int32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(f.bounds)), 4*row))
			text, length := unsafe.Add(unsafe.Pointer(unsafe.SliceData(f.text)), bounds[0]), int(bounds[1]-bounds[0])
			if length <= slack {
				*(*block)(out), *(*block)(unsafe.Add(out, blockBytes)) = *(*block)(text), *(*block)(unsafe.Add(text, blockBytes))
			} else {
				copy(unsafe.Slice((*byte)(out), length), f.at(row))
			}
			if out = unsafe.Add(out, length); len(f.after) <= blockBytes {
				*(*block)(out) = f.afterBlock
			} else {
				copy(unsafe.Slice((*byte)(out), len(f.after)), f.after)
			}
			out = unsafe.Add(out, len(f.after))
		}
	}
	return dst
}

// lineWriter writes one line for each row.
type lineWriter struct {
	w      io.Writer
	lines  *Lines
	buf    []byte
	prompt bool // see Options
}

func (l *lineWriter) Write(batch arrow.RecordBatch) (err error) {
	if l.buf, err = l.lines.Append(l.buf, batch); err != nil || len(l.buf) < flushBytes && !l.prompt {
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
