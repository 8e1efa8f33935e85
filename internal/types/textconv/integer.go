package textconv

import (
	"errors"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

var errFraction = errors.New("not a whole number")

// ParseInt reads a signed integer of 8, 16, 32 or 64 bits. A whole number may
// be written as 12.0 or 1.2E3.
func ParseInt(text string, bitSize int) (int64, error) {
	var n number
	if !n.scan(trim(text)) {
		return 0, ErrSyntax
	}
	return n.int(bitSize)
}

func (n *number) int(bitSize int) (int64, error) {
	value, exact, err := n.scaled(maxDigits, 0)
	switch {
	case err != nil:
		return 0, err
	case !exact:
		return 0, errFraction
	case value.LowBits() > largestInt(bitSize)+uint64(bit(n.negative)):
		return 0, ErrRange
	case n.negative:
		return -int64(value.LowBits()), nil
	}
	return int64(value.LowBits()), nil
}

func largestInt(bitSize int) uint64 { return 1<<(bitSize-1) - 1 }

type integers[T int8 | int16 | int32 | int64] struct{ *rules }

func (c integers[T]) general(text string, values []byte, row int) error {
	var n number
	if err := c.scanNumber(text, &n); err != nil {
		return err
	}
	// Where a whole number is expected, 12.000 may well be twelve thousand.
	if !c.isSet() && isFirstGroup(n.whole) && len(n.fraction) == 3 && n.exponent == 0 {
		return errNeedsLocale
	}
	value, err := n.int(8 * int(unsafe.Sizeof(T(0))))
	if err == nil && c.inferred && (c.isCode(text, &n) || c.hasBareExponent(text, &n)) {
		return ErrAltered
	}
	arrow.GetData[T](values)[row] = T(value)
	return err
}

func (c integers[T]) fast(data []byte, spans []Span, values []byte, missed []uint32) int {
	out := arrow.GetData[T](values)
	return c.convertPlain(data, spans, missed, func(numbers []plainNumber, first int, missed []uint32) (misses int) {
		out := out[first:][:len(numbers)]
		for i, n := range numbers {
			valueBits := 8*unsafe.Sizeof(T(0)) - 1
			if n.digits>>valueBits|uint64(n.scale) != 0 {
				// Data frames write whole numbers as 12.0 once a column has a null.
				if n.scale != 1 || n.digits%10 != 0 || n.digits/10>>valueBits != 0 {
					missed[misses] = uint32(first + i)
					misses++
				}
				n.digits /= 10
			}
			out[i] = (T(n.digits) ^ -T(n.minus)) + T(n.minus)
		}
		return misses
	})
}
