package textconv

import (
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

var (
	errHasOffset            = errors.New("timestamp_ntz cannot hold a time zone: use timestamp")
	errNeedsTimestampFormat = errors.New("the order of day, month and year is not guessed: set dateFormat, such as dd/MM/yyyy, or timestampFormat")
	errTimestampSpelling    = errors.New("if it is a timestamp in another spelling, set timestampFormat, such as EEE MMM dd HH:mm:ss[.SSSSSS] yyyy[ z]")
)

// ParseTimestamp returns the microseconds since 1970 UTC; finer digits are
// dropped. Text without an offset is read in location, or in UTC if that is nil.
func ParseTimestamp(text string, location *time.Location) (int64, error) {
	var r rules
	var m moment
	if err := r.scanTimestamp(trim(text), &m); err != nil {
		return 0, err
	}
	if m.zoneName != "" {
		r.zone = newZone(location)
		if err := r.resolveZone(&m); err != nil {
			return 0, err
		}
	} else if !m.hasOffset && location != nil {
		m.offset = int(WallClockOffset(location, m.wallSecond()))
	}
	return m.micros()
}

// ParseTimestampNTZ is [ParseTimestamp] for a wall-clock time. It refuses an offset.
func ParseTimestampNTZ(text string) (int64, error) {
	var r rules
	return r.timestamp(trim(text), false, new(moment))
}

// timestamp converts text, and leaves its parts in m.
func (r *rules) timestamp(text string, zoned bool, m *moment) (int64, error) {
	if err := r.scanTimestamp(text, m); err != nil {
		return 0, err
	}
	switch {
	case m.hasOffset && !zoned:
		return 0, errHasOffset
	case m.zoneName != "":
		if err := r.resolveZone(m); err != nil {
			return 0, err
		}
	case !m.hasOffset:
		m.offset = int(r.zone.offset(m.wallSecond()))
	}
	return m.micros()
}

func (r *rules) scanTimestamp(text string, m *moment) error {
	var err error
	if r.timestampPattern != nil {
		err = r.timestampPattern.scan(text, m)
	} else if err = scanMoment(text, m); err != nil && r.datePattern != nil {
		err = r.datePattern.scanWithTime(text, m)
	}
	switch {
	case err == nil:
		return m.check()
	case errors.Is(err, errNeedsDateFormat):
		return errNeedsTimestampFormat
	}
	return err
}

func (m *moment) micros() (int64, error) {
	second := m.wallSecond() - int64(m.offset)
	if !inRange(second) {
		return 0, ErrRange
	}
	return second*microsPerSecond + int64(m.nanos/1000), nil
}

type timestamps struct {
	*rules
	zoned bool // false for timestamp_ntz, whose rules have no zone
}

func (c timestamps) general(text string, values []byte, row int) error {
	var m moment
	micros, err := c.timestamp(text, c.zoned, &m)
	if err == nil && c.inferred && m.isAlteredByTimestamp() {
		return ErrAltered
	}
	if err != nil && c.timestampPattern == nil && mayBeDate(text) {
		if errors.Is(err, ErrSyntax) {
			return errTimestampSpelling
		} else if c.datePattern != nil && errors.Is(err, c.datePattern.mismatch) {
			return fmt.Errorf("%w; %w", err, errTimestampSpelling)
		}
	}
	arrow.GetData[int64](values)[row] = micros
	return err
}

const (
	lengthToSeconds = len("2006-01-02 15:04:05")
	lengthToNanos   = len("2006-01-02 15:04:05.999999999")
	lengthOfOffset  = len("+07:00")
)

// fast reads yyyy-MM-dd HH:mm:ss, with T or a space, then an optional fraction,
// then Z or an offset with a colon or nothing.
func (c timestamps) fast(data []byte, spans []Span, values []byte, missed []uint32) (misses int) {
	out := arrow.GetData[int64](values)[:len(spans)]
	if c.timestampPattern != nil {
		return c.timestampPattern.fixed.convertTimestamps(data, spans, &c.zone, out, missed)
	}
	local := c.zone.location != nil
	for i, s := range spans {
		if n := s.size(); n >= lengthToSeconds && n <= lengthToNanos+lengthOfOffset {
			w := windowAt(data, int(s.Start))
			x, dateOK := dateDigits(w.word(0), w.word(8))
			year, month, day := splitDate(x)
			clock, clockOK := clockSeconds(w.word(11))
			if dateOK && clockOK && isCommonDate(year, month, day) && bit(w[10] == ' ')|bit(w[10] == 'T') != 0 {
				second := int64(epochDay(year, month, day))*secondsPerDay + clock
				ok := true
				switch {
				case w[n-1] == 'Z':
					n, ok = n-1, c.zoned
				case w[n-3] == ':' && n >= lengthToSeconds+lengthOfOffset:
					n -= lengthOfOffset
					offset, offsetOK := offsetSeconds(w.word(n))
					second, ok = second-offset, offsetOK && c.zoned
				case local:
					second -= c.zone.cachedOffset(second)
				}
				var micros int64
				if n != lengthToSeconds {
					count := n - lengthToSeconds - 1
					x := w.digits(lengthToSeconds+1) & firstBytes[count&31][0]
					micros = fractionMicros(x)
					ok = ok && uint(count-1) < 9 && w[lengthToSeconds] == '.' && notDigits(x) == 0 && isDigit(w.at(n-1))
				}
				if ok && inRange(second) {
					out[i] = second*microsPerSecond + micros
					continue
				}
			}
		}
		missed[misses] = uint32(i)
		misses++
	}
	return misses
}

// fractionMicros reads the first six digits of x.
func fractionMicros(x uint64) int64 { return int64(eightDigits(x << 16)) }

// clockSeconds reads a word as HH:mm:ss.
func clockSeconds(word uint64) (int64, bool) {
	// Adding a limit sets the high bit of each byte that is above its maximum.
	const template, limits = 0x30303a30303a3030, 0x767a7f767a7f767d
	x := word ^ template
	pairs := x*10 + x>>8
	seconds := int64(uint8(pairs))*3600 + int64(uint8(pairs>>24))*60 + int64(uint8(pairs>>48))
	return seconds, ((x+limits)|x)&highBits == 0 && seconds < secondsPerDay
}

// offsetSeconds reads the start of a word as +HH:mm or -HH:mm.
func offsetSeconds(word uint64) (int64, bool) {
	const noSeconds = (':' | '0'<<8 | '0'<<16) << 40
	seconds, ok := clockSeconds(word>>8&(1<<40-1) | noSeconds)
	direction := ',' - int64(uint8(word)) // the comma lies between plus and minus
	return seconds * direction, ok && direction*direction == 1 && seconds <= maxOffset
}
