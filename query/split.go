package query

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// maxStatementBytes bounds one statement. A script may have any number.
const maxStatementBytes = 16 << 20

// A source is the text of one statement, and where it starts in its script.
type source struct {
	text         string
	line, column int
}

// split yields the statements of a script that are not empty. One that is too
// long is cut off just past the limit, and is the last.
func split(script string) iter.Seq[source] {
	script = strings.TrimPrefix(script, "\uFEFF")
	return func(yield func(source) bool) {
		next, counted := source{line: 1, column: 1}, 0
		for token := syntax.Scan(script, 0); token.Kind != syntax.EndToken; token = syntax.Scan(script, token.End) {
			start, end := token.Start, token.Start
			for !token.Is(";") && token.Kind != syntax.EndToken && end-start <= maxStatementBytes {
				end, token = token.End, syntax.Scan(script, token.End)
			}
			if start == end {
				continue
			}
			next.skip(script[counted:start])
			next.text, counted = script[start:end], start
			if !yield(next) || len(next.text) > maxStatementBytes {
				return
			}
		}
	}
}

// plainLines undoes the saving of a script with CRLF. Where only some lines end
// so, those may be inside strings on purpose.
func plainLines(script string) string {
	if strings.Count(script, "\r\n") < strings.Count(script, "\n") {
		return script
	}
	return strings.ReplaceAll(script, "\r\n", "\n")
}

// skip moves the place over some text.
func (s *source) skip(text string) {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		s.line, s.column, text = s.line+strings.Count(text, "\n"), 1, text[last+1:]
	}
	s.column += utf8.RuneCountInString(text)
}

func onlyStatement(text string) (source, error) {
	only := source{line: 1, column: 1}
	for next := range split(text) {
		if only.text != "" {
			return only, next.failed(stmt.Invalidf("a second statement starts here, and Exec takes one; Script takes several"))
		}
		only = next
	}
	if only.text == "" {
		return only, only.failed(stmt.Invalidf("there is no statement"))
	}
	return only, nil
}

// Complete reports whether text leaves no statement open: it is blank, or ends
// with a semicolon that is in no string, name or comment. A prompt reads lines
// until it is true.
func Complete(text string) bool {
	complete := true
	for token := syntax.Scan(text, 0); token.Kind != syntax.EndToken; token = syntax.Scan(text, token.End) {
		complete = token.Is(";")
	}
	return complete
}
