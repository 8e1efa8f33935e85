package textconv

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// ParseFloat reads a decimal number, NaN or an infinity as the nearest value of
// 32 or 64 bits. A finite number too large for that size is [ErrRange].
func ParseFloat(text string, bitSize int) (float64, error) {
	text = trim(text)
	var n number
	if n.scan(text) {
		return n.float(bitSize)
	}
	if value, ok := nonFinite(text); ok {
		return value, nil
	}
	return 0, ErrSyntax
}

func nonFinite(text string) (float64, bool) {
	negative, name := cutSign(text)
	switch {
	case strings.EqualFold(name, "nan"):
		return math.NaN(), true
	case strings.EqualFold(name, "inf"), strings.EqualFold(name, "infinity"):
		return math.Inf(-bit(negative)), true
	}
	return 0, false
}

// A special is the user's own spelling of NaN or an infinity.
type special struct {
	text  string
	value float64
}

func (f Format) specials() []special {
	all := []special{{trim(f.NaN), math.NaN()}, {trim(f.PositiveInf), math.Inf(1)}, {trim(f.NegativeInf), math.Inf(-1)}}
	return slices.DeleteFunc(all, func(s special) bool { return s.text == "" })
}

func (r *rules) nonFinite(text string) (float64, bool) {
	for _, s := range r.specials {
		if s.text == text {
			return s.value, true
		}
	}
	if isDigit(text[len(text)-1]) {
		return 0, false
	}
	return nonFinite(text)
}

func (n *number) float(bitSize int) (float64, error) {
	value, ok := n.quickFloat()
	if !ok || bitSize == 32 && !narrowsExactly(value) {
		var buffer [64]byte
		var err error
		if value, err = strconv.ParseFloat(view(n.appendCanonical(buffer[:0])), bitSize); err != nil {
			return 0, ErrRange
		}
	}
	if bitSize == 32 {
		value = float64(float32(value))
	}
	if n.negative {
		value = -value
	}
	return value, nil
}

// quickFloat returns the absolute value, unless that takes wide arithmetic.
func (n *number) quickFloat() (float64, bool) {
	first, end, magnitude := n.significant()
	if first == end {
		return 0, true
	}
	exponent := magnitude - int64(end-first)
	if end-first > maxDigits || exponent < minPower || exponent > maxPower {
		return 0, false
	}
	pattern, ok := nearestDouble(n.digits(first, end), widePowers()[exponent-minPower])
	return math.Float64frombits(pattern), ok
}

// digits returns the number that a range of at most maxDigits digits spells.
func (n *number) digits(first, end int) (value uint64) {
	for i := first; i < end; i++ {
		value = value*10 + n.digit(i)
	}
	return value
}

// appendCanonical writes the absolute value as 0.digits with an exponent.
// strconv saturates exponents early, so it must not see long runs of zeros.
func (n *number) appendCanonical(text []byte) []byte {
	first, end, magnitude := n.significant()
	text = append(text, "0."...)
	for i := first; i < end; i++ {
		text = append(text, '0'+byte(n.digit(i)))
	}
	return strconv.AppendInt(append(text, 'e'), magnitude, 10)
}

type floats[T float32 | float64] struct{ *rules }

func (c floats[T]) general(text string, values []byte, row int) error {
	value, ok := c.nonFinite(text)
	if !ok {
		var n number
		err := c.scanNumber(text, &n)
		if err != nil {
			return err
		}
		if value, err = n.float(8 * int(unsafe.Sizeof(T(0)))); err != nil {
			return err
		}
		if c.inferred && (c.isCode(text, &n) || !n.fitsDouble()) {
			return ErrAltered
		}
	}
	arrow.GetData[T](values)[row] = T(value)
	return nil
}

func (r *rules) hasDigitsInSpecials() bool {
	return slices.ContainsFunc(r.specials, func(s special) bool { return strings.ContainsAny(s.text, "0123456789") })
}

func (c floats[T]) fast(data []byte, spans []Span, values []byte, missed []uint32) int {
	if c.hasDigitsInSpecials() {
		return missAll(missed)
	}
	out, powers := arrow.GetData[T](values), widePowers()
	return c.convertPlain(data, spans, missed, func(numbers []plainNumber, first int, missed []uint32) (misses int) {
		out := out[first:][:len(numbers)]
		for i, n := range numbers {
			var pattern uint64
			ok := false
			// Dividing two exact doubles rounds once. That holds up to 2^53, but such a
			// bound would split doubles printed in full at random between the branches.
			if n.digits < 1e14 && uint(n.scale) < uint(len(exactPowers)) {
				pattern, ok = math.Float64bits(float64(int64(n.digits))/exactPowers[n.scale]), true
			} else if index := uint(-n.scale - minPower); index < uint(len(powers)) {
				pattern, ok = nearestDouble(n.digits, powers[index])
				if ok && c.inferred && n.digits >= 1e15 {
					ok = keepsDigits(math.Float64frombits(pattern), n.digits, int64(n.scale))
				}
			}
			if !ok || unsafe.Sizeof(T(0)) == 4 && !narrowsExactly(math.Float64frombits(pattern)) {
				missed[misses] = uint32(first + i)
				misses++
			}
			out[i] = T(math.Float64frombits(pattern | uint64(n.minus)<<63))
		}
		return misses
	})
}
