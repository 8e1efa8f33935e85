// Package csvfile is the source format "csv". It has csvhead read the top of each
// file, csvread the rows, and csvcheck judge those that may be misread.
package csvfile

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types/textconv"
)

// A format is "csv" with its options.
type format struct {
	driver.TextRecords
	head                      csvhead.Options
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
	c := &format{head: csvhead.Options{Dialect: csvread.Dialect{Quote: '"'}}}
	c.Values.Binary = textconv.BinaryUnstated
	return c
}

func (c *format) For(u driver.Use) driver.Format {
	own := *c
	own.Values.Inferred, own.head.KeepUnknown = u.Inferred, u.Selected.Only != nil
	own.Mode = cmp.Or(u.Mode, c.Mode)
	if c.RescuedColumn == "" {
		own.head.Needed = u.Selected.Only
	}
	return &own
}

func (c *format) Traits() driver.Traits {
	t := c.TextRecords.Traits()
	t.ByPosition = c.byPosition()
	return t
}

func (c *format) byPosition() bool {
	return c.head.Header != csvhead.Present || c.head.ByPosition
}

// An openFile is an open file and its head.
type openFile struct {
	*csvhead.Head
	*driver.Stream
	rows io.Reader // UTF-8, from the start of a row
}

// open reads the head of f and stops at its first row.
func (c *format) open(ctx context.Context, f driver.File, columns []string) (*openFile, error) {
	s, err := f.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	var text io.Reader = s
	if c.Encoding != nil {
		text = driver.ToUTF8(s, c.Encoding)
	}
	if c.recordEnd != "" {
		text = newLineEndReader(text, c.head.Dialect, c.recordEnd)
	}
	head, rows, err := csvhead.Read(text, c.head, columns)
	if err == nil {
		err = c.checks.CheckTop(head, c.head, columns != nil)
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
	return &openFile{Head: head, Stream: s, rows: rows}, nil
}

func (c *format) readHead(ctx context.Context, f driver.File, columns []string) (*csvhead.Head, error) {
	opened, err := c.open(ctx, f.UpTo(driver.TopBytes), columns)
	if err != nil {
		return nil, err
	}
	opened.Close()
	return opened.Head, nil
}

func (c *format) Cut(ctx context.Context, f driver.File, schema *arrow.Schema, offset int64) (int64, error) {
	if c.Encoding != nil || c.recordEnd != "" || f.Compressed() || c.checks.Totals == csvcheck.Skip {
		return 0, nil
	}
	d := c.decoderFor(schema)
	readHead, stop := exec.Ahead(ctx, func(ctx context.Context) (*csvhead.Head, error) { return d.readHead(ctx, f, d.columns) })
	defer stop()
	whole := false // the file is not to be cut there
	start, err := f.FindStart(ctx, offset, func(window []byte) (int, bool) {
		head, err := readHead()
		if whole = err != nil || len(head.Names) == 0 || offset <= head.Offset; whole {
			return 0, true
		}
		return csvread.GuessStart(window, head.Dialect, len(head.Targets))
	})
	if whole {
		_, err = readHead()
		return 0, err
	}
	return start, err
}

// readable gives the columns that the files may hold.
func (c *format) readable(schema *arrow.Schema) *arrow.Schema {
	if !c.byPosition() {
		return schema
	}
	return driver.Positional(schema)
}
