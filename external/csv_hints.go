package external

import (
	"fmt"
	"regexp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/external/internal/csvlayout"
	"github.com/levee/levee/internal/csvread"
	"github.com/levee/levee/internal/textconv"
)

// Rows of units and of totals cannot be told from data for certain. So the
// functions here only choose words: they never change which rows are read.

var (
	totalsLabel  = regexp.MustCompile(`^\s*(?i:(grand |sub)?totals?|sum):?\s*$`)
	totalsRecord = regexp.MustCompile(`^\W*(?i:(grand |sub)?totals?|sum)\b`)
)

// hint suggests what a bad row may be instead of data. first marks a file's first row.
func (d *csvDecoder) hint(bad *csvread.RowError, first bool) string {
	notOfType := bad.Type != nil && bad.Reason == ""
	switch {
	case d.mode != csvread.FailFast:
		return ""
	case notOfType && totalsRecord.MatchString(bad.Record):
		return "if this is a row of totals, remove it or set mode to DROPMALFORMED"
	case first && d.layout.Header != csvlayout.Present && (notOfType || bad.Field < 0):
		return "if this is a header or a title, set the option header or skipRows"
	case first && notOfType:
		return "if this is a row of units, remove it or set mode to DROPMALFORMED"
	}
	return ""
}

// endsWithTotals reports whether the first value of the batch's last row labels totals.
func endsWithTotals(batch arrow.RecordBatch, targets []int) bool {
	last := int(batch.NumRows()) - 1
	for _, i := range targets {
		if column := batch.Column(i); column.IsValid(last) {
			text, ok := column.(*array.String)
			return ok && totalsLabel.MatchString(text.Value(last))
		}
	}
	return false
}

// headNotices reports a first row that keeps inference from finding types: it
// is all text, while some columns below it are not.
func (d *csvDecoder) headNotices(l *csvlayout.Layout) []string {
	if !d.inferSchema || len(l.Rows) < 3 {
		return nil
	}
	spoiled := false
	for i := range l.Targets {
		first, hasFirst := d.guessField(l.Rows[:1], i)
		if first != arrow.STRING {
			return nil
		}
		below, _ := d.guessField(l.Rows[1:], i)
		spoiled = spoiled || hasFirst && below != arrow.STRING
	}
	if !spoiled {
		return nil
	}
	advice := "if it is a header, set the option header"
	if d.layout.Header == csvlayout.Present {
		advice = "if it gives units, remove it, or state the columns' types and set mode to DROPMALFORMED"
	}
	return []string{fmt.Sprintf("line %d has text above numbers or dates, and was read as data; %s", l.Rows[0].Line, advice)}
}

// guessField infers the type of field i of rows, and reports whether it has any value.
func (d *csvDecoder) guessField(rows []csvread.Record, i int) (_ arrow.Type, found bool) {
	guess := textconv.NewGuess(d.values)
	for _, row := range rows {
		if i < len(row.Fields) && row.Fields[i] != "" && row.Fields[i] != d.nullValue {
			guess.Add([]byte(row.Fields[i]))
			found = true
		}
	}
	return guess.Type().ID(), found
}
