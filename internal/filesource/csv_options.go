package filesource

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/format/csv/csvread"
)

func (c *csvFormat) options() []option {
	dialect := &c.layout.Dialect
	return append([]option{
		{"header", c.setHeader},
		{"sep/delimiter", setSeparator(&dialect.Separator)},
		{"quote", noting(&c.quoteStated, setCharacter(&dialect.Quote))},
		{"escape", noting(&c.escapeStated, setCharacter(&dialect.Escape))},
		{"backslashEscapes", noting(&c.doubts.EscapesStated, setBool(&dialect.Backslash))},
		{"nulAsEmpty", noting(&c.doubts.NULStated, setBool(&c.nulIsEmpty))},
		{"totalsRows", setDataOrSkip(&c.doubts.Totals, csvcheck.Data, csvcheck.Skip)},
		{"unitsRows", setDataOrSkip(&c.doubts.Units, csvcheck.Data, csvcheck.Skip)},
		{"repeatedHeaders", setDataOrSkip(&c.doubts.RepeatedHeaders, csvcheck.Data, csvcheck.Skip)},
		{"blankRows", setDataOrSkip(&c.blankRows, csvread.BlankKept, csvread.BlankSkipped)},
		{"ignoreTrailingSeparators", setBool(&c.anyTrailingSeparators)},
		{"comment", setCharacter(&dialect.Comment)},
		{"skipRows", noting(&c.doubts.SkipRowsStated, setCount(&c.layout.SkipRows, 0))},
		{"maxColumns", setCount(&dialect.MaxColumns, 1)},
		{"ignoreLeadingWhiteSpace", setBool(&dialect.TrimLeading)},
		{"ignoreTrailingWhiteSpace", setBool(&dialect.TrimTrailing)},
		{"multiLine", setBool(&c.doubts.MultiLine)},
		{"encoding/charset", setEncoding(&c.encoding)},
		{"inferSchema", setBool(&c.inferSchema)},
		{"mergeSchema", setBool(&c.mergeSchema)},
		{"nullValue", setText(&c.nullValue)},
		{"emptyValue", noting(&c.keepEmpty, setText(&c.emptyValue))},
		{"nanValue", setText(&c.values.NaN)},
		{"positiveInf", setText(&c.values.PositiveInf)},
		{"negativeInf", setText(&c.values.NegativeInf)},
		{"dateFormat", setText(&c.values.DateFormat)},
		{"timestampFormat", setText(&c.values.TimestampFormat)},
		{"timeZone", setZone(&c.values.Zone)},
		{"locale", setText(&c.values.Locale)},
		{"enforceSchema", setBool(&c.layout.ByPosition)},
		{"preferDate", setEither(&c.values.NoDates, false, true)},
		{"maxCharsPerColumn", func(value string) error {
			if value == "-1" {
				return nil
			}
			return setCount(&c.maxChars, 1)(value)
		}},
		{"lineSep", setRecordEnd(&c.recordEnd)},
		{"charToEscapeQuoteEscaping", setCharacter(&dialect.EscapeEscape)},
		{"unescapedQuoteHandling", setUnescaped(&dialect.Unescaped)},
		{"columnNameOfCorruptRecord", nil},
	}, c.toleranceOptions()...)
}

func (c *csvFormat) check() error {
	d := &c.layout.Dialect
	if !c.escapeStated {
		d.Escape = d.Quote
	}
	c.layout.ExactCase = c.caseSensitive
	c.keepEmpty = c.keepEmpty && c.emptyValue == ""
	c.doubts.NullValue, c.doubts.LocaleStated = c.nullValue, c.values.Locale != ""
	if d.Backslash {
		c.blankRows = cmp.Or(c.blankRows, csvread.BlankKept) // a database writes no line that is not a row
	}
	if c.recordEnd != "" {
		c.doubts.MultiLine, c.doubts.EscapesStated = true, true // relined adds quotes and escapes of its own
		d.Separator = cmp.Or(d.Separator, ",")
		if err := checkRecordEnd(*d, c.recordEnd); err != nil {
			return err
		}
	}
	if err := d.Validate(); err != nil {
		return err
	}
	return cmp.Or(c.checkTolerance(), c.values.Validate())
}

