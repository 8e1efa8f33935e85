package textconv

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	spaceMarks      = " \u00a0\u202f"
	apostropheMarks = "'\u2019"
	minusSign       = "\u2212"
)

var errNeedsLocale = errors.New("set locale (such as en-US or de-DE) to say which mark is for decimals and which for thousands")

// A locale holds the marks inside numbers.
type locale struct {
	point      byte
	groupMarks string // any of these runes; empty if no locale is set
	groupSize  int    // of the inner groups; the last always has three digits
	misfit     error  // for a number with other marks
	months     monthNames
}

func findLocale(name string) (locale, error) {
	switch {
	case name == "":
		return locale{point: '.', misfit: errNeedsLocale}, nil
	case strings.EqualFold(name, "US"): // how Databricks names its default
		name = "en-US"
	}
	tag, err := language.Parse(name)
	if err == nil {
		tag, err = tag.SetTypeForKey("nu", "latn")
	}
	// A country alone would be taken for a language: UK for Ukrainian.
	if err != nil || len(name) == 2 && name == strings.ToUpper(name) {
		return locale{}, errors.New("not a language tag such as en-US or de-DE")
	}
	sample := message.NewPrinter(tag).Sprintf("%.1f", 1234567.5)
	l := locale{
		point:     sample[len(sample)-2],
		groupSize: 3,
		months:    monthNamesOf(tag),
		misfit:    fmt.Errorf("locale %s writes numbers as %s", name, sample),
	}
	head, rest := cutDigits(sample)
	if len(head) == 2 { // 12,34,567.5
		l.groupSize = 2
	}
	switch mark, _ := utf8.DecodeRuneInString(rest); {
	case mark == rune(l.point), strings.ContainsRune(spaceMarks, mark):
		l.groupMarks = spaceMarks
	case strings.ContainsRune(apostropheMarks, mark):
		l.groupMarks = apostropheMarks
	default:
		l.groupMarks = string(mark)
	}
	return l, nil
}

func (l *locale) isSet() bool { return l.groupMarks != "" }

// scanNumber takes text apart into n, which is valid until the next call.
func (r *rules) scanNumber(text string, n *number) error {
	plain, ok := text, true
	if r.isSet() {
		r.scratch, ok = r.appendPlain(r.scratch[:0], text)
		plain = view(r.scratch)
	}
	switch {
	case ok && n.scan(plain):
		return nil
	case hasOnlyDigitsAndMarks(text):
		return r.misfit
	}
	return ErrSyntax
}

// appendPlain drops the grouping marks of text and makes its decimal mark a
// point. Groups must have their proper sizes, or 1.5 would be 15 in German.
func (l *locale) appendPlain(plain []byte, text string) ([]byte, bool) {
	negative, rest := cutSign(text)
	if after, found := strings.CutPrefix(text, minusSign); found {
		negative, rest = true, after
	}
	if negative {
		plain = append(plain, '-')
	}
	for groups := 0; ; groups++ {
		var digits string
		digits, rest = cutDigits(rest)
		plain = append(plain, digits...)
		mark, size := utf8.DecodeRuneInString(rest)
		if !strings.ContainsRune(l.groupMarks, mark) {
			if groups > 0 && len(digits) != 3 {
				return plain, false
			}
			break
		}
		if groups == 0 && !isFirstGroup(digits) || groups > 0 && len(digits) != 3 && len(digits) != l.groupSize {
			return plain, false
		}
		rest = rest[size:]
	}
	switch {
	case rest == "":
		return plain, true
	case rest[0] == l.point:
		return append(append(plain, '.'), rest[1:]...), true
	}
	return append(plain, rest...), rest[0]|0x20 == 'e'
}

func isFirstGroup(digits string) bool { return digits != "" && len(digits) <= 3 && digits[0] != '0' }

// hasOnlyDigitsAndMarks reports whether text could be a number in some locale.
func hasOnlyDigitsAndMarks(text string) bool {
	_, text = cutSign(text)
	if i := strings.LastIndexAny(text, "eE"); i >= 0 {
		if _, ok := scanExponent(text[i:]); ok {
			text = text[:i]
		}
	}
	return text != "" && isDigit(text[len(text)-1]) && strings.TrimLeft(text, "0123456789,."+spaceMarks+apostropheMarks) == ""
}
