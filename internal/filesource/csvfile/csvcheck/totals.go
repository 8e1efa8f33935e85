package csvcheck

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/format/csv/csvread"
)

// A label is how surely some text announces totals.
type label int

const (
	noLabel    label = iota
	weakLabel        // "Total Wine" or "All regions"
	plainLabel       // "Total", which is also a company and a category
	sureLabel        // "Grand total" or "Total:"
)

var (
	commonLabels = []string{"total", "totals", "sum", "summe", "gesamt", "somme", "totaal", "totale", "totales", "合計", "合计", "итого"}
	plainLabels  = append([]string{"totalt", "totais", "suma", "summa", "insgesamt", "i alt", "razem", "ogółem", "celkem", "spolu", "ukupno", "összesen",
		"yhteensä", "toplam", "jumlah", "σύνολο", "всего", "разом", "总计", "總計", "総計", "합계", "المجموع"}, commonLabels...)
	meanLabels  = []string{"average", "averages", "avg", "mean", "durchschnitt", "mittelwert", "moyenne", "promedio", "gemiddelde", "平均"}
	sureLabels  = []string{"grand total", "subtotal", "sub total", "sub-total", "sous-total", "total général", "gesamtsumme", "gesamtergebnis", "zwischensumme"}
	totalsWords = slices.Concat(plainLabels, sureLabels)
	// leadWords are looked for in every row, so each has a cost. The others are found in a last row.
	leadWords = slices.Concat(commonLabels, sureLabels)
	// rowCount is how the clients of PostgreSQL and SQL Server end their output.
	rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)
)

func labelOf(field string) label {
	const longest = 48
	if !strings.ContainsFunc(field, func(c rune) bool { return c >= 'A' }) { // every label has a letter
		return noLabel
	}
	if field = strings.Trim(field, " \t*"); len(field) > longest {
		return noLabel
	}
	words, colon := strings.CutSuffix(strings.ToLower(field), ":")
	first, _, _ := strings.Cut(words, " ")
	first, counted := strings.CutSuffix(first, ":") // "Total: 3 rows"
	last := words[strings.LastIndexByte(words, ' ')+1:]
	switch plain := slices.Contains(plainLabels, words); {
	case plain && colon, counted && slices.Contains(plainLabels, first) && strings.ContainsAny(words, "0123456789"), slices.Contains(sureLabels, words):
		return sureLabel
	case plain:
		return plainLabel
	case first == "all", first == "overall", slices.Contains(totalsWords, first), slices.Contains(totalsWords, last):
		return weakLabel
	}
	return noLabel
}

// signs are what a row shows of being totals, before any arithmetic.
type signs struct {
	label     label
	last      bool // of the file
	mean      bool // it is the last, and is labelled as an average
	keyed     bool // it starts with a date or a code, as the other rows do
	hasNumber bool
	bare      bool // it has no text or date but its label
	gap       bool // it lacks a name or date that the first rows all have
	misplaced bool // it has its label or first field among numbers or dates, or a number among words
}

func (c *checker) signsOf(fields []string, last bool) signs {
	seen := signs{last: last, bare: true}
	for i, field := range fields[:min(len(fields), len(c.shapes))] {
		s, holdsValues := c.shapeOf(field), c.shapes[i].isValue()
		own := labelOf(field)
		seen.keyed = seen.keyed || i == 0 && s == c.shapes[0] && s.typed() && s != number
		if last && s == text {
			// In a short file this very row has made text of its column.
			holdsValues = holdsValues || i == 0 && c.aboveLast(i, shape.isValue)
			seen.mean = seen.mean || slices.Contains(meanLabels, strings.TrimSuffix(key(field), ":"))
		}
		seen.label = max(seen.label, own)
		switch {
		case s == number:
			seen.hasNumber = true
			seen.misplaced = seen.misplaced || last && seen.label >= plainLabel && c.shapes[i] == text && c.aboveLast(i, func(s shape) bool { return s == text })
		case own != noLabel:
			seen.misplaced = seen.misplaced || holdsValues
		case isBlank(field):
			seen.gap = seen.gap || (i == 0 || c.shapes[i] != number) && c.isFilled(i)
		case s != missing:
			seen.bare, seen.misplaced = false, seen.misplaced || i == 0 && holdsValues
		}
	}
	return seen
}

// isFilled reports whether the first rows have field i, but for the last of them and those of totals or units.
func (c *checker) isFilled(i int) bool {
	return len(c.Rows) > 1 && all(c.Rows[:len(c.Rows)-1], func(r csvread.Record) bool {
		return i < len(r.Fields) && !isBlank(r.Fields[i]) || slices.Contains(c.units, r.Offset) ||
			slices.ContainsFunc(r.Fields, func(field string) bool { return labelOf(field) != noLabel })
	})
}

