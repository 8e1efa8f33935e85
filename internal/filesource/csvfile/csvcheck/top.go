package csvcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
)

// CheckTop returns a [*csvhead.Error] if the first records of a file may be other than
// they are taken for. A header that has been matched to a known table is beyond doubt.
func (o Options) CheckTop(h *csvhead.Head, opts csvhead.Options, knownTable bool) error {
	refuse := func(rec csvread.Record, format string, args ...any) error {
		return &csvhead.Error{Line: rec.Line, Reason: fmt.Sprintf(format, args...)}
	}
	unmatched := h.Header.Fields != nil && (!knownTable || opts.ByPosition)
	switch {
	case unmatched && !o.MultiLine && h.Dialect.Separator == "\t" && slices.ContainsFunc(h.Header.Fields, holdsTabbedLines):
		return refuse(h.Header, "a quoted name holds tabs and line breaks; %s", strayQuoteRemedy)
	case unmatched && !o.SkipRowsStated && o.headerIsTitle(h):
		return refuse(h.Header, "this looks like a title above the header; if so, set skipRows to %d, and if it is the header, set skipRows to 0", h.Rows[0].Line-1)
	case unmatched && o.HeaderAssumed && o.headerIsData(h):
		return refuse(h.Header, "the first row looks like data; if so, set header to false, and if it names the columns, set header to true")
	case opts.Header == csvhead.Unstated && o.firstRowIsHeader(h):
		return refuse(h.Rows[0], "the first row looks like the names of the columns; if so, set the option header to true, and if it is data, to false")
	}
	for _, row := range h.Rows {
		if !o.NULStated && !h.Dialect.Backslash && slices.Contains(row.Fields, "\x00") {
			return refuse(row, "a field is one NUL byte; if that stands for empty text, as from SQL Server's bcp, set nulAsEmpty to true, and if it is data, to false")
		}
	}
	return nil
}

func holdsTabbedLines(field string) bool {
	return strings.Contains(field, "\t") && strings.ContainsAny(field, "\r\n")
}

// headerIsData reports a header whose names look like the values below them, wherever those have a shape.
func (o *Options) headerIsData(h *csvhead.Head) (alike bool) {
	names := h.Header.Fields
	if isNumbering(names) {
		return false
	}
	var years []int // the fields that have one for a name
	for i, below := range o.columnShapes(h.Rows, nil, len(names)) {
		switch name := o.shapeOf(names[i]); {
		case name == missing:
		case i == 0 && name == below && name.isValue() && !isYear(names[i]):
			return true // whatever remarks the row has further on
		case below.typed() && name != below:
			if !alike || below.isValue() {
				return false
			}
		case isYear(names[i]) && (below == number || below == missing):
			years = append(years, i)
		case below.typed(), len(h.Rows) == 0 && (name == number || name == moment || name == address || name == uuid):
			alike = true
		}
	}
	// A year often names a column. It is a value above other years, or, alone, above numbers of its length.
	return alike || slices.ContainsFunc(years, func(i int) bool {
		values := slices.DeleteFunc(column(h.Rows, i), isBlank)
		return len(values) > 0 && all(values, isYear) ||
			len(years) == 1 && slices.ContainsFunc(values, func(v string) bool { return len(v) == 4 && strings.Trim(v, "0123456789") == "" })
	})
}

