package textfile

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/textrows"
)

// binaryFileFormat is the format "binaryfile": a row for each file, with its bytes as they are stored.
type binaryFileFormat struct {
	driver.Defaults
	selected driver.Selection
}

// NewBinary returns the format "binaryfile".
func NewBinary() driver.Format { return binaryFileFormat{} }

var binaryFileColumns = arrow.NewSchema([]arrow.Field{
	{Name: "path", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "modificationTime", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	{Name: "length", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "content", Type: arrow.BinaryTypes.Binary, Nullable: true},
}, nil)

func (binaryFileFormat) For(u driver.Use) driver.Format {
	return binaryFileFormat{selected: u.Selected}
}

func (binaryFileFormat) Schema(context.Context, []driver.File, driver.Evidence) (*arrow.Schema, error) {
	return binaryFileColumns, nil
}

type binaryFileDecoder struct{ stored, wanted *arrow.Schema }

func (b binaryFileFormat) NewDecoder(wanted *arrow.Schema) driver.Decoder {
	return binaryFileDecoder{b.selected.Of(binaryFileColumns), wanted}
}

func (d binaryFileDecoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	wanted, _, err := driver.MatchColumns(p.File, d.stored, d.wanted)
	if err != nil {
		return driver.Tally{}, err
	}
	values := map[string]any{"path": p.Location.String(), "modificationTime": p.ModTime.UnixMicro(), "length": p.Size}
	columns := make([]arrow.Array, d.stored.NumFields())
	for i, f := range d.stored.Fields() {
		if value, ok := values[f.Name]; ok {
			columns[i] = arrays.Repeat(f.Type, value, 1)
		} else if columns[i], err = wholeContent(ctx, p.File); err != nil {
			return driver.Tally{}, err
		}
	}
	return driver.Tally{End: p.Size, Progress: textrows.Progress{Rows: 1}}, driver.EmitAs(p.File, array.NewRecordBatch(d.stored, columns, 1), wanted, p.Size, emit)
}

func wholeContent(ctx context.Context, f driver.File) (arrow.Array, error) {
	if f.Size > maxWholeFileBytes {
		return nil, tooLargeForRow(f)
	}
	content := make([]byte, f.Size)
	if _, err := io.ReadFull(io.NewSectionReader(f.ReaderAt(ctx), 0, f.Size), content); err != nil {
		return nil, f.Failed(err)
	}
	b := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	b.Append(content)
	return b.NewArray(), nil
}
