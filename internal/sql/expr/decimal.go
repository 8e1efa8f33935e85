package expr

import (
	"math"
	"math/big"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types/textconv"
)

var powersOfTen = func() (powers [3*maxPrecision + 1]*big.Int) {
	for i := range powers {
		powers[i] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil)
	}
	return powers
}()

// powerOfTen must not be changed.
func powerOfTen(n int32) *big.Int { return powersOfTen[n] }

func toInt64(x *big.Int) (int64, error) {
	if !x.IsInt64() {
		return 0, errRange
	}
	return x.Int64(), nil
}

// A rounding says whether a quotient moves away from zero. half compares the
// remainder, which is not zero, with half the divisor.
type rounding func(negative, odd bool, half int) bool

func halfUp(_, _ bool, half int) bool        { return half >= 0 }
func halfEven(_, odd bool, half int) bool    { return half > 0 || half == 0 && odd }
func toFloor(negative, _ bool, _ int) bool   { return negative }
func toCeiling(negative, _ bool, _ int) bool { return !negative }

func divideRounding(x, y *big.Int, away rounding) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(x, y, new(big.Int))
	sign := x.Sign() * y.Sign()
	if remainder.Sign() != 0 && away(sign < 0, quotient.Bit(0) == 1, remainder.Lsh(remainder, 1).CmpAbs(y)) {
		quotient.Add(quotient, big.NewInt(int64(sign)))
	}
	return quotient
}

// shift multiplies by a power of ten, rounding half up.
func shift(x *big.Int, power int32) *big.Int {
	if power < 0 {
		return divideRounding(x, powerOfTen(-power), halfUp)
	}
	return new(big.Int).Mul(x, powerOfTen(power))
}

// toDecimal gives an unscaled number of some scale as a value of t.
func toDecimal(x *big.Int, scale int32, t *arrow.Decimal128Type) (decimal, error) {
	if x = shift(x, t.Scale-scale); x.CmpAbs(powerOfTen(t.Precision)) >= 0 {
		return decimal{}, errRange
	}
	return decimal128.FromBigInt(x), nil
}

// rescale is toDecimal for a decimal.
func rescale(x decimal, scale int32, t *arrow.Decimal128Type) (decimal, error) {
	up := t.Scale - scale
	if up < 0 {
		return toDecimal(x.BigInt(), scale, t)
	}
	if compareDecimals(x.Abs(), decimal128.GetScaleMultiplier(int(t.Precision-up))) >= 0 {
		return decimal{}, errRange
	}
	return x.IncreaseScaleBy(up), nil
}

// small gives a decimal's unscaled value, if 64 bits hold it.
func small(x decimal) (int64, bool) {
	n := int64(x.LowBits())
	return n, x.HighBits() == n>>63
}

// longDigits is the precision up to which every unscaled value is small.
const longDigits = 18

// lowWords gives the unscaled values of decimals that are small.
func lowWords(arr arrow.Array) []int64 {
	words := make([]int64, arr.Len())
	for i, x := range raw[decimal](arr) {
		words[i] = int64(x.LowBits())
	}
	return words
}

// decimalToFloat gives the nearest value of 32 or 64 bits.
func decimalToFloat(x decimal, scale int32, bits int) float64 {
	if n, ok := small(x); ok && bits == 64 && -1<<53 <= n && n <= 1<<53 && scale <= 22 {
		return float64(n) / math.Pow10(int(scale)) // both are exact, so only the quotient rounds
	}
	f, _ := strconv.ParseFloat(textconv.DecimalText(x, scale), bits)
	return f
}

// decimalResult is Spark's type for an operation. If 38 digits are too few, it
// gives up scale, but keeps 6; exact is then false.
func decimalResult(operator string, x, y *arrow.Decimal128Type) (t *arrow.Decimal128Type, exact bool) {
	const leastScale = 6
	xWhole, yWhole := x.Precision-x.Scale, y.Precision-y.Scale
	whole, scale := min(xWhole, yWhole), max(x.Scale, y.Scale) // of a remainder
	switch operator {
	case "+", "-":
		whole = max(xWhole, yWhole) + 1
	case "*":
		whole, scale = xWhole+yWhole+1, x.Scale+y.Scale
	case "/":
		whole, scale = xWhole+y.Scale, max(leastScale, x.Scale+y.Precision+1)
	}
	if whole+scale <= maxPrecision {
		return decimalType(whole+scale, scale), true
	}
	return decimalType(maxPrecision, max(maxPrecision-whole, min(scale, leastScale))), false
}

// decimalKernel gives the result type and kernel of an arithmetic operator.
func decimalKernel(operator string, x, y *arrow.Decimal128Type) (arrow.DataType, kernel) {
	t, exact := decimalResult(operator, x, y)
	scale := max(x.Scale, y.Scale)
	xUp, yUp := scale-x.Scale, scale-y.Scale
	switch {
	case exact && operator == "+":
		return t, pure2(func(a, b decimal) decimal { return a.IncreaseScaleBy(xUp).Add(b.IncreaseScaleBy(yUp)) })
	case exact && operator == "-":
		return t, pure2(func(a, b decimal) decimal { return a.IncreaseScaleBy(xUp).Sub(b.IncreaseScaleBy(yUp)) })
	case exact && operator == "*":
		return t, pure2(decimal.Mul)
	case operator == "div":
		return bigintType, map2(func(a, b decimal) (int64, error) {
			if b.Sign() == 0 {
				return 0, errZero
			}
			return toInt64(new(big.Int).Quo(shift(a.BigInt(), xUp), shift(b.BigInt(), yUp)))
		})
	}
	return t, map2(func(a, b decimal) (decimal, error) {
		if operator == "*" {
			return toDecimal(new(big.Int).Mul(a.BigInt(), b.BigInt()), x.Scale+y.Scale, t)
		}
		return combineDecimals(operator, shift(a.BigInt(), xUp), shift(b.BigInt(), yUp), scale, t)
	})
}

// combineDecimals takes unscaled numbers of one scale, and may change a.
func combineDecimals(operator string, a, b *big.Int, scale int32, t *arrow.Decimal128Type) (decimal, error) {
	switch {
	case operator == "+":
		return toDecimal(a.Add(a, b), scale, t)
	case operator == "-":
		return toDecimal(a.Sub(a, b), scale, t)
	case b.Sign() == 0:
		return decimal{}, errZero
	case operator == "/":
		return toDecimal(divideRounding(shift(a, t.Scale), b, halfUp), t.Scale, t)
	}
	if a.Rem(a, b); operator == "pmod" && a.Sign() < 0 {
		a.Rem(a.Add(a, b), b)
	}
	return toDecimal(a, scale, t)
}