// isNumbering reports the header that pandas gives to unnamed columns beside an index: ",0,1,2".
func isNumbering(names []string) bool {
	for i, name := range names[1:] {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	return len(names) > 1 && names[0] == ""
}

func isYear(field string) bool {
	year, err := strconv.Atoi(strings.TrimSpace(field))
	return err == nil && year >= 1800 && year <= 2100
}

// isNames reports whether fields could be a header: words that differ, and of which none is missing.
func (o *Options) isNames(fields []string) bool {
	names := keys(fields)
	slices.Sort(names)
	return len(names) > 0 && len(slices.Compact(slices.Clone(names))) == len(names) && all(names, func(name string) bool {
		s := o.shapeOf(name)
		return s == text || name == "x" || name != "" && name[0]-'a' < 26 && s != missing && s != truth && s != address && s != uuid
	})
}

// overValues counts the fields of a row that are words above numbers or dates.
func (o *Options) overValues(row []string, below []shape) (n int) {
	for i, s := range below[:min(len(below), len(row))] {
		if (s.isValue() || s == truth) && o.shapeOf(row[i]) == text {
			n++
		}
	}
	return n
}

func (o *Options) firstRowIsHeader(h *csvhead.Head) bool {
	if len(h.Rows) < 2 || !o.isNames(h.Rows[0].Fields) {
		return false
	}
	return o.overValues(h.Rows[0].Fields, o.columnShapes(h.Rows[1:], h.Rows[0].Fields, len(h.Targets))) > 0
}

var (
	titleWords  = regexp.MustCompile(`(?i)\b(19|20)\d\d\b|\b(report|export|exported|generated)\b`)
	exportWords = regexp.MustCompile(`(?i)^(exported|generated|printed|report (of|for|from|date)|export (of|from|date))\b`)
)

// headerIsTitle reports a header that reads like a title, above a row that could be the header.
func (o *Options) headerIsTitle(h *csvhead.Head) bool {
	names := h.Header.Fields
	if len(h.Rows) < 2 || len(keys(h.Rows[0].Fields)) < len(h.Targets) || !o.isNames(h.Rows[0].Fields) {
		return false
	}
	next, joined := h.Rows[0], strings.Join(names, ",")
	isLabel := func(name string) bool { return strings.HasSuffix(strings.TrimSpace(name), ":") }
	setApart := next.Line > h.Header.Line+int64(strings.Count(joined, "\n"))+1 && h.Rows[1].Line == next.Line+1 && h.Dialect.Comment == 0
	overValues := o.overValues(next.Fields, o.columnShapes(h.Rows[1:], next.Fields, len(h.Targets))) > 0
	return isLabel(names[0]) && (overValues || !all(names, isLabel)) ||
		exportWords.MatchString(joined) && strings.ContainsAny(joined, "0123456789") && titleWords.MatchString(names[len(names)-1]) ||
		titleWords.MatchString(joined) && (overValues || setApart) || setApart && overValues
}

var (
	unitName = regexp.MustCompile(`^([(\[].{1,24}[)\]]|[mkµu]?[gml]|[mkM]?[WVAJ]h?|[cn]m|m[23²³]|km[2²]|[mµun]?s|sec|min|hr?|[hkM]?Pa|m?bar|psi|[kM]?Hz|[kMGT]B|pp[mb]|dB|rpm|mph|lbs?|oz|ft|` +
		`pcs|deg ?[CF]?|°[CF]?|[%$€£¥#]|EUR|USD|GBP|CHF|JPY|\pL{1,4}[23²³]?/\pL{1,4}[23²³]?|` +
		`(?i:units?|pieces|count|years|days|hours|minutes|seconds|percent|meters|metres|euros?|dollars|y{4}-mm-dd.*|dd.mm.y{4}.*|hh:mm.*))$`)
)

// maxUnitsRows is how many rows under a header may belong to it.
const maxUnitsRows = 3

// belowHeader returns the shapes of a file's columns, and the offsets of the rows of units above their values.
func (o *Options) belowHeader(h *csvhead.Head) (shapes []shape, units []int64) {
	wordy := 0 // rows at the top that have no value
	for h.Header.Fields != nil && wordy < min(len(h.Rows), maxUnitsRows) && !o.hasValue(h.Rows[wordy].Fields) {
		wordy++
	}
	if wordy == len(h.Rows) || !o.hasValue(h.Rows[wordy].Fields) {
		wordy = min(wordy, 1) // a file of text
	}
	shapes = o.columnShapes(h.Rows[wordy:], h.Header.Fields, len(h.Targets))
	for _, row := range h.Rows[:wordy] {
		if slices.Equal(keys(row.Fields), keys(h.Header.Fields)) {
			continue
		}
		if !o.isUnits(row.Fields, shapes, h.Rows[wordy:]) {
			break
		}
		units = append(units, row.Offset)
	}
	if len(units) < wordy {
		shapes = o.columnShapes(h.Rows[len(units):], h.Header.Fields, len(h.Targets))
	}
	return shapes, units
}

func (o *Options) hasValue(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { s := o.shapeOf(field); return s.isValue() || s == truth })
}

// isUnits judges a row that has no number or date. One word above numbers does not
// make it units, as that may be a remark such as "absent".
func (o *Options) isUnits(row []string, shapes []shape, below []csvread.Record) bool {
	if line := strings.Join(row, " "); !slices.ContainsFunc(row, isBlank) && strings.Trim(line, "- ") == "" && strings.Contains(line, "---") {
		return true // as SQL Server's sqlcmd draws under its header
	}
	var units, words int // among the fields above values
	var others int       // fields that hold neither
	var bracketed bool
	seen := map[string]bool{}
	for i, field := range row[:min(len(row), len(shapes))] {
		field = strings.TrimSpace(field)
		isUnit := o.shapeOf(field) != missing && unitName.MatchString(field)
		switch overValues := shapes[i].isValue(); {
		case field == "":
		case overValues && isUnit && len(field) > 1, overValues && strings.ContainsAny(field, "%$#"):
			units++
		case overValues && o.shapeOf(field) != missing && !seen[field]:
			words, seen[field] = words+1, true
		case isUnit && !slices.ContainsFunc(column(below, i), unitName.MatchString):
			bracketed = bracketed || strings.ContainsAny(field[:1], "([")
		default:
			others++
		}
	}
	return units > 0 || words > 1 || others == 0 && len(row) > 1 && (words > 0 && isBlank(row[0]) && shapes[0] != missing || bracketed && len(below) > 0) ||
		words > 0 && others == 0 && slices.ContainsFunc(row, unitName.MatchString)
}
