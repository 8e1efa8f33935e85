package csvcheck

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types"
)

const strayQuoteRemedy = "if quotes are ordinary characters in this file, set quote to nothing, and if it is one value, set multiLine to true"

// lines judges the rows that a stray quote may have swallowed.
func (c *checker) lines(rows [][]string) (string, error) {
	if !c.lookLikeRows(rows) {
		return "", nil
	}
	// Tabs are seldom in text, and their writers seldom quote.
	if c.Dialect.Separator != "\t" && !c.plainlyRows(rows) {
		if quotes, err := c.writerQuotes(); err != nil || quotes {
			return "", err
		}
	}
	return fmt.Sprintf("a quoted field holds line breaks, and looks like %d rows that a stray quote has joined; mend that quote, or, %s", len(rows), strayQuoteRemedy), nil
}

// lookLikeRows is true if the first two of rows have values of one shape in some column. Failing
// that, it is false if words stand where the first has a number or a date.
func (c *checker) lookLikeRows(rows [][]string) bool {
	differ := false
	for i := range rows[0] {
		shapeIn := func(row []string) shape { return c.shapeOf(strings.Trim(row[i], `"`)) }
		if first := shapeIn(rows[0]); first.typed() && first == shapeIn(rows[1]) {
			return true
		} else if first.isValue() && all(rows[1:], func(row []string) bool { return shapeIn(row) == text }) {
			differ = true
		}
	}
	return !differ && (len(rows) > 2 || len(rows[0]) > 2 || c.Dialect.Separator != ",") // one comma in a text is no evidence
}

// plainlyRows reports rows that all have values of one shape in two columns, which text does not by chance.
func (c *checker) plainlyRows(rows [][]string) bool {
	alike := 0
	for i := range rows[0] {
		shapeIn := func(row []string) shape { return c.shapeOf(strings.Trim(row[i], `"`)) }
		if first := shapeIn(rows[0]); first.typed() && all(rows[1:], func(row []string) bool { return shapeIn(row) == first }) {
			alike++
		}
	}
	return alike > 1
}

// writerQuotes reports whether the file quotes values on purpose: one on a single
// line holds the separator, or more span lines than stray quotes would pair up for.
func (c *checker) writerQuotes() (bool, error) {
	const strayPairs = 3
	if c.quotes {
		return true, nil
	}
	spanning := 0
	err := c.Reread(func(rec csvread.Record) bool {
		for _, field := range rec.Fields {
			if strings.ContainsAny(field, "\r\n") {
				spanning++
			} else if strings.Contains(field, c.Dialect.Separator) {
				c.quotes = true
			}
		}
		c.quotes = c.quotes || spanning > strayPairs
		return !c.quotes
	})
	return c.quotes, err
}

var (
	decimalComma = regexp.MustCompile(`^[-+]?(\d+,\d\d?|0,\d+|\d{1,3}(\.\d{3})+,\d+|[1-9]\d{0,2}(\.\d{3}){2,})$`)
	decimalPoint = regexp.MustCompile(`^[-+]?\d*\.\d+([eE][-+]?\d+)?$`)
)

// provesPoint reports whether a value can only have a decimal point.
func provesPoint(value string) bool {
	return strings.Contains(value, ".") && decimalPoint.MatchString(value) && !csvread.IsGrouped([]byte(value))
}

// groupedFields returns the fields in which 12.500 would be in doubt. Semicolons
// and decimal commas come from places where a point groups thousands.
func (c *checker) groupedFields() (fields []int) {
	if c.LocaleStated {
		return nil
	}
	doubtful := c.Dialect.Separator == ";"
	for i, s := range c.shapes {
		doubtful = doubtful || s == number && slices.ContainsFunc(c.Rows, func(r csvread.Record) bool {
			return i < len(r.Fields) && !isDecimal(strings.TrimPrefix(r.Fields[i], "-")) && decimalComma.MatchString(r.Fields[i])
		})
	}
	for i, target := range c.Targets {
		if !doubtful || target < 0 {
			continue
		}
		if types.HoldsFractions(c.Columns.Field(target)) && !slices.ContainsFunc(column(c.Rows, i), provesPoint) {
			fields = append(fields, i)
		}
	}
	return fields
}

