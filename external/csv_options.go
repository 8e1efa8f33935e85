package external

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/levee/levee/external/internal/csvlayout"
	"github.com/levee/levee/internal/csvread"
)

func (c *csvFormat) options() []option {
	dialect := &c.layout.Dialect
	return append([]option{
		{"header", setEither(&c.layout.Header, csvlayout.Present, csvlayout.Absent)},
		{"sep/delimiter", setSeparator(&dialect.Separator)},
		{"quote", setCharacter(&dialect.Quote)},
		{"escape", func(value string) error {
			c.escapeStated = true
			return setCharacter(&dialect.Escape)(value)
		}},
		{"comment", setCharacter(&dialect.Comment)},
		{"skipRows", setCount(&c.layout.SkipRows, 0)},
		{"maxColumns", setCount(&dialect.MaxColumns, 1)},
		{"ignoreLeadingWhiteSpace", setBool(&dialect.TrimLeading)},
		{"ignoreTrailingWhiteSpace", setBool(&dialect.TrimTrailing)},
		{"multiLine", setBool(new(bool))}, // a quoted field may always hold line breaks
		{"encoding/charset", setEncoding(&c.encoding)},
		{"inferSchema", setBool(&c.inferSchema)},
		{"mergeSchema", setBool(&c.mergeSchema)},
		{"nullValue", setText(&c.nullValue)},
		{"emptyValue", setText(&c.emptyValue)},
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
	if c.recordEnd != "" {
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

func setSeparator(dst *string) func(string) error {
	return func(value string) error {
		if value == "" || strings.ContainsAny(value, "\r\n") || !utf8.ValidString(value) {
			return errors.New("use one or more characters, and no line break")
		}
		*dst = strings.ReplaceAll(value, `\t`, "\t") // a tab is hard to type in a shell
		return nil
	}
}

// setCharacter stores 0, which turns the feature off, for an empty value.
func setCharacter(dst *byte) func(string) error {
	return func(value string) error {
		switch {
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
