package expr

import (
	"math"
	"math/big"
	"strconv"
)

func mathFunctions() map[string]function {
	double := func(f func(float64) float64) function { return plain(doubleType, pure1(f), doubleType) }
	ln := logarithm(math.Log)
	return map[string]function{
		"abs":    {1, 1, (*binder).abs},
		"round":  rounds(halfUp).orElse(0),
		"bround": rounds(halfEven).orElse(0),
		"floor":  wholes(toFloor, math.Floor),
		"ceil":   wholes(toCeiling, math.Ceil),
		"mod":    infix("%"),
		"pmod":   infix("pmod"),

		"try_add": tried(infix("+")), "try_subtract": tried(infix("-")), "try_multiply": tried(infix("*")), "try_divide": tried(infix("/")),

		"sqrt": double(math.Sqrt), "cbrt": double(math.Cbrt), "exp": double(math.Exp),
		"sin": double(math.Sin), "cos": double(math.Cos), "tan": double(math.Tan),
		"ln": ln, "log2": logarithm(math.Log2), "log10": logarithm(log10),

		"signum": double(signum),
		"pow":    plain(doubleType, pure2(math.Pow), doubleType, doubleType),
		"pi":     {0, 0, func(b *binder, _ []*node) *node { return b.constant(doubleType, math.Pi) }},
		"log": {1, 2, func(b *binder, args []*node) *node {
			if len(args) == 1 {
				return ln.bind(b, args)
			}
			return b.apply(doubleType, pure2(func(base, x float64) float64 { return x / base }), ln.bind(b, args[:1]), ln.bind(b, args[1:]))
		}},
		"isnan": {1, 1, func(b *binder, args []*node) *node {
			return b.same(b.coerce(args[0], doubleType), b.constant(doubleType, math.NaN()))
		}},
	}
}

func signum(x float64) float64 {
	if x == 0 || isNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func logarithm(f func(float64) float64) function {
	return plain(doubleType, map1(func(x float64) (float64, error) {
		if x <= 0 {
			return 0, errNull
		}
		return f(x), nil
	}), doubleType)
}

func (b *binder) abs(args []*node) *node {
	n := b.numeric(args[0])
	t := n.typ
	switch {
	case isFloat(t):
		return b.apply(t, pure1(math.Abs), n)
	case isDecimal(t):
		return b.apply(t, pure1(decimal.Abs), n)
	}
	return b.apply(t, overflows(map1(func(x int64) (int64, error) {
		if x == math.MinInt64 {
			return 0, errRange
		}
		return fit(max(x, -x), t)
	})), n)
}

// dropDigits rounds so many final digits to zeros.
func dropDigits(x *big.Int, digits int32, away rounding) *big.Int {
	unit := powerOfTen(max(digits, 0))
	return new(big.Int).Mul(divideRounding(x, unit, away), unit)
}

func rounds(away rounding) function {
	return function{2, 2, func(b *binder, args []*node) *node {
		n := b.numeric(args[0])
		places, ok := b.coerce(args[1], intType).value.(int64)
		if !ok || places < -maxPrecision || places > maxPrecision {
			return b.fail("%s needs a constant number of places, from -38 to 38", b.at.Text)
		}
		t, scale := n.typ, int32(places)
		switch {
		case isDecimal(t):
			return b.roundDecimal(n, scale, away)
		case isFloat(t):
			return b.apply(t, pure1(func(x float64) float64 { return roundFloat(x, scale, away) }), n)
		}
		return b.apply(t, overflows(map1(func(x int64) (int64, error) {
			rounded, err := toInt64(dropDigits(big.NewInt(x), -scale, away))
			if err != nil {
				return 0, err
			}
			return fit(rounded, t)
		})), n)
	}}
}

func (b *binder) roundDecimal(n *node, places int32, away rounding) *node {
	from := asDecimal(n.typ)
	scale := min(max(places, 0), from.Scale)
	t := decimalType(min(max(from.Precision-from.Scale+1+scale, 1-places), maxPrecision), scale)
	return b.apply(t, overflows(map1(func(x decimal) (decimal, error) {
		return toDecimal(dropDigits(x.BigInt(), from.Scale-places, away), from.Scale, t)
	})), n)
}

// roundFloat rounds the shortest decimal form of x, so that 1.005 becomes 1.01.
func roundFloat(x float64, places int32, away rounding) float64 {
	exact, finite := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	if !finite {
		return x
	}
	unit := new(big.Rat).SetFrac(powerOfTen(max(-places, 0)), powerOfTen(max(places, 0)))
	exact.Quo(exact, unit)
	rounded, _ := exact.SetInt(divideRounding(exact.Num(), exact.Denom(), away)).Mul(exact, unit).Float64()
	return rounded
}

// wholes is floor or ceil. As in Spark, a double beyond bigint gives the nearest end, and NaN gives 0.
func wholes(away rounding, round func(float64) float64) function {
	return function{1, 1, func(b *binder, args []*node) *node {
		switch n := b.numeric(args[0]); {
		case isInteger(n.typ):
			return b.cast(n, bigintType, castStrict)
		case isDecimal(n.typ) && asDecimal(n.typ).Scale == 0:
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
