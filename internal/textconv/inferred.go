package textconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// refuseAltered makes bad each converted value that would have kept a [Guess]
// from choosing the column's type. Only the few that look unusual are parsed again.
func (c *Column) refuseAltered(data []byte, spans []Span) {
	switch conv := c.conv.(type) {
	case integers[int64]:
		for row, s := range spans {
			if s.size() > 1 && !startsPlainly(data[s.Start:]) {
				c.recheck(data, spans, row, conv.numberKinds)
			}
		}
	case floats[float64]:
		values := arrow.GetData[float64](c.values)
		for row, s := range spans {
			// In a small number fitsDouble takes 17 digits, which with the point are 18 characters.
			if size := s.size(); size > 1 && (!startsPlainly(data[s.Start:]) ||
				size > exactDigits && (size-lengthOfPrefix(data[s.Start:]) > 18 || !(math.Abs(values[row]) < 1e11))) {
				c.recheck(data, spans, row, func(text string) kinds { return conv.numberKinds(text) & kindDouble })
			}
		}
	case timestamps:
		for row, s := range spans {
			if s.size() > len("2006-01-02 15:04:05.000000Z") || s.size() > 26 && isDigit(data[s.End-1]) {
				c.recheck(data, spans, row, func(text string) kinds { return conv.timeKinds(text, kindTimestamp) })
			}
		}
	}
}

// startsPlainly reports whether a number starts with no plus sign, space or needless zero.
func startsPlainly(text []byte) bool {
	text = text[bit(text[0] == '-'):]
	return bit(text[0]-'1' <= 8)|bit(text[0] == '0')&bit(text[1] == '.') != 0
}

// lengthOfPrefix counts a minus sign and the zero of "0.", which are not significant.
func lengthOfPrefix(text []byte) int {
	sign := bit(text[0] == '-')
	return sign + bit(text[sign] == '0')
}

func (c *Column) recheck(data []byte, spans []Span, row int, kindsOf func(string) kinds) {
	if c.nulls > 0 && !bitutil.BitIsSet(c.validity, row) {
		return
	}
	if s := spans[row]; kindsOf(trim(view(data[s.Start:s.End]))) == 0 {
		c.bad = append(c.bad, Bad{Row: row, Reason: "the inferred type would not keep it as written"})
		c.setNull(row, len(spans))
	}
}