// aboveLast reports whether field i has some shape in the first rows, of which there are several, but for the last of them.
func (c *checker) aboveLast(i int, has func(shape) bool) bool {
	return len(c.Rows) > 2 && all(column(c.Rows[:len(c.Rows)-1], i), func(value string) bool { return has(c.shapeOf(value)) })
}

// plainlyTotals needs no arithmetic, which would miss averages and rounded sums.
func (c *checker) plainlyTotals(rec csvread.Record, seen signs) bool {
	if seen.last && len(rec.Fields) == 1 && rowCount.MatchString(rec.Fields[0]) {
		return true
	}
	if seen.last && seen.misplaced && len(rec.Fields) > 1 && all(rec.Fields[1:], isBlank) && strings.Contains(strings.TrimSpace(rec.Fields[0]), " ") &&
		c.shapeOf(rec.Fields[0]) != missing && c.isFilled(1) {
		return true // a note, which a spreadsheet has padded to the width of the rows
	}
	return (seen.hasNumber || seen.last && seen.bare && seen.gap) && len(c.Rows) > 0 && rec.Offset > c.Rows[0].Offset &&
		(seen.label == sureLabel && seen.bare || seen.label == plainLabel && (seen.misplaced || seen.bare && seen.gap))
}

// searchedBytes is the largest file that is read again on slight grounds.
// People put totals into small tables, and "Total" is a category in large ones.
const searchedBytes = 4 << 20

func (c *checker) isTotals(rec csvread.Record, last bool) (bool, error) {
	if c.Totals == Unsettled {
		seen := c.signsOf(rec.Fields, last)
		if c.plainlyTotals(rec, seen) {
			return true, nil
		}
		if c.worthSearch(rec, seen) {
			if err := c.findTotals(); err != nil {
				return false, err
			}
		}
	}
	if _, found := slices.BinarySearch(c.totals, rec.Offset); found || !last || c.Totals == Data {
		return found, nil
	}
	return c.isTrailer(rec)
}

// worthSearch judges a row by the first ones, so that hardly any clean file is read again.
func (c *checker) worthSearch(rec csvread.Record, seen signs) bool {
	switch {
	case !seen.hasNumber || len(c.Rows) == 0:
		return false
	case seen.label != noLabel && c.Size <= searchedBytes, seen.mean, seen.last && (seen.label >= plainLabel || seen.label == weakLabel && seen.bare):
		return true
	case !seen.last:
		return false
	}
	above := make(sums, len(c.shapes))
	for _, row := range c.Rows {
		if row.Offset == rec.Offset {
			return above.match(c.numbers(nil, rec.Fields), seen)
		}
		above.add(c.numbers(nil, row.Fields))
	}
	least := 1.0 // times the sum of the first rows
	if !seen.misplaced && (!seen.bare || !seen.gap) {
		least = max(least, float64(rec.Offset)/float64(c.Rows[len(c.Rows)-1].End)/4)
	}
	for i, n := range c.numbers(nil, rec.Fields) {
		if s := above[i]; s.terms > 2 && s.total != 0 && n.value/s.total >= least {
			return true
		}
	}
	return false
}

// findTotals reads the file once, and finds every row of totals in it.
func (c *checker) findTotals() error {
	if c.searched {
		return nil
	}
	c.searched = true
	// A subtotal sums the rows since the one before, and a total those since the header.
	group, section := make(sums, len(c.shapes)), make(sums, len(c.shapes))
	var numbers []amount
	var underTotals bool
	take := func(rec csvread.Record, last bool) {
		if repeats, _ := c.repeatsHeader(rec.Fields); repeats {
			clear(group)
			clear(section)
			return
		}
		numbers = c.numbers(numbers[:0], rec.Fields)
		if last || slices.ContainsFunc(rec.Fields, func(field string) bool { return labelOf(field) != noLabel }) {
			if seen := c.signsOf(rec.Fields, last); c.plainlyTotals(rec, seen) || group.match(numbers, seen) || section.match(numbers, seen) || seen.mean && underTotals {
				underTotals = true
				c.totals = append(c.totals, rec.Offset)
				clear(group)
				return
			}
		}
		underTotals = false
		group.add(numbers)
		section.add(numbers)
	}
	var held csvread.Record // until it is known whether it is the last
	err := c.Reread(func(rec csvread.Record) bool {
		if !all(rec.Fields, isBlank) {
			if held.Fields != nil {
				take(held, false)
			}
			held = rec
		}
		return true
	})
	if err == nil && held.Fields != nil {
		take(held, true)
	}
	return err
}

