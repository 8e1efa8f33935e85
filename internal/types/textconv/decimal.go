package textconv

import (
	"errors"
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

// ParseExactDecimal is [ParseDecimal] for a valid type, but refuses to round.
func ParseExactDecimal(text string, precision, scale int32) (decimal128.Num, error) {
	var n number
	if !n.scan(trim(text)) {
		return decimal128.Num{}, ErrSyntax
	}
	value, exact, err := n.scaled(int(precision), int(scale))
	if err == nil && !exact {
		err = errRounded
	}
	if n.negative {
		value = value.Negate()
	}
	return value, err
}

var errRounded = errors.New("it would be rounded")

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
	if c.inferred {
		if _, exact, err := n.scaled(c.precision, c.scale); err == nil && (!exact || c.isCode(text, &n)) {
			return ErrAltered
		}
	}
	value, err := n.decimal(c.precision, c.scale)
	arrow.GetData[decimal128.Num](values)[row] = value
	return err
}

// fast takes the numbers that need no rounding.
func (c decimals) fast(data []byte, spans []Span, values []byte, missed []uint32) int {
	out := arrow.GetData[decimal128.Num](values)
	limit := decimal128.GetScaleMultiplier(c.precision)
	return c.convertPlain(data, spans, missed, func(numbers []plainNumber, first int, missed []uint32) (misses int) {
		out := out[first:][:len(numbers)]
		for i, n := range numbers {
			var high, low, fits uint64
			if shift := c.scale - int(n.scale); uint(shift) <= maxDigits {
				high, low = bits.Mul64(n.digits, powersOfTen[shift])
				_, fits = bits.Sub64(low, limit.LowBits(), 0)
				_, fits = bits.Sub64(high, uint64(limit.HighBits()), fits)
			}
			if fits == 0 && n.digits != 0 {
				missed[misses] = uint32(first + i)
				misses++
			}
			sign := -uint64(n.minus)
			low, borrow := bits.Sub64(low^sign, sign, 0)
			high, _ = bits.Sub64(high^sign, sign, borrow)
			out[i] = decimal128.New(int64(high), low)
		}
		return misses
	})
}
