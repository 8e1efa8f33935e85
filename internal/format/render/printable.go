package render

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/types/textconv"
)

// Printable returns s with Go escapes, such as \n and \x1b, in place of
// control characters and bytes that are not UTF-8, so that it shows on a
// terminal as one line of plain text. It is for reading, and cannot be undone:
// backslashes stay as they are.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, textconv.IsControl) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if textconv.IsControl(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
