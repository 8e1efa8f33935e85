package csvfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

var (
	plainNumber  = regexp.MustCompile(`^[-+]?\d*\.?\d*\d$`)
	markedNumber = regexp.MustCompile(`^[-+]?(0|[1-9]\d*|[1-9]\d{0,2}([,.'’ \x{a0}\x{202f}]\d{3})+)([.,]\d+)?$`)
	yearLastDate = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{4}([ T]\d\d?:\d\d.*)?$`)
	missingWord  = regexp.MustCompile(`^(?i:#?n/?a|null|none|nil|\\N|-)$`)
)

// An advisor names the options that might give better columns than text. Nothing
// is lost without them; what could be is for package csvcheck to refuse.
type advisor struct {
	*format
	schema   *arrow.Schema
	suspects []suspect // nil until the first rows are seen
}

// ofTop judges by the first rows of a file. What would hold of all files alike is said only of the first.
func (n *advisor) ofTop(p driver.Piece, h *csvhead.Head) (notices []string) {
	if n.Values.Inferred && n.inferSchema && n.suspects == nil {
		n.suspects = n.findSuspects(h)
	}
	if p.Start == 0 && n.head.ByPosition && n.headerIsReordered(h) {
		notices = append(notices, "the header names the columns in another order, but enforceSchema reads them by position")
	}
	if p.Start != 0 || p.Index != 0 {
		return notices
	}
	if n.keepsSpaceAfterSeparators(h) {
		notices = append(notices, "a space follows each separator, and was kept in text; to drop it, set ignoreLeadingWhiteSpace")
	}
	for i, target := range h.Targets {
		if !n.Values.Inferred || !isText(n.schema, target) {
			continue
		}
		if values := n.fieldValues(h.Rows, i); n.guess(values) == arrow.STRING {
			if why := n.whyText(values); why != "" {
				notices = append(notices, fmt.Sprintf("the column %q %s", n.schema.Field(target).Name, why))
			}
		}
	}
	return notices
}

// keepsSpaceAfterSeparators reports whether rows are written as "a, b", with text in a later column.
func (n *advisor) keepsSpaceAfterSeparators(h *csvhead.Head) (kept bool) {
	for _, row := range h.Rows {
		for i := 1; i < min(len(row.Fields), len(h.Targets)); i++ {
			switch field := row.Fields[i]; {
			case field == "" || strings.Contains(field, h.Dialect.Separator): // no space may precede its quote
			case field[0] != ' ':
				return false
			case isText(n.schema, h.Targets[i]):
				kept = true
			}
		}
	}
	return kept
}

// whyText names a value that keeps the others from being numbers or dates, and what to do about it.
func (n *advisor) whyText(values []string) string {
	var typed, odd []string
	for _, v := range values {
		if n.guess([]string{v}) != arrow.STRING {
			typed = append(typed, v)
		} else if !plainNumber.MatchString(v) { // an id such as 007 is text on purpose
			odd = append(odd, v)
		}
	}
	var advice string
	switch restFits := n.guess(typed) != arrow.STRING; {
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

// A suspect is a column that was inferred to be text, though its first values are numbers or dates.
type suspect struct {
	name  string
	first []string
	guess *textconv.Guess
}

// findSuspects judges by the first rows of a file. It never returns nil.
func (n *advisor) findSuspects(h *csvhead.Head) []suspect {
	suspects := []suspect{}
	for i, target := range h.Targets {
		if !isText(n.schema, target) {
			continue
		}
		s := suspect{n.schema.Field(target).Name, n.fieldValues(h.Rows, i), textconv.NewGuess(n.Values)}
		for _, value := range s.first {
			s.guess.Add([]byte(value))
		}
		if s.guess.Type().ID() != arrow.STRING {
			suspects = append(suspects, s)
		}
	}
	return suspects
}

// ofBatch names the value that made a suspect text, if it is in the batch, and stops watching that column.
func (n *advisor) ofBatch(batch arrow.RecordBatch) (notices []string) {
	n.suspects = slices.DeleteFunc(n.suspects, func(s suspect) bool {
		at := batch.Schema().FieldIndices(s.name)
		if len(at) == 0 {
			return false
		}
		column := batch.Column(at[0]).(*array.String)
		for row := range column.Len() {
			if s.guess.Add([]byte(column.Value(row))); s.guess.Type().ID() != arrow.STRING {
				continue
			}
			if why := n.whyText(append(s.first, strings.TrimSpace(column.Value(row)))); why != "" {
				notices = append(notices, fmt.Sprintf("the column %q %s", s.name, why))
			}
			return true
		}
		return false
	})
	return notices
}

func (n *advisor) headerIsReordered(h *csvhead.Head) bool {
	find := types.Finder(types.ColumnNames(n.schema))
	for i, name := range h.Header.Fields {
		if at := find(strings.TrimSpace(name)); at >= 0 && at != i {
			return true
		}
	}
	return false
}

// fieldValues returns field i of the rows in which it is not null, trimmed.
func (n *advisor) fieldValues(rows []csvread.Record, i int) (values []string) {
	for _, row := range rows {
		if i >= len(row.Fields) || row.Fields[i] == n.nullValue {
			continue
		}
		if value := strings.Trim(row.Fields[i], " \t"); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// guess infers the type of values.
func (n *advisor) guess(values []string) arrow.Type {
	guess := textconv.NewGuess(n.Values)
	for _, value := range values {
		guess.Add([]byte(value))
	}
	return guess.Type().ID()
}
