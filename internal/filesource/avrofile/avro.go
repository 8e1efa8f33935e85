// Package avrofile is the source format "avro".
package avrofile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/avro"
)

// avroFormat is the format "avro" with its options.
type avroFormat struct {
	driver.SelfDescribing
	readAs *avro.Schema // nil for each file's own
}

// New returns the format with its default options.
func New() driver.Format {
	a := &avroFormat{}
	a.ReadColumns = a.columnsOf
	return a
}

func (a *avroFormat) Options() []driver.Option {
	return []driver.Option{
		{Names: "avroSchema", Set: func(text string) (err error) {
			if a.readAs, err = avro.ParseSchema(text); err == nil {
				_, err = a.readAs.Arrow()
			}
			return err
		}},
		{Names: "mergeSchema", Set: driver.SetBool(&a.MergeSchema)},
		{Names: "datetimeRebaseMode", Set: driver.SetOnly("CORRECTED")},
	}
}

func (a *avroFormat) For(u driver.Use) driver.Format {
	own := *a
	own.Selected = u.Selected
	return &own
}

func (a *avroFormat) columnsOf(ctx context.Context, f driver.File) (driver.StoredColumns, error) {
	header, err := readAvroHeader(ctx, f)
	if err != nil {
		return driver.StoredColumns{}, err
	}
	columns, err := cmp.Or(a.readAs, header.Schema).Arrow()
	if err != nil {
		return driver.StoredColumns{}, avroError(f, err)
	}
	return driver.StoredColumns{Declared: columns, Valued: columns}, nil
}

// avroTopBytes is more than a header, and than a block, nearly ever takes.
const avroTopBytes = 256 << 10

// An avroFile is an open file at the start of a block.
type avroFile struct {
	*avro.Header
	*driver.Stream
	blocks *bufio.Reader
}

func openAvro(ctx context.Context, f driver.File) (*avroFile, error) {
	s, err := f.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	opened := &avroFile{Stream: s, blocks: bufio.NewReader(s)}
	if opened.Header, err = avro.ReadHeader(opened.blocks); err == nil {
		return opened, nil
	}
	s.Close()
	if errors.Is(err, avro.ErrCorrupt) && !f.Compressed() {
		return nil, f.Unreadable(ctx, "avro", err)
	}
	return nil, avroError(f, err)
}

func readAvroHeader(ctx context.Context, f driver.File) (*avro.Header, error) {
	opened, err := openAvro(ctx, f.UpTo(avroTopBytes))
	if err != nil {
		return nil, err
	}
	opened.Close()
	return opened.Header, nil
}

func avroError(f driver.File, err error) error {
	return driver.ReadError(f, err, avro.ErrCorrupt, avro.ErrSchema, avro.ErrLimit, avro.ErrUnsupported, avro.ErrMismatch)
}

// Cut looks for the marker that ends each block.
func (a *avroFormat) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (int64, error) {
	if f.Compressed() {
		return 0, nil
	}
	header, err := readAvroHeader(ctx, f)
	if err != nil || offset <= header.Length {
		return 0, err
	}
	return f.CutAfter(ctx, offset, header.Sync)
}

type avroDecoder struct {
	*avroFormat
	wanted *arrow.Schema
}

func (a *avroFormat) NewDecoder(wanted *arrow.Schema) driver.Decoder { return avroDecoder{a, wanted} }

// enter opens p at its first block, and says where that starts.
func (avroDecoder) enter(ctx context.Context, p driver.Piece) (*avroFile, int64, error) {
	if p.Limit != driver.ToEnd {
		p.File = p.UpTo(p.Limit + avroTopBytes)
	}
	if p.Start == 0 {
		f, err := openAvro(ctx, p.File)
		if err != nil {
			return nil, 0, err
		}
		return f, f.Length, nil
	}
	header, err := readAvroHeader(ctx, p.File)
	if err != nil {
		return nil, 0, err
	}
	s, err := p.Open(ctx, p.Start)
	if err != nil {
		return nil, 0, err
	}
	return &avroFile{Header: header, Stream: s, blocks: bufio.NewReader(s)}, p.Start, nil
}

func (d avroDecoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
	f, start, err := d.enter(ctx, p)
	if err != nil {
		return driver.Tally{}, err
	}
	defer f.Close()
	limit := p.Limit
	if limit != driver.ToEnd {
		limit = max(limit-start, 0)
	}
	reader, err := avro.NewReader(f.blocks, limit, f.Header, cmp.Or(d.readAs, f.Schema).Only(d.Selected.Takes))
	if err != nil {
		return driver.Tally{}, avroError(p.File, err)
	}
	wanted, _, err := driver.MatchColumns(p.File, reader.Schema(), d.wanted)
	if err != nil {
		return driver.Tally{}, err
	}
	var t driver.Tally
	for {
		batch, err := reader.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection, not the end of the file.
			t.End = start + reader.BytesRead()
			return t, nil
		} else if err != nil {
			return driver.Tally{}, avroError(p.File, err)
		}
		if err := driver.EmitAs(p.File, batch, wanted, f.BytesRead(), emit); err != nil {
			return driver.Tally{}, err
		}
		t.Rows += batch.NumRows()
	}
}
