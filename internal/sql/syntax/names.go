package syntax

import "iter"

// Names are those of the tables and the functions in a query, by their parts as written.
// They include common table expressions and built-in functions.
type Names struct{ Tables, Functions [][]string }

// NamesIn lists the names in a query, up to its first fault if it has one.
func NamesIn(query string) Names {
	p := NewParser(query)
	p.seen = &Names{}
	p.Query()
	return *p.seen
}

// Tokens yields the tokens of a text, whether or not it can be parsed.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := Scan(text, 0); t.Kind != EndToken && t.End > t.Start && yield(t); {
			t = Scan(text, t.End)
		}
	}
}
