package textconv

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A number is the text [sign] whole [. fraction] [e exponent], taken apart.
type number struct {
	whole, fraction string
	exponent        int64
	negative        bool
	integer         bool // written with neither a point nor an exponent
}

// maxExponent is where exponents saturate, far beyond the length of any field.
const maxExponent = 1 << 40

// scan reports whether all of text is a number.
func (n *number) scan(text string) bool {
	n.negative, text = cutSign(text)
	n.whole, text = cutDigits(text)
	n.fraction, n.exponent, n.integer = "", 0, text == ""
	if text != "" && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if n.whole == "" && n.fraction == "" {
		return false
	}
	if text == "" {
		return true
	}
	var ok bool
	n.exponent, ok = scanExponent(text)
	return ok
}

// scanExponent reads text such as "e-5", which is not empty.
func scanExponent(text string) (exponent int64, ok bool) {
	negative, digits := cutSign(text[1:])
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return 0, false
		}
		exponent = min(exponent*10+int64(digits[i]-'0'), maxExponent)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, text[0]|0x20 == 'e' && digits != ""
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// digit returns the i-th digit, counting through whole and then fraction.
func (n *number) digit(i int) uint64 {
	if i < len(n.whole) {
		return uint64(n.whole[i] - '0')
	}
	return uint64(n.fraction[i-len(n.whole)] - '0')
}

// significant returns the digits from the first to the last that is not zero,
// as a range. The number is 0.digits times 10^magnitude. For zero, all are 0.
func (n *number) significant() (first, end int, magnitude int64) {
	end = len(n.whole) + len(n.fraction)
	for end > 0 && n.digit(end-1) == 0 {
		end--
	}
	if end == 0 {
		return 0, 0, 0
	}
	for n.digit(first) == 0 {
		first++
	}
	return first, end, int64(len(n.whole)-first) + n.exponent
}

// scaled returns the absolute value times 10^scale, rounded half up, and
// whether that needed no rounding. It fails with more digits than precision.
func (n *number) scaled(precision, scale int) (value decimal128.Num, exact bool, err error) {
	first, end, magnitude := n.significant()
	if first == end {
		return value, true, nil
	}
	keep := magnitude + int64(scale)
	if keep > int64(precision) {
		return value, false, ErrRange
	}
	if keep < 0 {
		return value, false, nil
	}
	cut := first + int(keep)
	var high, low uint64
	for i := first; i < cut; i++ {
		carry, product := bits.Mul64(low, 10)
		high, low = high*10+carry, product
		if i < end {
			low, carry = bits.Add64(low, n.digit(i), 0)
			high += carry
		}
	}
	value = decimal128.New(int64(high), low)
	if cut < end && n.digit(cut) >= 5 {
		if value = value.Add(decimal128.FromU64(1)); !value.FitsInPrecision(int32(precision)) {
			return decimal128.Num{}, false, ErrRange
		}
	}
	return value, cut >= end, nil
}
