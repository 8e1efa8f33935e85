package expr

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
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
		"asin": double(math.Asin), "acos": double(math.Acos), "atan": double(math.Atan), "cot": double(func(x float64) float64 { return 1 / math.Tan(x) }),
		"sinh": double(math.Sinh), "cosh": double(math.Cosh), "tanh": double(math.Tanh), "expm1": double(math.Expm1), "rint": double(math.RoundToEven),
		"degrees": double(func(x float64) float64 { return x * (180 / math.Pi) }),
		"radians": double(func(x float64) float64 { return x * (math.Pi / 180) }),
		"ln":      ln, "log2": logarithm(math.Log2), "log10": logarithm(log10),

		"log1p": plain(doubleType, map1(log1p), doubleType),
		"atan2": plain(doubleType, pure2(func(y, x float64) float64 { return math.Atan2(y+0, x+0) }), doubleType, doubleType),
		"hypot": plain(doubleType, pure2(math.Hypot), doubleType, doubleType),
		"e":     {0, 0, func(b *binder, _ []*node) *node { return b.constant(doubleType, math.E) }},

		"negative":  {1, 1, func(b *binder, args []*node) *node { return b.sign("-", args[0]) }},
		"positive":  {1, 1, func(b *binder, args []*node) *node { return b.sign("+", args[0]) }},
		"try_mod":   tried(infix("%")),
		"factorial": plain(bigintType, map1(factorial), intType),
		"bit_count": plain(intType, pure1(func(x int64) int64 { return int64(bits.OnesCount64(uint64(x))) }), bigintType),

		"shiftleft":          shifts(func(x int64, by, _ int) int64 { return x << by }),
		"shiftright":         shifts(func(x int64, by, _ int) int64 { return x >> by }),
		"shiftrightunsigned": shifts(func(x int64, by, spare int) int64 { return int64(uint64(x) << spare >> spare >> by) }),

		"width_bucket": plain(bigintType, widthBucket, doubleType, doubleType, doubleType, bigintType),
		"nanvl": {2, 2, func(b *binder, args []*node) *node {
			if args = b.unify(args...); !isFloat(args[0].typ) {
				args = []*node{b.coerce(args[0], doubleType), b.coerce(args[1], doubleType)}
			}
			return b.cases([]*node{b.call("isnan", []*node{args[0]}), args[1], args[0]})
		}},

		"signum": double(signum),
		"pow":    plain(doubleType, pure2(power), doubleType, doubleType),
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

func power(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	return math.Pow(x, y)
}

func signum(x float64) float64 {
	if x == 0 || isNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func log1p(x float64) (float64, error) {
	if x <= -1 {
		return 0, errNull
	}
	return math.Log1p(x), nil
}

// factorial is NULL where a bigint does not hold it.
func factorial(n int64) (int64, error) {
	if n < 0 || n > 20 {
		return 0, errNull
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= n
	}
	return product, nil
}

// shifts moves the bits of a bigint or else an int, by a count that wraps around at their number.
func shifts(shift func(x int64, by, spare int) int64) function {
	return function{2, 2, func(b *binder, args []*node) *node {
		t := intType
		if args[0].typ.ID() == arrow.INT64 {
			t = bigintType
		}
		size := 8 * width(t)
		return plain(t, pure2(func(x, by int64) int64 { return shift(x, int(by)&(size-1), 64-size) }), t, intType).bind(b, args)
	}}
}

func widthBucket(c *call) (arrow.Array, error) {
	values, starts, ends := operandOf[float64](c.args[0]), operandOf[float64](c.args[1]), operandOf[float64](c.args[2])
	counts := operandOf[int64](c.args[3])
	return eachRow(c, func(row int) (int64, error) {
		x, start, end, buckets := values.at(row), starts.at(row), ends.at(row), counts.at(row)
		if end < start {
			x, start, end = -x, -start, -end
		}
		switch {
		case buckets <= 0 || buckets == math.MaxInt64 || isNaN(x) || start == end || isNaN(start+end) || math.IsInf(start, 0) || math.IsInf(end, 0):
			return 0, errNull
		case x < start:
			return 0, nil
		case x >= end:
			return buckets + 1, nil
		}
		return int64(float64(buckets)*(x-start)/(end-start)) + 1, nil
	})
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
	case b.err != nil:
		return n
	case isFloat(t):
		return b.apply(t, pure1(math.Abs), n)
	case isDecimal(t):
		return b.apply(t, pure1(magnitude), n)
	}
	size := sizeOf(t)
	return b.apply(t, overflows(map1(func(x int64) (int64, error) {
		if x == math.MinInt64 {
			return 0, errRange
		}
		return size.fit(max(x, -x))
	})), n)
}
