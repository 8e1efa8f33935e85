package filesource

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/json/jsonread"
)

func (j *jsonFormat) schema(ctx context.Context, files []file, from evidence) (*arrow.Schema, error) {
	if len(files) == 0 {
		return nil, ErrNoFiles
	}
	// A sample will do only where a value that disagrees with it stops the read.
	// It would be nulled, rescued or, in a decimal, rounded.
	if from == sampleRows && j.mode == jsonread.FailFast && j.rescuedColumn == "" && !j.rules.Decimals && !isSmall(files) {
		if fields, sure, err := j.sample(ctx, files); err != nil || sure {
			return arrow.NewSchema(fields, nil), err
		}
	}
	return j.inferFromAll(ctx, files)
}

func (j *jsonFormat) sample(ctx context.Context, files []file) (fields []arrow.Field, sure bool, err error) {
	shape, n := jsonread.NewShape(j.config, j.rules), min(len(files), sampleFiles)
	for i := range n {
		if err := j.addTo(ctx, shape, files[i*len(files)/n].upTo(overrunBytes), int64(sampleBytes/n)); err != nil {
			return nil, false, err
		}
	}
	fields, sure = shape.Columns()
	return fields, sure && len(fields) > 0, nil
}

func (j *jsonFormat) inferFromAll(ctx context.Context, files []file) (*arrow.Schema, error) {
	shape := jsonread.NewShape(j.config, j.rules)
	for p, err := range readAhead(ctx, piecesBetween(files, position{}, position{index: len(files)})) {
		if err == nil {
			err = j.addTo(ctx, shape, p.file, toEnd)
		}
		if err != nil {
			return nil, err
		}
	}
	fields, _ := shape.Columns()
	if len(fields) == 0 {
		what := files[0].Location.String()
		if len(files) > 1 {
			what = fmt.Sprintf("each of the %d files, such as %s,", len(files), what)
		}
		return nil, fmt.Errorf("%s is empty or has no object with keys, so there are no columns to find", what)
	}
	var extra []string
	if j.mode == jsonread.Permissive && shape.Malformed() {
		extra = append(extra, j.config.Corrupt)
	}
	if j.rescuedColumn != "" {
		extra = append(extra, j.rescuedColumn)
	}
	return withFields(arrow.NewSchema(fields, nil), textSchema(extra).Fields()), nil
}

func (j *jsonFormat) addTo(ctx context.Context, shape *jsonread.Shape, f file, limit int64) error {
	s, text, err := j.open(ctx, f, 0)
	if err != nil {
		return err
	}
	defer s.close()
	if err := shape.Add(text, limit); err != nil {
		return jsonError(f, err)
	}
	return nil
}

// widen keeps the columns in their places, and puts keys that are new to it after them.
func (j *jsonFormat) widen(ctx context.Context, files []file, columns *arrow.Schema) (*arrow.Schema, error) {
	if len(files) == 0 {
		return columns, nil
	}
	all, err := j.inferFromAll(ctx, files)
	if err != nil {
		return nil, err
	}
	return withFields(columns, all.Fields()), nil
}
