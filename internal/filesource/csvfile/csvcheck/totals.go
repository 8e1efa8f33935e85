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
	if field = strings.Trim(field, " \t*"); len(field) > longest || field == "" {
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

// A look is what a row shows of being totals, before any arithmetic.
type look struct {
	label     label
	last      bool // of the file
	mean      bool // it is the last, and is labelled as an average
	keyed     bool // it starts with a date or a code, as the other rows do
	hasNumber bool
	bare      bool // it has no text or date but its label
	gap       bool // it lacks a name or date that the first rows all have
	misplaced bool // it has its label or first field among numbers or dates, or a number among words
}

func (j *judge) lookAt(fields []string, last bool) look {
	l := look{last: last, bare: true}
	for i, field := range fields[:min(len(fields), len(j.shapes))] {
		s, holdsValues := j.shapeOf(field), j.shapes[i].isValue()
		own := labelOf(field)
		l.keyed = l.keyed || i == 0 && s == j.shapes[0] && s.typed() && s != number
		if last && s == text {
			// In a short file this very row has made text of its column.
			holdsValues = holdsValues || i == 0 && j.aboveLast(i, shape.isValue)
			l.mean = l.mean || slices.Contains(meanLabels, strings.TrimSuffix(key(field), ":"))
		}
		l.label = max(l.label, own)
		switch {
		case s == number:
			l.hasNumber = true
			l.misplaced = l.misplaced || last && l.label >= plainLabel && j.shapes[i] == text && j.aboveLast(i, func(s shape) bool { return s == text })
		case own != noLabel:
			l.misplaced = l.misplaced || holdsValues
		case isBlank(field):
			l.gap = l.gap || (i == 0 || j.shapes[i] != number) && j.isFilled(i)
		case s != missing:
			l.bare, l.misplaced = false, l.misplaced || i == 0 && holdsValues
		}
	}
	return l
}

// isFilled reports whether the first rows have field i, but for the last of them and those of totals or units.
func (j *judge) isFilled(i int) bool {
	return len(j.Rows) > 1 && all(j.Rows[:len(j.Rows)-1], func(r csvread.Record) bool {
		return i < len(r.Fields) && !isBlank(r.Fields[i]) || slices.Contains(j.units, r.Offset) ||
			slices.ContainsFunc(r.Fields, func(field string) bool { return labelOf(field) != noLabel })
	})
}

// aboveLast reports whether field i has some shape in the first rows, of which there are several, but for the last of them.
func (j *judge) aboveLast(i int, has func(shape) bool) bool {
	return len(j.Rows) > 2 && all(column(j.Rows[:len(j.Rows)-1], i), func(value string) bool { return has(j.shapeOf(value)) })
}

// plainlyTotals needs no arithmetic, which would miss averages and rounded sums.
func (j *judge) plainlyTotals(rec csvread.Record, l look) bool {
	if l.last && len(rec.Fields) == 1 && rowCount.MatchString(rec.Fields[0]) {
		return true
	}
	if l.last && l.misplaced && len(rec.Fields) > 1 && all(rec.Fields[1:], isBlank) && strings.Contains(strings.TrimSpace(rec.Fields[0]), " ") &&
		j.shapeOf(rec.Fields[0]) != missing && j.isFilled(1) {
		return true // a note, which a spreadsheet has padded to the width of the rows
	}
	return (l.hasNumber || l.last && l.bare && l.gap) && len(j.Rows) > 0 && rec.Offset > j.Rows[0].Offset &&
		(l.label == sureLabel && l.bare || l.label == plainLabel && (l.misplaced || l.bare && l.gap))
}

// surveyedBytes is the largest file that is read again on slight grounds.
// People put totals into small tables, and "Total" is a category in large ones.
const surveyedBytes = 4 << 20

func (j *judge) isTotals(rec csvread.Record, last bool) (bool, error) {
	if j.Totals == Unsettled {
		l := j.lookAt(rec.Fields, last)
		if j.plainlyTotals(rec, l) {
			return true, nil
		}
		if j.worthSurvey(rec, l) {
			if err := j.survey(); err != nil {
				return false, err
			}
		}
	}
	if _, found := slices.BinarySearch(j.totals, rec.Offset); found || !last || j.Totals == Data {
		return found, nil
	}
	return j.isTrailer(rec)
}

// worthSurvey judges a row by the first ones, so that hardly any clean file is read again.
func (j *judge) worthSurvey(rec csvread.Record, l look) bool {
	switch {
	case !l.hasNumber || len(j.Rows) == 0:
		return false
	case l.label != noLabel && j.Size <= surveyedBytes, l.mean, l.last && (l.label >= plainLabel || l.label == weakLabel && l.bare):
		return true
	case !l.last:
		return false
	}
	above := make(sums, len(j.shapes))
	for _, row := range j.Rows {
		if row.Offset == rec.Offset {
			return above.match(j.numbers(nil, rec.Fields), l)
		}
		above.add(j.numbers(nil, row.Fields))
	}
	least := 1.0 // times the sum of the first rows
	if !l.misplaced && (!l.bare || !l.gap) {
		least = max(least, float64(rec.Offset)/float64(j.Rows[len(j.Rows)-1].End)/4)
	}
	for i, n := range j.numbers(nil, rec.Fields) {
		if s := above[i]; s.terms > 2 && s.total != 0 && n.value/s.total >= least {
			return true
		}
	}
	return false
}

// survey reads the file once, and finds every row of totals in it.
func (j *judge) survey() error {
	if j.surveyed {
		return nil
	}
	j.surveyed = true
	// A subtotal sums the rows since the one before, and a total those since the header.
	group, section := make(sums, len(j.shapes)), make(sums, len(j.shapes))
	var numbers []amount
	var underTotals bool
	take := func(rec csvread.Record, last bool) {
		if repeats, _ := j.repeatsHeader(rec.Fields); repeats {
			clear(group)
			clear(section)
			return
		}
		numbers = j.numbers(numbers[:0], rec.Fields)
		if last || slices.ContainsFunc(rec.Fields, func(field string) bool { return labelOf(field) != noLabel }) {
			if l := j.lookAt(rec.Fields, last); j.plainlyTotals(rec, l) || group.match(numbers, l) || section.match(numbers, l) || l.mean && underTotals {
				underTotals = true
				j.totals = append(j.totals, rec.Offset)
				clear(group)
				return
			}
		}
		underTotals = false
		group.add(numbers)
		section.add(numbers)
	}
	var held csvread.Record // until it is known whether it is the last
	err := j.Reread(func(rec csvread.Record) bool {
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
func (j *judge) numbers(dst []amount, fields []string) []amount {
	for i, s := range j.shapes {
		var a amount
		if i < len(fields) && s != moment {
			a = parseAmount(fields[i], j.Dialect.Separator == ";")
		}
		dst = append(dst, a)
	}
	return dst
}

// parseAmount takes the last mark for the decimal one, unless it plainly groups thousands.
func parseAmount(field string, commaDecimals bool) (a amount) {
	field = strings.Trim(field, " $€£¥%")
	if field == "" || field[0] > '9' || strings.Trim(field, "0123456789.,'-+() $€£\u00a0\u202f") != "" {
		return a
	}
	mark := strings.LastIndexAny(field, ".,")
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

// match reports whether row holds these sums, beyond what chance explains in a row of that look.
func (ss sums) match(row []amount, l look) bool {
	if nextID := len(ss) > 0 && ss[0].counts && row[0].value == ss[0].last+1; l.label == noLabel && (l.keyed || nextID) {
		return false
	}
	var equal, unequal, above int
	for i, n := range row {
		s := ss[i]
		if n.digits == 0 || s.terms == 0 {
			continue
		}
		slack := 1e-9 * math.Abs(n.value)
		if n.decimals > 1 && s.terms > 1 && l.label != noLabel { // the terms may have been rounded after they were added
			slack += math.Pow10(-n.decimals)
		}
		if l.mean && s.hasMean(n) {
			return true
		}
		if s.terms > 2 && !s.counts && s.total > 0 && n.value > s.total {
			above++
		}
		switch ratio := n.value / s.total; {
		case l.last && l.label >= plainLabel && !s.counts && (s.terms > 2 && math.Abs(ratio-1) < 0.02 || s.terms >= 10 && s.total != 0 && ratio > 1):
			return true // rounded, or of more rows than were exported
		case math.Abs(s.total-n.value) > slack:
			unequal++
		case s.terms == 1 || s.counts && n.value == s.last+1:
			equal++
		case l.label != noLabel, l.misplaced, l.bare && l.gap, s.terms > 2 && n.digits > 2:
			return true
		}
	}
	return l.label >= plainLabel && (equal > 0 && unequal == 0 || l.last && above > 1)
}

// hasMean reports whether n is the average of several terms that vary, to its decimals.
func (s sum) hasMean(n amount) bool {
	slack := 1e-9 * math.Abs(n.value)
	if n.decimals > 0 {
		slack += math.Pow10(-n.decimals) / 2
	}
	return s.terms > 2 && s.varies && math.Abs(s.total/float64(s.terms)-n.value) <= slack
}
