package render

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	// cellBreaks end a cell for a spreadsheet that splits lines at semicolons or
	// tabs, since to it the field's quotes do not start the cell.
	cellBreaks    = ";\t\r\n"
	formulaStarts = "=+-@＝＋－＠"
	// operators are what a formula needs to call something, or to compute.
	operators = "(|[=+*（＝＋"
)

// inert matches text that starts as a formula does, and is none.
var inert = regexp.MustCompile(`(?i)^(?:` +
	`[-+=@ ]*` + // a placeholder or a rule
	`|[-+] ?\p{Sc}?[.,]?\d[\d.,'\p{Zs}]*(?:e[-+]?\d+)? ?[%\p{Sc}]?` + // a number
	`|\+(?:[-./()\p{Zs}]*\d){6,}\)?(?:,? ?(?:x|ext\.?) ?\d+)?` + // a phone number
	`)$`)

// escapeFormulas puts an apostrophe wherever a cell could start with a formula,
// and reports whether it did.
func escapeFormulas(text []byte) ([]byte, bool) {
	if !bytes.ContainsAny(text, cellBreaks) && !startsAsFormula(trimLead(text)) {
		return text, false
	}
	// A formula reaches to the end of the field if the spreadsheet does not split it,
	// so each part is judged with those that follow.
	var places []int
	lead, allInert, computes := len(text)-len(trimLead(text)), true, false
	for end := len(text); end >= 0; {
		start := bytes.LastIndexAny(text[:end], cellBreaks) + 1
		part := trimLead(text[start:end])
		first, size := utf8.DecodeRune(part)
		allInert = allInert && inert.Match(bytes.TrimSpace(part))
		computes = computes || bytes.ContainsAny(part[size:], operators)
		if startsAsFormula(part) && !allInert {
			// A handle stays, and so does a dash that opens a line of prose.
			mayBeProse := first == '@' || first == '＠' || first != '=' && first != '＝' && start > lead
			if computes || !mayBeProse {
				places = append(places, start)
			}
		}
		computes = computes || bytes.ContainsAny(part[:size], operators)
		end = start - 1
	}
	if places == nil {
		return text, false
	}
	escaped, done := make([]byte, 0, len(text)+len(places)), 0
	for _, place := range slices.Backward(places) {
		escaped, done = append(append(escaped, text[done:place]...), '\''), place
	}
	return append(escaped, text[done:]...), true
}

// trimLead drops what a spreadsheet may pass over at the start of a cell.
func trimLead(text []byte) []byte {
	return bytes.TrimLeftFunc(text, func(r rune) bool {
		return r == '"' || r == '\ufeff' || unicode.IsSpace(r) || unicode.IsControl(r)
	})
}

func startsAsFormula(text []byte) bool {
	_, size := utf8.DecodeRune(text)
	return bytes.ContainsAny(text[:size], formulaStarts)
}
