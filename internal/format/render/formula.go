package render

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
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

func isInert(text []byte) bool { return len(text) == 0 || startsAsFormula(text) && inert.Match(text) }

// escapeFormulas puts an apostrophe wherever a cell could start with a formula,
// and reports whether it did.
func escapeFormulas(text []byte) ([]byte, bool) {
	if !mayHoldFormula(text) {
		return text, false
	}
	// A formula goes on past a break at which the spreadsheet does not split, so each
	// part is judged with those that follow: in its line, or for the first, in the field.
	var places []int
	lead, allInert := len(text)-len(trimLead(text)), true
	lastOperator, lineOperator := bytes.LastIndexAny(text, operators), -1
	for end := len(text); end >= 0; {
		start := bytes.LastIndexAny(text[:end], cellBreaks) + 1
		part := trimLead(text[start:end])
		if end < len(text) && (text[end] == '\r' || text[end] == '\n') {
			lineOperator = -1
		}
		if i := bytes.LastIndexAny(text[start:end], operators); i >= 0 {
			lineOperator = max(lineOperator, start+i)
		}
		allInert = allInert && isInert(bytes.TrimSpace(part))
		if startsAsFormula(part) && !allInert {
			at, runs := end-len(part), true
			switch first, _ := utf8.DecodeRune(part); {
			case first == '=' || first == '＝':
			case at > lead: // a dash may open a line of prose
				runs = lineOperator > at
			case first == '@' || first == '＠': // a handle
				runs = lastOperator > at
			}
			if runs {
				places = append(places, start)
			}
		}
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

// mayHoldFormula reports whether the text, or what follows a break in it, starts as a formula does.
func mayHoldFormula(text []byte) bool {
	breaks := byteSet{below: '\r' + 1, a: ';'} // and a few more
	for {
		if text = trimLead(text); startsAsFormula(text) {
			return true
		}
		next := breaks.index(text, 0)
		if next == len(text) {
			return false
		}
		text = text[next+1:]
	}
}

// trimLead drops what a spreadsheet may pass over at the start of a cell.
func trimLead(text []byte) []byte {
	return bytes.TrimLeftFunc(text, func(r rune) bool {
		return r == '"' || r == '\ufeff' || unicode.IsSpace(r) || unicode.IsControl(r)
	})
}

func startsAsFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(text)
	return first != utf8.RuneError && strings.ContainsRune(formulaStarts, first)
}
