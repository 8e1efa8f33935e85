package filesource

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types/textconv"
)

// csvFormat is the format "csv" with its options.
type csvFormat struct {
	layout                    csvhead.Options
	doubts                    csvcheck.Options
	escapeStated, quoteStated bool
	encoding                  encoding.Encoding // nil for UTF-8
	recordEnd                 string            // "" for the usual line ends
	maxChars                  int               // 0 for no limit

	values                textconv.Format
	nullValue, emptyValue string
	keepEmpty, nulIsEmpty bool
	anyTrailingSeparators bool
	blankRows             csvread.BlankRows
	tolerance

	inferSchema, mergeSchema bool
}

func newCSVFormat() format {
	return &csvFormat{layout: csvhead.Options{Dialect: csvread.Dialect{Quote: '"'}}}
}

func (c *csvFormat) distrustingTypes() format {
	strict := *c
	strict.values.Inferred = true
	return &strict
}

func (c *csvFormat) byPosition() bool {
	return c.layout.Header != csvhead.Present || c.layout.ByPosition
}

// A csvFile is an open file and its layout.
type csvFile struct {
	*csvhead.Layout
	*stream
	rows io.Reader // UTF-8, from the start of a row
}

// open reads the layout of f and stops at its first row.
func (c *csvFormat) open(ctx context.Context, f file, columns []string) (*csvFile, error) {
	s, err := f.open(ctx, 0)
	if err != nil {
		return nil, err
	}
	var text io.Reader = s
	if c.encoding != nil {
		text = toUTF8(s, c.encoding)
	}
	if c.recordEnd != "" {
		text = reline(text, c.layout.Dialect, c.recordEnd)
	}
	layout, rows, err := csvhead.Read(text, c.layout, columns)
	if err == nil {
		err = c.doubts.CheckTop(layout, c.layout, columns != nil)
	}
	if err != nil {
		s.close()
		if bad, ok := errors.AsType[*csvhead.Error](err); ok {
			if err = (&contentError{file: f.Location, line: bad.Line, reason: bad.Reason}); bad.Corrupt {
				err = corrupt(f.Location, err)
			}
			return nil, err
		}
		return nil, fmt.Errorf("read %s: %w", f.Location, err)
	}
	return &csvFile{Layout: layout, stream: s, rows: rows}, nil
}

// layoutBytes is more of a file than its layout nearly ever takes.
const layoutBytes = 64 << 10

func (c *csvFormat) readLayout(ctx context.Context, f file, columns []string) (*csvhead.Layout, error) {
	opened, err := c.open(ctx, f.upTo(layoutBytes), columns)
	if err != nil {
		return nil, err
	}
	opened.close()
	return opened.Layout, nil
}

// Each window for a guess is eight times the one before.
const firstWindowBytes, lastWindowBytes = 64 << 10, 4 << 20

func (c *csvFormat) cut(ctx context.Context, f file, schema *arrow.Schema, offset int64) (int64, error) {
	if c.encoding != nil || c.recordEnd != "" || f.decompressor() != nil || c.doubts.Totals == csvcheck.Skip {
		return 0, nil
	}
	d := c.decoderFor(schema)
	layout, err := d.readLayout(ctx, f, d.columns)
	if err != nil || len(layout.Names) == 0 || offset <= layout.Offset {
		return 0, err
	}
	for size := int64(firstWindowBytes); size <= lastWindowBytes; size *= 8 {
		window := make([]byte, min(size, f.Size-offset))
		if _, err := io.ReadFull(io.NewSectionReader(f.scope.ReaderAt(ctx, f.Object), offset, size), window); err != nil {
			return 0, fmt.Errorf("read %s: %w", f.Location, err)
		}
		if start, ok := csvread.GuessStart(window, layout.Dialect, len(layout.Targets)); ok {
			return offset + int64(start), nil
		}
		if offset+size >= f.Size {
			break
		}
	}
	return 0, nil
}

// readable gives the columns that the files may hold.
func (c *csvFormat) readable(schema *arrow.Schema) *arrow.Schema {
	if !c.byPosition() {
		return schema
	}
	return positional(schema)
}

func columnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}
