package filesource

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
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
		if schema, err = s.infer(ctx, objects, files, everyRow); err != nil {
			return nil, err
		}
	}
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	schema = s.loosen(withoutRules(schema))
	f, err := s.withFolders(s.format, objects, schema)
	if err == nil && s.skips.any() { // nor can the rows of a file that turns out to be corrupt
		files, err = soundFiles(ctx, f, files, schema)
	}
	if err != nil {
		return nil, err
	}
	limit := &gate{tolerance: toleranceOf(s.format)}
	return arrays.NewReader(schema, func(yield func(arrow.RecordBatch, error) bool) {
		if err := scanFiles(ctx, f.newDecoder(schema), files, limit, yield); err != nil && !errors.Is(err, errScanReleased) {
			yield(nil, err)
		}
	}), nil
}

var errScanReleased = errors.New("external: the scan was released")

func scanFiles(ctx context.Context, d decoder, files []file, limit *gate, yield func(arrow.RecordBatch, error) bool) error {
	emit := func(batch arrow.RecordBatch, _ int64) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		kept, err := copyBatch(batch)
		if err == nil && !yield(kept, nil) {
			return errScanReleased
		}
		return err
	}
	for p, err := range readAhead(ctx, piecesBetween(files, position{}, position{index: len(files)})) {
		if limit.needed() {
			p.rejects = limit.pass
		}
		if err == nil {
			_, err = d.decode(ctx, p, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyBatch moves a batch out of the buffers that the decoder reuses.
func copyBatch(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		var err error
		if columns[i], err = array.Concatenate([]arrow.Array{column}, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(batch.Schema(), columns, batch.NumRows()), nil
}