// An amount is a number as a person reads it.
type amount struct {
	value            float64
	digits, decimals int // significant, and after the mark; no digits if it is zero or not a number
}

// numbers appends an amount for each column.
func (c *checker) numbers(dst []amount, fields []string) []amount {
	for i, s := range c.shapes {
		var a amount
		if i < len(fields) && s != moment {
			a = parseAmount(fields[i], c.Dialect.Separator == ";")
		}
		dst = append(dst, a)
	}
	return dst
}

// parseAmount takes the last mark for the decimal one, unless it plainly groups thousands.
func parseAmount(field string, commaDecimals bool) (a amount) {
	if field != "" && field[0]|0x20-'a' < 26 {
		return a
	}
	if !isDecimal(field) {
		field = strings.Trim(field, " $€£¥%")
		if field == "" || field[0] > '9' || strings.Trim(field, "0123456789.,'-+() $€£\u00a0\u202f") != "" {
			return a
		}
	}
	mark := max(strings.LastIndexByte(field, '.'), strings.LastIndexByte(field, ','))
	if mark >= 0 {
		usual := field[mark] == ',' == commaDecimals
		if strings.IndexByte(field, field[mark]) < mark || !usual && len(field)-mark == 4 && field[0] != '0' && strings.IndexAny(field, ".,") == mark {
			mark = -1
		}
	}
	var room [32]byte
	digits := room[:0]
	for i, c := range []byte(field) {
		if c-'0' < 10 {
			digits = append(digits, c)
			if mark >= 0 && i > mark {
				a.decimals++
			}
		}
	}
	whole, err := strconv.ParseFloat(string(digits), 64)
	if err != nil {
		return amount{}
	}
	a.value, a.digits = whole/math.Pow10(a.decimals), len(strings.Trim(string(digits), "0"))
	if field[0] == '-' || field[0] == '(' {
		a.value = -a.value
	}
	return a
}

type sums []sum

type sum struct {
	total, last float64
	terms       int  // that are not zero
	counts      bool // each is one more than the one before, as ids are
	varies      bool
}

func (ss sums) add(row []amount) {
	for i, n := range row {
		if s := ss[i]; n.digits > 0 {
			ss[i] = sum{s.total + n.value, n.value, s.terms + 1, s.terms == 0 || s.counts && n.value == s.last+1, s.varies || s.terms > 0 && n.value != s.last}
		}
	}
}

// match reports whether row holds these sums, beyond what chance explains in a row with those signs.
func (ss sums) match(row []amount, seen signs) bool {
	if nextID := len(ss) > 0 && ss[0].counts && row[0].value == ss[0].last+1; seen.label == noLabel && (seen.keyed || nextID) {
		return false
	}
	var equal, unequal, above int
	for i, n := range row {
		s := ss[i]
		if n.digits == 0 || s.terms == 0 {
			continue
		}
		slack := 1e-9 * math.Abs(n.value)
		if n.decimals > 1 && s.terms > 1 && seen.label != noLabel { // the terms may have been rounded after they were added
			slack += math.Pow10(-n.decimals)
		}
		if seen.mean && s.hasMean(n) {
			return true
		}
		if s.terms > 2 && !s.counts && s.total > 0 && n.value > s.total {
			above++
		}
		switch ratio := n.value / s.total; {
		case seen.last && seen.label >= plainLabel && !s.counts && (s.terms > 2 && math.Abs(ratio-1) < 0.02 || s.terms >= 10 && s.total != 0 && ratio > 1):
			return true // rounded, or of more rows than were exported
		case math.Abs(s.total-n.value) > slack:
			unequal++
		case s.terms == 1 || s.counts && n.value == s.last+1:
			equal++
		case seen.label != noLabel, seen.misplaced, seen.bare && seen.gap, s.terms > 2 && n.digits > 2:
			return true
		}
	}
	return seen.label >= plainLabel && (equal > 0 && unequal == 0 || seen.last && above > 1)
}

// hasMean reports whether n is the average of several terms that vary, to its decimals.
func (s sum) hasMean(n amount) bool {
	slack := 1e-9 * math.Abs(n.value)
	if n.decimals > 0 {
		slack += math.Pow10(-n.decimals) / 2
	}
	return s.terms > 2 && s.varies && math.Abs(s.total/float64(s.terms)-n.value) <= slack
}
