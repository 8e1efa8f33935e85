package textconv

import (
	"slices"
	"strings"
	"time"
)

// TimePrinter compiles a pattern in Java's style for Spark's date_format, in the zone UTC.
// Unlike one that is read with, it may leave out any part of the date.
func TimePrinter(source string) (func(dst []byte, micros int64) []byte, error) {
	steps, _, err := compileSteps(source, "uz{}#") // Spark refuses all but z, for which it needs the names of zones
	form := newTimeForm(steps)
	return func(dst []byte, micros int64) []byte {
		if micros >= minSecond*microsPerSecond && micros <= maxSecond*microsPerSecond {
			return form.append(dst, micros)
		}
		return appendSteps(dst, steps, time.UnixMicro(micros).UTC(), true)
	}, err
}

// A reading is a time with its parts, which are found once for all the steps.
type reading struct {
	time.Time
	year, day, hour, minute, second int
	month                           time.Month
}

func appendSteps(dst []byte, steps []step, t time.Time, zoned bool) []byte {
	r := reading{Time: t}
	r.year, r.month, r.day = t.Date()
	r.hour, r.minute, r.second = t.Clock()
	return r.append(dst, steps, zoned)
}

// append prints every optional section, except one with an offset for a time that has no zone.
func (t *reading) append(dst []byte, steps []step, zoned bool) []byte {
	for i := range steps {
		switch s := &steps[i]; {
		case s.field == literal:
			dst = append(dst, s.text...)
		case s.field != optional:
			dst = s.append(dst, t)
		case zoned || !slices.ContainsFunc(s.section, func(s step) bool { return s.field == utcOffset }):
			dst = t.append(dst, s.section, zoned)
		}
	}
	return dst
}

func (s *step) append(dst []byte, t *reading) []byte {
	appendName := func(name string) []byte {
		if s.count < 4 {
			name = name[:3]
		}
		return append(dst, name...)
	}
	var n int
	switch s.letter {
	case 'y', 'u':
		switch n = t.year; {
		case s.count == 2:
			n = max(n, -n) % 100
		case n < 0:
			dst, n = append(dst, '-'), -n
		case s.count == 4 && n > 9999:
			dst = append(dst, '+')
		}
	case 'Q':
		n = (int(t.month) + 2) / 3
	case 'M', 'L':
		if n = int(t.month); s.count > 2 {
			return appendName(t.month.String())
		}
	case 'd':
		n = t.day
	case 'D':
		n = t.YearDay()
	case 'E':
		return appendName(t.Weekday().String())
	case 'H':
		n = t.hour
	case 'k':
		n = (t.hour+23)%24 + 1
	case 'K':
		n = t.hour % 12
	case 'h':
		n = (t.hour+11)%12 + 1
	case 'a':
		return append(dst, "AP"[t.hour/12], 'M')
	case 'm':
		n = t.minute
	case 's':
		n = t.second
	case 'S':
		n = t.Nanosecond() / int(powersOfTen[9-s.count])
	default:
		return s.appendOffset(dst, t.Time)
	}
	for width := s.count - 1; width > 0 && uint64(n) < powersOfTen[width]; width-- {
		dst = append(dst, '0')
	}
	return appendUint(dst, uint64(n))
}

// appendOffset prints z as xxx, since an offset always reads back and a zone's name may not.
func (s *step) appendOffset(dst []byte, t time.Time) []byte {
	_, offset := t.Zone()
	letter, count := s.letter, s.count
	switch {
	case letter == 'z':
		letter, count = 'x', 3
	case letter == 'Z' && count < 4:
		letter, count = 'x', 2
	case letter == 'Z' && count == 5:
		letter = 'X'
	case letter == 'Z', letter == 'O':
		if dst = append(dst, "GMT"...); offset == 0 {
			return dst
		}
		if count == 1 {
			text := strings.TrimSuffix(strings.TrimSuffix(t.Format("-07:00:00"), ":00"), ":00")
			return append(append(dst, text[0]), strings.TrimPrefix(text[1:], "0")...)
		}
		count = 5
	}
	if letter == 'X' && offset == 0 {
		return append(dst, 'Z')
	}
	// One letter leaves out minutes that are zero, and four or five such seconds.
	if count == 1 && offset/60%60 != 0 {
		count = 2
	} else if count > 3 && offset%60 == 0 {
		count -= 2
	}
	return t.AppendFormat(dst, [...]string{"-07", "-0700", "-07:00", "-070000", "-07:00:00"}[count-1])
}
