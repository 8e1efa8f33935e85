package jsonread

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/levee/levee/internal/types"
)

// Syntax lists what is accepted beyond RFC 8259.
type Syntax struct {
	SingleQuotes, UnquotedNames, Comments bool
	NonNumeric, LeadingZeros              bool // NaN and Infinity; 007
	ControlCharacters, AnyEscape          bool // within strings
}

// A Kind is one of the sorts of value in JSON.
type Kind uint8

const (
	KindNull Kind = iota
	KindBoolean
	KindInteger
	KindReal // a number with a point or an exponent, NaN or an infinity
	KindString
	KindObject
	KindArray
)

// A token is one key or value. The tokens of a container's parts follow its own.
type token struct {
	start, end uint32 // without the quotes of a string
	next       int32  // the token after this one and its parts
	kind       Kind
	escaped    bool // a string that is not both its own value and standard JSON
	spoiled    bool // a value with a fault, to be read as null
}

// A problem is a reason and its place in the text. The zero value is none.
type problem struct {
	at     int
	reason string
}

// A parser turns values into tokens, and knows nothing of columns. Its methods
// take a place in the text and return the place after what they read, or failed.
type parser struct {
	Syntax
	text   []byte // size bytes, then zeros, which no rule of the grammar accepts
	size   int
	valid  bool // every string that is closed within text is UTF-8
	tokens []token

	broken    problem // why a method failed
	flaw      problem // the first fault that left the value's end in no doubt
	commented bool    // a block comment was met
}

const failed = -1

func (p *parser) fail(at int, reason string) int {
	p.broken = problem{at, reason}
	return failed
}

func (p *parser) noteFlaw(at int, reason string) {
	if p.flaw.reason == "" {
		p.flaw = problem{at, reason}
	}
}

func (p *parser) unexpected(at int, wanted string) int {
	r, size := utf8.DecodeRune(p.text[at:])
	switch {
	case at >= p.size:
		return p.fail(p.size, reasonCutShort)
	case r == 0 || r == utf8.RuneError && size == 1:
		return p.fail(at, reasonEncoding)
	case r == '/' && !p.Comments:
		return p.fail(at, "JSON has no comments; set allowComments")
	case r == '\'' && !p.SingleQuotes:
		return p.fail(at, "JSON has no single quotes; set allowSingleQuotes")
	}
	found, _, _ := bytes.Cut(p.text[at:min(at+lookahead, p.size)], []byte("\n"))
	return p.fail(at, fmt.Sprintf("not valid JSON: expected %s, found %.12q", wanted, found))
}

func (p *parser) add(k Kind, start, end int, escaped bool) {
	// A literal would be built in parts and read back whole, which stalls the processor.
	p.tokens = append(p.tokens, token{})
	t := &p.tokens[len(p.tokens)-1]
	t.start, t.end, t.next, t.kind, t.escaped = uint32(start), uint32(end), int32(len(p.tokens)), k, escaped
}

// space skips white space and comments. It never fails.
func (p *parser) space(i int) int {
	if p.text[i] > '/' || p.text[i] == '"' {
		return i
	}
	return p.longSpace(i)
}

func (p *parser) longSpace(i int) int {
	for {
		switch c := p.text[i]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			i++
		case c != '/' || !p.Comments:
			return i
		case p.text[i+1] == '/':
			i = p.lineEnd(i)
		case p.text[i+1] == '*':
			p.commented = true
			n := bytes.Index(p.text[i+2:p.size], []byte("*/"))
			if n < 0 {
				return p.size + 1 // past the end, unlike space that merely reaches it
			}
			i += n + len("/**/")
		default:
			return i
		}
	}
}

func (p *parser) lineEnd(i int) int {
	for i < p.size && p.text[i] != '\n' && p.text[i] != '\r' {
		i++
	}
	return i
}

