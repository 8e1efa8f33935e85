// Package glob compiles the patterns of COPY INTO's PATTERN clause.
package glob

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The limits of a pattern.
const (
	maxBytes = 16 << 10
	maxDepth = 32
)

// Compile returns an expression that matches whole slash-separated paths.
//
// A pattern has ? and *, which stop at a slash; [abc], [a-z], and [^a] or [!a];
// {ab,cd}, which may nest; and \ before a character that stands for itself.
// Braces are not multiplied out, so matching is linear in the pattern and the path.
func Compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" || len(pattern) > maxBytes || !utf8.ValidString(pattern) {
		return nil, fmt.Errorf("use a pattern of 1 to %d bytes of text", maxBytes)
	}
	t := translator{rest: []rune(pattern)}
	for len(t.rest) > 0 {
		if err := t.element(); err != nil {
			return nil, err
		}
	}
	if t.depth > 0 {
		return nil, errors.New("a { is not closed")
	}
	return regexp.Compile(`^(?:` + t.out.String() + `)$`)
}

type translator struct {
	rest  []rune
	depth int // of braces
	out   strings.Builder
}

// take consumes the next character if it is one of these.
func (t *translator) take(these string) bool {
	if len(t.rest) == 0 || !strings.ContainsRune(these, t.rest[0]) {
		return false
	}
	t.rest = t.rest[1:]
	return true
}

func (t *translator) literal() (rune, error) {
	if t.take(`\`); len(t.rest) == 0 {
		return 0, errors.New(`it ends within a [ or after a \`)
	}
	c := t.rest[0]
	t.rest = t.rest[1:]
	return c, nil
}

func (t *translator) element() error {
	switch {
	case t.take("*"):
		t.out.WriteString(`[^/]*`)
	case t.take("?"):
		t.out.WriteString(`[^/]`)
	case t.take("["):
		return t.class()
	case t.take("{"):
		if t.depth++; t.depth > maxDepth {
			return fmt.Errorf("braces nest more than %d deep", maxDepth)
		}
		t.out.WriteString(`(?:`)
	case t.depth > 0 && t.take(","):
		t.out.WriteByte('|')
	case t.depth > 0 && t.take("}"):
		t.depth--
		t.out.WriteByte(')')
	default:
		c, err := t.literal()
		t.out.WriteString(regexp.QuoteMeta(string(c)))
		return err
	}
	return nil
}

// class translates what follows a [. A ] that comes first is a member.
func (t *translator) class() error {
	t.out.WriteByte('[')
	if t.take("^!") {
		t.out.WriteString(`^/`)
	}
	for first := true; first || !t.take("]"); first = false {
		low, err := t.literal()
		high := low
		if err == nil && len(t.rest) > 1 && t.rest[1] != ']' && t.take("-") {
			high, err = t.literal()
		}
		if err != nil {
			return err
		}
		if high < low {
			return fmt.Errorf("the range %c-%c runs backwards", low, high)
		}
		fmt.Fprintf(&t.out, `\x{%x}-\x{%x}`, low, high)
	}
	t.out.WriteByte(']')
	return nil
}
