package csvfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/filesource/csvfile/csvcheck"
	"github.com/levee/levee/internal/filesource/csvfile/csvhead"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/format/csv/csvread"
	"github.com/levee/levee/internal/types/textconv"
)

func (c *format) Options() []driver.Option {
	dialect := &c.head.Dialect
	return append([]driver.Option{
		{Names: "header", Set: c.setHeader},
		{Names: "sep/delimiter", Set: setSeparator(&dialect.Separator)},
		{Names: "quote", Set: driver.SetStated(&c.quoteStated, setCharacter(&dialect.Quote))},
		{Names: "escape", Set: driver.SetStated(&c.escapeStated, setCharacter(&dialect.Escape))},
		{Names: "backslashEscapes", Set: driver.SetStated(&c.checks.EscapesStated, driver.SetBool(&dialect.Backslash))},
		{Names: "nulAsEmpty", Set: driver.SetStated(&c.checks.NULStated, driver.SetBool(&c.nulIsEmpty))},
		{Names: "totalsRows", Set: setDataOrSkip(&c.checks.Totals, csvcheck.Data, csvcheck.Skip)},
		{Names: "unitsRows", Set: setDataOrSkip(&c.checks.Units, csvcheck.Data, csvcheck.Skip)},
		{Names: "repeatedHeaders", Set: setDataOrSkip(&c.checks.RepeatedHeaders, csvcheck.Data, csvcheck.Skip)},
		{Names: "blankRows", Set: setDataOrSkip(&c.blankRows, csvread.BlankKept, csvread.BlankSkipped)},
		{Names: "ignoreTrailingSeparators", Set: driver.SetBool(&c.anyTrailingSeparators)},
		{Names: "comment", Set: setCharacter(&dialect.Comment)},
		{Names: "skipRows", Set: driver.SetStated(&c.checks.SkipRowsStated, driver.SetCount(&c.head.SkipRows, 0))},
		{Names: "maxColumns", Set: driver.SetCount(&dialect.MaxColumns, 1)},
		{Names: "ignoreLeadingWhiteSpace", Set: driver.SetBool(&dialect.TrimLeading)},
		{Names: "ignoreTrailingWhiteSpace", Set: driver.SetBool(&dialect.TrimTrailing)},
		{Names: "multiLine", Set: driver.SetBool(&c.checks.MultiLine)},
		{Names: "inferSchema", Set: driver.SetBool(&c.inferSchema)},
		{Names: "mergeSchema", Set: driver.SetBool(&c.mergeSchema)},
		{Names: "nullValue", Set: driver.SetText(&c.nullValue)},
		{Names: "emptyValue", Set: driver.SetStated(&c.keepEmpty, driver.SetText(&c.emptyValue))},
		{Names: "nanValue", Set: driver.SetText(&c.Values.NaN)},
		{Names: "positiveInf", Set: driver.SetText(&c.Values.PositiveInf)},
		{Names: "negativeInf", Set: driver.SetText(&c.Values.NegativeInf)},
		{Names: "binaryFormat", Set: setChoice(&c.Values.Binary, binaryFormats)},
		{Names: "enforceSchema", Set: driver.SetBool(&c.head.ByPosition)},
		{Names: "preferDate", Set: driver.SetEither(&c.Values.NoDates, false, true)},
		{Names: "maxCharsPerColumn", Set: func(value string) error {
			if value == "-1" {
				return nil
			}
			return driver.SetCount(&c.maxChars, 1)(value)
		}},
		{Names: "lineSep", Set: setRecordEnd(&c.recordEnd)},
		{Names: "charToEscapeQuoteEscaping", Set: setCharacter(&dialect.EscapeEscape)},
		{Names: "unescapedQuoteHandling", Set: setChoice(&dialect.Unescaped, unescapedByName)},
		{Names: "columnNameOfCorruptRecord", Set: nil},
	}, c.TextRecords.Options()...)
}

func (c *format) Check() error {
	d := &c.head.Dialect
	if !c.escapeStated {
		d.Escape = d.Quote
	}
	c.head.ExactCase = c.CaseSensitive
	c.keepEmpty = c.keepEmpty && c.emptyValue == ""
	c.checks.NullValue, c.checks.LocaleStated = c.nullValue, c.Values.Locale != ""
	if d.Backslash {
		c.blankRows = cmp.Or(c.blankRows, csvread.BlankKept) // a database writes no line that is not a row
	}
	if c.recordEnd != "" {
		c.checks.MultiLine, c.checks.EscapesStated = true, true // lineEndReader adds quotes and escapes of its own
		d.Separator = cmp.Or(d.Separator, ",")
		if err := checkRecordEnd(*d, c.recordEnd); err != nil {
			return err
		}
	}
	if err := d.Validate(); err != nil {
		return err
	}
	return c.TextRecords.Check()
}

func (c *format) setHeader(value string) error {
	if c.checks.HeaderAssumed = strings.EqualFold(value, "auto"); c.checks.HeaderAssumed {
		value = "true"
	}
	if driver.SetEither(&c.head.Header, csvhead.Present, csvhead.Absent)(value) != nil {
		return errors.New("use true, false or auto")
	}
	return nil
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

// setChoice takes a name in any case.
func setChoice[T any](dst *T, choices map[string]T) func(string) error {
	return func(value string) error {
		for name, choice := range choices {
			if strings.EqualFold(name, value) {
				*dst = choice
				return nil
			}
		}
		return errors.New("use one of " + strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
}

var binaryFormats = map[string]textconv.BinaryFormat{
	"text": textconv.BinaryText, "hex": textconv.BinaryHex, "escape": textconv.BinaryEscape, "base64": textconv.BinaryBase64,
}

var unescapedByName = map[string]csvread.Unescaped{
	"RAISE_ERROR":           csvread.RaiseError,
	"SKIP_VALUE":            csvread.SkipValue,
	"STOP_AT_DELIMITER":     csvread.StopAtDelimiter,
	"BACK_TO_DELIMITER":     csvread.BackToDelimiter,
	"STOP_AT_CLOSING_QUOTE": csvread.StopAtClosingQuote,
}
