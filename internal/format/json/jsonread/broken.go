package jsonread

import (
	"bytes"
	"strings"
)

// checkRestOfLine fails if stray text follows a record, which may then have been closed too soon.
func (s *scanner) checkRestOfLine(end int) int {
	i := end
	for s.text[i] == ' ' || s.text[i] == '\t' {
		i++
	}
	switch c := s.text[i]; {
	case s.unsure(i):
		return s.fail(i, reasonCutShort)
	case c == '\n' || c == '\r' || c == '{' || c == '[' || c == '/' && s.Comments || i == s.size,
		s.separatorAt(i), bytes.HasPrefix(s.text[i:], byteOrderMark):
		return end
	case c == ',':
		return s.fail(i, "a comma follows the record; remove the commas, or put [ and ] around the records")
	}
	return s.unexpected(i, "the end of the line")
}

// delimitBroken ends a record that the parser gave up on with its first line.
// Where that line is not the whole record, reading on would take its inner
// objects for rows, so it is an error in every mode.
func (s *scanner) delimitBroken(rec *record) error {
	rec.end = s.lineEnd(rec.start)
	if sep := s.dialect.Separator; sep != "" {
		if rec.end = s.size; bytes.Contains(s.text[rec.start:s.size], []byte(sep)) {
			rec.end = rec.start + bytes.Index(s.text[rec.start:s.size], []byte(sep))
		}
	}
	following := rec.end
	for isSpace(s.text[following]) {
		following++
	}
	if s.unsure(s.broken.at) || s.place == atTop && s.unsure(following) {
		return s.needMore()
	}
	rec.malformed = s.broken
	alone := s.place == atTop && !s.dialect.MultiLine && !s.commented && !continues(s.text[rec.start:rec.end], s.text[following])
	switch {
	case alone && s.broken.at >= following && following < s.size:
		rec.malformed = problem{rec.start, "the record is not closed on its line"}
	case s.broken.at == s.size:
		rec.malformed.at = rec.start
	}
	if !s.tolerant || alone {
		return nil
	}
	rec.malformed.reason += "; no mode can skip a broken record unless each is a line of its own"
	return s.errorAt(rec.malformed)
}

// continues reports whether a line seems to be one of several of one record,
// given the first byte of the next.
func continues(line []byte, next byte) bool {
	switch line = bytes.TrimSpace(line); string(line) {
	case "[":
		return true
	case "{":
		return next != '{' && next != 0
	}
	if bytes.HasPrefix(line, []byte("]")) || bytes.HasPrefix(line, []byte("}")) {
		return true
	}
	return len(line) > 0 && (line[0] == '{' || line[0] == '[') && strings.IndexByte(`"',]}`, next) >= 0
}

// GuessStart finds the likeliest first record start in a window cut from the
// middle of a file: a line that opens an object, after one that closes one. The
// guess is proven when a [Reader] with that limit ends exactly there.
func GuessStart(window []byte) (int, bool) {
	for at := 0; ; {
		i := bytes.Index(window[at:], []byte("\n{"))
		if i < 0 {
			return 0, false
		}
		if at += i + 1; bytes.HasSuffix(bytes.TrimSpace(window[:at]), []byte("}")) {
			return at, true
		}
	}
}
