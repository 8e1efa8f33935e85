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
	var digits uint64
	for i := first; i < end; i++ {
		digits = digits*10 + n.digit(i)
	}
	pattern, ok := nearestDouble(digits, widePowers()[exponent-minPower])
	return math.Float64frombits(pattern), ok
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
	}
	arrow.GetData[T](values)[row] = T(value)
	return nil
}

// fast reads an optional minus, up to 19 digits with at most 16 before the
// point, and a short exponent. It closes the gap of the point and fills up with
// zeros on the right, so that lengths which vary cause few branches.
func (c floats[T]) fast(data []byte, spans []Span, values []byte, missed []uint32) (misses int) {
	if slices.ContainsFunc(c.specials, func(s special) bool { return strings.ContainsAny(s.text, "0123456789") }) {
		return missAll(missed)
	}
	out := arrow.GetData[T](values)[:len(spans)]
	point, powers := c.point, widePowers()
	for i, s := range spans {
		if n := s.size(); n > 0 && n < 32 {
			minus := bit(data[s.Start] == '-')
			w := windowAt(data, int(s.Start)+minus)
			n -= minus
			exponent := 0
			if w.word(max(n, 4)-4)&letterBits != 0 && n >= 4 {
				n, exponent = cutExponent(w, n)
			}
			x, y := w.digits(0), w.digits(9)
			whole := leadingDigits(x)
			if whole < 8 {
				x = blend(x, w.digits(1), firstBytes[whole&31][0])
			} else {
				whole += leadingDigits(w.digits(8))
				y = blend(w.digits(8), y, firstBytes[whole&31][1])
			}
			whole = min(whole, n)
			hasPoint := bit(whole < n)
			count := n - hasPoint
			mask := &firstBytes[count&31]
			x, y = x&mask[0], y&mask[1]
			invalid := notDigits(x) | notDigits(y) | uint64(w.at(whole)^point)&uint64(-hasPoint)
			digits := eightDigits(x)*1e8 + eightDigits(y)
			exponent += whole
			var pattern uint64
			ok := false
			if uint(count-1) < 14 && uint(16-exponent) < uint(len(exactPowers)) {
				// Digits end in 00 and so are exact as a double; one division rounds once.
				pattern, ok = math.Float64bits(float64(int64(digits))/exactPowers[16-exponent]), true
			} else if index := uint(exponent - maxDigits - minPower); uint(count-1) < maxDigits && index < uint(len(powers)) {
				z := w.digits(17) & mask[2]
				invalid |= notDigits(z)
				pattern, ok = nearestDouble(digits*1000+threeDigits(z), powers[index])
			}
			if ok && invalid == 0 && (unsafe.Sizeof(T(0)) == 8 || narrowsExactly(math.Float64frombits(pattern))) {
				out[i] = T(math.Float64frombits(pattern | uint64(minus)<<63))
				continue
			}
		}
		missed[misses] = uint32(i)
		misses++
	}
	return misses
}

// letterBits finds letters among four bytes: no digit, sign or mark has that bit.
const letterBits = 0x40404040

// cutExponent takes an exponent off the last four of n bytes, which hold a
// letter. It returns the length that is left, or zero if that is no exponent.
func cutExponent(w *window, n int) (rest, exponent int) {
	rest = n - 4
	for w.at(rest)&0x40 == 0 {
		rest++
	}
	if value, ok := scanExponent(view(w[rest:n])); ok {
		return rest, int(value)
	}
	return 0, 0
}

// threeDigits is the number that the first three digits of x spell.
func threeDigits(x uint64) uint64 { return x&0xff*100 + x>>8&0xff*10 + x>>16 }
