package expr

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// re2Gaps are the parts of a pattern that RE2 cannot give Java's meaning. The two
// agree on most texts; for any other there is an error, not another answer.
type re2Gaps struct {
	boundary           bool // \b or \B
	lineStart, lineEnd bool // ^ and $ under (?m)
	folds              bool // anything under (?i)
	foldsBeyondASCII   bool // and it may stand for a letter beyond ASCII
}

var (
	errBoundary = errors.New(`\b and \B are not supported in text with letters beyond ASCII; use a class such as [^\p{L}\p{N}_]`)
	errLineEnd  = errors.New(`with (?m), lines must end in \n alone; replace the other line ends first`)
	errLastLine = errors.New(`with (?m) and ^, a match cannot reach the end of a text that is empty or ends in \n`)
	errFolding  = errors.New(`(?i) is not supported for letters beyond ASCII; match lower(text) instead`)
)

// note takes in a piece of a pattern, under the flags in force there.
func (d *re2Gaps) note(piece, flags string, inClass bool) {
	if strings.Contains(flags, "i") {
		d.folds = true
		d.foldsBeyondASCII = d.foldsBeyondASCII || strings.ContainsFunc(piece, isWide) || piece == `\x` || piece == `\p` || piece == `\P` ||
			piece == `\2` || piece == `\3`
	}
	if !inClass {
		lines := strings.Contains(flags, "m")
		d.boundary = d.boundary || piece == `\b` || piece == `\B`
		d.lineStart, d.lineEnd = d.lineStart || lines && piece == "^", d.lineEnd || lines && piece == "$"
	}
}

func isWide(r rune) bool { return r >= utf8.RuneSelf }

// check fails if Java might match a text differently.
func (p *search) check(s string) error {
	if p.re2Gaps == (re2Gaps{}) {
		return nil
	}
	for i, r := range s {
		switch {
		case r == '\r' && (p.lineEnd || p.lineStart && !strings.HasPrefix(s[i:], "\r\n")):
			return errLineEnd
		case !isWide(r):
		case (r == '\u0085' || r == '\u2028' || r == '\u2029') && (p.lineStart || p.lineEnd):
			return errLineEnd
		case p.boundary && unicode.In(r, unicode.L, unicode.Nd, unicode.Mn):
			return errBoundary
		case p.folds && (r == '\u212A' || r == 'ſ'), p.foldsBeyondASCII && unicode.SimpleFold(r) != r: // those two fold to k and s
			return errFolding
		}
	}
	if p.lineStart && (s == "" || strings.HasSuffix(s, "\n")) { // Java starts no line there
		for match := p.find(s, 0); match != nil; match = p.next(s, match) {
			if match[1] == len(s) {
				return errLastLine
			}
		}
	}
	return nil
}

// checked gives a kernel a search, with which it has checked the first argument.
func (p *javaPattern) checked(k func(*search) kernel) kernel {
	return func(c *call) (arrow.Array, error) {
		f, texts := p.search(c.meter), textsOf(c.args[0])
		if p.re2Gaps != (re2Gaps{}) && (p.lineStart || p.lineEnd || !texts.isASCII()) {
			if err := c.eachValid(func(row int) error { return f.check(texts.at(row)) }); err != nil {
				return nil, err
			}
		}
		return k(f)(c)
	}
}
