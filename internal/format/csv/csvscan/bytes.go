package csvscan

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// scanBytes indexes data in any Syntax, one field at a time.
func (x *Index) scanBytes(data []byte, s Syntax) {
	x.Quoting, x.Lines, x.ASCII = Irregular, CountLines(data), isASCII(data)
	for i := 0; i < len(data); {
		end := x.scanRecord(data, i, &s)
		if end == len(data) {
			return
		}
		x.FieldEnds = append(x.FieldEnds, uint32(end))
		x.RecordEnds = append(x.RecordEnds, uint32(end))
		i = NextLine(data, end)
	}
}

// NextLine returns the offset just after the line end at data[end].
func NextLine(data []byte, end int) int {
	if data[end] == '\r' && end+1 < len(data) && data[end+1] == '\n' {
		return end + 2
	}
	return end + 1
}

// scanRecord notes the separators of the record at data[i:] and returns the
// offset of its line end, or len(data).
func (x *Index) scanRecord(data []byte, i int, s *Syntax) int {
	if s.Comment != 0 && data[i] == s.Comment {
		if n := bytes.IndexAny(data[i:], "\r\n"); n >= 0 {
			return i + n
		}
		return len(data)
	}
	for {
		if open, ok := s.openingQuote(data, i); ok {
			if i, ok = s.skipQuoted(data, open+1); !ok {
				x.InQuotes = true
				return len(data)
			}
			switch end := s.fieldEnd(data, i); {
			case end == i:
			case s.Stray == StrayUnquotes && end < len(data) && !isSpaces(data[i:end]):
				i = open
			default:
				x.AfterQuote = append(x.AfterQuote, uint32(i))
			}
		}
		i = s.fieldEnd(data, i)
		if i == len(data) || data[i] == '\n' || data[i] == '\r' {
			return i
		}
		x.FieldEnds = append(x.FieldEnds, uint32(i))
		i += len(s.Separator)
	}
}

// openingQuote finds the quote that opens the field at data[i:], if one does.
func (s *Syntax) openingQuote(data []byte, i int) (int, bool) {
	for s.IndentedQuotes && i < len(data) && (data[i] == ' ' || data[i] == '\t') && !s.separatorAt(data, i) {
		i++
	}
	return i, s.Quote != 0 && i < len(data) && data[i] == s.Quote
}

// skipQuoted returns the offset after the quote that closes the text at data[i:].
func (s *Syntax) skipQuoted(data []byte, i int) (int, bool) {
	quote, escape, escapeEscape := s.Quote, cmp.Or(s.Escape, s.Quote), cmp.Or(s.EscapeEscape, s.Quote)
	for ; i < len(data); i++ {
		c := data[i]
		if s.Backslash && c == '\\' {
			i++
			continue
		}
		if c != quote && c != escape && c != escapeEscape {
			continue
		}
		if i+1 < len(data) && s.Escapes(c, data[i+1]) {
			i++
		} else if c == quote && (s.Stray != StrayIsData || s.endsField(data, i+1)) {
			return i + 1, true
		}
	}
	return len(data), false
}

// endsField reports whether at most spaces lie between data[i] and the end of a field.
func (s *Syntax) endsField(data []byte, i int) bool {
	for ; i < len(data) && data[i] != '\n' && data[i] != '\r' && !s.separatorAt(data, i); i++ {
		if !isSpaces(data[i : i+1]) {
			return false
		}
	}
	return true
}

func isSpaces(text []byte) bool { return len(bytes.TrimLeft(text, " \t")) == 0 }

// fieldEnd returns the offset of the first separator or line end from i on, or len(data).
func (s *Syntax) fieldEnd(data []byte, i int) int {
	if s.Backslash {
		return s.escapedFieldEnd(data, i)
	}
	first := s.Separator[0]
	for ; i < len(data); i++ {
		if c := data[i]; c == '\n' || c == '\r' || c == first && s.separatorAt(data, i) {
			break
		}
	}
	return i
}

func (s *Syntax) escapedFieldEnd(data []byte, i int) int {
	for i < len(data) {
		switch c := data[i]; {
		case c == '\\' && i+1 < len(data):
			i = NextLine(data, i+1) // a CRLF is escaped as one
		case c == '\n', c == '\r' && NextLine(data, i) == i+2, c == s.Separator[0] && s.separatorAt(data, i):
			return i
		default:
			i++
		}
	}
	return i
}

func (s *Syntax) separatorAt(data []byte, i int) bool {
	end := i + len(s.Separator)
	return end <= len(data) && string(data[i:end]) == s.Separator
}

func isASCII(data []byte) bool {
	var all uint64
	for ; len(data) >= 8; data = data[8:] {
		all |= binary.LittleEndian.Uint64(data)
	}
	for _, c := range data {
		all |= uint64(c)
	}
	return all&highBits == 0
}
