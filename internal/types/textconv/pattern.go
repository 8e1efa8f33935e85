package textconv

import (
	"errors"
	"fmt"
	"strings"
)

// A field is a part of a date or time that a pattern letter stands for.
type field uint8

const (
	literal  field = iota
	optional       // a section in brackets
	year
	quarter // only printed
	month
	dayOfMonth
	dayOfYear
	weekday
	hourOfDay
	hourOfHalfDay
	halfDay
	minute
	second
	fraction
	utcOffset
	fieldCount
)

// fieldSet has one bit for each field.
type fieldSet uint16

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

// letters gives each supported letter its field and how often it may repeat.
var letters = map[byte]struct {
	field field
	most  int
}{
	'y': {year, 4}, 'u': {year, 4}, 'Q': {quarter, 2}, 'M': {month, 4}, 'L': {month, 4},
	'd': {dayOfMonth, 2}, 'D': {dayOfYear, 3}, 'E': {weekday, 4},
	'H': {hourOfDay, 2}, 'k': {hourOfDay, 2}, 'h': {hourOfHalfDay, 2}, 'K': {hourOfHalfDay, 2}, 'a': {halfDay, 1},
	'm': {minute, 2}, 's': {second, 2}, 'S': {fraction, 9},
	'X': {utcOffset, 5}, 'x': {utcOffset, 5}, 'Z': {utcOffset, 5}, 'O': {utcOffset, 4}, 'z': {utcOffset, 4},
}

// A step matches or prints one piece of text.
type step struct {
	field        field
	letter       byte
	count        int    // how often the letter is repeated
	fewest, most int    // digits; zero if the step is not a number
	reserved     int    // digits to leave for the numbers that follow directly
	text         string // of a literal
	section      []step // of an optional section
}

// A pattern is a compiled format in the style of Java's DateTimeFormatter.
type pattern struct {
	steps    []step
	fixed    *fixedWidth // nil if the width varies
	option   string      // the name and the value, for messages
	mismatch error
	// readsNanos says that a fraction may be finer than a microsecond.
	readsNanos bool
	months     monthNames // tried before the English ones
}

const maxPatternLength = 256

// compilePattern returns nil for an empty source. Errors name the option.
func compilePattern(option, source string) (*pattern, error) {
	if source == "" {
		return nil, nil
	}
	option = fmt.Sprintf("%s %.*q", option, maxPatternLength, source)
	steps, fields, err := compileSteps(source, "Q%")
	if err == nil {
		err = fields.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return &pattern{
		steps: steps, fixed: newFixedWidth(steps), readsNanos: strings.Contains(source, "SSSSSSS"),
		option: option, mismatch: errors.New("does not match " + option),
	}, nil
}

// compileSteps takes the characters of refused only in quotes.
func compileSteps(source, refused string) ([]step, fieldSet, error) {
	if len(source) > maxPatternLength {
		return nil, 0, fmt.Errorf("it is longer than %d bytes", maxPatternLength)
	}
	c := patternCompiler{rest: source, refused: refused}
	steps, err := c.section(false)
	return steps, c.fields, err
}

// check refuses the slips that would otherwise give wrong values, such as mm for MM.
func (s fieldSet) check() error {
	switch {
	case !s.has(year):
		return errors.New("there is no year (yyyy)")
	case s.has(dayOfMonth) && !s.has(month):
		return errors.New("there is a day but no month (MM is the month, mm the minute)")
	case s.has(dayOfYear) && s.has(month) && !s.has(dayOfMonth):
		return errors.New("the letter D is the day of the year (dd is the day of the month)")
	case s.has(minute) && !s.has(hourOfDay) && !s.has(hourOfHalfDay):
		return errors.New("there is a minute but no hour (MM is the month, mm the minute)")
	case s.has(second) && !s.has(minute):
		return errors.New("there is a second but no minute (MM is the month, mm the minute)")
	case s.has(fraction) && !s.has(second):
		return errors.New("the letter S is a fraction of a second (ss is the second)")
	case s.has(hourOfHalfDay) && !s.has(halfDay):
		return errors.New("a 12-hour clock needs the letter a for AM or PM (HH is the 24-hour clock)")
	}
	return nil
}

type patternCompiler struct {
	rest, refused string
	fields        fieldSet
}

// section compiles up to the end or, if nested, the closing bracket.
func (c *patternCompiler) section(nested bool) ([]step, error) {
	var steps []step
	for c.rest != "" && c.rest[0] != ']' {
		s, err := c.step()
		if err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	if c.rest != "" && !nested {
		return nil, errors.New("a ] has no [ before it")
	}
	c.rest = strings.TrimPrefix(c.rest, "]")
	for i := len(steps) - 2; i >= 0; i-- {
		if next := steps[i+1]; next.fewest > 0 {
			steps[i].reserved = next.fewest + next.reserved
		}
	}
	return steps, nil
}

func (c *patternCompiler) step() (step, error) {
	first := c.rest[:1]
	switch lower := first[0] | 0x20; {
	case strings.Contains(c.refused, first):
		return step{}, fmt.Errorf("%s is not supported: write the pattern in Java's style, such as yyyy-MM-dd, and put text in single quotes", first)
	case lower >= 'a' && lower <= 'z':
		return c.letterRun()
	case first == "'":
		return c.quoted()
	}
	c.rest = c.rest[1:]
	if first == "[" {
		section, err := c.section(true)
		return step{field: optional, section: section}, err
	}
	return step{text: first}, nil
}

// quoted compiles text in single quotes. Two quotes in a row stand for one.
func (c *patternCompiler) quoted() (step, error) {
	var parts []string
	for strings.HasPrefix(c.rest, "'") {
		part, rest, closed := strings.Cut(c.rest[1:], "'")
		if !closed {
			return step{}, errors.New("a quote is not closed")
		}
		parts, c.rest = append(parts, part), rest
	}
	if text := strings.Join(parts, "'"); text != "" {
		return step{text: text}, nil
	}
	return step{text: "'"}, nil
}

func (c *patternCompiler) letterRun() (step, error) {
	letter := c.rest[0]
	rest := strings.TrimLeft(c.rest, c.rest[:1])
	count := len(c.rest) - len(rest)
	meaning, ok := letters[letter]
	switch {
	case letter == 'Y':
		return step{}, errors.New("the letter Y, the year of the week, is not supported (yyyy is the year)")
	case !ok:
		return step{}, fmt.Errorf("the letter %c is not supported (put text in single quotes)", letter)
	case count > meaning.most:
		return step{}, fmt.Errorf("the letter %c is repeated too often", letter)
	case letter == 'O' && count != 1 && count != 4:
		return step{}, errors.New("the letter O is written once or four times")
	}
	c.rest = rest
	c.fields |= 1 << meaning.field
	s := step{field: meaning.field, letter: letter, count: count}
	switch {
	case s.field == weekday, s.field == halfDay, s.field == utcOffset, s.field == month && count > 2:
	case s.field == year && count != 2: // all four digits, so that 24 is never the year 24
		s.fewest, s.most = 4, 4
	case s.field == fraction:
		s.fewest, s.most = 1, count
	case s.field == dayOfYear:
		s.fewest, s.most = count, 3
	default:
		s.fewest, s.most = count, 2
	}
	return s, nil
}
