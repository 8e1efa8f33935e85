package csvcheck

import (
	"regexp"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// A shape is what a value looks like, in any locale and whatever its column's type.
// Beside those named here, a code such as A-17 has the shape "A-9".
type shape string

const (
	missing shape = ""
	text    shape = "text"
	number  shape = "number"
	moment  shape = "moment"
	truth   shape = "truth"
	address shape = "address" // of mail or a page
	uuid    shape = "uuid"
)

// typed reports whether s is a shape that a word would stand out from.
func (s shape) typed() bool { return s != missing && s != text }

// isValue reports a number or a date.
func (s shape) isValue() bool { return s == number || s == moment }

var (
	numberShape = regexp.MustCompile(`^[-+(]?[$€£¥]? ?[-+]?[.,]?\d[\d.,'’ \x{a0}\x{202f}]*([eE][-+]?\d+)? ?[%$€£)]?$`)
	momentShape = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?[- ]\pL{3}[- ]\d{2,4}|\d\d?:\d\d(:[\d.]+)?)([ T]\d.*)?$`)
	digitRuns   = regexp.MustCompile(`\d+`)
)

// placeholders stand in a column of any type for a value that is not there.
var placeholders = setOf("", "-", "--", "–", "—", ".", "..", "...", "?", "*", "x", `\n`, "\x00", "na", "n/a", "#n/a", "n.a.", "nan", "null", "(null)",
	"none", "(none)", "nil", "(blank)", "unknown", "(unknown)", "missing", "pending", "tbd", "tba", "inf", "-inf", "infinity", "-infinity")

func setOf(words ...string) map[string]bool {
	set := make(map[string]bool, len(words))
	for _, word := range words {
		set[word] = true
	}
	return set
}

func isBlank(field string) bool { return strings.TrimSpace(field) == "" }

// isDecimal reports digits, with at most one point among them. It spares most numbers the patterns.
func isDecimal(value string) bool {
	points := 0
	for i := range len(value) {
		if value[i] == '.' && i > 0 {
			points++
		} else if value[i]-'0' > 9 {
			return false
		}
	}
	return value != "" && points < 2
}

func (o *Options) shapeOf(field string) shape {
	value := strings.TrimSpace(field)
	const longest = 64 // of a value that has a shape
	switch {
	case value != "" && len(value) <= longest && isDecimal(value) && strings.IndexByte(value, '.') < 0:
		return number
	case strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://"):
		return address
	case len(value) > longest:
		return text
	case field == o.NullValue || placeholders[strings.ToLower(value)]:
		return missing
	case strings.EqualFold(value, "true") || strings.EqualFold(value, "false"):
		return truth
	case strings.IndexByte(value, '@') > 0 && strings.Contains(value, ".") && !strings.Contains(value, " "):
		return address
	case !strings.ContainsAny(value, "0123456789"):
		return text
	case isDecimal(value):
		return number
	case len(value) == 36 && strings.Count(value, "-") == 4:
		return uuid
	case momentShape.MatchString(value):
		return moment
	case numberShape.MatchString(value):
		return number
	}
	return shape(digitRuns.ReplaceAllLiteralString(value, "9"))
}

// columnShapes gives each field the shape that all its values have in rows, or text.
// Rows that are labelled as totals, or repeat the header, have no say.
func (o *Options) columnShapes(rows []csvread.Record, header []string, fields int) []shape {
	shapes, above := make([]shape, fields), make([]string, fields)
	for _, row := range rows {
		if labelOf(row.Fields[0]) != noLabel || len(header) > 0 && header[0] != "" && key(row.Fields[0]) == key(header[0]) {
			continue
		}
		for i, field := range row.Fields[:min(len(row.Fields), fields)] {
			if shapes[i] == text || differInDigits(field, above[i]) {
				continue
			}
			switch s := o.shapeOf(field); {
			case s == missing:
			case shapes[i] == missing, shapes[i] == s:
				shapes[i], above[i] = s, field
			default:
				shapes[i] = text
			}
		}
	}
	return shapes
}

// differInDigits reports whether a and b are the same but for their runs of
// digits. It spares most values the patterns, which would slow a load of small files.
func differInDigits(a, b string) bool {
	isDigit := func(s string) bool { return s != "" && s[0]-'0' < 10 }
	for a != "" && b != "" {
		switch {
		case isDigit(a) && isDigit(b):
			for isDigit(a) {
				a = a[1:]
			}
			for isDigit(b) {
				b = b[1:]
			}
		case a[0] != b[0]:
			return false
		default:
			a, b = a[1:], b[1:]
		}
	}
	return a == b
}

// column returns field i of those rows that have it, trimmed.
func column(rows []csvread.Record, i int) (values []string) {
	for _, row := range rows {
		if i < len(row.Fields) {
			values = append(values, strings.TrimSpace(row.Fields[i]))
		}
	}
	return values
}

func all[T any](values []T, holds func(T) bool) bool {
	for _, v := range values {
		if !holds(v) {
			return false
		}
	}
	return true
}
