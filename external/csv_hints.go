package external

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/external/internal/csvlayout"
	"github.com/levee/levee/internal/csvread"
	"github.com/levee/levee/internal/textconv"
)

// Rows of units and of totals cannot be told from data for certain. So the
// functions here only choose words: they never change which rows are read.

var (
	totalsLabel     = regexp.MustCompile(`^\s*(?i:(grand |sub)?totals?|sum|summe|gesamt(summe)?|somme|totaa?le?|total g[ée]n[ée]ral|合計|合计|итого)( \d{4}| \(.*\))?:?\s*$`)
	totalsRecord    = regexp.MustCompile(`^\W*(?i:(grand |sub)?totals?|sum)\b`)
	unitLabel       = regexp.MustCompile(`^\D+[23]?\W*$`)
	unitName        = regexp.MustCompile(`^\s*([(\[].{1,16}[)\]]|[mk]?[gmlW]|cm|m?s|min|h|kWh|km/h|m/s|[hk]?Pa|pcs|°[CF]|[%$€£]|EUR|USD|GBP)\s*$`)
	startsWithDigit = regexp.MustCompile(`^\W*\d`)
	titleWords      = regexp.MustCompile(`(?i)\b(19|20)\d\d\b|^\w+ (report|export)\b|^(report|export|exported|generated) (of|on|for|from|by)\b`)
	spacedQuote     = regexp.MustCompile(`[,;|] +"`)
)

// hint suggests what a bad row may be instead of data. first marks a file's
// first row, and fields is how many each row should have.
func (d *csvDecoder) hint(bad *csvread.RowError, first bool, fields int) string {
	notOfType := bad.Type != nil && bad.Reason == ""
	switch {
	case d.mode != csvread.FailFast:
		return ""
	case notOfType && totalsRecord.MatchString(bad.Record):
		return "if this is a row of totals, remove it or set mode to DROPMALFORMED"
	case notOfType && missingWord.MatchString(bad.Value):
		return "if this stands for a missing value, set nullValue"
	case notOfType && csvlayout.Key(strings.TrimPrefix(bad.Value, "\uFEFF")) == csvlayout.Key(bad.Column) && !first:
		return "if this row repeats the header, remove it or set mode to DROPMALFORMED"
	case bad.Field < 0 && spacedQuote.MatchString(bad.Record) && !d.layout.Dialect.TrimLeading:
		return "if quoted fields follow a space, set ignoreLeadingWhiteSpace"
	case first && d.layout.Header != csvlayout.Present && (notOfType || bad.Field < 0):
		return "if this is a header or a title, set the option header or skipRows"
	case first && bad.Field < 0 && fields == 1:
		return "if the line above is a title, set skipRows; otherwise check the option sep"
	case notOfType && bad.Type.ID() == arrow.BOOL:
		return "only true and false are read"
	case first && notOfType && unitLabel.MatchString(bad.Value):
		return "if this is a row of units, remove it or set mode to DROPMALFORMED"
	}
	return ""
}

// endsWithTotals reports whether a value of the batch's last row labels
// totals. Beyond the first field, one that the row above has too is data.
func endsWithTotals(batch arrow.RecordBatch, targets []int) bool {
	last := int(batch.NumRows()) - 1
	return slices.ContainsFunc(targets, func(i int) bool {
		if i < 0 {
			return false
		}
		text, ok := batch.Column(i).(*array.String)
		labelled := func(row int) bool {
			return row >= 0 && text.IsValid(row) && text.ValueLen(row) <= maxLabelBytes && totalsLabel.MatchString(text.Value(row))
		}
		return ok && labelled(last) && (i == targets[0] || !labelled(last-1))
	})
}

const maxLabelBytes = 40

