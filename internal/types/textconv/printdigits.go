package textconv

import (
	"encoding/binary"
	"math"
	"math/bits"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// Digits are made eight at a time, and stored as whole words. So the functions here may
// write to dst's spare capacity, past the end of what they append.

const eightPlaces = 100_000_000

// splitDigits is the inverse of eightDigits, for a number below eightPlaces.
func splitDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	return splitPairs(hundreds | (fours-100*hundreds)<<16)
}

// splitPairs gives the digits of numbers below 100, which have 16 bits or more to themselves.
func splitPairs(pairs uint64) uint64 {
	tens := pairs * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (pairs-10*tens)<<8
}

// appendWord appends the first bytes of a word.
func appendWord(dst []byte, word uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+size]
}

// appendShort appends a number below eightPlaces.
func appendShort(dst []byte, n uint64) []byte {
	digits := splitDigits(n)
	unused := bits.TrailingZeros64(digits|1<<56) &^ 7
	return appendWord(dst, digits>>(unused&63)|zeros, 8-unused/8)
}

func appendUint(dst []byte, n uint64) []byte {
	if n < eightPlaces {
		return appendShort(dst, n)
	}
	return appendWord(appendUint(dst, n/eightPlaces), splitDigits(n%eightPlaces)|zeros, 8)
}

// appendWide appends a number of 128 bits.
func appendWide(dst []byte, high, low uint64) []byte {
	const unit = eightPlaces * eightPlaces
	if high == 0 {
		return appendUint(dst, low)
	}
	low, last := bits.Div64(high%unit, low, unit)
	return appendPadded(appendPadded(appendWide(dst, high/unit, low), last/eightPlaces, 8), last%eightPlaces, 8)
}

func appendInt(dst []byte, n int64) []byte {
	switch {
	case uint64(n) < eightPlaces:
		return appendShort(dst, uint64(n))
	case n < 0:
		return appendUint(append(dst, '-'), uint64(-n))
	}
	return appendUint(dst, uint64(n))
}

// appendPadded appends a number with leading zeros.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if width > 8 {
		dst, n, width = appendPadded(dst, n/eightPlaces, width-8), n%eightPlaces, 8
	}
	return appendWord(dst, splitDigits(n)>>(uint(64-8*width)&63)|zeros, width)
}

// appendPointed appends a number below eightPlaces, with a point before its last 1 to 7 digits.
func appendPointed(dst []byte, n uint64, places int) []byte {
	digits, whole := splitDigits(n), 8-places
	unused := min(bits.TrailingZeros64(digits)/8, whole-1)
	dst = appendWord(dst, digits>>(uint(8*unused)&63)|zeros, whole-unused)
	return appendWord(dst, (digits>>(uint(8*whole)&63)|zeros)<<8|'.', 1+places)
}

// appendFraction appends a point and eight places, without trailing zeros after the first.
func appendFraction(dst []byte, places uint64) []byte {
	digits := splitDigits(places)
	return appendWord(append(dst, '.'), digits|zeros, 8-bits.LeadingZeros64(digits|1)/8)
}

// appendPlainDouble is appendLongDouble, but quicker if there are at most 15 digits, of which 4
// or 8 follow the point. No two such decimals are one double, so one that reads back is the shortest.
func appendPlainDouble(dst []byte, f float64) ([]byte, bool) {
	if f < 1e7 {
		if n := int64(f*1e8 + 0.5); float64(n)/1e8 == f {
			return appendFraction(appendShort(dst, uint64(n)/1e8), uint64(n)%1e8), true
		}
	} else if f < 1e11 {
		if n := int64(f*1e4 + 0.5); float64(n)/1e4 == f {
			return appendFraction(appendUint(dst, uint64(n)/1e4), uint64(n)%1e4*1e4), true
		}
	}
	return appendLongDouble(dst, f)
}

