package filesource

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/avro"
)

// avroFormat is the format "avro" with its options.
type avroFormat struct {
	selfDescribing
	readAs *avro.Schema // nil for each file's own
}

func newAvroFormat() format { return &avroFormat{} }

func (a *avroFormat) options() []option {
	return []option{
		{"avroSchema", func(text string) (err error) {
			if a.readAs, err = avro.ParseSchema(text); err == nil {
				_, err = a.readAs.Arrow()
			}
			return err
		}},
		{"mergeSchema", setBool(&a.mergeSchema)},
		{"datetimeRebaseMode", only("CORRECTED")},
	}
}

func (a *avroFormat) distrustingTypes() format { return a }

func (a *avroFormat) schema(ctx context.Context, files []file, _ evidence) (*arrow.Schema, error) {
	return a.storedSchema(ctx, files, a.columnsOf)
}

func (a *avroFormat) widen(ctx context.Context, files []file, columns *arrow.Schema) (*arrow.Schema, error) {
	return a.widenStored(ctx, files, columns, a.columnsOf)
}

func (a *avroFormat) columnsOf(ctx context.Context, f file) (storedColumns, error) {
	header, err := readAvroHeader(ctx, f)
	if err != nil {
		return storedColumns{}, err
	}
	columns, err := cmp.Or(a.readAs, header.Schema).Arrow()
	if err != nil {
		return storedColumns{}, avroError(f, err)
	}
	return storedColumns{columns, columns}, nil
}

// avroTopBytes is more than a header, and than a block, nearly ever takes.
const avroTopBytes = 256 << 10

// An avroFile is an open file at the start of a block.
type avroFile struct {
	*avro.Header
	*stream
	blocks *bufio.Reader
}

func openAvro(ctx context.Context, f file) (*avroFile, error) {
	s, err := f.open(ctx, 0)
	if err != nil {
		return nil, err
	}
	opened := &avroFile{stream: s, blocks: bufio.NewReader(s)}
	if opened.Header, err = avro.ReadHeader(opened.blocks); err == nil {
		return opened, nil
	}
	s.close()
	if errors.Is(err, avro.ErrCorrupt) && f.decompressor() == nil {
		return nil, unreadable(ctx, f, "avro", err)
	}
	return nil, avroError(f, err)
}

func readAvroHeader(ctx context.Context, f file) (*avro.Header, error) {
	opened, err := openAvro(ctx, f.upTo(avroTopBytes))
	if err != nil {
		return nil, err
	}
	opened.close()
	return opened.Header, nil
}

func avroError(f file, err error) error {
	return readError(f, err, avro.ErrCorrupt, avro.ErrSchema, avro.ErrLimit, avro.ErrUnsupported, avro.ErrMismatch)
}

// cut looks for the marker that ends each block.
func (a *avroFormat) cut(ctx context.Context, f file, _ *arrow.Schema, offset int64) (int64, error) {
	if f.decompressor() != nil {
		return 0, nil
	}
	header, err := readAvroHeader(ctx, f)
	if err != nil || offset <= header.Length {
		return 0, err
	}
	return cutAfter(ctx, f, offset, header.Sync)
}

// cutAfter returns the end of the first marker from offset on, or 0 if none is near or nothing follows it.
func cutAfter(ctx context.Context, f file, offset int64, marker []byte) (int64, error) {
	const firstWindow, lastWindow = 64 << 10, 4 << 20
	for size := int64(firstWindow); size <= lastWindow; size *= 8 {
		window := make([]byte, min(size, f.Size-offset-1))
		if _, err := io.ReadFull(io.NewSectionReader(f.readerAt(ctx), offset, size), window); err != nil {
			return 0, fmt.Errorf("read %s: %w", f.Location, err)
		}
		if i := bytes.Index(window, marker); i >= 0 {
			return offset + int64(i+len(marker)), nil
		}
		if offset+size >= f.Size {
			break
		}
	}
	return 0, nil
}

type avroDecoder struct {
	*avroFormat
	wanted *arrow.Schema
}

func (a *avroFormat) newDecoder(wanted *arrow.Schema) decoder { return avroDecoder{a, wanted} }

// enter opens p at its first block, and says where that starts.
func (avroDecoder) enter(ctx context.Context, p piece) (*avroFile, int64, error) {
	if p.limit != toEnd {
		p.file = p.upTo(p.limit + avroTopBytes)
	}
	if p.start == 0 {
		f, err := openAvro(ctx, p.file)
		if err != nil {
			return nil, 0, err
		}
		return f, f.Length, nil
	}
	header, err := readAvroHeader(ctx, p.file)
	if err != nil {
		return nil, 0, err
	}
	s, err := p.open(ctx, p.start)
	if err != nil {
		return nil, 0, err
	}
	return &avroFile{Header: header, stream: s, blocks: bufio.NewReader(s)}, p.start, nil
}

func (d avroDecoder) decode(ctx context.Context, p piece, emit emitFunc) (tally, error) {
	f, start, err := d.enter(ctx, p)
	if err != nil {
		return tally{}, err
	}
	defer f.close()
	limit := p.limit
	if limit != toEnd {
		limit = max(limit-start, 0)
	}
	reader, err := avro.NewReader(f.blocks, limit, f.Header, cmp.Or(d.readAs, f.Schema).Only(d.selected.takes))
	if err != nil {
		return tally{}, avroError(p.file, err)
	}
	wanted, _, err := matchColumns(p.file, reader.Schema(), d.wanted)
	if err != nil {
		return tally{}, err
	}
	var t tally
	for {
		batch, err := reader.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection, not the end of the file.
			t.end = start + reader.BytesRead()
			return t, nil
		} else if err != nil {
			return tally{}, avroError(p.file, err)
		}
		if err := emitAs(p.file, batch, wanted, f.stored.read, emit); err != nil {
			return tally{}, err
		}
		t.rows += batch.NumRows()
	}
}
