package textconv

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
)

var (
	errTimeOfDay    = errors.New("a date cannot hold a time of day")
	errDateSpelling = errors.New("if it is a date in another spelling, set dateFormat, such as EEE MMM dd yyyy")
)

// mayBeDate reports whether text has the digits for one, unlike a name or a word for null.
func mayBeDate(text string) bool {
	digits := 0
	for i := range len(text) {
		digits += bit(isDigit(text[i]))
	}
	return digits >= 4
}

// ParseDate returns the days since 1970-01-01. A time after the date must be midnight.
func ParseDate(text string) (int32, error) {
	var r rules
	return r.date(trim(text), new(moment))
}

// date converts text, and leaves its parts in m.
func (r *rules) date(text string, m *moment) (int32, error) {
	var err error
	if r.datePattern != nil {
		err = r.datePattern.scan(text, m)
	} else {
		err = scanMoment(text, m)
	}
	if err != nil {
		return 0, err
	}
	if err := m.check(); err != nil {
		return 0, err
	}
	// To name the time in dateFormat is to ask that it be dropped.
	if r.datePattern == nil && (m.hour|m.minute|m.second|m.nanos|m.offset != 0 || m.zoneName != "") {
		return 0, errTimeOfDay
	}
	return m.epochDay(), nil
}

type dates struct{ *rules }

func (c dates) general(text string, values []byte, row int) error {
	var m moment
	day, err := c.date(text, &m)
	if err == nil && c.inferred && m.looksLikeCode {
		return ErrAltered
	}
	if errors.Is(err, ErrSyntax) && mayBeDate(text) {
		return errDateSpelling
	}
	arrow.GetData[int32](values)[row] = day
	return err
}

// fast reads yyyy-MM-dd.
func (c dates) fast(data []byte, spans []Span, values []byte, missed []uint32) (misses int) {
	out := arrow.GetData[int32](values)[:len(spans)]
	if c.datePattern != nil {
		return c.datePattern.fixed.convertDates(data, spans, out, missed)
	}
	for i, s := range spans {
		if s.size() == len("2006-01-02") {
			w := windowAt(data, int(s.Start))
			x, ok := dateDigits(w.word(0), w.word(8))
			if year, month, day := splitDate(x); ok && isCommonDate(year, month, day) {
				out[i] = epochDay(year, month, day)
				continue
			}
		}
		missed[misses] = uint32(i)
		misses++
	}
	return misses
}

// dateDigits gathers the eight digits of the yyyy-MM-dd that two words start with.
func dateDigits(head, tail uint64) (x uint64, ok bool) {
	const dashes, dashBytes = '-'<<32 | '-'<<56, 0xff<<32 | 0xff<<56
	x = (head&0xffffffff | head>>8&0xffff00000000 | tail<<48) ^ zeros
	return x, notDigits(x)|(head^dashes)&dashBytes == 0
}

func splitDate(x uint64) (year, month, day uint32) {
	pairs := x*10 + x>>8
	return uint32(uint8(pairs))*100 + uint32(uint8(pairs>>16)), uint32(uint8(pairs >> 32)), uint32(uint8(pairs >> 48))
}

// isCommonDate reports whether a date is valid and not a leap day.
func isCommonDate(year, month, day uint32) bool {
	return year != 0 && month < 16 && day-1 < months[month].length
}
