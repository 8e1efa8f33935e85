package external

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/external/internal/csvlayout"
)

var (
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
	for i, target := range l.Targets {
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
		if d.schema.Field(target).Type.ID() == arrow.STRING {
			continue
		}
		if d.guess(l.Names[i:i+1]) == arrow.STRING {
			return false
		}
		typed = true
	}
	return typed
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

// whyText names the option under which values would be numbers or dates, if there is one.
func (d *csvDecoder) whyText(values []string) string {
	odd := slices.IndexFunc(values, func(v string) bool { return d.guess([]string{v}) == arrow.STRING })
	if odd < 0 {
		return ""
	}
	example := values[odd]
	var advice string
	switch {
	case allMatch(yearLastDate, values):
		advice = "for dates, set dateFormat or timestampFormat"
	case allMatch(markedNumber, values) && strings.Trim(example, "+-.0123456789") != "":
		advice = "for numbers, set locale (such as en-US or de-DE)"
	case missingWord.MatchString(example) && d.guess(slices.DeleteFunc(values, func(v string) bool { return v == example })) != arrow.STRING:
		advice = "if that stands for a missing value, set nullValue"
	default:
		return ""
	}
	return fmt.Sprintf("is text because of values such as %.80q; %s", example, advice)
}

func allMatch(pattern *regexp.Regexp, values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !pattern.MatchString(v) })
}