// appendLongDouble appends the shortest text of a positive double of ordinary size. It declines
// any other, and the rare one with two such texts or with neighbours at unequal distances.
func appendLongDouble(dst []byte, f float64) ([]byte, bool) {
	const implied = 1 << 52
	raw := math.Float64bits(f)
	if f < 0x1p-9 || f >= 1e15 || math.IsNaN(f) || raw%implied == 0 {
		return dst, false
	}
	// With so many places, 2 to 22 integers read back as f, and none lies just between f and a neighbour.
	exponent := int(raw>>52) - 1023
	places, shift := 16-exponent*78913>>18, uint(53-exponent)
	unit, halves := decimal128.GetScaleMultiplier(places).LowBits(), 2*(raw%implied+implied)
	scaled := func(halves uint64) (whole, fraction uint64) {
		high, low := bits.Mul64(halves, unit)
		return high<<(64-shift) | low>>shift, low << (64 - shift)
	}
	below, _ := scaled(halves - 1)
	most, _ := scaled(halves + 1)
	n, fraction := scaled(halves)
	switch {
	case most/100*100 > below:
		n = most / 100 * 100
	case fraction == 1<<63, fraction == 0 && n%10 == 5:
		return dst, false
	case most/10*10 > below:
		n = (n + 5) / 10 * 10
	default:
		n += fraction >> 63
	}
	whole := uint64(int64(f))
	dst = appendPadded(append(appendUint(dst, whole), '.'), n-whole*unit, places)
	for dst[len(dst)-1] == '0' && dst[len(dst)-2] != '.' {
		dst = dst[:len(dst)-1]
	}
	return dst, true
}

// floorDivide gives a remainder that is never negative.
func floorDivide(n, by int64) (quotient, remainder int64) {
	quotient, remainder = n/by, n%by
	return quotient + remainder>>63, remainder + by&(remainder>>63)
}

// appendDate appends a day since 1970 as 2024-01-31.
func (s Style) appendDate(dst []byte, day int64) []byte {
	if !inRange(day * secondsPerDay) {
		t := time.Unix(day*secondsPerDay, 0).UTC()
		if s.followsJava() && t.Year() > 9999 {
			dst = append(dst, '+')
		}
		return t.AppendFormat(dst, time.DateOnly)
	}
	year, month, date := CivilDate(day)
	digits := splitPairs(uint64(year/100) | uint64(year%100)<<16 | uint64(month)<<32 | uint64(date)<<48)
	dst = appendWord(dst, digits&0xffff_ffff|digits<<8&(0xffff<<40)|0x2d_3030_2d_30303030, 8)
	return binary.LittleEndian.AppendUint16(dst, uint16(digits>>48|0x3030))
}

// appendClock appends a second of the day as 09:00:00.
func appendClock(dst []byte, second uint64) []byte {
	digits := splitPairs(second/3600 | second/60%60<<16 | second%60<<32)
	return appendWord(dst, digits&0xffff|digits<<8&(0xffff<<24)|digits<<16&(0xffff<<48)|0x3030_3a_3030_3a_3030, 8)
}

// appendTimestamp appends a time since 1970. Only Output shows nanoseconds.
func (s Style) appendTimestamp(dst []byte, value int64, t *arrow.TimestampType) []byte {
	second, micros := floorDivide(value, microsPerSecond)
	nanos := uint64(micros) * 1000
	if t.Unit != arrow.Microsecond {
		instant := arrow.Timestamp(value).ToTime(t.Unit)
		if second, nanos = instant.Unix(), uint64(instant.Nanosecond()); s != Output {
			nanos -= nanos % 1000
		}
	}
	day, clock := floorDivide(second, secondsPerDay)
	between, zoned := byte('T'), t.TimeZone != ""
	if s == Cast || s == Partition && !zoned {
		between = ' '
	}
	dst = appendClock(append(s.appendDate(dst, day), between), uint64(clock))
	switch {
	case s == SparkJSON:
		dst = appendPadded(append(dst, '.'), nanos/1e6, 3)
	case s == Partition:
		dst = appendPadded(append(dst, '.'), nanos/1e3, 6)
	case nanos == 0:
	case nanos%10 == 0:
		dst = appendFraction(dst, nanos/10)
	default:
		dst = appendPadded(append(dst, '.'), nanos, 9)
	}
	if zoned && s != Cast {
		dst = append(dst, 'Z')
	}
	return dst
}
