package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// What every grammar is built of, besides single tokens.

// AtName reports whether a bare or backticked name comes next.
func (p *Parser) AtName() bool { return p.token.isName() }

// AtText reports whether a string comes next.
func (p *Parser) AtText() bool { return p.token.Kind == StringToken }

// AtEnd reports whether the text is used up.
func (p *Parser) AtEnd() bool { return p.token.Kind == EndToken }

// AcceptAny takes one of some phrases, each of keywords with spaces between them.
func (p *Parser) AcceptAny(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return p.Accept(strings.Fields(phrase)...) })
}

// Refuse fails if one of these phrases, which Levee does not support, comes next.
func (p *Parser) Refuse(phrases ...string) {
	for _, phrase := range phrases {
		if p.At(strings.Fields(phrase)...) {
			p.unsupported(phrase)
		}
	}
}

// Clauses takes those that come next, in any order and each at most once, and says which it took.
// A clause's function gets its offset, and takes what follows its phrase.
func (p *Parser) Clauses(known map[string]func(at int)) (seen map[string]bool) {
	seen = map[string]bool{}
	for more := true; more; {
		more = false
		for phrase, parse := range known {
			if at := p.token.Start; p.AcceptAny(phrase) {
				if seen[phrase] {
					p.Fail(at, "%s is given twice", strings.ToUpper(phrase))
				}
				seen[phrase], more = true, true
				parse(at)
			}
		}
	}
	return seen
}

// Count takes a whole number from 0 to most.
func (p *Parser) Count(most int64) int64 {
	n, err := strconv.ParseInt(p.token.Text, 10, 64)
	if p.token.Kind != NumberToken || err != nil || n > most {
		wanted := "a whole number"
		if most < math.MaxInt64 {
			wanted += " up to " + strconv.FormatInt(most, 10)
		}
		p.Want(wanted)
	}
	p.Next()
	return n
}

// Separated takes one item or more, with commas between them.
func Separated[T any](p *Parser, item func(*Parser) T) []T {
	items := []T{item(p)}
	for p.Accept(",") {
		items = append(items, item(p))
	}
	return items
}

// Bracketed is Separated in parentheses.
func Bracketed[T any](p *Parser, item func(*Parser) T) []T {
	p.Expect("(")
	items := Separated(p, item)
	p.Expect(")")
	return items
}

// Names takes a list of names in parentheses.
func (p *Parser) Names() []string { return Bracketed(p, (*Parser).Name) }
