package expr

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// A search is one kernel's use of a pattern. Once its meter has stopped, it finds nothing.
type search struct {
	*javaPattern
	meter *meter
	slots []int
	// literal, if set, is the one text that the pattern matches.
	literal string
}

func (p *javaPattern) search(m *meter) *search {
	f := &search{javaPattern: p, meter: m, slots: make([]int, 2+2*p.re.NumSubexp())}
	if text, whole := p.re.LiteralPrefix(); whole && p.resumed == nil && !strings.Contains(p.re.String(), `\z`) {
		f.literal = text
	}
	return f
}

// shortText is the length up to which a search need not poll.
const shortText = 256

// matches is find for a caller who needs no offsets.
func (f *search) matches(s string) bool {
	if f.quick != nil {
		if found, sure := f.quick.Find(s, 0, nil); sure {
			return found
		}
	}
	return f.slowly(s, 0) != nil
}

// find gives the offsets of the first match at or after an offset and of its groups, or nil.
// They last until the next call.
func (f *search) find(s string, from int) []int {
	if len(s) > shortText && f.meter.poll() != nil {
		return nil
	}
	match, found, sure := f.slots, false, false
	if f.quick != nil {
		found, sure = f.quick.Find(s, from, match)
	}
	if !sure {
		match = f.slowly(s, from)
		found = match != nil
	}
	switch {
	case !found:
		return nil
	case f.ends:
		return f.beforeLineEnd(match)
	}
	return match
}

// slowly is find by package regexp, with the groups named endGroup.
func (f *search) slowly(s string, from int) (found []int) {
	re, extra := f.re, 0
	if from > 0 && f.resumed != nil {
		_, size := utf8.DecodeLastRuneInString(s[:from])
		re, extra, from = f.resumed, 2, from-size
	}
	if f.meter.poll() != nil {
		return nil
	} else if len(s)-from > shortText {
		found = re.FindReaderSubmatchIndex(polledReader{strings.NewReader(s[from:]), f.meter})
	} else {
		found = re.FindStringSubmatchIndex(s[from:])
	}
	if found == nil || f.meter.stopped != nil {
		return nil
	}
	for i, offset := range found {
		if offset >= 0 {
			found[i] += from
		}
	}
	return found[extra:]
}

// A polledReader ends when its meter stops, which is the only way to interrupt package regexp.
type polledReader struct {
	text  *strings.Reader
	meter *meter
}

func (r polledReader) ReadRune() (rune, int, error) {
	if r.text.Len()%64 < utf8.UTFMax && r.meter.poll() != nil {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// beforeLineEnd takes the groups named endGroup out of a match, and ends it at the first.
func (p *javaPattern) beforeLineEnd(found []int) []int {
	end, match := found[1], found[:0]
	for i, name := range p.re.SubexpNames() {
		if name != endGroup {
			match = append(match, found[2*i], found[2*i+1])
		} else if found[2*i] >= 0 {
			end = min(end, found[2*i])
		}
	}
	for i, offset := range match {
		match[i] = min(offset, end)
	}
	return match
}

// next gives the match after one that find gave. Unlike in package regexp, an empty one may follow another at once.
func (f *search) next(s string, match []int) []int {
	from := match[1]
	if from == match[0] {
		if from == len(s) {
			return nil
		}
		_, size := utf8.DecodeRuneInString(s[from:])
		from += size
	}
	return f.find(s, from)
}

// group gives the text of a match's group, which is empty if it took no part.
func (p *javaPattern) group(s string, match []int, group int64) (string, error) {
	if group < 0 || group > int64(p.groups) {
		return "", fmt.Errorf("the pattern has no group %d", group)
	}
	if match[2*group] < 0 {
		return "", nil
	}
	return s[match[2*group]:match[2*group+1]], nil
}

// split emits at most limit pieces, if that is positive.
func (f *search) split(s string, limit int64, emit func(string)) error {
	done, pieces := 0, int64(1)
	if f.literal != "" {
		for at := strings.Index(s, f.literal); at >= 0 && pieces != limit; at = strings.Index(s, f.literal) {
			emit(s[:at])
			s, pieces = s[at+len(f.literal):], pieces+1
		}
		emit(s)
		return nil
	}
	for match := f.find(s, 0); match != nil && pieces != limit; match = f.next(s, match) {
		if match[0] == len(s) && f.re.String() == "" {
			break
		}
		if match[1] > 0 {
			emit(s[done:match[0]])
			done, pieces = match[1], pieces+1
		}
	}
	emit(s[done:])
	return nil
}
