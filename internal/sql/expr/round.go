package expr

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/types"
)

func rounds(away rounding) function {
	return function{2, 2, func(b *binder, args []*node) *node {
		n := b.numeric(args[0])
		places, ok := b.coerce(args[1], intType).value.(int64)
		if !ok || places < -maxPrecision || places > maxPrecision {
			return b.fail("%s needs a constant number of places, from -38 to 38", b.at.Text)
		}
		t, scale := n.typ, int32(places)
		switch {
		case b.err != nil:
			return n
		case isDecimal(t):
			return b.roundDecimal(n, scale, away)
		case isFloat(t):
			return b.apply(t, blockwise(func(out, x []float64) { roundFloats(out, x, scale, away) }), n)
		}
		size, digits := sizeOf(t), max(-scale, 0)
		return b.apply(t, overflows(map1(func(x int64) (int64, error) {
			rounded, err := toInt64(dropDigits(decimal128.FromI64(x), digits, away).Mul(powers[digits]))
			if err != nil {
				return 0, err
			}
			return size.fit(rounded)
		})), n)
	}}
}

func (b *binder) roundDecimal(n *node, places int32, away rounding) *node {
	from := types.AsDecimal(n.typ)
	scale := min(max(places, 0), from.Scale)
	t := decimalType(min(max(from.Precision-from.Scale+1+scale, 1-places), maxPrecision), scale)
	return b.apply(t, overflows(map1(func(x decimal) (decimal, error) {
		return rescale(dropDigits(x, max(from.Scale-places, 0), away), min(places, from.Scale), t)
	})), n)
}

// countUnits rounds the shortest decimal form of x to a number of units of 10^-places, for a rounding by halves.
// A half of up to 15 digits is the shortest form of its nearest double, so x compares with it as its form does.
func countUnits(x float64, places int32, r rounding) (units int64, ok bool) {
	if max(places, -places) > longDigits {
		return 0, false
	}
	size, up, down := math.Abs(x), float64(smallPowers[max(places, 0)]), float64(smallPowers[max(-places, 0)])
	scaled := size * up
	if places < 0 {
		scaled = size / down
	}
	if !(scaled < 1e14) {
		return 0, false
	}
	units = int64(scaled)
	half := (float64(units) + 0.5) * down / up
	units += int64(r.away(x < 0, units&1 != 0, int(bit(size > half))-int(bit(size < half))))
	sign := int64(math.Float64bits(x)) >> 63
	return units ^ sign - sign, true
}

// roundFloats is roundFloat, in one step for the values that are clearly nearer to one result than to the next.
func roundFloats(out, values []float64, places int32, r rounding) {
	const whole = 3 << 51 // a sum with it has no fraction
	up := math.NaN()
	if places >= 0 && places <= longDigits {
		up = float64(smallPowers[places])
	}
	for i, x := range values[:len(out)] {
		scaled := float64(x * up)
		if units := scaled + whole - whole; math.Abs(scaled) < 1e12 && math.Abs(scaled-units) < 0.499 {
			out[i] = units / up
		} else {
			out[i] = roundFloat(x, places, r)
		}
	}
}

// roundFloat rounds the shortest decimal form of x, so that 1.005 becomes 1.01.
func roundFloat(x float64, places int32, r rounding) float64 {
	if units, ok := countUnits(x, places, r); ok {
		return float64(units) * float64(smallPowers[max(-places, 0)]) / float64(smallPowers[max(places, 0)])
	}
	if isNaN(x) || math.IsInf(x, 0) {
		return x
	}
	digits, scale := shortestDecimal(x)
	if scale <= places && x != 0 {
		return x
	}
	units, _ := small(dropDigits(digits, max(scale-places, 0), r))
	text := append(strconv.AppendInt(make([]byte, 0, 32), units, 10), 'e')
	rounded, _ := strconv.ParseFloat(string(strconv.AppendInt(text, int64(-places), 10)), 64)
	return rounded
}

// shortestDecimal gives the fewest digits that read back as a finite double, and their scale, which may be negative.
func shortestDecimal(x float64) (unscaled decimal, scale int32) {
	text := scanner(strconv.AppendFloat(make([]byte, 0, 32), math.Abs(x), 'e', -1, 64))
	first, _ := text.number(1)
	text.take(".")
	rest, places := text.number(longDigits)
	exponent, _ := strconv.Atoi(string(text[1:]))
	return negatedIf(decimal128.FromI64(first*smallPowers[places]+rest), -int64(bit(x < 0))), int32(places - exponent)
}

// decimalFor gives the decimal type that Spark casts a number to where it needs one.
func decimalFor(t arrow.DataType) arrow.DataType {
	switch t.ID() {
	case arrow.FLOAT32:
		return decimalType(14, 7)
	case arrow.FLOAT64:
		return decimalType(30, 15)
	}
	return types.AsDecimal(t)
}

// wholes is floor or ceil. As in Spark, a double beyond bigint gives the nearest end, and NaN gives 0.
func wholes(away rounding, round func(float64) float64) function {
	return function{1, 2, func(b *binder, args []*node) *node {
		switch n := b.numeric(args[0]); {
		case len(args) == 2:
			return rounds(away).bind(b, []*node{b.cast(n, decimalFor(n.typ), castStrict), args[1]})
		case isInteger(n.typ):
			return b.cast(n, bigintType, castStrict)
		case isDecimal(n.typ) && types.AsDecimal(n.typ).Scale == 0:
			return n
		case isDecimal(n.typ):
			return b.roundDecimal(n, 0, away)
		default:
			return b.apply(bigintType, pure1(func(x float64) int64 {
				whole, err := truncate(round(x))
				switch {
				case err != nil && x > 0:
					return math.MaxInt64
				case err != nil && x < 0:
					return math.MinInt64
				}
				return whole
			}), n)
		}
	}}
}
