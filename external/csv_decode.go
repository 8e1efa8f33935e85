package external

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/csvread"
)

// A csvDecoder keeps its reader's buffers from one piece to the next.
type csvDecoder struct {
	*csvFormat
	schema  *arrow.Schema
	columns []string
	reader  csvread.Reader
}

func (c *csvFormat) newDecoder(schema *arrow.Schema) decoder {
	schema = c.readable(schema)
	return &csvDecoder{csvFormat: c, schema: schema, columns: columnNames(schema)}
}

func (d *csvDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	if p.limit != toEnd && p.start >= p.limit { // a row that began earlier covers the whole piece
		return tally{end: p.start}, nil
	}
	f, err := d.enter(ctx, p)
	if err != nil {
		return tally{}, err
	}
	defer f.close()
	if len(f.Names) == 0 {
		return tally{notices: []string{"the file " + d.emptiness()}}, nil
	}
	t := tally{end: p.start}
	if p.start == 0 {
		t = tally{end: f.Offset, lines: f.Lines}
	}
	if p.start == 0 && p.index == 0 {
		t.notices = append(d.headNotices(f.Layout), d.doubts(f.Layout)...)
	}
	limit := p.limit
	if limit != toEnd {
		limit = max(limit-t.end, 1) // only a sample's limit can lie within the header
	}
	schema, targets := leaveUnfilled(d.schema, f.Targets)
	f.Targets = targets
	err = d.reader.Reset(f.rows, limit, csvread.Config{
		Dialect: f.Dialect, Schema: schema, Targets: targets,
		NullValue: d.nullValue, EmptyValue: d.emptyValue, Format: d.values, Mode: d.mode,
		OnBad: rejecter(p, t.lines),
	})
	if err != nil {
		return tally{}, &contentError{file: p.Location, reason: err.Error()}
	}
	return d.drain(p, f, t, emit)
}

// rejecter reports the bad rows of p, which start after some lines.
func rejecter(p piece, lines int64) func(*csvread.RowError) error {
	if p.rejects == nil {
		return nil
	}
	return func(bad *csvread.RowError) error {
		return p.reject(BadRecord{Line: lines + bad.Line, Record: bad.Record, Reason: rowError(p, bad, 0, "").fault(), Dropped: bad.Dropped})
	}
}

// overrunBytes allows for what the reader buffers beyond the end of a piece.
const overrunBytes = 1 << 20

// enter opens p at its first row.
func (d *csvDecoder) enter(ctx context.Context, p piece) (*csvFile, error) {
	if p.limit != toEnd {
		p.file = p.upTo(p.limit + overrunBytes)
	}
	if p.start == 0 {
		return d.open(ctx, p.file, d.columns)
	}
	layout, err := d.readLayout(ctx, p.file, d.columns)
	if err != nil {
		return nil, err
	}
	s, err := p.open(ctx, p.start)
	if err != nil {
		return nil, err
	}
	return &csvFile{Layout: layout, stream: s, rows: s}, nil
}

// drain emits the reader's batches and adds its counts to t, which covers what precedes the rows.
func (d *csvDecoder) drain(p piece, f *csvFile, t tally, emit emitFunc) (tally, error) {
	totals, headerAgain := false, false
	for {
		batch, err := d.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if bad, ok := errors.AsType[*csvread.RowError](err); ok {
			line := t.lines + bad.Line
			first := p.start == 0 && len(f.Rows) > 0 && f.Rows[0].Line == line
			return tally{}, rowError(p, bad, line, d.hint(bad, first, len(f.Targets)))
		}
		if err != nil {
			return tally{}, fmt.Errorf("read %s: %w", p.Location, err)
		}
		totals = endsWithTotals(batch, f.Targets)
		headerAgain = headerAgain || d.values.Inferred && repeatsHeader(batch, f.Layout)
		if err := emit(batch, f.stored.read); err != nil {
			return tally{}, err
		}
	}
	if headerAgain {
		t.notices = append(t.notices, "a row repeats the header, and was read as data")
	}
	if totals && p.limit == toEnd {
		t.notices = append(t.notices, "the last row looks like totals, and was read as data")
	}
	read := d.reader.Progress()
	t.end, t.lines = t.end+read.Bytes, t.lines+read.Lines
	t.rows, t.dropped, t.nulled, t.blank = read.Rows, read.Dropped, read.Nulled, read.BareSeparatorRows
	if len(f.Targets) == 1 {
		t.maybeNull = read.BlankLines
	}
	return t, nil
}

func rowError(p piece, bad *csvread.RowError, line int64, hint string) *RowError {
	e := &RowError{File: p.Location, Line: line, Column: bad.Column, Value: bad.Value, Type: bad.Type, Reason: bad.Reason}
	if hint != "" && e.Reason != "" {
		e.Reason += "; " + hint
	} else if hint != "" {
		e.Reason = hint
	}
	return e
}
