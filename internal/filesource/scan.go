package filesource

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/parallel"
	"github.com/levee/levee/internal/types"
)

// Scan lists the source and returns its rows in order, under the given schema.
// A nil schema means that of [Source.Schema], with any types inferred from every
// row in a first pass. The reader uses ctx until the caller releases it. Its
// batches may be retained.
func (s *Source) Scan(ctx context.Context, schema *arrow.Schema) (array.RecordReader, error) {
	objects, err := s.Files(ctx)
	if err != nil {
		return nil, err
	}
	files, err := s.begin(ctx, objects)
	if err != nil {
		return nil, err
	}
	if schema == nil {
		// Rows that were handed out cannot be taken back, so a sample will not do.
		if schema, err = s.infer(ctx, objects, files, driver.EveryRow); err != nil {
			return nil, err
		}
	}
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	schema = s.scanSchema(schema)
	f, err := s.withFolders(objects, schema, false)
	if err == nil && s.skips.Any() { // nor can the rows of a file that turns out to be corrupt
		var runs []*parallel.Run
		runs, err = parallel.Read(ctx, f, files, schema, parallel.Discard, parallel.Options{})
		files = parallel.FilesRead(runs)
	}
	if err != nil {
		return nil, err
	}
	return exec.NewReader(ctx, parallel.Scan(f, s.inMatchingFolders(f, files, schema), schema, parallel.Options{Tolerance: f.Traits().Tolerance}), 0), nil
}

// scanSchema takes the defaults off columns, so that every batch has them all, and makes those
// that are not selected take any value. It does not where a bad value is tolerated, since the
// rows would then depend on the selection.
func (s *Source) scanSchema(columns *arrow.Schema) *arrow.Schema {
	fields, strict, changed := columns.Fields(), s.format.Traits().Strict(), false
	for i, f := range fields {
		if strict && !s.selected.Takes(f.Name) {
			fields[i], changed = driver.AnyText(f.Name), true
		} else if types.FillsItself(f) {
			fields[i].Metadata, changed = arrow.Metadata{}, true
		}
	}
	if !changed {
		return columns
	}
	return arrow.NewSchema(fields, nil)
}