func (c *csvFormat) setHeader(value string) error {
	if c.doubts.HeaderAssumed = strings.EqualFold(value, "auto"); c.doubts.HeaderAssumed {
		value = "true"
	}
	if setEither(&c.layout.Header, csvhead.Present, csvhead.Absent)(value) != nil {
		return errors.New("use true, false or auto")
	}
	return nil
}

// noting records that an option was given, whatever its value.
func noting(stated *bool, set func(string) error) func(string) error {
	return func(value string) error {
		*stated = true
		return set(value)
	}
}

func setDataOrSkip[T any](dst *T, ifData, ifSkip T) func(string) error {
	return func(value string) error {
		switch strings.ToLower(value) {
		case "data":
			*dst = ifData
		case "skip":
			*dst = ifSkip
		default:
			return errors.New("use data or skip")
		}
		return nil
	}
}

var optionEscape = regexp.MustCompile(`(?s)\\(?:[0-7]{1,3}|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|.)`)

// unescapeOption reads the escapes by which people write characters that are hard to type.
// A backslash at the end stands for itself.
func unescapeOption(value string) (string, error) {
	var err error
	value = optionEscape.ReplaceAllStringFunc(value, func(escape string) string {
		if code, notOctal := strconv.ParseUint(escape[1:], 8, 8); notOctal == nil {
			return string(rune(code))
		}
		if escape == `\"` || escape == `\'` {
			return escape[1:]
		}
		c, _, _, unknown := strconv.UnquoteChar(escape, 0)
		if unknown != nil {
			err = fmt.Errorf(`%s is not an escape such as \t, \001, \x01 or \u0001; leave out the backslash, or write \\ for one`, escape)
		}
		return string(c)
	})
	return value, err
}

func setSeparator(dst *string) func(string) error {
	return func(value string) (err error) {
		if *dst, err = unescapeOption(value); err == nil && (*dst == "" || strings.ContainsAny(*dst, "\r\n") || !utf8.ValidString(*dst)) {
			return errors.New("use one or more characters, and no line break")
		}
		return err
	}
}

// setCharacter stores 0, which turns the feature off, for an empty value.
func setCharacter(dst *byte) func(string) error {
	return func(value string) error {
		switch value, err := unescapeOption(value); {
		case err != nil:
			return err
		case value == "":
			*dst = 0
		case len(value) == 1 && value[0] < utf8.RuneSelf && value != "\r" && value != "\n":
			*dst = value[0]
		default:
			return errors.New("use one ASCII character other than a line break, or nothing for none")
		}
		return nil
	}
}

func setUnescaped(dst *csvread.Unescaped) func(string) error {
	return func(value string) error {
		var ok bool
		if *dst, ok = unescapedByName[strings.ToUpper(value)]; !ok {
			return errors.New("use one of " + strings.Join(slices.Sorted(maps.Keys(unescapedByName)), ", "))
		}
		return nil
	}
}

var unescapedByName = map[string]csvread.Unescaped{
	"RAISE_ERROR":           csvread.RaiseError,
	"SKIP_VALUE":            csvread.SkipValue,
	"STOP_AT_DELIMITER":     csvread.StopAtDelimiter,
	"BACK_TO_DELIMITER":     csvread.BackToDelimiter,
	"STOP_AT_CLOSING_QUOTE": csvread.StopAtClosingQuote,
}

func setZone(dst **time.Location) func(string) error {
	return func(value string) error {
		if t, err := time.Parse("Z07:00", value); err == nil {
			_, offset := t.Zone()
			*dst = time.FixedZone(value, offset)
			return nil
		}
		zone, err := time.LoadLocation(value)
		if err != nil {
			return errors.New("use a name such as Europe/Paris or an offset such as +02:00")
		}
		*dst = zone
		return nil
	}
}
