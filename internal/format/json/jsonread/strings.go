package jsonread

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	simd "github.com/segmentio/asm/utf8"
)

const ones, highs = 0x0101010101010101, 0x8080808080808080

// plainEnd returns the place of the first double quote, backslash or control character from i on.
func plainEnd(text []byte, i int) int {
	for ; ; i += 8 {
		w := binary.LittleEndian.Uint64(text[i : i+8 : i+8])
		// Flipping one bit puts the quote next to the control characters.
		if stops := ((w ^ ones*2 - ones*'!') | (w ^ ones*'\\' - ones)) &^ w & highs; stops != 0 {
			return i + bits.TrailingZeros64(stops)>>3
		}
	}
}

// quoted reads a string in double quotes.
func (p *parser) quoted(open int) int {
	i := plainEnd(p.text, open+1)
	if p.text[i] != '"' {
		return p.unusualString(open, i)
	}
	p.checkEncoding(open+1, i)
	p.add(KindString, open+1, i, false)
	return i + 1
}

// unusualString reads on from i, within the string whose quote is at open.
func (p *parser) unusualString(open, i int) int {
	for quote := p.text[open]; p.text[i] != quote; i++ {
		switch c := p.text[i]; {
		case c == '\\':
			i += p.checkEscape(i) - 1
		case c >= ' ' && quote == '"':
			i = plainEnd(p.text, i) - 1
		case c >= ' ':
		case i >= p.size:
			return p.fail(p.size, reasonCutShort)
		case p.ControlCharacters:
		case c == '\n' || c == '\r':
			return p.fail(i, "a string is not closed on its line; if it holds a line break, set allowUnquotedControlChars")
		default:
			p.noteFlaw(i, "a string holds a tab or other control character; set allowUnquotedControlChars")
		}
	}
	p.checkEncoding(open+1, i)
	p.add(KindString, open+1, i, true)
	return i + 1
}

// checkText spares the strings of a valid text a check each.
func (p *parser) checkText() {
	end := p.size
	for end > 0 && p.text[end-1] >= utf8.RuneSelf { // a block may end within a character
		end--
	}
	p.valid = simd.Valid(p.text[:end])
}

func (p *parser) checkEncoding(start, end int) {
	if !p.valid && !utf8.Valid(p.text[start:end]) {
		p.noteFlaw(start, reasonEncoding)
	}
}

const escapeLetters, escapeValues = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// checkEscape returns the length of the escape at i.
func (p *parser) checkEscape(i int) int {
	c := p.text[i+1]
	if _, size := codePoint(p.text[i:]); size > 0 {
		return size
	}
	if strings.IndexByte(escapeLetters, c) < 0 && !p.AnyEscape && (c != '\'' || !p.SingleQuotes) {
		p.noteFlaw(i, "a backslash starts no JSON escape; double it, or set allowBackslashEscapingAnyCharacter")
	}
	if c < ' ' && !p.AnyEscape {
		return 1
	}
	return 2
}

// codePoint reads \uXXXX, or two that make a pair. The size is 0 for other text.
func codePoint(text []byte) (r rune, size int) {
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		low, _ := codeUnit(text[6:])
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(binary.BigEndian.Uint16(unit[:])), err == nil
}

// appendUnescaped appends the value of a string that the parser accepted. Half
// a surrogate pair, which is what cutting UTF-16 text leaves, becomes U+FFFD.
func appendUnescaped(dst, text []byte) []byte {
	for {
		i := bytes.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if r, size := codePoint(text); size > 0 {
			dst, text = utf8.AppendRune(dst, r), text[size:]
			continue
		}
		c := text[1]
		if known := strings.IndexByte(escapeLetters, c); known >= 0 {
			c = escapeValues[known]
		}
		dst, text = append(dst, c), text[2:]
	}
}
