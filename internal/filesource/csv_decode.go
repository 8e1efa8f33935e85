package filesource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
)

// A csvDecoder keeps its reader's buffers from one piece to the next.
type csvDecoder struct {
	*csvFormat
	schema  *arrow.Schema
	columns []string // those that fields may go to
	rescued int      // the place in schema of the option rescuedDataColumn, or -1
	reader  csvread.Reader
	notes   csvNotes
}

func (c *csvFormat) newDecoder(schema *arrow.Schema) decoder { return c.decoderFor(schema) }

func (c *csvFormat) decoderFor(schema *arrow.Schema) *csvDecoder {
	own := *c
	d := &csvDecoder{csvFormat: &own, schema: c.readable(schema), rescued: -1}
	d.columns, d.notes = columnNames(d.schema), csvNotes{csvFormat: &own, schema: d.schema}
	if i := indexFold(d.columns, c.rescuedColumn); c.rescuedColumn != "" && i >= 0 {
		d.columns, d.rescued, own.layout.KeepUnknown = slices.Delete(d.columns, i, i+1), i, true
	}
	return d
}

// checkRescued refuses a schema in which rescued values would be lost.
func (d *csvDecoder) checkRescued() error {
	if d.rescuedColumn == "" || isText(d.schema, d.rescued) && d.schema.Field(d.rescued).Nullable && len(d.columns) > 0 {
		return nil
	}
	return fmt.Errorf("rescuedDataColumn needs the table to have a string column %q that allows nulls, beside its others", d.rescuedColumn)
}

func isText(columns *arrow.Schema, column int) bool {
	return column >= 0 && columns.Field(column).Type.ID() == arrow.STRING
}

// config says how to read the rows of f, and makes its targets those of the batches.
func (d *csvDecoder) config(p piece, f *csvFile, lines int64) csvread.Config {
	cfg := csvread.Config{
		Dialect: f.Dialect, NullValue: d.nullValue, EmptyValue: d.emptyValue, Format: d.values,
		MaxChars: d.maxChars, Mode: d.mode, OnBad: rejecter(p, lines),
		KeepEmpty: d.keepEmpty, NULIsEmpty: d.nulIsEmpty, BlankRows: d.blankRows,
		MinSpare: f.MinSpare, MaxSpare: f.MaxSpare,
		// Databases write tabs without quotes, unless they are told to.
		RefuseQuotes: f.Dialect.Backslash && f.Dialect.Separator == "\t" && !d.quoteStated,
	}
	if d.anyTrailingSeparators {
		cfg.MinSpare, cfg.MaxSpare = 0, math.MaxInt
	}
	filled := f.Targets
	if d.rescued >= 0 {
		filled = append(slices.Clip(filled), d.rescued)
	}
	cfg.Schema, filled = leaveUnfilled(d.schema, filled)
	cfg.Targets = filled[:len(f.Targets)]
	if d.rescued >= 0 {
		cfg.Rescue = &csvread.Rescue{Column: filled[len(f.Targets)], Names: f.Names, File: p.Location.String()}
		if d.byPosition() {
			cfg.Rescue.Names = d.columns
		}
	}
	f.Targets = cfg.Targets
	return cfg
}

func (d *csvDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	if p.limit != toEnd && p.start >= p.limit { // a row that began earlier covers the whole piece
		return tally{end: p.start}, nil
	}
	if err := d.checkRescued(); err != nil {
		return tally{}, err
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
	for i, target := range f.Targets {
		if d.rescued >= 0 && target >= d.rescued { // the layout knows nothing of that column
			f.Targets[i]++
		}
	}
	t.notices = d.notes.ofTop(p, f.Layout)
	limit := p.limit
	if limit != toEnd {
		limit = max(limit-t.end, 1) // only a sample's limit can lie within the header
	}
	cfg := d.config(p, f, t.lines)
	if cfg.Sifter, err = d.sifter(ctx, p, f.Layout, cfg.Schema); err != nil {
		return tally{}, err
	}
	if err := d.reader.Reset(f.rows, limit, cfg); err != nil {
		return tally{}, &contentError{file: p.Location, reason: err.Error()}
	}
	return d.drain(p, f, t, emit)
}

// sifter has package csvcheck judge the rows of p. The targets of l are among columns.
func (d *csvDecoder) sifter(ctx context.Context, p piece, l *csvhead.Layout, columns *arrow.Schema) (*csvread.Sifter, error) {
	f := csvcheck.File{Layout: l, Columns: columns, Size: p.Size, Start: max(p.start-l.Offset, 0)}
	f.Reread = func(each func(csvread.Record) bool) error {
		again, err := d.open(ctx, p.file, d.columns)
		if err != nil {
			return err
		}
		defer again.close()
		for rec, err := range csvread.Records(again.rows, again.Dialect) {
			// A fault in the text is for the reader of the rows to report, in its turn.
			if _, inText := errors.AsType[*csvread.RowError](err); err != nil && !inText {
				return fmt.Errorf("read %s: %w", p.Location, err)
			}
			if rec.Fields == nil || !each(rec) {
				break
			}
		}
		return nil
	}
	return d.doubts.Sifter(f)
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
	for {
		batch, err := d.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if bad, ok := errors.AsType[*csvread.RowError](err); ok {
			line := t.lines + bad.Line
			first := p.start == 0 && len(f.Rows) > 0 && f.Rows[0].Line == line
			if err = rowError(p, bad, line, d.hint(bad, first, len(f.Targets))); bad.Unclosed {
				err = corrupt(p.Location, err)
			}
			return tally{}, err
		}
		if err != nil {
			return tally{}, fmt.Errorf("read %s: %w", p.Location, err)
		}
		t.notices = append(t.notices, d.notes.ofBatch(batch)...)
		if err := emit(batch, f.stored.read); err != nil {
			return tally{}, err
		}
	}
	read := d.reader.Progress()
	t.end, t.lines = t.end+read.Bytes, t.lines+read.Lines
	t.rows, t.dropped, t.nulled, t.blank = read.Rows, read.Dropped, read.Nulled, read.BareSeparatorRows
	t.rescued = read.Rescued
	t.omitted = read.Omitted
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
