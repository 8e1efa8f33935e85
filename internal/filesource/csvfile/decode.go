package csvfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types"
)

// A decoder keeps its reader's buffers from one piece to the next.
type decoder struct {
	*format
	schema  *arrow.Schema
	columns []string // those that fields may go to
	rescued int      // the place in schema of the option rescuedDataColumn, or -1
	reader  csvread.Reader
	advisor advisor
}

func (c *format) NewDecoder(schema *arrow.Schema) driver.Decoder { return c.decoderFor(schema) }

func (c *format) decoderFor(schema *arrow.Schema) *decoder {
	own := *c
	d := &decoder{format: &own, schema: c.readable(schema), rescued: -1}
	d.columns, d.advisor = types.ColumnNames(d.schema), advisor{format: &own, schema: d.schema}
	if i := driver.IndexFold(d.columns, c.RescuedColumn); c.RescuedColumn != "" && i >= 0 {
		d.columns, d.rescued, own.head.KeepUnknown = slices.Delete(d.columns, i, i+1), i, true
	}
	return d
}

// checkRescued refuses a schema in which rescued values would be lost.
func (d *decoder) checkRescued() error {
	if d.RescuedColumn == "" || isText(d.schema, d.rescued) && d.schema.Field(d.rescued).Nullable && len(d.columns) > 0 {
		return nil
	}
	return fmt.Errorf("rescuedDataColumn needs the table to have a string column %q that allows nulls, beside its others", d.RescuedColumn)
}

func isText(columns *arrow.Schema, column int) bool {
	return column >= 0 && columns.Field(column).Type.ID() == arrow.STRING
}

// config says how to read the rows of f, and makes its targets those of the batches.
func (d *decoder) config(p driver.Piece, f *openFile, lines int64) csvread.Config {
	cfg := csvread.Config{
		Dialect: f.Dialect, NullValue: d.nullValue, EmptyValue: d.emptyValue, Format: d.Values,
		MaxChars: d.maxChars, Mode: d.Mode,
		KeepEmpty: d.keepEmpty, NULIsEmpty: d.nulIsEmpty, BlankRows: d.blankRows,
		MinSpare: f.MinSpare, MaxSpare: f.MaxSpare,
		// Databases write tabs without quotes, unless they are told to.
		RefuseQuotes: f.Dialect.Backslash && f.Dialect.Separator == "\t" && !d.quoteStated,
	}
	if onBad := p.OnBad(lines); onBad != nil {
		cfg.OnBad = func(bad *csvread.RecordError) error { return onBad(&bad.RowError) }
	}
	if d.anyTrailingSeparators {
		cfg.MinSpare, cfg.MaxSpare = 0, math.MaxInt
	}
	filled := f.Targets
	if d.rescued >= 0 {
		filled = append(slices.Clip(filled), d.rescued)
	}
	cfg.Schema, filled = driver.LeaveDefaults(d.schema, filled)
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

func (d *decoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	if p.Limit != driver.ToEnd && p.Start >= p.Limit { // a row that began earlier covers the whole piece
		return driver.Tally{End: p.Start}, nil
	}
	if err := d.checkRescued(); err != nil {
		return driver.Tally{}, err
	}
	f, err := d.enter(ctx, p)
	if err != nil {
		return driver.Tally{}, err
	}
	defer f.Close()
	if len(f.Names) == 0 {
		return driver.Tally{Notices: []string{"the file " + d.emptiness()}}, nil
	}
	t := driver.Tally{End: p.Start}
	if p.Start == 0 {
		t.End, t.Lines = f.Offset, f.Lines
	}
	for i, target := range f.Targets {
		if d.rescued >= 0 && target >= d.rescued { // the head knows nothing of that column
			f.Targets[i]++
		}
	}
	t.Notices = d.advisor.ofTop(p, f.Head)
	limit := p.Limit
	if limit != driver.ToEnd {
		limit = max(limit-t.End, 1) // only a sample's limit can lie within the header
	}
	cfg := d.config(p, f, t.Lines)
	if cfg.Checks, err = d.checksOf(ctx, p, f.Head, cfg.Schema); err != nil {
		return driver.Tally{}, err
	}
	if err := d.reader.Reset(f.rows, limit, cfg); err != nil {
		return driver.Tally{}, p.Invalid(err.Error())
	}
	p.Locates(t.Lines, d.reader.Record)
	return d.drain(p, f, t, emit)
}

// checksOf has package csvcheck judge the rows of p. The targets of h are among columns.
func (d *decoder) checksOf(ctx context.Context, p driver.Piece, h *csvhead.Head, columns *arrow.Schema) (*csvread.Checks, error) {
	f := csvcheck.File{Head: h, Columns: columns, Size: p.Size, Start: max(p.Start-h.Offset, 0)}
	f.Reread = func(each func(csvread.Record) bool) error {
		again, err := d.open(ctx, p.File, d.columns)
		if err != nil {
			return err
		}
		defer again.Close()
		for rec, err := range csvread.Records(again.rows, again.Dialect) {
			// A fault in the text is for the reader of the rows to report, in its turn.
			if _, inText := errors.AsType[*csvread.RecordError](err); err != nil && !inText {
				return p.Failed(err)
			}
			if rec.Fields == nil || !each(rec) {
				break
			}
		}
		return nil
	}
	return d.rowChecks(p.File).Checks(f)
}

// enter opens p at its first row.
func (d *decoder) enter(ctx context.Context, p driver.Piece) (*openFile, error) {
	if p.Limit != driver.ToEnd {
		p.File = p.UpTo(p.Limit + driver.OverrunBytes)
	}
	if p.Start == 0 {
		return d.open(ctx, p.File, d.columns)
	}
	head, err := d.readHead(ctx, p.File, d.columns)
	if err != nil {
		return nil, err
	}
	s, err := p.Open(ctx, p.Start)
	if err != nil {
		return nil, err
	}
	return &openFile{Head: head, Stream: s, rows: s}, nil
}

// drain emits the reader's batches and adds its counts to t, which covers what precedes the rows.
func (d *decoder) drain(p driver.Piece, f *openFile, t driver.Tally, emit driver.Emit) (driver.Tally, error) {
	for {
		batch, err := d.reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if bad, ok := errors.AsType[*csvread.RecordError](err); ok {
			bad.File, bad.Line = p.Location, t.Lines+bad.Line
			first := p.Start == 0 && len(f.Rows) > 0 && f.Rows[0].Line == bad.Line
			if hint := d.hint(bad, first, len(f.Targets)); hint != "" {
				bad.Reason = strings.TrimPrefix(bad.Reason+"; "+hint, "; ")
			}
			if err = &bad.RowError; bad.Unclosed {
				err = driver.Corrupt(p.Location, err)
			}
			return driver.Tally{}, err
		}
		if err != nil {
			return driver.Tally{}, p.Failed(err)
		}
		t.Notices = append(t.Notices, d.advisor.ofBatch(batch)...)
		if err := emit(batch, f.BytesRead()); err != nil {
			return driver.Tally{}, err
		}
	}
	read := d.reader.Progress()
	read.Lines += t.Lines
	t.Progress, t.End = read, t.End+read.Bytes
	return t, nil
}
