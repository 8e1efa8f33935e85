package backtrack

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxDepth = 4096

type matcher struct {
	text  string
	slots []int
	fuel  int // negative once it has given up
}

// Find looks for the first match that starts at or after an offset, with the text before that as
// its context. It sets slots as regexp's FindStringSubmatchIndex would, unless there are none.
// If it is not sure, the rest means nothing.
func (p *Program) Find(text string, from int, slots []int) (found, sure bool) {
	if from = p.skip(text, from); from == len(text) && !p.start.starts[atEnd] {
		return false, true
	}
	m := matcher{text: text, slots: slots, fuel: min(32*(len(text)-from)+1024, 1<<25)}
	for i := 2; i < len(slots); i++ {
		slots[i] = -1
	}
	for at := from; at <= len(text) && m.fuel >= 0; at = p.skip(text, at) {
		if end := m.run(p.start, at, 0); end >= 0 {
			if len(slots) > 0 {
				slots[0], slots[1] = at, end
			}
			return true, m.fuel >= 0
		}
		if p.anchored {
			break
		}
		next := at
		if p.leading != nil {
			next, _ = m.take(p.leading, at, math.MaxInt)
		}
		if next == at {
			_, size := utf8.DecodeRuneInString(text[at:])
			next += max(size, 1)
		}
		at = next
	}
	return false, m.fuel >= 0
}

// skip passes over what no match starts with.
func (p *Program) skip(text string, at int) int {
	switch first := p.start.starts; {
	case p.anchored || at >= len(text):
	case p.prefix != "":
		if found := strings.Index(text[at:], p.prefix); found >= 0 {
			return at + found
		}
		return len(text)
	default:
		for uint(at) < uint(len(text)) && !first[text[at]] {
			at++
		}
	}
	return at
}

func (m *matcher) mayStart(s *state, at int) bool {
	if uint(at) < uint(len(m.text)) {
		return s.starts[m.text[at]]
	}
	return s.starts[atEnd]
}

// run gives the end of the preferred match from a state on, or -1.
func (m *matcher) run(s *state, at, depth int) int {
	if depth > maxDepth {
		m.fuel = -1
	}
	for ; m.fuel >= 0; s = s.next {
		m.fuel--
		switch s.kind {
		case accept:
			return at
		case literal:
			if m.fuel -= len(s.text) / 16; !strings.HasPrefix(m.text[at:], s.text) {
				return -1
			}
			at += len(s.text)
		case repeat:
			most := s.most
			if s.lazy {
				most = s.least
			}
			end, count := m.take(s.class, at, most)
			switch {
			case count < s.least:
				return -1
			case s.lazy:
				return m.lengthen(s, end, depth)
			case s.next.kind == accept:
				return end
			case count > s.least:
				return m.shorten(s, end, count, depth)
			}
			at = end
		case choice:
			for ; s.kind == choice && m.fuel >= 0; s = s.other {
				if m.fuel--; m.mayStart(s.next, at) {
					if end := m.run(s.next, at, depth+1); end >= 0 {
						return end
					}
				}
			}
			if !m.mayStart(s, at) {
				return -1
			}
			return m.run(s, at, depth+1)
		case save:
			if len(m.slots) == 0 {
				continue
			}
			before := m.slots[s.slot]
			m.slots[s.slot] = at
			end := m.run(s.next, at, depth+1)
			if end < 0 {
				m.slots[s.slot] = before
			}
			return end
		case assertion:
			if syntax.EmptyOpContext(m.byteAt(at-1), m.byteAt(at))&s.holds == 0 {
				return -1
			}
		}
	}
	return -1
}

// byteAt serves for a character where only ASCII counts.
func (m *matcher) byteAt(at int) rune {
	if uint(at) < uint(len(m.text)) {
		return rune(m.text[at])
	}
	return -1
}

// take passes over characters of a class, up to so many. It gives up at bad UTF-8.
func (m *matcher) take(c *class, at, most int) (end, count int) {
	for text := m.text; count < most && uint(at) < uint(len(text)); count++ {
		if c.ascii[text[at]] {
			at++
			continue
		}
		if text[at] < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if size == 1 {
			m.fuel = -1
		}
		if i, isEnd := slices.BinarySearch(c.ranges, r); !isEnd && i%2 == 0 {
			break
		}
		at += size
	}
	m.fuel -= count
	return at, count
}

// shorten goes on after a repeat that has taken all it can, and gives back a character at a time.
func (m *matcher) shorten(s *state, at, count, depth int) int {
	for m.fuel >= 0 {
		if m.mayStart(s.next, at) {
			if end := m.run(s.next, at, depth+1); end >= 0 {
				return end
			}
		}
		if count--; count < s.least {
			break
		}
		for at--; at > 0 && !utf8.RuneStart(m.text[at]); {
			at--
		}
	}
	return -1
}

// lengthen goes on after a repeat that has taken the least, and takes a character more at a time.
func (m *matcher) lengthen(s *state, at, depth int) int {
	for count, taken := s.least, 1; taken > 0 && m.fuel >= 0; count++ {
		if m.mayStart(s.next, at) {
			if end := m.run(s.next, at, depth+1); end >= 0 {
				return end
			}
		}
		at, taken = m.take(s.class, at, min(s.most-count, 1))
	}
	return -1
}
