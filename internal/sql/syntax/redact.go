package syntax

import "strings"

// WithoutLiterals gives a statement with a ? for each text, number, byte string and
// truth value, and with no comments. It ends where the text stops making sense, as one
// that was cut inside a literal does.
func WithoutLiterals(text string) string {
	var out strings.Builder
	var last, beforeLast Token
	for t := Scan(text, 0); t.Kind != EndToken && t.Kind != InvalidToken; t = Scan(text, t.End) {
		if gap := text[last.End:t.Start]; strings.TrimSpace(gap) == "" {
			out.WriteString(gap)
		} else {
			out.WriteByte(' ')
		}
		isTest := last.Is("is") || last.Is("not") && beforeLast.Is("is")
		if t.Kind == StringToken || t.Kind == BytesToken || t.Kind == NumberToken || t.isAny("true", "false") && !isTest {
			out.WriteByte('?')
		} else {
			out.WriteString(text[t.Start:t.End])
		}
		last, beforeLast = t, last
	}
	return strings.TrimSpace(out.String())
}