func (p *parser) value(i, depth int) int {
	switch c := p.text[i]; {
	case c == '"':
		return p.quoted(i)
	case c-'0' <= 9 || c == '-' && p.text[i+1]-'0' <= 9:
		return p.number(i)
	case c == '{':
		return p.container(i, depth, KindObject, '}')
	case c == '[':
		return p.container(i, depth, KindArray, ']')
	case c == '\'' && p.SingleQuotes:
		return p.unusualString(i, i+1)
	case string(p.text[i:i+4]) == "null":
		p.add(KindNull, i, i+4, false)
		return i + 4
	case string(p.text[i:i+4]) == "true":
		p.add(KindBoolean, i, i+4, false)
		return i + 4
	case string(p.text[i:i+5]) == "false":
		p.add(KindBoolean, i, i+5, false)
		return i + 5
	}
	return p.nonNumeric(i)
}

func (p *parser) container(i, depth int, k Kind, closer byte) int {
	if depth >= types.MaxDepth {
		return p.fail(i, reasonDepth)
	}
	self := len(p.tokens)
	p.add(k, i, i, false)
	for i = p.space(i + 1); p.text[i] != closer || len(p.tokens) > self+1; i = p.space(i + 1) {
		if k == KindObject {
			if i = p.key(i); i == failed {
				return failed
			}
		}
		if i = p.value(i, depth+1); i == failed {
			return failed
		}
		if p.text[i] == ',' {
			continue
		}
		if i = p.space(i); p.text[i] == closer {
			break
		}
		if p.text[i] != ',' {
			return p.unexpected(i, "a comma or "+string(closer))
		}
	}
	p.tokens[self].end, p.tokens[self].next = uint32(i+1), int32(len(p.tokens))
	return i + 1
}

// key reads up to the start of the key's value.
func (p *parser) key(i int) int {
	switch c := p.text[i]; {
	case c == '"':
		i = p.quoted(i)
	case c == '\'' && p.SingleQuotes:
		i = p.unusualString(i, i+1)
	case c == '}':
		return p.fail(i, reasonLastComma)
	case !inName(c):
		return p.unexpected(i, "a key in quotes")
	case !p.UnquotedNames:
		return p.unexpected(i, "a key in quotes (or set allowUnquotedFieldNames)")
	default:
		start := i
		for inName(p.text[i]) {
			i++
		}
		p.checkEncoding(start, i)
		p.add(KindString, start, i, false)
	}
	if i == failed {
		return failed
	}
	if p.text[i] != ':' {
		if i = p.space(i); p.text[i] != ':' {
			return p.unexpected(i, "a colon")
		}
	}
	return p.space(i + 1)
}

func inName(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' <= 9 || c == '_' || c == '$' || c == '-' || c == '@' || c >= utf8.RuneSelf
}

func (p *parser) number(start int) int {
	first, k := start, KindInteger
	if p.text[first] == '-' {
		first++
	}
	i := p.digits(first)
	if p.text[first] == '0' && i > first+1 && !p.LeadingZeros {
		p.noteFlaw(start, "a number starts with a zero; set allowNumericLeadingZeros")
	}
	if p.text[i] == '.' {
		if i, k = p.digits(i+1), KindReal; i == failed {
			return failed
		}
	}
	if p.text[i]|0x20 == 'e' {
		if i++; p.text[i] == '+' || p.text[i] == '-' {
			i++
		}
		if i, k = p.digits(i), KindReal; i == failed {
			return failed
		}
	}
	p.add(k, start, i, false)
	return i
}

func (p *parser) digits(start int) int {
	i := digitsEnd(p.text, start)
	if i == start {
		return p.unexpected(i, "a digit")
	}
	return i
}

func (p *parser) nonNumeric(i int) int {
	for _, word := range []string{"NaN", "Infinity", "-Infinity", "+Infinity", "+INF", "-INF"} {
		if end := i + len(word); string(p.text[i:end]) == word {
			if !p.NonNumeric {
				p.noteFlaw(i, "JSON has no "+word+"; set allowNonNumericNumbers")
			}
			p.add(KindReal, i, end, false)
			return end
		}
	}
	return p.unexpected(i, "a value")
}
