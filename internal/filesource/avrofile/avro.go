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

// A format is "avro" with its options.
type format struct {
	driver.SelfDescribing
	readAs *avro.Schema // nil for each file's own
}

// New returns the format with its default options.
func New() driver.Format {
	a := &format{}
	a.ReadColumns = a.columnsOf
	return a
}

func (a *format) Options() []driver.Option {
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

func (a *format) For(u driver.Use) driver.Format {
	own := *a
	own.Selected = u.Selected
	return &own
}

func (a *format) columnsOf(ctx context.Context, f driver.File) (driver.StoredColumns, error) {
	header, err := readHeader(ctx, f)
	if err != nil {
		return driver.StoredColumns{}, err
	}
	columns, err := cmp.Or(a.readAs, header.Schema).Arrow()
	if err != nil {
		return driver.StoredColumns{}, readError(f, err)
	}
	return driver.StoredColumns{Declared: columns, Valued: columns}, nil
}

// topBytes is more than a header, and than a block, nearly ever takes.
const topBytes = 256 << 10

// An openFile is an open file at the start of a block.
type openFile struct {
	*avro.Header
	*driver.Stream
	blocks *bufio.Reader
}

func open(ctx context.Context, f driver.File) (*openFile, error) {
	s, err := f.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	opened := &openFile{Stream: s, blocks: bufio.NewReader(s)}
	if opened.Header, err = avro.ReadHeader(opened.blocks); err == nil {
		return opened, nil
	}
	s.Close()
	if errors.Is(err, avro.ErrCorrupt) && !f.Compressed() {
		return nil, f.Unreadable(ctx, "avro", err)
	}
	return nil, readError(f, err)
}

func readHeader(ctx context.Context, f driver.File) (*avro.Header, error) {
	opened, err := open(ctx, f.UpTo(topBytes))
	if err != nil {
		return nil, err
	}
	opened.Close()
	return opened.Header, nil
}

func readError(f driver.File, err error) error {
	return driver.ReadError(f, err, avro.ErrCorrupt, avro.ErrSchema, avro.ErrLimit, avro.ErrUnsupported, avro.ErrMismatch)
}

// Cut looks for the marker that ends each block.
func (a *format) Cut(ctx context.Context, f driver.File, _ *arrow.Schema, offset int64) (int64, error) {
	if f.Compressed() {
		return 0, nil
	}
	header, err := readHeader(ctx, f)
	if err != nil || offset <= header.Length {
		return 0, err
	}
	return f.CutAfter(ctx, offset, header.Sync)
}

type decoder struct {
	*format
	wanted *arrow.Schema
}

func (a *format) NewDecoder(wanted *arrow.Schema) driver.Decoder { return decoder{a, wanted} }

// enter opens p at its first block, and says where that starts.
func (decoder) enter(ctx context.Context, p driver.Piece) (*openFile, int64, error) {
	if p.Limit != driver.ToEnd {
		p.File = p.UpTo(p.Limit + topBytes)
	}
	if p.Start == 0 {
		f, err := open(ctx, p.File)
		if err != nil {
			return nil, 0, err
		}
		return f, f.Length, nil
	}
	header, err := readHeader(ctx, p.File)
	if err != nil {
		return nil, 0, err
	}
	s, err := p.Open(ctx, p.Start)
	if err != nil {
		return nil, 0, err
	}
	return &openFile{Header: header, Stream: s, blocks: bufio.NewReader(s)}, p.Start, nil
}

func (d decoder) Decode(ctx context.Context, p driver.Piece, emit driver.Emit) (driver.Tally, error) {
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
		return driver.Tally{}, readError(p.File, err)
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
			return driver.Tally{}, readError(p.File, err)
		}
		if err := driver.EmitAs(p.File, batch, wanted, f.BytesRead(), emit); err != nil {
			return driver.Tally{}, err
		}
		t.Rows += batch.NumRows()
	}
}
