package expr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// Package textconv reads what people put in files, such as 12.0 for an integer
// or 31 Jan 2024. CAST must refuse those as Spark does, or TRY_CAST would differ.

func fromText(to arrow.DataType) conversion {
	switch {
	case isBinary(to):
		return converts(func(s string) (string, error) { return s, nil })
	case isInteger(to):
		return parses(to, func(s string) (int64, error) { return parseInteger(s, 8*width(to)) })
	case isFloat(to):
		return parses(to, func(s string) (float64, error) { return parseFloat(s, 8*width(to)) })
	case isDecimal(to):
		t := types.AsDecimal(to)
		return parses(to, func(s string) (decimal, error) { return textconv.ParseDecimal(s, t.Precision, t.Scale) })
	case isBoolean(to):
		return parses(to, textconv.ParseBoolWord)
	case isDate(to):
		return parses(to, parseDate)
	case isTimestamp(to):
		zoned := isInstant(to)
		return parses(to, func(s string) (int64, error) { return parseTimestamp(s, zoned) })
	}
	return conversion{}
}

func parses[R scalar](to arrow.DataType, parse func(string) (R, error)) conversion {
	return converts(explained(stringType, to, func(s string) (R, error) {
		return parse(strings.TrimFunc(s, func(r rune) bool { return r <= ' ' || r == 0x7f }))
	}))
}

func parseInteger(s string, bits int) (int64, error) {
	n, err := strconv.ParseInt(s, 10, bits)
	if errors.Is(err, strconv.ErrRange) {
		return 0, errRange
	} else if err != nil {
		return 0, errSyntax
	}
	return n, nil
}

func parseFloat(s string, bits int) (float64, error) {
	if n := len(s); n > 1 && strings.IndexByte("dDfF", s[n-1]) >= 0 && strings.IndexByte("0123456789.", s[n-2]) >= 0 {
		s = s[:n-1]
	}
	f, err := strconv.ParseFloat(s, bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(s, "_") {
		return 0, errSyntax
	}
	return f, nil // too large is infinite
}

var (
	dateSpelling = regexp.MustCompile(`(?s)^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](.*))?)?)?$`)
	timeSpelling = regexp.MustCompile(`^(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?\s*(.*))?)?$`)
	zoneOffset   = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?$`)
)

// digits reads what a pattern has matched as a number, which may be absent.
func digits(s string, absent int) int {
	if n, err := strconv.Atoi(s); err == nil {
		return n
	}
	return absent
}

// splitDate reads the date that a text starts with, and gives what follows a space or T.
func splitDate(s string) (days int64, rest string, err error) {
	if len(s) >= 10 && s[4] == '-' && s[7] == '-' && (len(s) == 10 || s[10] == ' ' || s[10] == 'T') {
		if days, err := textconv.ParseDate(s[:10]); err == nil {
			return int64(days), s[min(11, len(s)):], nil
		}
	}
	m := dateSpelling.FindStringSubmatch(s)
	if m == nil {
		return 0, "", errSyntax
	}
	days, err = makeDate(int64(digits(m[1], 0)), int64(digits(m[2], 1)), int64(digits(m[3], 1)))
	return days, m[4], err
}

func parseDate(s string) (int64, error) {
	days, _, err := splitDate(s)
	return days, err
}

// parseTimestamp ignores a zone in the text, unless zoned.
func parseTimestamp(s string, zoned bool) (int64, error) {
	days, rest, err := splitDate(s)
	if err != nil {
		return 0, err
	}
	if rest == "" {
		rest = "0"
	}
	m := timeSpelling.FindStringSubmatch(rest)
	if m == nil {
		return 0, errSyntax
	}
	hour, minute, second := digits(m[1], 0), digits(m[2], 0), digits(m[3], 0)
	zone, err := parseZone(m[5])
	if err != nil || hour > 23 || minute > 59 || second > 59 {
		return 0, errSyntax
	}
	if !zoned {
		zone = time.UTC
	}
	wall, err := multiply(days*daySeconds+int64(hour*3600+minute*60+second), secondMicros)
	if err != nil {
		return 0, err
	}
	return add(fromWallClock(wall, zone), int64(digits((m[4] + "000000")[:6], 0)))
}

func parseZone(name string) (*time.Location, error) {
	if name == "" || name == "Z" || name == "UTC" {
		return time.UTC, nil
	}
	if m := zoneOffset.FindStringSubmatch(name); m != nil {
		seconds := digits(m[2], 0)*3600 + digits(m[3], 0)*60 + digits(m[4], 0)
		if seconds <= 18*3600 && digits(m[3], 0) < 60 {
			return time.FixedZone("", seconds*digits(m[1]+"1", 0)), nil
		}
	}
	return loadZone(name)
}

func toText(from arrow.DataType) conversion {
	switch {
	case isBinary(from):
		return converts(explained(from, stringType, func(s string) (string, error) {
			if !utf8.ValidString(s) {
				return "", errors.New("not valid UTF-8")
			}
			return s, nil
		}))
	case isInteger(from) || isDatetime(from):
		return prints[int64](from)
	case isFloat(from):
		return prints[float64](from)
	case isDecimal(from):
		return prints[decimal](from)
	case isBoolean(from):
		return prints[bool](from)
	}
	return conversion{}
}

func prints[A scalar](from arrow.DataType) conversion {
	return converts(func(x A) (string, error) { return textconv.Cast.Text(from, x), nil })
}
