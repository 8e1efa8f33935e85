package expr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// Package textconv reads what people put in files, such as 12.0 for an integer
// or 31 Jan 2024. CAST must refuse those as Spark does, or TRY_CAST would differ.

func fromText(to arrow.DataType) conversion {
	switch {
	case isBinary(to):
		return conversion{kernel: retypes}
	case isInteger(to):
		bits := 8 * width(to)
		return parses(to, ".eE", func(s string, _ zoneFinder) (int64, error) { return parseInteger(s, bits) })
	case isFloat(to):
		bits := 8 * width(to)
		return parses(to, "", func(s string, _ zoneFinder) (float64, error) { return parseFloat(s, bits) })
	case isDecimal(to):
		t := types.AsDecimal(to)
		return parses(to, "", func(s string, _ zoneFinder) (decimal, error) { return textconv.ParseDecimal(s, t.Precision, t.Scale) })
	case isBoolean(to):
		return parses(to, "", func(s string, _ zoneFinder) (bool, error) { return textconv.ParseBoolWord(s) })
	case isDate(to):
		return parses(to, "", func(s string, _ zoneFinder) (int64, error) { return parseDate(s) })
	case isTimestamp(to):
		zoned := isInstant(to)
		return parses(to, "", func(s string, zones zoneFinder) (int64, error) { return parseTimestamp(s, zoned, zones) })
	}
	return conversion{}
}

// converters lends those of one type and format, which must be valid, to kernels.
type converters struct {
	to     arrow.DataType
	format textconv.Format
	idle   sync.Pool
}

// firstPass converts the usual spellings among the texts of a call, and gives the valid rows that are left.
func (v *converters) firstPass(c *call) (contents []byte, missed bitmap, err error) {
	column, ok := v.idle.Get().(*textconv.Column)
	if !ok {
		if column, err = textconv.NewColumn(v.to, v.format); err != nil {
			return nil, nil, err
		}
	}
	defer v.idle.Put(column)
	contents, missed = newContents(v.to, c.rows), noRows(c.rows)
	column.ConvertUsual(c.args[0].(*array.String), contents, missed)
	return contents, missed.and(c.valid), nil
}

// parses gives parse the texts that the load's first pass leaves, and those with one of some
// characters, which the load takes and a cast may not. A text alone goes straight to parse.
//
//go:noinline
func parses[R scalar](to arrow.DataType, doubtful string, parse func(string, zoneFinder) (R, error)) conversion {
	usual := &converters{to: to}
	return conversion{kernel: func(c *call) (_ arrow.Array, err error) {
		var contents []byte
		values, missed := textsOf(c.args[0]), c.valid
		if c.rows == 1 {
			contents = newContents(to, 1)
		} else if contents, missed, err = usual.firstPass(c); err != nil {
			return nil, err
		}
		for i := range doubtful {
			missed.or(values.containing(doubtful[i : i+1]).and(c.valid))
		}
		store, one, zones := storer[R](to, contents), make([]R, 1), cached(parseZone)
		for row := range missed.each {
			if err := c.poll(); err != nil {
				return nil, err
			}
			if one[0], err = parse(trimControls(values.at(row)), zones); err != nil && !c.try {
				return nil, &castError{stringType, to, strings.Clone(values.at(row)), err}
			}
			switch {
			case err != nil:
				c.valid.clear(row)
			case store != nil:
				store(row, one)
			default:
				valuesIn[R](contents)[row] = one[0]
			}
		}
		return assemble(to, c.rows, c.valid, [][]byte{contents}), nil
	}}
}

func trimControls(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == 0x7f) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || s[len(s)-1] == 0x7f) {
		s = s[:len(s)-1]
	}
	return s
}

// A scanner is the rest of a text that is being read.
type scanner string

// take passes over the next character if it is one of some.
func (s *scanner) take(among string) bool {
	for i := 0; i < len(among) && *s != ""; i++ {
		if (*s)[0] == among[i] {
			*s = (*s)[1:]
			return true
		}
	}
	return false
}

// number reads up to so many digits, and counts them.
func (s *scanner) number(most int) (value int64, size int) {
	for ; size < min(most, len(*s)) && (*s)[size]-'0' <= 9; size++ {
		value = 10*value + int64((*s)[size]-'0')
	}
	*s = (*s)[size:]
	return value, size
}

