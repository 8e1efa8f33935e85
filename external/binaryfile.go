package external

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrays"
)

// binaryFileFormat is the format "binaryfile": a row for each file, with its bytes as they are stored.
type binaryFileFormat struct{ statedTypes }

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

type binaryFileDecoder struct{ wanted *arrow.Schema }

func (binaryFileFormat) newDecoder(wanted *arrow.Schema) decoder { return binaryFileDecoder{wanted} }

func (d binaryFileDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	wanted, _, err := matchColumns(p.file, binaryFileColumns, d.wanted)
	if err != nil {
		return tally{}, err
	}
	if p.Size > maxWholeFileBytes {
		return tally{}, tooLargeForRow(p.file)
	}
	content := make([]byte, p.Size)
	if _, err := io.ReadFull(io.NewSectionReader(p.readerAt(ctx), 0, p.Size), content); err != nil {
		return tally{}, fmt.Errorf("read %s: %w", p.Location, err)
	}
	row := array.NewRecordBuilder(memory.DefaultAllocator, binaryFileColumns)
	for i, value := range []any{p.Location.String(), p.ModTime.UnixMicro(), p.Size} {
		arrays.Append(row.Field(i), value)
	}
	row.Field(3).(*array.BinaryBuilder).Append(content)
	return tally{end: p.Size, rows: 1}, emitAs(p.file, row.NewRecordBatch(), wanted, p.Size, emit)
}