// grouped refuses a value such as 12.500, unless another in its column shows what the point means.
func (c *checker) grouped(field int, value string) (string, error) {
	proven := false
	err := c.Reread(func(rec csvread.Record) bool {
		proven = field < len(rec.Fields) && provesPoint(strings.TrimSpace(rec.Fields[field]))
		return !proven
	})
	if err != nil || proven {
		return "", err
	}
	return fmt.Sprintf("the column %q has %s; if the point groups thousands, set locale to de-DE, and if it marks decimals, set locale to en-US",
		c.Columns.Field(c.Targets[field]).Name, strings.TrimSpace(value)), nil
}

// backslashCheck returns nil unless the file may come from PostgreSQL's COPY or MySQL's INTO OUTFILE.
func (c *checker) backslashCheck() func(field []byte, quoted bool) string {
	tabs, escapes := c.Dialect.Separator == "\t", c.Dialect.Escape == '\\'
	dumped := c.NullValue == csvread.NullEscape || tabs && c.startsEscaped() ||
		slices.ContainsFunc(c.Rows, func(r csvread.Record) bool { return slices.Contains(r.Fields, csvread.NullEscape) })
	if c.EscapesStated || !tabs && !escapes && !dumped {
		return nil
	}
	const remedy = "if the file has the escapes of PostgreSQL or MySQL, set backslashEscapes to true, and if backslashes are data, to false"
	return func(field []byte, quoted bool) string {
		switch {
		case string(field) == csvread.NullEscape:
			return `a field is \N; ` + remedy + "; for nulls alone, set nullValue"
		case quoted && !escapes, !escapes && !dumped && !endsInEscape(field):
		case onlyEscapes(field, quoted, tabs):
			return fmt.Sprintf("the field %.80q may hold escapes; %s", field, remedy)
		}
		return ""
	}
}

// startsEscaped reports that the first rows have backslashes, and none but in escapes. JSON has its own.
// Databases seldom write a header, so under one an escape must be unlike a name such as CORP\tom.
func (c *checker) startsEscaped() (escaped bool) {
	telling := c.Header.Fields == nil
	for _, row := range c.Rows {
		for _, field := range row.Fields {
			if strings.Contains(field, `\`) {
				if escaped = onlyEscapes([]byte(field), false, true) && !strings.Contains(field, `"`); !escaped {
					return false
				}
				telling = telling || !accountName.MatchString(field)
			}
		}
	}
	return escaped && telling
}

// accountName also matches the start of a path on a Windows network.
var accountName = regexp.MustCompile(`^([A-Z][A-Z\d_-]+|\\\\[\w.-]+)\\\w`)

// endsInEscape reports a field that ends in a backslash, as one that goes on past its separator or line does.
func endsInEscape(field []byte) bool {
	return bytes.HasSuffix(field, []byte(`\`)) && bytes.Count(field, []byte(`\`)) == 1 && bytes.IndexByte(field, ':') < 0
}

// onlyEscapes reports whether each backslash of a field starts an escape, and one of them would change its value.
func onlyEscapes(field []byte, quoted, tabs bool) (changes bool) {
	isPath := len(field) > 2 && field[1] == ':' && field[2] == '\\' && !bytes.HasPrefix(field[2:], []byte(`\\`))
	for rest := field; !isPath; {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 || i == len(rest)-1 {
			return changes || i >= 0
		}
		switch c := rest[i+1]; {
		case c == '\\', c == '"':
			changes = changes || !quoted
		case c == '0', c == '\n', c == '\r':
			changes = true
		case strings.IndexByte(csvread.EscapeLetters, c) >= 0: // only PostgreSQL writes these, and it uses tabs
			changes = changes || tabs && !quoted
		default:
			return false
		}
		rest = rest[i+2:]
	}
	return false
}
