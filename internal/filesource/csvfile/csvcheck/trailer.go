package csvcheck

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// trailerWord is in capitals only, since a trailer is also a vehicle and a film.
var trailerWord = regexp.MustCompile(`^(TRAILER|TRLR?|FOOTER|EOF)$`)

// isTrailer reports whether the last record of a file is a label and the count of the rows above
// it. The label is a word such as TRAILER, or the only text in its row and in its column.
func (c *checker) isTrailer(last csvread.Record) (bool, error) {
	isText := func(field string) bool { return c.shapeOf(field) == text }
	at := slices.IndexFunc(last.Fields, isText)
	if at < 0 || at >= len(c.shapes) {
		return false, nil
	}
	var counts []int
	for _, field := range last.Fields {
		if n, err := strconv.Atoi(strings.TrimSpace(field)); err == nil {
			counts = append(counts, n)
		}
	}
	named := trailerWord.MatchString(strings.TrimSpace(last.Fields[at]))
	if counts == nil || !named && slices.ContainsFunc(last.Fields[at+1:], isText) {
		return false, nil
	}
	rows, alone := 0, true
	take := func(rec csvread.Record) bool {
		if rec.Offset >= last.Offset {
			return false
		}
		if repeats, _ := c.repeatsHeader(rec.Fields); !repeats && !all(rec.Fields, isBlank) && !slices.Contains(c.units, rec.Offset) {
			rows++
			alone = at >= len(rec.Fields) || key(rec.Fields[at]) != key(last.Fields[at]) && (named || !isText(rec.Fields[at]))
		}
		return alone
	}
	// The first rows spare nearly every clean file a second read.
	if all(c.Rows, take); !alone || !named && !c.typedAbove(at, last) {
		return false, nil
	}
	rows = 0
	if err := c.Reread(take); err != nil || !alone {
		return false, err
	}
	// A trailer may count the header and itself too.
	return slices.ContainsFunc(counts, func(n int) bool { return n == rows || named && n > rows && n <= rows+2 }), nil
}

// typedAbove reports whether field i is a number, a date or a code in several of the first rows above rec.
func (c *checker) typedAbove(i int, rec csvread.Record) bool {
	values := 0
	for _, row := range c.Rows {
		if row.Offset < rec.Offset && i < len(row.Fields) && c.shapeOf(row.Fields[i]).typed() {
			values++
		}
	}
	return values > 1
}
