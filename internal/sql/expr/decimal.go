package expr

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types/textconv"
)

// powers and smallPowers are those of ten.
var powers, smallPowers = func() (wide [maxPrecision + 1]decimal, narrow [longDigits + 1]int64) {
	for i := range wide {
		if wide[i] = decimal128.GetScaleMultiplier(i); i <= longDigits {
			narrow[i] = int64(wide[i].LowBits())
		}
	}
	return wide, narrow
}()

// longDigits is the precision up to which every unscaled value is small.
const longDigits = 18

// small gives a decimal's unscaled value, if 64 bits hold it.
func small(x decimal) (int64, bool) {
	n := int64(x.LowBits())
	return n, x.HighBits() == n>>63
}

func toInt64(x decimal) (int64, error) {
	if n, ok := small(x); ok {
		return n, nil
	}
	return 0, errRange
}

// negatedIf negates x for a mask of all ones, without branching.
func negatedIf(x decimal, mask int64) decimal {
	low, borrow := bits.Sub64(x.LowBits()^uint64(mask), uint64(mask), 0)
	return decimal128.New(x.HighBits()^mask-mask-int64(borrow), low)
}

func magnitude(x decimal) decimal { return negatedIf(x, x.HighBits()>>63) }

// hasDigits reports whether x has at most so many.
func hasDigits(x decimal, digits int32) bool {
	x, limit := magnitude(x), powers[digits]
	_, borrow := bits.Sub64(x.LowBits(), limit.LowBits(), 0)
	_, borrow = bits.Sub64(uint64(x.HighBits()), uint64(limit.HighBits()), borrow)
	return borrow != 0
}

// A rounding says which quotients move away from zero.
type rounding uint8

const (
	toZero rounding = iota
	halfUp
	halfEven
	toFloor
	toCeiling
)

// away gives 1 if a quotient that is not exact moves, or else 0. half compares the remainder with half the divisor.
func (r rounding) away(negative, odd bool, half int) byte {
	switch r {
	case halfUp:
		return bit(half >= 0)
	case halfEven:
		return bit(half+int(bit(odd)) > 0)
	case toZero:
		return 0
	}
	return bit(negative == (r == toFloor))
}

// divide gives x / y for a y that is not zero.
func divide(x, y decimal, r rounding) decimal {
	top, bottom, sign := magnitude(x), magnitude(y), (x.HighBits()^y.HighBits())>>63
	if bottom.HighBits() != 0 {
		return decimal128.FromBigInt(divideBig(x.BigInt(), y.BigInt(), r))
	}
	high, rest, by := uint64(0), uint64(top.HighBits()), bottom.LowBits()
	if rest >= by {
		high, rest = rest/by, rest%by
	}
	low, rest := bits.Div64(rest, top.LowBits(), by)
	low, carry := bits.Add64(low, uint64(bit(rest != 0)&r.away(sign < 0, low&1 != 0, int(bit(rest > by-rest))-int(bit(rest < by-rest)))), 0)
	return negatedIf(decimal128.New(int64(high+carry), low), sign)
}

// dropDigits divides by a power of ten, which may be beyond any decimal.
func dropDigits(x decimal, digits int32, r rounding) decimal {
	switch {
	case digits == 0:
		return x
	case digits <= longDigits && x.HighBits() == 0:
		unit := uint64(smallPowers[digits])
		whole, rest := x.LowBits()/unit, x.LowBits()%unit
		return decimal128.FromU64(whole + uint64(bit(rest != 0)&r.away(false, whole&1 != 0, int(2*rest-unit))))
	case digits > maxPrecision: // less than half is left
		return divide(decimal128.FromI64(int64(x.Sign())), powers[1], r)
	}
	return divide(x, powers[digits], r)
}

// addDigits multiplies by a power of ten, unless no decimal holds the result.
func addDigits(x decimal, digits int32) (_ decimal, ok bool) {
	digits = min(digits, maxPrecision)
	return x.Mul(powers[digits]), hasDigits(x, maxPrecision-digits)
}

// rescale gives an unscaled number of some scale as a value of t, rounding half up.
func rescale(x decimal, scale int32, t *arrow.Decimal128Type) (decimal, error) {
	up := t.Scale - scale
	if up < 0 {
		x, up = dropDigits(x, -up, halfUp), 0
	}
	if !hasDigits(x, max(t.Precision-up, 0)) {
		return decimal{}, errRange
	}
	return x.Mul(powers[min(up, maxPrecision)]), nil
}

