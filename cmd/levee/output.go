package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/term"

	"github.com/levee/levee/internal/render"
)

// output is standard output. It is also the value of the --format flag.
type output struct {
	format      render.Format
	spreadsheet bool
	// readerGone is set when the other end of a pipe has closed, as head does
	// once it has enough. The error alone cannot tell: a broken connection to
	// storage is EPIPE too, and that is a failure.
	readerGone bool
}

func (o *output) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		o.readerGone = true
	}
	return n, err
}

func (o *output) check() error {
	if o.spreadsheet && o.format != render.CSV {
		return usagef("--escape-formulas needs --format csv")
	}
	return nil
}

// rows starts a result in the chosen format.
func (o *output) rows(schema *arrow.Schema) (render.Writer, error) {
	return render.NewWriter(o, o.format, schema, render.Options{Terminal: isTerminal(os.Stdout), Spreadsheet: o.spreadsheet})
}

// writeAll writes a whole result.
func (o *output) writeAll(rows array.RecordReader) error {
	w, err := o.rows(rows.Schema())
	if err != nil {
		return err
	}
	for rows.Next() {
		if err := w.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return w.Close()
}

func (o *output) Type() string   { return "FORMAT" }
func (o *output) String() string { return string(o.format) }

func (o *output) Set(name string) error {
	o.format = render.Format(strings.ToLower(name))
	if !slices.Contains(render.Formats, o.format) {
		return fmt.Errorf("the formats are %s", strings.Join(formatNames(), ", "))
	}
	if o.format == render.Arrow && isTerminal(os.Stdout) {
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
