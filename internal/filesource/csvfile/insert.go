package csvfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/format/csv/csvwrite"
)

type encoder struct{ *csvwrite.Writer }

func (e encoder) Write(_ context.Context, batch arrow.RecordBatch) error {
	return e.Writer.Write(batch)
}
func (e encoder) Finish(context.Context) error { return e.Close() }

func (c *format) NewEncoder(ctx context.Context, w io.Writer, columns *arrow.Schema, sibling *driver.File) (driver.Encoder, error) {
	cfg := csvwrite.Config{
		Config: csvread.Config{
			Dialect: c.head.Dialect, Schema: columns, Format: c.Values, MaxChars: c.maxChars, BlankRows: c.blankRows,
			NullValue: c.nullValue, EmptyValue: c.emptyValue, KeepEmpty: c.keepEmpty, NULIsEmpty: c.nulIsEmpty,
		},
		Header: c.head.Header == csvhead.Present, SkipRows: c.head.SkipRows, RecordEnd: c.recordEnd, Encoding: c.Encoding,
	}
	stored := c.decoderFor(columns).columns
	for _, name := range stored {
		cfg.Targets = append(cfg.Targets, columns.FieldIndices(name)[0])
	}
	quotes := cfg.Quote != 0 && !cfg.Backslash
	if quotes || cfg.Separator == "" {
		cfg.Reserved = csvhead.Separators
	}
	if quotes || !c.checks.EscapesStated {
		cfg.Reserved += `\`
	}
	if cfg.Separator == "" && sibling != nil {
		head, err := c.readHead(ctx, *sibling, stored)
		if err != nil {
			return nil, err
		}
		cfg.Separator = head.Dialect.Separator
	}
	cfg.Separator = cmp.Or(cfg.Separator, ",")
	cfg.CheckTop = func(top []byte) error { return c.checkTop(ctx, top, stored, cfg.Separator) }
	writer, err := csvwrite.NewWriter(w, cfg)
	return encoder{writer}, err
}

// checkTop holds the start of a new file to the rules for any file's: its
// first row must not pass for a header, a sep= line or another format.
func (c *format) checkTop(ctx context.Context, top []byte, columns []string, separator string) error {
	const refusal = "the rows would not read back from CSV with the table's options"
	plain, f := *c, driver.File{Fetched: top}
	plain.Encoding, f.Size = nil, int64(len(top))
	head, err := plain.readHead(ctx, f, columns)
	switch bad, inText := errors.AsType[*driver.ContentError](err); {
	case inText:
		return fmt.Errorf("%s: %s", refusal, bad.Reason)
	case err != nil:
		return fmt.Errorf("%s: %w", refusal, err)
	case c.head.Header != csvhead.Present && head.Lines != int64(c.head.SkipRows):
		return fmt.Errorf("%s: the first would be taken for a sep= line; set header to true", refusal)
	case len(columns) > 1 && head.Dialect.Separator != separator:
		return fmt.Errorf("%s: the separator %q would not be detected; set the option sep", refusal, separator)
	}
	return nil
}

// rowChecks gives the checks for the rows of one file. Each row that an insert
// wrote is data, even if it looks like totals, units or the header.
func (c *format) rowChecks(f driver.File) csvcheck.Options {
	checks := c.checks
	if name := f.Location.Base(); strings.HasPrefix(name, "part-") && strings.HasSuffix(name, driver.InsertedMark+".csv") {
		checks.Totals, checks.Units, checks.RepeatedHeaders = csvcheck.Data, csvcheck.Data, csvcheck.Data
		checks.MultiLine, checks.LocaleStated = true, true
		// There the escapes are the options' own, and may look like a database's.
		checks.EscapesStated = checks.EscapesStated || c.head.Dialect.EscapeEscape != 0
	}
	return checks
}
