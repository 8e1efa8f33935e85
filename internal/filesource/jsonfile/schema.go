package jsonfile

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/format/textrows"
	"github.com/levee/levee/internal/types"
)

func (j *format) Schema(ctx context.Context, files []driver.File, from driver.Evidence) (*arrow.Schema, error) {
	if j.MaySample(files, from) && !j.rules.Decimals { // a decimal would round a later value
		if fields, sure, err := j.inferFromSample(ctx, files); err != nil || sure {
			return arrow.NewSchema(fields, nil), err
		}
	}
	return j.inferFromAll(ctx, files)
}

func (j *format) Names(ctx context.Context, files []driver.File) ([]string, error) {
	fields, _, err := j.inferFromSample(ctx, files)
	return types.ColumnNames(arrow.NewSchema(fields, nil)), err
}

func (j *format) inferFromSample(ctx context.Context, files []driver.File) (fields []arrow.Field, sure bool, err error) {
	shape := jsonread.NewShape(j.config, j.rules)
	for _, top := range driver.Sample(files) {
		if err := j.read(ctx, top.UpTo(driver.OverrunBytes), 0, func(text io.Reader) error { return shape.Sample(text, top.Limit) }); err != nil {
			return nil, false, err
		}
	}
	fields, sure = shape.Columns()
	return fields, sure && len(fields) > 0, nil
}

func (j *format) inferFromAll(ctx context.Context, files []driver.File) (*arrow.Schema, error) {
	files = slices.Clone(files)
	for i := range files {
		files[i].Skips = driver.SkipRule{} // a shape cannot forget a file, so the caller starts over without it
	}
	runs, err := parallel.Read(ctx, shaping{j}, files, nil, parallel.Discard, parallel.Options{})
	if err != nil {
		return nil, err
	}
	shape := jsonread.NewShape(j.config, j.rules)
	for _, r := range runs {
		if err := shape.Merge(r.Decoder.(shaper).Shape); err != nil {
			return nil, r.Pieces[0].Invalid(err.Error())
		}
	}
	fields, _ := shape.Columns()
	if len(fields) == 0 {
		return nil, driver.NoColumns(files, "is empty or has no object with keys")
	}
	var extra []string
	if j.Mode == textrows.Permissive && shape.Malformed() {
		extra = append(extra, j.config.Corrupt)
	}
	if j.RescuedColumn != "" {
		extra = append(extra, j.RescuedColumn)
	}
	return driver.WithFields(arrow.NewSchema(fields, nil), driver.TextSchema(extra).Fields()), nil
}

// shaping is the format whose decoders give no rows, but note their shape.
type shaping struct{ *format }

func (j shaping) NewDecoder(*arrow.Schema) driver.Decoder {
	return shaper{j.format, jsonread.NewShape(j.config, j.rules)}
}

type shaper struct {
	*format
	*jsonread.Shape
}

func (s shaper) Decode(ctx context.Context, p driver.Piece, _ driver.Emit) (t driver.Tally, _ error) {
	f, limit := rangeOf(p)
	err := s.read(ctx, f, p.Start, func(text io.Reader) error { return s.Add(text, limit) })
	t.Bytes, t.Lines = s.Position()
	t.End = p.Start + t.Bytes
	return t, err
}

func (j *format) read(ctx context.Context, f driver.File, offset int64, use func(text io.Reader) error) error {
	s, text, err := j.open(ctx, f, offset)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := use(text); err != nil {
		return readError(f, err)
	}
	return nil
}

// Widen keeps the columns in their places, and puts keys that are new to it after them.
func (j *format) Widen(ctx context.Context, files []driver.File, columns *arrow.Schema) (*arrow.Schema, error) {
	if len(files) == 0 {
		return columns, nil
	}
	all, err := j.inferFromAll(ctx, files)
	if err != nil {
		return nil, err
	}
	return driver.WithFields(columns, all.Fields()), nil
}