// decimalToFloat gives the nearest value of 32 or 64 bits.
func decimalToFloat(x decimal, scale int32, bits int) float64 {
	if n, ok := small(x); ok && -1<<53 <= n && n <= 1<<53 && scale <= longDigits {
		f := float64(n) / float64(smallPowers[scale]) // both are exact, so only the quotient rounds
		if bits == 64 {
			return f
		} else if math.Float64bits(f)&(1<<29-1) != 1<<28 { // not halfway between two floats
			return float64(float32(f))
		}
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
	o := &decimalOperation{operator, x.Scale, y.Scale, t}
	switch operator {
	case "+", "-", "*":
		if exact {
			return t, blockwise2(o.exactly, nil)
		}
		return t, blockwise2(o.ifSmall, o.apply)
	case "div":
		o.result = decimalType(maxPrecision, 0)
		return bigintType, map2(func(a, b decimal) (int64, error) {
			quotient, err := o.apply(a, b)
			if err != nil {
				return 0, err
			}
			return toInt64(quotient)
		})
	}
	return t, map2(o.apply)
}

type decimalOperation struct {
	operator       string
	xScale, yScale int32
	result         *arrow.Decimal128Type
}

// exactly adds, subtracts or multiplies without rounding, and without minding overflow.
func (o *decimalOperation) exactly(out, x, y []decimal) bool {
	x, y = x[:len(out)], y[:len(out)]
	if o.operator == "*" {
		for i := range out {
			out[i] = x[i].Mul(y[i])
		}
		return true
	}
	xUp, yUp, _ := o.scales()
	xUnit, yUnit := powers[xUp], powers[yUp]
	if o.operator == "-" {
		yUnit = yUnit.Negate()
	}
	for i := range out {
		out[i] = x[i].Mul(xUnit).Add(y[i].Mul(yUnit))
	}
	return true
}

// ifSmall is exactly and then rounding, for a block whose values are sure not to overflow.
func (o *decimalOperation) ifSmall(out, x, y []decimal) bool {
	xUp, yUp, scale := o.scales()
	xBits, yBits := mostBits(x...)+mostBits(powers[xUp])*int(bit(xUp > 0)), mostBits(y...)+mostBits(powers[yUp])*int(bit(yUp > 0))
	needed := max(xBits, yBits) + 1
	if o.operator == "*" {
		needed = xBits + yBits
	}
	if needed > safeBits {
		return false
	}
	o.exactly(out, x, y)
	for i := 0; i < len(out) && scale > o.result.Scale; i++ {
		out[i] = dropDigits(out[i], scale-o.result.Scale, halfUp)
	}
	return true
}

// scales gives the powers of ten by which the operands are multiplied first, and the scale of what comes of them.
func (o *decimalOperation) scales() (xUp, yUp, scale int32) {
	switch o.operator {
	case "*":
		return 0, 0, o.xScale + o.yScale
	case "/", "div":
		up := o.result.Scale + o.yScale - o.xScale
		return max(up, 0), max(-up, 0), o.result.Scale
	}
	scale = max(o.xScale, o.yScale)
	return scale - o.xScale, scale - o.yScale, scale
}

// apply works in 128 bits where they are sure to do.
func (o *decimalOperation) apply(a, b decimal) (decimal, error) {
	xUp, yUp, scale := o.scales()
	const most = maxPrecision - 1 // which leaves room for a sum
	if max(xUp, yUp) > most || !hasDigits(a, most-xUp) || !hasDigits(b, most-yUp) {
		return o.applyBig(a, b)
	}
	x, y := a.Mul(powers[xUp]), b.Mul(powers[yUp])
	switch {
	case o.operator == "+":
		x = x.Add(y)
	case o.operator == "-":
		x = x.Sub(y)
	case o.operator == "*":
		if mostBits(x)+mostBits(y) > safeBits {
			return o.applyBig(a, b)
		}
		x = x.Mul(y)
	case y == decimal{}:
		return decimal{}, errZero
	case o.operator == "/":
		x = divide(x, y, halfUp)
	case o.operator == "div":
		x = divide(x, y, toZero)
	default:
		if x = x.Sub(divide(x, y, toZero).Mul(y)); o.operator == "pmod" && x.Sign() < 0 && y.Sign() > 0 {
			x = x.Add(y)
		}
	}
	return rescale(x, scale, o.result)
}

// safeBits is how many any decimal of 38 digits has room for.
const safeBits = 126

// mostBits gives an n such that no value is further from zero than 2^n.
func mostBits(values ...decimal) int {
	var high, low uint64
	for _, x := range values {
		sign := x.HighBits() >> 63
		high, low = high|uint64(x.HighBits()^sign), low|(x.LowBits()^uint64(sign))
	}
	if high != 0 {
		return 64 + bits.Len64(high)
	}
	return bits.Len64(low)
}
