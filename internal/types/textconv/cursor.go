package textconv

import (
	"strings"
	"time"
)

// A cursor reads the parts of a date or time from the front of its text.
// A method that reports failure leaves the text as it was.
type cursor struct{ text string }

func (c *cursor) done() bool { return c.text == "" }

// take skips the next byte if it is b.
func (c *cursor) take(b byte) bool {
	if c.text == "" || c.text[0] != b {
		return false
	}
	c.text = c.text[1:]
	return true
}

// takeAny skips and returns the next byte if it is in set, or returns zero.
func (c *cursor) takeAny(set string) byte {
	for i := range len(set) {
		if c.take(set[i]) {
			return set[i]
		}
	}
	return 0
}

// takeWord skips word, in any case.
func (c *cursor) takeWord(word string) bool {
	if len(c.text) < len(word) || c.text[0]|0x20 != word[0]|0x20 || !strings.EqualFold(c.text[:len(word)], word) {
		return false
	}
	c.text = c.text[len(word):]
	return true
}

// skipSpaces reports whether there were any.
func (c *cursor) skipSpaces() (found bool) {
	for c.take(' ') || c.takeWord("\u00a0") || c.takeWord("\u202f") {
		found = true
	}
	return found
}

// digitsAhead counts the digits that come next.
func (c *cursor) digitsAhead() int {
	digits, _ := cutDigits(c.text)
	return len(digits)
}

// number reads at least fewest digits, and as many as there are up to most.
func (c *cursor) number(value *int, fewest, most int) bool {
	n, sum := 0, 0
	for ; n < most && n < len(c.text) && isDigit(c.text[n]); n++ {
		sum = sum*10 + int(c.text[n]-'0')
	}
	if n < fewest {
		return false
	}
	*value, c.text = sum, c.text[n:]
	return true
}

// fraction reads from one to most digits, at most 9, as nanoseconds.
func (c *cursor) fraction(nanos *int, most int) bool {
	before := len(c.text)
	if !c.number(nanos, 1, most) {
		return false
	}
	*nanos *= int(powersOfTen[9-(before-len(c.text))])
	return true
}

// takeName skips an English name, in full or cut to three letters.
func (c *cursor) takeName(name string) bool {
	if len(c.text) < 3 || c.text[0]|0x20 != name[0]|0x20 || c.text[2]|0x20 != name[2] {
		return false
	}
	return c.takeWord(name) || name == "September" && c.takeWord("Sept") || c.takeWord(name[:3])
}

func (c *cursor) monthName(month *int) bool {
	for m := time.January; m <= time.December; m++ {
		if c.takeName(m.String()) {
			*month = int(m)
			return true
		}
	}
	return false
}

func (c *cursor) weekdayName(weekday *int) bool {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if c.takeName(d.String()) {
			*weekday = int(d)
			return true
		}
	}
	return false
}

func (c *cursor) halfDay() (afternoon, ok bool) {
	if c.takeWord("PM") {
		return true, true
	}
	return false, c.takeWord("AM")
}

const maxOffset = 18 * 3600

// offset reads Z, UTC, GMT, or an offset such as +02, +0200, +02:00 or UTC+2.
func (c *cursor) offset(seconds *int) bool {
	if c.takeAny("Zz") != 0 {
		*seconds = 0
		return true
	}
	rest := *c
	named := rest.takeWord("UTC") || rest.takeWord("GMT")
	var hour, minute, second int
	if sign := rest.takeAny("+-"); sign != 0 {
		if rest.digitsAhead() == 3 || !rest.number(&hour, 1, 2) {
			return false
		}
		if rest.offsetPart(&minute) {
			rest.offsetPart(&second)
		}
		total := hour*3600 + minute*60 + second
		if minute > 59 || second > 59 || total > maxOffset {
			return false
		}
		*seconds, *c = total*(1-2*bit(sign == '-')), rest
		return true
	}
	if named {
		*seconds, *c = 0, rest
	}
	return named
}

func (c *cursor) offsetPart(value *int) bool {
	rest := *c
	rest.take(':')
	if !rest.number(value, 2, 2) {
		return false
	}
	*c = rest
	return true
}