// fields reads up to so many numbers of one or two digits, each after a separator, and
// counts them. It gives -1 for a separator without a number.
func (s *scanner) fields(separator string, values []int64) (count int) {
	for ; count < len(values) && s.take(separator); count++ {
		var size int
		if values[count], size = s.number(2); size == 0 {
			return -1
		}
	}
	return count
}

func parseInteger(s string, bits int) (int64, error) {
	rest := scanner(s)
	rest.take("+-")
	if _, size := rest.number(len(s)); size == 0 || rest != "" {
		return 0, errSyntax
	}
	n, err := strconv.ParseInt(s, 10, bits)
	if err != nil {
		return 0, errRange
	}
	return n, nil
}

func parseFloat(s string, bits int) (float64, error) {
	if n := len(s); n > 1 && strings.IndexByte("dDfF", s[n-1]) >= 0 && strings.IndexByte("0123456789.", s[n-2]) >= 0 {
		s = s[:n-1]
	}
	if s == "" || strings.IndexByte("0123456789+-.iInN", s[0]) < 0 { // which spares strconv making an error
		return 0, errSyntax
	}
	f, err := strconv.ParseFloat(s, bits)
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(s, "_") {
		return 0, errSyntax
	}
	return f, nil // too large is infinite
}

var zoneOffset = regexp.MustCompile(`^(?:UTC|GMT|UT)?([+-])(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?$`)

// digits reads what a pattern has matched as a number, which may be absent.
func digits(s string, absent int) int {
	if n, err := strconv.Atoi(s); err == nil {
		return n
	}
	return absent
}

// splitDate reads the date that a text starts with, and gives what follows a space or T.
// The month and the day may be left out, if nothing follows.
func splitDate(text string) (days int64, rest scanner, err error) {
	s, monthAndDay := scanner(text), [2]int64{1, 1}
	s.take("+-")
	year, size := s.number(7)
	if count := s.fields("-", monthAndDay[:]); size < 4 || count < 0 || s != "" && (count < 2 || !s.take(" T")) {
		return 0, "", errSyntax
	}
	if text[0] == '-' {
		year = -year
	}
	days, err = makeDate(year, monthAndDay[0], monthAndDay[1])
	return days, s, err
}

func parseDate(s string) (int64, error) {
	days, _, err := splitDate(s)
	return days, err
}

// A zoneFinder is parseZone, perhaps cached.
type zoneFinder = func(name string) (*time.Location, error)

// parseTimestamp ignores a zone in the text, unless zoned. A time may stop after its hour or
// minute, and only one with seconds may have a zone.
func parseTimestamp(text string, zoned bool, zones zoneFinder) (int64, error) {
	days, s, err := splitDate(text)
	if err != nil {
		return 0, err
	}
	hour, size := s.number(2)
	var clock [2]int64
	count := s.fields(":", clock[:])
	if size == 0 && count != 0 || count < 0 || count < 2 && s != "" || hour > 23 || clock[0] > 59 || clock[1] > 59 {
		return 0, errSyntax
	}
	var micros int64
	if s.take(".") {
		micros, size = s.number(6)
		micros *= smallPowers[6-size]
		s.number(len(s))
	}
	zone := time.UTC
	if s != "" {
		if zone, err = zones(strings.TrimLeft(string(s), " \t\n\f\r")); err != nil {
			return 0, errSyntax
		}
	}
	wall, err := multiply(days*daySeconds+hour*3600+clock[0]*60+clock[1], secondMicros)
	if err != nil {
		return 0, err
	}
	if zoned {
		wall = fromWallClock(wall, zone)
	}
	return add(wall, micros)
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
		check := map1(explained(from, stringType, func(s string) (string, error) {
			if !utf8.ValidString(s) {
				return "", errors.New("not valid UTF-8")
			}
			return s, nil
		}))
		return conversion{kernel: orASCII(retypes, check)}
	case isAtomic(from):
		return conversion{kernel: func(c *call) (arrow.Array, error) {
			return appendBlocks(c, func(dst []byte, start int, ends []int32) ([]byte, error) {
				for i := 0; i < len(ends); {
					run := c.valid.runAt(start+i, len(ends)-i)
					if dst = textconv.Cast.AppendColumn(dst, c.args[0], start+i, ends[i:i+run]); i+run < len(ends) {
						ends[i+run] = int32(len(dst))
					}
					i += run + 1
				}
				return dst, nil
			})
		}}
	}
	return conversion{}
}