// topNotices reports what is odd about the top of a file. What would hold of
// all files alike is said only of the first.
func (d *csvDecoder) topNotices(l *csvlayout.Layout, first bool) []string {
	notices := d.headNotices(l)
	switch {
	case notices != nil:
	case d.startsWithUnits(l):
		notices = []string{fmt.Sprintf("line %d looks like units, and was read as data; if so, remove it, or set header to false and skipRows to %[1]d", l.Rows[0].Line)}
	case d.values.Inferred && headerIsTitle(l):
		notices = []string{fmt.Sprintf("line %d looks like a title, and was read as the header; if so, set skipRows to %d", l.Header.Line, l.Rows[0].Line-1)}
	}
	if d.layout.ByPosition && d.headerIsReordered(l) {
		notices = append(notices, "the header names the columns in another order, but enforceSchema reads them by position")
	}
	if first {
		notices = append(notices, d.doubts(l)...)
	}
	return notices
}

// startsWithUnits reports a first row of nothing but units, above one that is not.
func (d *csvDecoder) startsWithUnits(l *csvlayout.Layout) bool {
	onlyUnits := func(row csvread.Record) bool {
		return !slices.ContainsFunc(row.Fields, func(field string) bool { return field != "" && !unitName.MatchString(field) })
	}
	return d.mode == csvread.FailFast && l.Header.Fields != nil && len(l.Rows) > 1 && len(l.Targets) > 1 &&
		onlyUnits(l.Rows[0]) && !onlyUnits(l.Rows[1]) && strings.Join(l.Rows[0].Fields, "") != ""
}

// headerIsTitle reports a header above a row that could be one, when it starts
// with a label, has a year or words such as "sales report", or alone has a blank line below it.
func headerIsTitle(l *csvlayout.Layout) bool {
	names := l.Header.Fields
	if len(names) == 0 || len(l.Rows) < 2 {
		return false
	}
	next := l.Rows[0]
	if slices.ContainsFunc(next.Fields, func(field string) bool { return field == "" || startsWithDigit.MatchString(field) }) {
		return false
	}
	breaks := int64(strings.Count(strings.Join(names, ""), "\n"))
	return strings.HasSuffix(strings.TrimSpace(names[0]), ":") || titleWords.MatchString(strings.Join(names, ",")) ||
		next.Line > l.Header.Line+breaks+1 && l.Rows[1].Line == next.Line+1 && l.Dialect.Comment == 0
}

func (d *csvDecoder) headerIsReordered(l *csvlayout.Layout) bool {
	for i, name := range l.Header.Fields {
		if at := indexFold(d.columns, strings.TrimSpace(name)); at >= 0 && at != i {
			return true
		}
	}
	return false
}

// headNotices reports a first row that keeps inference from finding types: it
// is all text, while some columns below it are not.
func (d *csvDecoder) headNotices(l *csvlayout.Layout) []string {
	if !d.inferSchema || len(l.Rows) < 2 {
		return nil
	}
	spoiled := false
	for i, target := range l.Targets {
		first := d.fieldValues(l.Rows[:1], i)
		if d.guess(first) != arrow.STRING {
			return nil
		}
		spoiled = spoiled || d.isText(target) && len(first) > 0 && d.guess(d.fieldValues(l.Rows[1:], i)) != arrow.STRING
	}
	if !spoiled {
		return nil
	}
	advice := "if it is a header, set the option header"
	if d.layout.Header == csvlayout.Present {
		advice = fmt.Sprintf("if it is the header under a title, set skipRows to %d; "+
			"if it gives units, remove it, or state the columns' types and set mode to DROPMALFORMED", l.Rows[0].Line-1)
	}
	return []string{fmt.Sprintf("line %d has text above numbers or dates, and was read as data; %s", l.Rows[0].Line, advice)}
}

// fieldValues returns field i of the rows in which it is not null, trimmed.
func (d *csvDecoder) fieldValues(rows []csvread.Record, i int) (values []string) {
	for _, row := range rows {
		if i >= len(row.Fields) || row.Fields[i] == d.nullValue {
			continue
		}
		if value := strings.Trim(row.Fields[i], " \t"); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// guess infers the type of values.
func (d *csvDecoder) guess(values []string) arrow.Type {
	guess := textconv.NewGuess(d.values)
	for _, value := range values {
		guess.Add([]byte(value))
	}
	return guess.Type().ID()
}
