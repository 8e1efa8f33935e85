package textconv

import (
	"fmt"
	"time"
)

const (
	secondsPerDay   = 24 * 60 * 60
	microsPerSecond = 1_000_000

	// The first second of year 1 and the last of year 9999.
	minSecond, maxSecond = -62135596800, 253402300799
)

func inRange(second int64) bool { return second >= minSecond && second <= maxSecond }

// A moment is a date and time as written, not yet checked.
type moment struct {
	year, month, day            int
	hour, minute, second, nanos int
	offset                      int    // seconds east of UTC
	zoneName                    string // if set, it stands for the offset
	hasTime, hasOffset          bool
	looksLikeCode               bool // as 01020304 or 2024.1.5, which may be an id or a version
}

// isAlteredByTimestamp reports whether inference must keep m as text.
func (m *moment) isAlteredByTimestamp() bool {
	return m.nanos%1000 != 0 || m.looksLikeCode && !m.hasTime
}

// months holds, for months 1 to 12, the length in a common year and the days
// since the first of March. Other entries have no length.
var months = [16]struct{ length, start uint32 }{
	1: {31, 306}, {28, 337}, {31, 0}, {30, 31}, {31, 61}, {30, 92},
	{31, 122}, {31, 153}, {30, 184}, {31, 214}, {30, 245}, {31, 275},
}

// epochDay counts the days from 1970-01-01 to a valid date. Its years start in
// March, which puts the leap day last.
func epochDay(year, month, day uint32) int32 {
	year -= (month - 3) >> 31
	century := year / 100
	return int32(year*1461/4 - century + century/4 + months[month&15].start + day - 719469)
}

func isLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

func monthLength(year, month int) int {
	return int(months[month].length) + bit(month == 2 && isLeap(year))
}

// check holds m to the calendar and the clock.
func (m *moment) check() error {
	switch {
	case m.year < 1 || m.year > 9999:
		return ErrRange
	case m.month < 1 || m.month > 12:
		return fmt.Errorf("there is no month %d", m.month)
	case m.month == 2 && m.day == 29 && !isLeap(m.year):
		return fmt.Errorf("%s has no day 29 in %d", time.February, m.year)
	case m.day < 1 || m.day > monthLength(m.year, m.month):
		return fmt.Errorf("%s has no day %d", time.Month(m.month), m.day)
	case m.hour > 23:
		return fmt.Errorf("there is no hour %d", m.hour)
	case m.minute > 59:
		return fmt.Errorf("there is no minute %d", m.minute)
	case m.second > 59:
		return fmt.Errorf("there is no second %d", m.second)
	}
	return nil
}

func (m *moment) epochDay() int32 { return epochDay(uint32(m.year), uint32(m.month), uint32(m.day)) }

// wallSecond counts the seconds from 1970 on the clock that m was read from.
func (m *moment) wallSecond() int64 {
	return int64(m.epochDay())*secondsPerDay + int64(m.hour*3600+m.minute*60+m.second)
}

// setHalfDay turns an hour from 0 to 12 into one from 0 to 23.
func (m *moment) setHalfDay(afternoon bool) { m.hour = m.hour%12 + 12*bit(afternoon) }
