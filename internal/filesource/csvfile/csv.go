// Package csvfile is the source format "csv". It has csvhead read the top of each
// file, csvread the rows, and csvcheck judge those that may be misread.
package csvfile

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types/textconv"
)

// csvFormat is the format "csv" with its options.
type csvFormat struct {
	driver.TextRecords
	layout                    csvhead.Options
	checks                    csvcheck.Options
	escapeStated, quoteStated bool
	recordEnd                 string // "" for the usual line ends
	maxChars                  int    // 0 for no limit

	nullValue, emptyValue string
	keepEmpty, nulIsEmpty bool
	anyTrailingSeparators bool
	blankRows             csvread.BlankRows

	inferSchema, mergeSchema bool
}

// New returns the format with its default options.
func New() driver.Format {
	c := &csvFormat{layout: csvhead.Options{Dialect: csvread.Dialect{Quote: '"'}}}
	c.Values.Binary = textconv.BinaryUnstated
	return c
}

func (c *csvFormat) For(u driver.Use) driver.Format {
	own := *c
	own.Values.Inferred, own.layout.KeepUnknown = u.Inferred, u.Selected.Only != nil
	if c.RescuedColumn == "" {
		own.layout.Needed = u.Selected.Only
	}
	return &own
}

func (c *csvFormat) Traits() driver.Traits {
	t := c.TextRecords.Traits()
	t.ByPosition = c.byPosition()
	return t
}

func (c *csvFormat) byPosition() bool {
	return c.layout.Header != csvhead.Present || c.layout.ByPosition
}

// A csvFile is an open file and its layout.
type csvFile struct {
	*csvhead.Layout
	*driver.Stream
	rows io.Reader // UTF-8, from the start of a row
}

// open reads the layout of f and stops at its first row.
func (c *csvFormat) open(ctx context.Context, f driver.File, columns []string) (*csvFile, error) {
	s, err := f.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	var text io.Reader = s
	if c.Encoding != nil {
		text = driver.ToUTF8(s, c.Encoding)
	}
	if c.recordEnd != "" {
		text = reline(text, c.layout.Dialect, c.recordEnd)
	}
	layout, rows, err := csvhead.Read(text, c.layout, columns)
	if err == nil {
		err = c.checks.CheckTop(layout, c.layout, columns != nil)
	}
	if err != nil {
		s.Close()
		if bad, ok := errors.AsType[*csvhead.Error](err); ok {
			if err = (&driver.ContentError{File: f.Location, Line: bad.Line, Reason: bad.Reason}); bad.Corrupt {
				err = driver.Corrupt(f.Location, err)
			}
			return nil, err
		}
		return nil, f.Failed(err)
	}
	return &csvFile{Layout: layout, Stream: s, rows: rows}, nil
}

// layoutBytes is more of a file than its layout nearly ever takes.
const layoutBytes = 64 << 10

func (c *csvFormat) readLayout(ctx context.Context, f driver.File, columns []string) (*csvhead.Layout, error) {
	opened, err := c.open(ctx, f.UpTo(layoutBytes), columns)
	if err != nil {
		return nil, err
	}
	opened.Close()
	return opened.Layout, nil
}

func (c *csvFormat) Cut(ctx context.Context, f driver.File, schema *arrow.Schema, offset int64) (int64, error) {
	if c.Encoding != nil || c.recordEnd != "" || f.Compressed() || c.checks.Totals == csvcheck.Skip {
		return 0, nil
	}
	d := c.decoderFor(schema)
	layout, err := d.readLayout(ctx, f, d.columns)
	if err != nil || len(layout.Names) == 0 || offset <= layout.Offset {
		return 0, err
	}
	return f.FindStart(ctx, offset, func(window []byte) (int, bool) {
		return csvread.GuessStart(window, layout.Dialect, len(layout.Targets))
	})
}

// readable gives the columns that the files may hold.
func (c *csvFormat) readable(schema *arrow.Schema) *arrow.Schema {
	if !c.byPosition() {
		return schema
	}
	return driver.Positional(schema)
}
