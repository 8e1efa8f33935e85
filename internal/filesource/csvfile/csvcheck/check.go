// Package csvcheck finds where a CSV file can be read, but perhaps not as its
// author meant. Each finding refuses the file, and names an option that settles
// it either way. Nothing here guesses on the user's behalf.
//
// It sees the top of a file and the few rows that a [csvread.Checks] picks out.
// Where those leave a question open it reads the file again, so no verdict
// depends on how the file is shared among workers.
package csvcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
)

// A Choice is what the user has said of a kind of row.
type Choice int

const (
	Unsettled Choice = iota
	Data
	Skip
)

// Options say which doubts the user has settled.
type Options struct {
	Totals, Units, RepeatedHeaders Choice
	// HeaderAssumed means that nobody has said that the first record is a header.
	HeaderAssumed bool
	// MultiLine means that whatever lies between quotes is one value.
	MultiLine bool
	NullValue string

	SkipRowsStated, LocaleStated, EscapesStated, NULStated bool
}

// A File is a CSV file that is about to be read.
type File struct {
	*csvhead.Head
	Columns *arrow.Schema // that the head's targets refer to
	Size    int64         // as stored
	Start   int64         // where reading starts, counted from the first row
	// Reread gives each the rows from the first on, until it returns false.
	Reread func(each func(csvread.Record) bool) error
}

// A checker holds what is known of one file.
type checker struct {
	Options
	File
	header []string // the keys of its names
	shapes []shape  // of each column, in the first rows
	units  []int64  // the offsets of the rows of units

	totals   []int64 // the offsets of the rows of totals, once searched
	searched bool
	quotes   bool // the writer is known to quote values
}

// Checks returns what a reader of f needs to have its rows judged.
func (o Options) Checks(f File) (*csvread.Checks, error) {
	c := &checker{Options: o, File: f, header: keys(f.Header.Fields)}
	c.shapes, c.units = o.belowHeader(f.Head)
	s := &csvread.Checks{Row: c.row, Grouped: c.grouped, GroupedFields: c.groupedFields(), Backslash: c.backslashCheck()}
	if !o.MultiLine {
		s.Lines = c.lines
	}
	if o.RepeatedHeaders != Data {
		s.Names = slices.DeleteFunc(slices.Clone(c.header), func(name string) bool { return name == "" })
	}
	switch o.Totals {
	case Unsettled:
		s.Words = leadWords
	case Skip: // a subtotal that was passed over would be loaded unnoticed
		if err := c.findTotals(); err != nil {
			return nil, err
		}
	case Data:
	}
	for _, offset := range slices.Sorted(slices.Values(slices.Concat(c.units, c.totals))) {
		s.Offsets = append(s.Offsets, offset-f.Start)
	}
	return s, nil
}

func (c *checker) row(rec csvread.Record, last bool) (csvread.Verdict, string, error) {
	rec.Offset += c.Start
	if c.Units != Data && slices.Contains(c.units, rec.Offset) {
		verdict, reason := settle(c.Units, "the row looks like units or a second header", "unitsRows")
		if rec.Offset == c.units[0] && !slices.ContainsFunc(rec.Fields, isBlank) {
			reason += fmt.Sprintf("; if it is the header, under a title, set skipRows to %d", c.Rows[0].Line-1)
		}
		return verdict, reason, nil
	}
	if repeats, inOrder := c.repeatsHeader(rec.Fields); repeats && c.RepeatedHeaders != Data {
		if !inOrder {
			return csvread.Refuse, "the row names the columns in another order; if it is the header of the rows below it, " +
				"split the file there, and if it is a row, set repeatedHeaders to data", nil
		}
		verdict, reason := settle(c.RepeatedHeaders, "the row repeats the header", "repeatedHeaders")
		return verdict, reason, nil
	}
	if totals, err := c.isTotals(rec, last); err != nil || !totals {
		return csvread.Keep, "", err
	}
	verdict, reason := settle(c.Totals, "the row looks like totals or a closing note", "totalsRows")
	return verdict, reason, nil
}

func settle(c Choice, finding, option string) (csvread.Verdict, string) {
	if c == Skip {
		return csvread.Omit, ""
	}
	return csvread.Doubt, fmt.Sprintf("%s; if so, set %s to skip, and if it is an ordinary row, set %[2]s to data", finding, option)
}

// repeatsHeader reports whether fields spell the header, as in files that were joined end to end.
func (c *checker) repeatsHeader(fields []string) (repeats, inOrder bool) {
	if len(c.header) == 0 || !slices.Contains(c.header, key(fields[0])) {
		return false, false
	}
	if len(c.header) == 1 { // a list of words may well hold this one in another case
		same := len(keys(fields)) == 1 && strings.TrimPrefix(fields[0], byteOrderMark) == c.Header.Fields[0]
		return same, same
	}
	names := keys(fields)
	if slices.Equal(names, c.header) {
		return true, true
	}
	slices.Sort(names)
	return slices.Equal(names, slices.Sorted(slices.Values(c.header))), false
}

const byteOrderMark = "\uFEFF"

// key allows for the byte order mark of a joined file, which keeps a quote from opening its field.
func key(field string) string {
	if rest, ok := strings.CutPrefix(field, byteOrderMark); ok {
		field = strings.Trim(rest, `"`)
	}
	return csvhead.Key(field)
}

// keys leaves out the empty fields at the end.
func keys(fields []string) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = key(field)
	}
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
}
