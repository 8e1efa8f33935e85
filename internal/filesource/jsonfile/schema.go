package jsonfile

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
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
		if err := j.addTo(ctx, shape, top.UpTo(driver.OverrunBytes), top.Limit); err != nil {
			return nil, false, err
		}
	}
	fields, sure = shape.Columns()
	return fields, sure && len(fields) > 0, nil
}

func (j *format) inferFromAll(ctx context.Context, files []driver.File) (*arrow.Schema, error) {
	shape := jsonread.NewShape(j.config, j.rules)
	for p, err := range driver.WholeFiles(ctx, files) {
		if err == nil {
			err = j.addTo(ctx, shape, p.File, driver.ToEnd)
		}
		if err != nil {
			return nil, err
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

func (j *format) addTo(ctx context.Context, shape *jsonread.Shape, f driver.File, limit int64) error {
	s, text, err := j.open(ctx, f, 0)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := shape.Add(text, limit); err != nil {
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
