package textconv

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Format says how values are spelled. The zero value gives the defaults.
type Format struct {
	// DateFormat and TimestampFormat are patterns in Java's style, such as
	// "dd/MM/yyyy HH:mm[:ss]". Each replaces the default spellings of its type.
	// Without a TimestampFormat, a timestamp may also start with a date in DateFormat.
	DateFormat, TimestampFormat string
	// Zone is the time zone of timestamps that state none. Nil means UTC.
	Zone *time.Location
	// Locale is a language tag, such as "de-DE", that gives numbers their
	// decimal and grouping marks, and patterns their names of months.
	Locale string
	// NaN, PositiveInf and NegativeInf are read as those values, beside
	// "NaN", "Inf" and "Infinity" in any case.
	NaN, PositiveInf, NegativeInf string
	// Binary says how the values of binary columns are written.
	Binary BinaryFormat
	// Inferred says that the types come from a [Guess] that saw other values.
	// One that they would alter, such as 007, is then [ErrAltered].
	Inferred bool
	// OnlyNumbers says that what reads as a number is one, as JSON's unquoted
	// values are. Otherwise 310E12 or Inf may be a code.
	OnlyNumbers bool
	// NoDates keeps a [Guess] from choosing date.
	NoDates bool
}

// Validate reports what is wrong with the patterns or the locale, naming the option.
func (f Format) Validate() error {
	_, err := f.compile()
	return err
}

// rules is a Format made ready for use, by one goroutine.
type rules struct {
	locale
	datePattern, timestampPattern  *pattern // nil if not set
	zone                           zone
	regions                        map[string]*time.Location // that values have named
	noDates, inferred, onlyNumbers bool
	specials                       []special
	scratch                        []byte        // holds a number without its locale's marks
	numbers                        []plainNumber // the chunk that convertPlain is working on
}

func (f Format) compile() (*rules, error) {
	r := &rules{zone: newZone(f.Zone), specials: f.specials(), noDates: f.NoDates, inferred: f.Inferred, onlyNumbers: f.OnlyNumbers}
	var err error
	if r.locale, err = findLocale(f.Locale); err != nil {
		return nil, fmt.Errorf("locale %q: %w", f.Locale, err)
	}
	if r.datePattern, err = compilePattern("dateFormat", f.DateFormat); err != nil {
		return nil, err
	}
	if r.timestampPattern, err = compilePattern("timestampFormat", f.TimestampFormat); err != nil {
		return nil, err
	}
	for _, p := range []*pattern{r.datePattern, r.timestampPattern} {
		if p != nil {
			p.months = r.months
		}
	}
	return r, nil
}

// trim removes the spaces around a value, no-break spaces included.
func trim(text string) string {
	if n := len(text); n > 0 && isVisible(text[0]) && isVisible(text[n-1]) {
		return text
	}
	return strings.TrimFunc(text, unicode.IsSpace)
}

func isVisible(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

func isDigit(c byte) bool { return c-'0' <= 9 }
