// Package csvhead works out from the top of a CSV file how to read the rest:
// which lines come before the rows, what separates the fields, and which column
// each field belongs to. Where the file could mean two things it does not
// choose, but returns an [*Error] that names the option that would.
package csvhead

import (
	"fmt"
	"io"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// Header says whether files start with the names of their columns.
type Header int

const (
	Unstated Header = iota // no header, but a first row that looks like one is an error
	Present
	Absent
)

// Options are what the user has said about the files.
type Options struct {
	Dialect  csvread.Dialect // an empty Separator is detected
	Header   Header
	SkipRows int
	// ByPosition passes over a header: fields go to the table's columns in order.
	ByPosition bool
	// ExactCase tells apart names that differ only in case.
	ExactCase bool
	// KeepUnknown gives a field that the table has no column for the target -1.
	KeepUnknown bool
	// Needed are columns that such a field must not be a misspelling of, if the file lacks them.
	Needed []string
}

// A Head is what the top of one file says of the rest.
type Head struct {
	Dialect csvread.Dialect
	// Names are the file's columns, in its order. A file with no record has none.
	Names []string
	// Targets gives each field of a row its index among the columns that [Read]
	// was given, or among Names if it was given none.
	Targets []int
	// Offset and Lines count the bytes and the lines before the first row.
	Offset, Lines int64
	// Rows are the first few rows. Their lines count from the top of the file,
	// and their offsets from Offset.
	Rows []csvread.Record
	// MinSpare and MaxSpare bound the empty fields that a row has past its Targets.
	MinSpare, MaxSpare int
	// Header is the record that names the columns. It has no fields if there is none.
	Header csvread.Record
}

// An Error says why a file cannot be read with the options given.
type Error struct {
	Line    int64 // 0 if no line is to blame
	Reason  string
	Corrupt bool // the file is not CSV, or a quote in it never closes
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

func errorAt(line int64, format string, args ...any) error {
	return &Error{Line: line, Reason: fmt.Sprintf(format, args...)}
}

// Read reads the top of the UTF-8 text in r, and returns its head and a reader
// of the text from the first row on. columns are those of the table that the
// file must fit, or nil if there is no table yet.
func Read(r io.Reader, opts Options, columns []string) (*Head, io.Reader, error) {
	w := &window{src: r, header: opts.Header == Present}
	if err := w.skipPreamble(&opts); err != nil {
		return nil, nil, err
	}
	table := newTable(columns)
	if opts.Dialect.Separator == "" {
		var err error
		if opts.Dialect.Separator, err = detectSeparator(w, opts, table); err != nil {
			return nil, nil, err
		}
	}
	records, err := w.records(opts.Dialect)
	if err != nil {
		return nil, nil, err
	}
	h := &Head{Dialect: opts.Dialect, Rows: records}
	switch {
	case len(records) == 0:
	case opts.Header == Present:
		h.Header, h.Rows = records[0], records[1:]
		if opts.ByPosition && table != nil {
			h.takeInOrder(len(columns))
		} else {
			err = h.matchByName(h.Header, table, opts)
		}
		w.drop(int(h.Header.End))
		for i := range h.Rows {
			h.Rows[i].Offset -= h.Header.End
			h.Rows[i].End -= h.Header.End
		}
	default:
		err = h.matchByPosition(opts.Header, table)
	}
	if err != nil {
		return nil, nil, err
	}
	h.countSpareFields()
	h.Offset, h.Lines = w.offset, w.lines
	return h, w.rest(), nil
}
