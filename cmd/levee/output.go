package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/term"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/format/render"
)

// output is standard output. It is also the value of the --format flag.
type output struct {
	format  render.Format
	escape  bool
	exact   bool
	escaped int64 // cells, since the last notice
	begun   bool  // a result has been started
	prompt  bool  // rows are not held back
	// readerGone is set once a Write has given errReaderGone.
	readerGone bool
}

// errReaderGone means that the other end of a pipe has closed, as head does once
// it has enough. A broken connection to storage is EPIPE too, and is a failure.
var errReaderGone = errors.New("standard output was closed")

func (o *output) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		o.readerGone, err = true, errReaderGone
	}
	return n, err
}

// rows starts a result in the chosen format.
func (o *output) rows(schema *arrow.Schema) (render.Writer, error) {
	if o.begun && o.format == render.Parquet {
		return nil, errors.New("a Parquet file holds one result, and one has been written")
	}
	o.begun = true
	return render.NewWriter(o, o.format, schema, render.Options{
		Terminal: isTerminal(os.Stdout), Exact: o.exact || !o.escape, Escaped: &o.escaped, Prompt: o.prompt,
		Renamed: func(from, to string) {
			tell("notice", fmt.Sprintf("wrote %q as %q, since each column of Parquet needs a name of its own", from, to))
		},
	})
}

func (o *output) tellEscaped() {
	if o.escaped > 0 {
		tell("notice", "put an apostrophe in "+count(o.escaped, "cell")+" that a spreadsheet would run as a formula; --exact writes text as it is")
	}
	o.escaped = 0
}

// writeAll writes a whole result.
func (o *output) writeAll(rows array.RecordReader) error {
	w, err := o.rows(rows.Schema())
	if err != nil {
		return err
	}
	return render.WriteAll(context.Background(), w, rows) // the rows have a context of their own
}

// writeStructs writes a result with a column for each field of T.
func writeStructs[T any](o *output, all []T) error {
	rows, err := delta.EncodeRows(delta.RowsOf(all), nil)
	if err != nil {
		return err
	}
	defer rows.Release()
	return o.writeAll(rows)
}

func (o *output) Type() string   { return "FORMAT" }
func (o *output) String() string { return string(o.format) }

func (o *output) Set(name string) error {
	o.format = render.Format(strings.ToLower(name))
	if !slices.Contains(render.Formats, o.format) {
		return fmt.Errorf("the formats are %s", strings.Join(formatNames(), ", "))
	}
	if (o.format == render.Arrow || o.format == render.Parquet) && isTerminal(os.Stdout) {
		return errors.New("it is binary; send the output to a file or a pipe")
	}
	return nil
}

func formatNames() (names []string) {
	for _, f := range render.Formats {
		names = append(names, string(f))
	}
	return names
}

// tell writes one line to standard error. Messages quote file names and data,
// so they are escaped.
func tell(label, message string) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", label, render.Printable(message))
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
