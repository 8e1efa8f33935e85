// Package syntax reads Spark SQL: it has the lexer, the trees of expressions and queries,
// and a [Parser] that a statement grammar can drive. It knows nothing of
// columns or functions; package expr gives trees their meaning.
package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// An Error is a fault at a place in SQL text.
type Error struct {
	Line, Column int // from 1; a column is a character
	Message      string
	Source       string // the whole text
	Offset       int    // in bytes
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// ErrorAt places a message at a byte offset in text.
func ErrorAt(text string, offset int, message string) *Error {
	before := text[:min(offset, len(text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, message, text, len(before)}
}

// A TokenKind says what a token's Text holds.
type TokenKind uint8

// The kinds of token.
const (
	EndToken     TokenKind = iota
	InvalidToken           // what is wrong
	WordToken              // a keyword or a bare name, as written
	NameToken              // a name that was in backticks, without them
	StringToken            // the value, with escapes resolved
	BytesToken             // the digits of X'…'
	NumberToken            // as written, with its suffix
	SymbolToken            // an operator or punctuation
)

// A Token is the piece of text at the byte offsets [Start, End).
type Token struct {
	Kind       TokenKind
	Text       string
	Start, End int
}

// Is reports whether the token is a given symbol or, in any case, keyword.
func (t Token) Is(text string) bool {
	return (t.Kind == WordToken || t.Kind == SymbolToken) && len(t.Text) == len(text) && strings.EqualFold(t.Text, text)
}

func (t Token) isAny(texts ...string) bool { return slices.ContainsFunc(texts, t.Is) }

func (t Token) isName() bool { return t.Kind == WordToken || t.Kind == NameToken }

// Scan returns the first token at or after a byte offset, skipping comments.
func Scan(text string, offset int) Token {
	start, closed := skipBlanks(text, offset)
	if !closed {
		return Token{InvalidToken, "this comment is never closed", start, len(text)}
	}
	kind, value, size := scanToken(text[start:])
	return Token{kind, value, start, start + size}
}

func skipBlanks(text string, at int) (next int, closed bool) {
	for at < len(text) {
		r, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
		case strings.HasPrefix(text[at:], "--"):
			if size = strings.IndexAny(text[at:], "\r\n"); size < 0 {
				size = len(text) - at
			}
		case strings.HasPrefix(text[at:], "/*"):
			if size = commentSize(text[at:]); size < 0 {
				return at, false
			}
		default:
			return at, true
		}
		at += size
	}
	return at, true
}

// commentSize measures a bracketed comment, which may hold others, or returns -1.
func commentSize(s string) int {
	for i, depth := 0, 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			if depth--; depth == 0 {
				return i + 2
			}
			i++
		}
	}
	return -1
}

var longSymbols = []string{"<=>", "<=", ">=", "<>", "!=", "==", "||", "::", "=>", "->"}

func scanToken(s string) (kind TokenKind, value string, size int) {
	switch {
	case s == "":
		return EndToken, "", 0
	case s[0] == '`':
		return scanName(s)
	case isQuote(s[0]):
		return scanString(s)
	case len(s) > 1 && isQuote(s[1]) && (s[0]|0x20 == 'r' || s[0]|0x20 == 'x'):
		return scanRaw(s)
	}
	if size := numberSize(s); size > 0 {
		return NumberToken, s[:size], size
	}
	if size := wordSize(s); size > 0 {
		return WordToken, s[:size], size
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(s, symbol) {
			return SymbolToken, symbol, len(symbol)
		}
	}
	if strings.IndexByte("()[]{},.;:?=<>+-*/%!~&|^@", s[0]) >= 0 {
		return SymbolToken, s[:1], 1
	}
	_, size = utf8.DecodeRuneInString(s)
	return InvalidToken, fmt.Sprintf("unexpected character %q", s[:size]), size
}

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func wordSize(s string) int {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) {
			return i
		}
	}
	return len(s)
}

func skipDigits(s string, at int) int {
	for at < len(s) && '0' <= s[at] && s[at] <= '9' {
		at++
	}
	return at
}

// numberSize is 0 unless s starts with a number. 1st is a word.
func numberSize(s string) int {
	end := skipDigits(s, 0)
	if end < len(s) && s[end] == '.' && (end > 0 || skipDigits(s, 1) > 1) {
		end = skipDigits(s, end+1)
	}
	if end == 0 {
		return 0
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		digits := end + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if after := skipDigits(s, digits); after > digits {
			end = after
		}
	}
	suffix := s[end : end+wordSize(s[end:])]
	switch strings.ToUpper(suffix) {
	case "", "Y", "S", "L", "F", "D", "BD":
		return end + len(suffix)
	}
	return 0
}

func scanName(s string) (TokenKind, string, int) {
	for i := 1; i < len(s); i++ {
		if strings.HasPrefix(s[i:], "``") {
			i++
		} else if s[i] == '`' {
			return NameToken, strings.ReplaceAll(s[1:i], "``", "`"), i + 1
		}
	}
	return InvalidToken, "this backtick is never closed", len(s)
}

const unclosedString = "this string is never closed"

// scanRaw reads R'…' or X'…', in which a backslash is not special.
func scanRaw(s string) (TokenKind, string, int) {
	value, _, closed := strings.Cut(s[2:], s[1:2])
	switch {
	case !closed:
		return InvalidToken, unclosedString, len(s)
	case s[0]|0x20 == 'x':
		return BytesToken, value, len(value) + 3
	}
	return StringToken, value, len(value) + 3
}

func scanString(s string) (TokenKind, string, int) {
	var value strings.Builder
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && i+1 < len(s):
			text, size := unescape(s[i+1:])
			value.WriteString(text)
			i += size
		case s[i] != s[0]:
			value.WriteByte(s[i])
		case i+1 < len(s) && s[i+1] == s[0]:
			value.WriteByte(s[0])
			i++
		case !utf8.ValidString(value.String()):
			return InvalidToken, "this string is not valid UTF-8", i + 1
		default:
			return StringToken, value.String(), i + 1
		}
	}
	return InvalidToken, unclosedString, len(s)
}

// \% and \_ keep their backslash, for LIKE.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// unescape reads what follows a backslash.
func unescape(s string) (text string, size int) {
	if r, ok := codePoint(s, "u", 4, 16); ok {
		if low, ok := codePoint(s[5:], `\u`, 4, 16); ok && utf16.IsSurrogate(r) {
			return string(utf16.DecodeRune(r, low)), 11
		}
		return string(r), 5
	}
	if r, ok := codePoint(s, "U", 8, 16); ok {
		return string(r), 9
	}
	if r, ok := codePoint(s, "", 3, 8); ok && r < utf8.RuneSelf {
		return string(r), 3
	}
	if text, ok := escapes[s[0]]; ok {
		return text, 1
	}
	return s[:1], 1
}

func codePoint(s, prefix string, digits, base int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], base, 31)
	return rune(n), err == nil
}
