package filesource

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
)

// binaryFileFormat is the format "binaryfile": a row for each file, with its bytes as they are stored.
type binaryFileFormat struct {
	statedTypes
	selected selection
}

func newBinaryFileFormat() format { return binaryFileFormat{} }

var binaryFileColumns = arrow.NewSchema([]arrow.Field{
	{Name: "path", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "modificationTime", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	{Name: "length", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "content", Type: arrow.BinaryTypes.Binary, Nullable: true},
}, nil)

func (binaryFileFormat) options() []option          { return nil }
func (b binaryFileFormat) distrustingTypes() format { return b }

func (binaryFileFormat) schema(context.Context, []file, evidence) (*arrow.Schema, error) {
	return binaryFileColumns, nil
}

func (binaryFileFormat) cut(context.Context, file, *arrow.Schema, int64) (int64, error) {
	return 0, nil
}

type binaryFileDecoder struct{ stored, wanted *arrow.Schema }

func (b binaryFileFormat) newDecoder(wanted *arrow.Schema) decoder {
	return binaryFileDecoder{b.selected.of(binaryFileColumns), wanted}
}

func (d binaryFileDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	wanted, _, err := matchColumns(p.file, d.stored, d.wanted)
	if err != nil {
		return tally{}, err
	}
	values := map[string]any{"path": p.Location.String(), "modificationTime": p.ModTime.UnixMicro(), "length": p.Size}
	columns := make([]arrow.Array, d.stored.NumFields())
	for i, f := range d.stored.Fields() {
		if value, ok := values[f.Name]; ok {
			columns[i] = arrays.Repeat(f.Type, value, 1)
		} else if columns[i], err = wholeContent(ctx, p.file); err != nil {
			return tally{}, err
		}
	}
	return tally{end: p.Size, rows: 1}, emitAs(p.file, array.NewRecordBatch(d.stored, columns, 1), wanted, p.Size, emit)
}

func wholeContent(ctx context.Context, f file) (arrow.Array, error) {
	if f.Size > maxWholeFileBytes {
		return nil, tooLargeForRow(f)
	}
	content := make([]byte, f.Size)
	if _, err := io.ReadFull(io.NewSectionReader(f.readerAt(ctx), 0, f.Size), content); err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Location, err)
	}
	b := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	b.Append(content)
	return b.NewArray(), nil
}
