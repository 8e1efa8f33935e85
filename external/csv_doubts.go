package external

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/external/internal/csvlayout"
)

var (
	plainNumber   = regexp.MustCompile(`^[-+]?\d*\.?\d*\d$`)
	markedNumber  = regexp.MustCompile(`^[-+]?(0|[1-9]\d*|[1-9]\d{0,2}([,.'’ \x{a0}\x{202f}]\d{3})+)([.,]\d+)?$`)
	pointedGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)
	yearLastDate  = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{4}([ T]\d\d?:\d\d.*)?$`)
	missingWord   = regexp.MustCompile(`^(?i:#?n/?a|null|none|nil|\\N|-)$`)
)

// doubts reports where the first rows suggest that an option is missing,
// although they can be read without it.
func (d *csvDecoder) doubts(l *csvlayout.Layout) (notices []string) {
	if d.values.Inferred && d.layout.Header == csvlayout.Present && d.headerFitsTypes(l) {
		notices = append(notices, "the first row looks like data, and was read as the header; if the file has none, set header to false")
	}
	if d.keepsSpaceAfterSeparators(l) {
		notices = append(notices, "a space follows each separator, and was kept in text; to drop it, set ignoreLeadingWhiteSpace")
	}
	for i, target := range l.Targets {
		if target < 0 {
			continue
		}
		column := d.schema.Field(target)
		if doubt := d.doubt(column.Type.ID(), d.fieldValues(l.Rows, i), l.Dialect.Separator); doubt != "" {
			notices = append(notices, fmt.Sprintf("the column %q %s", column.Name, doubt))
		}
	}
	return notices
}

// headerFitsTypes reports whether some column is not text, and each such has a name that could be its value.
func (d *csvDecoder) headerFitsTypes(l *csvlayout.Layout) (typed bool) {
	for i, target := range l.Targets {
		if target < 0 || d.isText(target) {
			continue
		}
		if i >= len(l.Header.Fields) || d.guess(l.Header.Fields[i:i+1]) == arrow.STRING {
			return false
		}
		typed = true
	}
	return typed
}

// keepsSpaceAfterSeparators reports whether rows are written as "a, b", with text in a later column.
func (d *csvDecoder) keepsSpaceAfterSeparators(l *csvlayout.Layout) (kept bool) {
	for _, row := range l.Rows {
		for i := 1; i < min(len(row.Fields), len(l.Targets)); i++ {
			switch field := row.Fields[i]; {
			case field == "" || strings.Contains(field, l.Dialect.Separator): // no space may precede its quote
			case field[0] != ' ':
				return false
			case d.isText(l.Targets[i]):
				kept = true
			}
		}
	}
	return kept
}

func (d *csvDecoder) doubt(typ arrow.Type, values []string, separator string) string {
	switch {
	case len(values) == 0:
	case typ == arrow.STRING && d.values.Inferred && d.guess(values) == arrow.STRING:
		return d.whyText(values)
	case (arrow.IsFloating(typ) || arrow.IsDecimal(typ)) && separator == ";" && d.values.Locale == "":
		// Semicolons come from places where a point groups thousands.
		pointed := slices.DeleteFunc(values, func(v string) bool { return !strings.Contains(v, ".") })
		if len(pointed) > 0 && allMatch(pointedGroups, pointed) {
			return fmt.Sprintf("has %q, whose point was read as a decimal mark; if it groups thousands, set locale (such as de-DE)", pointed[0])
		}
	}
	return ""
}

// whyText names a value that keeps the others from being numbers or dates, and what to do about it.
func (d *csvDecoder) whyText(values []string) string {
	var typed, odd []string
	for _, v := range values {
		if d.guess([]string{v}) != arrow.STRING {
			typed = append(typed, v)
		} else if !plainNumber.MatchString(v) { // an id such as 007 is text on purpose
			odd = append(odd, v)
		}
	}
	var advice string
	switch restFits := d.guess(typed) != arrow.STRING; {
	case len(odd) == 0:
		return ""
	case allMatch(yearLastDate, values):
		advice = "for dates, set dateFormat or timestampFormat"
	case allMatch(markedNumber, values):
		advice = "for numbers, set locale (such as en-US or de-DE)"
	case restFits && allMatch(missingWord, odd):
		advice = "if that stands for a missing value, set nullValue"
	case restFits && len(typed) > len(odd):
		advice = "to have such values refused, state the columns' types"
	default:
		return ""
	}
	return fmt.Sprintf("is text because of values such as %.80q; %s", odd[0], advice)
}

func allMatch(pattern *regexp.Regexp, values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !pattern.MatchString(v) })
}

// repeatsHeader reports whether a row of the batch spells the file's column
// names, as in files that were joined end to end. Such a row makes every
// inferred column text, so other batches cost nothing.
func repeatsHeader(batch arrow.RecordBatch, l *csvlayout.Layout) bool {
	columns := make([]*array.String, len(l.Targets))
	for i, target := range l.Targets {
		if target < 0 {
			return false
		}
		var ok bool
		if columns[i], ok = batch.Column(target).(*array.String); !ok {
			return false
		}
	}
	for row := range int(batch.NumRows()) {
		i := len(columns) - 1
		for i > 0 && columns[i].Value(row) == l.Names[i] {
			i--
		}
		if i == 0 && strings.TrimPrefix(columns[0].Value(row), "\uFEFF") == l.Names[0] {
			return true
		}
	}
	return false
}
