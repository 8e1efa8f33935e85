package textconv

import (
	"errors"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/levee/levee/internal/types"
)

// ErrAltered refuses a value that would have kept a [Guess] from choosing its column's type.
var ErrAltered = errors.New("the column's type was inferred, and would not keep this as written; " +
	"to keep it, load a table whose schema makes the column a string; to convert it, state the schema, or CAST it in a SELECT list")

// For returns the format of one column, which is inferred if the column is marked so.
func (f Format) For(column arrow.Field) Format {
	f.Inferred = f.Inferred || types.IsInferred(column)
	return f
}

// isCode reports whether a number is spelled as only codes are: 007, +33232301123 or 310E12.
func (r *rules) isCode(text string, n *number) bool {
	return len(n.whole) > 1 && n.whole[0] == '0' ||
		text[0] == '+' && !strings.ContainsAny(text, "eE") ||
		r.hasBareExponent(text, n) && (len(n.whole) > 1 || n.whole == "0")
}

// hasBareExponent reports whether a number has an exponent, but no point or sign
// to tell it from a code of digits and letters.
func (r *rules) hasBareExponent(text string, n *number) bool {
	rest := text[min(len(n.whole), len(text)):]
	return !r.onlyNumbers && len(rest) > 1 && rest[0]|0x20 == 'e' && isDigit(rest[1])
}

// keepsDigits is a quick proof that value, printed with scale decimals, gives
// digits. False proves nothing.
func keepsDigits(value float64, digits uint64, scale int64) bool {
	if scale < 0 || digits >= 1e19 {
		return false
	}
	// The product is kept in two doubles, which is far more exact than the last digit.
	high, low := value, 0.0
	for step := int64(0); scale > 0; scale -= step {
		step = min(scale, int64(len(exactPowers)-1))
		power := exactPowers[step]
		rounded := float64(high * power)
		high, low = rounded, math.FMA(high, power, -rounded)+low*power
	}
	whole := uint64(high)
	return math.Abs(float64(int64(whole-digits))+(high-float64(whole))+low) < 0.499
}

// refuseAltered gives the general parser a second look at the few values that the
// first pass may have taken although an inferred type would alter them.
func (c *Column) refuseAltered(data []byte, spans []Span, inLanes bool) {
	switch conv := c.conv.(type) {
	case integers[int64], floats[float64], decimals:
		if inLanes {
			return
		}
		for row, s := range spans {
			if s.size() > 1 && !startsPlainly(data[s.Start:]) {
				c.recheck(data, spans, row)
			}
		}
	case timestamps:
		const micros = len("2006-01-02 15:04:05.000000")
		if conv.timestampPattern != nil && !conv.timestampPattern.readsNanos {
			return
		}
		for row, s := range spans {
			if conv.timestampPattern != nil || s.size() > micros && notDigits(windowAt(data, int(s.Start)).digits(micros-6)<<8) == 0 {
				c.recheck(data, spans, row)
			}
		}
	}
}

// startsPlainly reports whether a number starts with no plus sign, space or needless zero.
func startsPlainly(text []byte) bool {
	text = text[bit(text[0] == '-'):]
	return bit(text[0]-'1' <= 8)|bit(text[0] == '0')&bit(text[1] == '.') != 0
}

func (c *Column) recheck(data []byte, spans []Span, row int) {
	if c.nulls > 0 && !bitutil.BitIsSet(c.validity, row) {
		return
	}
	if s := spans[row]; !c.convertOne(data[s.Start:s.End], row) {
		c.setNull(row, len(spans))
	}
}
