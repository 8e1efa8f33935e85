package textconv

import (
	"fmt"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// ParseDecimal returns the unscaled value of a decimal, rounded half away from zero.
func ParseDecimal(text string, precision, scale int32) (decimal128.Num, error) {
	if !validDecimal(precision, scale) {
		return decimal128.Num{}, fmt.Errorf("decimal(%d,%d) is not a valid type", precision, scale)
	}
	var n number
	if !n.scan(trim(text)) {
		return decimal128.Num{}, ErrSyntax
	}
	return n.decimal(int(precision), int(scale))
}

func validDecimal(precision, scale int32) bool {
	return precision >= 1 && precision <= decimal128.MaxPrecision && scale >= 0 && scale <= precision
}

func (n *number) decimal(precision, scale int) (decimal128.Num, error) {
	value, _, err := n.scaled(precision, scale)
	if n.negative {
		value = value.Negate()
	}
	return value, err
}

type decimals struct {
	*rules
	precision, scale int
}

func (c decimals) general(text string, values []byte, row int) error {
	var n number
	if err := c.scanNumber(text, &n); err != nil {
		return err
	}
	value, err := n.decimal(c.precision, c.scale)
	arrow.GetData[decimal128.Num](values)[row] = value
	return err
}

// fast reads an optional minus and up to 19 digits that need no rounding.
func (c decimals) fast(data []byte, spans []Span, values []byte, missed []uint32) (misses int) {
	out := arrow.GetData[decimal128.Num](values)[:len(spans)]
	point, scale := c.point, c.scale
	for i, s := range spans {
		if n := s.size(); n > 0 {
			minus := bit(data[s.Start] == '-')
			w := windowAt(data, int(s.Start)+minus)
			n -= minus
			x := w.digits(0)
			whole := min(leadingDigits(x), n)
			hasPoint := bit(whole < n) & bit(w.at(whole) == point)
			count := n - hasPoint
			x = alignRight(blend(x, w.digits(1), firstBytes[whole&31][0]), count)
			value, ok := eightDigits(x), notDigits(x) == 0 && whole+hasPoint*8 >= count
			if uint(count-1) >= 8 {
				value, whole, count, ok = longDecimal(w, n, point)
			}
			// Digits are the value at the scale count-whole; shift more are wanted.
			if shift := scale - (count - whole); ok && uint(shift) <= maxDigits {
				high, low := bits.Mul64(value, powersOfTen[shift])
				if count+shift <= c.precision || high == 0 && low < powersOfTen[min(c.precision, maxDigits)] {
					sign := uint64(-minus)
					low, borrow := bits.Sub64(low^sign, sign, 0)
					out[i] = decimal128.New(int64((high^sign)-sign-borrow), low)
					continue
				}
			}
		}
		missed[misses] = uint32(i)
		misses++
	}
	return misses
}

// longDecimal reads n bytes as 9 to 19 digits, at most 16 of them before the point.
func longDecimal(w *window, n int, point byte) (value uint64, whole, count int, ok bool) {
	whole = leadingDigits(w.digits(0))
	whole = min(whole+leadingDigits(w.digits(8))*(whole>>3), n)
	count = n - bit(whole < n)
	if count <= 8 || count > maxDigits || whole < n && w.at(whole) != point {
		return 0, 0, 0, false
	}
	x := blend(w.digits(0), w.digits(1), firstBytes[whole&31][0])
	y := blend(w.digits(8), w.digits(9), firstBytes[whole&31][1])
	if count <= 16 {
		y = alignRight(y, count)
		return eightDigits(x)*powersOfTen[count-8] + eightDigits(y), whole, count, notDigits(x)|notDigits(y) == 0
	}
	z := alignRight(w.digits(17), count)
	value = (eightDigits(x)*1e8+eightDigits(y))*powersOfTen[count-16] + eightDigits(z)
	return value, whole, count, notDigits(x)|notDigits(y)|notDigits(z) == 0
}
