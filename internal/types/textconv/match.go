package textconv

import (
	"errors"
	"fmt"
	"time"
)

var errContradiction = errors.New("its parts contradict each other")

// A match is the state of reading one text with a pattern.
type match struct {
	cursor
	values   [fieldCount]int
	fields   fieldSet
	months   monthNames
	zoneName string
}

// scan reads all of text into m.
func (p *pattern) scan(text string, m *moment) error {
	state := match{cursor: cursor{text}, months: p.months}
	if !state.run(p.steps) || !state.done() {
		return p.mismatch
	}
	return p.resolve(&state, m)
}

// scanWithTime is scan for a date that may have a time after it, in the default spelling.
func (p *pattern) scanWithTime(text string, m *moment) error {
	state := match{cursor: cursor{text}, months: p.months}
	if !state.run(p.steps) {
		return p.mismatch
	}
	if err := p.resolve(&state, m); err != nil {
		return err
	}
	if (m.hasTime || m.hasOffset) && !state.done() {
		return p.mismatch
	}
	return scanTime(&state.cursor, m)
}

func (m *match) run(steps []step) bool {
	for i := range steps {
		switch s := &steps[i]; s.field {
		case literal:
			if !m.take(s.text[0]) || len(s.text) > 1 && !m.takeWord(s.text[1:]) {
				return false
			}
		case optional:
			if before := *m; !m.run(s.section) {
				*m = before
			}
		default:
			var value int
			if !m.read(s, &value) || m.fields.has(s.field) && m.values[s.field] != value {
				return false
			}
			m.values[s.field] = value
			m.fields |= 1 << s.field
		}
	}
	return true
}

func (m *match) read(s *step, value *int) bool {
	if s.most == 0 {
		return m.readWord(s, value)
	}
	most := s.most
	if s.reserved > 0 && s.fewest < most {
		most = min(most, m.digitsAhead()-s.reserved)
	}
	if s.field == fraction {
		return m.fraction(value, most)
	}
	if !m.number(value, s.fewest, most) {
		return false
	}
	written := *value
	switch {
	case s.field == year && s.most == 2:
		*value += 2000
	case s.letter == 'k':
		*value %= 24
		return written >= 1 && written <= 24
	case s.letter == 'h':
		*value %= 12
		return written >= 1 && written <= 12
	case s.letter == 'K':
		return written <= 11
	}
	return true
}

func (m *match) readWord(s *step, value *int) bool {
	switch s.field {
	case month:
		return m.months.read(&m.cursor, value) || m.monthName(value)
	case weekday:
		return m.weekdayName(value)
	case utcOffset:
		if s.letter == 'z' {
			return m.zone(value, &m.zoneName)
		}
		return m.offset(value)
	default:
		afternoon, ok := m.halfDay()
		*value = bit(afternoon)
		return ok
	}
}

// resolve turns the fields that were read into a moment. A month or day that
// is missing is the first, and a missing time is midnight.
func (p *pattern) resolve(state *match, m *moment) error {
	has, v := state.fields.has, &state.values
	if !has(year) || has(hourOfHalfDay) && !has(halfDay) {
		return p.mismatch
	}
	*m = moment{
		year: v[year], month: v[month] + bit(!has(month)), day: v[dayOfMonth] + bit(!has(dayOfMonth)),
		hour: v[hourOfDay], minute: v[minute], second: v[second], nanos: v[fraction],
		offset: v[utcOffset], zoneName: state.zoneName, hasTime: has(hourOfDay) || has(hourOfHalfDay), hasOffset: has(utcOffset),
	}
	if has(hourOfHalfDay) {
		m.hour = v[hourOfHalfDay] + 12*v[halfDay]
	}
	if has(hourOfDay) && (m.hour != v[hourOfDay] || has(halfDay) && m.hour/12 != v[halfDay]) {
		return errContradiction
	}
	if has(dayOfYear) {
		date := time.Date(m.year, time.January, v[dayOfYear], 0, 0, 0, 0, time.UTC)
		if date.Year() != m.year {
			return fmt.Errorf("%d has no day %d", m.year, v[dayOfYear])
		}
		m.month, m.day = int(date.Month()), date.Day()
		if has(month) && m.month != v[month] || has(dayOfMonth) && m.day != v[dayOfMonth] {
			return errContradiction
		}
	}
	if has(weekday) && m.check() == nil && int(time.Unix(m.wallSecond(), 0).UTC().Weekday()) != v[weekday] {
		return fmt.Errorf("that date is not a %s", time.Weekday(v[weekday]))
	}
	return nil
}
