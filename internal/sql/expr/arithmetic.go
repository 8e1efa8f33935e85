package expr

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

var errZero = errors.New("division by zero")

func add(x, y int64) (int64, error) {
	if sum := x + y; (x^sum)&(y^sum) >= 0 {
		return sum, nil
	}
	return 0, errRange
}

func subtract(x, y int64) (int64, error) {
	if difference := x - y; (x^y)&(x^difference) >= 0 {
		return difference, nil
	}
	return 0, errRange
}

func multiply(x, y int64) (int64, error) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	if int64(high)-x>>63&y-y>>63&x == int64(low)>>63 {
		return int64(low), nil
	}
	return 0, errRange
}

// literalBeside gives an integer literal that meets a decimal only the digits it has.
func (b *binder) literalBeside(n, other *node) *node {
	value, ok := n.value.(int64)
	if !ok || !isInteger(n.typ) || !isDecimal(other.typ) || n.typ.ID() == arrow.INT8 || n.syntax.Kind != syntax.Number && n.syntax.Kind != syntax.Parameter {
		return n
	}
	size := len(strings.TrimPrefix(strconv.FormatInt(value, 10), "-"))
	return b.cast(n, decimalType(int32(size), 0), castStrict)
}

func (b *binder) arithmetic(operator string, x, y *node) *node {
	if isDatetime(x.typ) || isDatetime(y.typ) || isInterval(x.typ) || isInterval(y.typ) {
		return b.timeArithmetic(operator, x, y)
	}
	t := commonType(x.typ, y.typ)
	whole := operator == "div" || operator == "&" || operator == "|" || operator == "^"
	switch {
	case t != nil && isNull(t) && whole:
		t = bigintType
	case t != nil && isNull(t):
		t = doubleType
	case t == nil || !isNumeric(t) || whole && isFloat(t) || whole && isDecimal(t) && operator != "div":
		return b.mismatch(x, y)
	case operator == "/" && !isDecimal(t):
		x, y, t = b.cast(x, t, castStrict), b.cast(y, t, castStrict), doubleType
	case operator == "div" && isInteger(t):
		t = bigintType
	}
	if isDecimal(t) {
		x, y = b.decimalOperand(x, y), b.decimalOperand(y, x)
		if b.err != nil {
			return b.constant(nullType, nil)
		}
		t, k := decimalKernel(operator, types.AsDecimal(x.typ), types.AsDecimal(y.typ))
		return b.operate(operator, t, overflows(k), x, y)
	}
	k := integerKernel(operator)
	if isFloat(t) {
		k = floatKernel(operator)
	}
	return b.operate(operator, t, overflows(k), b.cast(x, t, castStrict), b.cast(y, t, castStrict))
}

func (b *binder) decimalOperand(n, other *node) *node {
	if isNull(n.typ) {
		return b.cast(n, other.typ, castStrict)
	}
	n = b.literalBeside(n, other)
	return b.cast(n, types.AsDecimal(n.typ), castStrict)
}

// overflows names the type in a kernel's range errors.
func overflows(k kernel) kernel {
	return func(c *call) (arrow.Array, error) {
		result, err := k(c)
		if errors.Is(err, errRange) {
			err = fmt.Errorf("the result overflows %s", typeName(c.typ))
		}
		return result, err
	}
}

// integerOperators are those that can fail.
var integerOperators = map[string]func(x, y int64) (int64, error){
	"+": add, "-": subtract, "*": multiply,
	"div": func(x, y int64) (int64, error) {
		switch y {
		case 0:
			return 0, errZero
		case -1:
			return subtract(0, x)
		}
		return x / y, nil
	},
	"%": func(x, y int64) (int64, error) {
		if y == 0 {
			return 0, errZero
		}
		return x % y, nil
	},
	"pmod": func(x, y int64) (int64, error) {
		if y == 0 {
			return 0, errZero
		}
		if x%y < 0 {
			return (x%y + y) % y, nil
		}
		return x % y, nil
	},
}

// integerKernel first tries a block without branching, and goes row by row
// only if that may have overflowed.
func integerKernel(operator string) kernel {
	f := integerOperators[operator]
	return func(c *call) (arrow.Array, error) {
		size := sizeOf(c.typ)
		return blockwise2(func(out, x, y []int64) bool { return combineIntegers(operator, out, x, y) < int(size) }, func(x, y int64) (int64, error) {
			result, err := f(x, y)
			if err != nil {
				return 0, err
			}
			return size.fit(result)
		})(c)
	}
}

// combineIntegers gives the bits that the results need at most beside their sign, or 64 if they may be wrong.
func combineIntegers(operator string, out, x, y []int64) int {
	x, y = x[:len(out)], y[:len(out)]
	var operands, others, results int64 // have the highest bit that any needs
	switch operator {
	case "+", "-":
		flip := -int64(bit(operator == "-"))
		for i, a := range x {
			b := y[i]
			result := a + (b ^ flip - flip)
			out[i], operands, results = result, operands|(a^a>>63)|(b^b>>63), results|(result^result>>63)
		}
	case "*":
		for i, a := range x {
			b := y[i]
			result := a * b
			out[i], operands, others, results = result, operands|(a^a>>63), others|(b^b>>63), results|(result^result>>63)
		}
	case "%", "pmod", "div":
		wraps, quotient := -int64(bit(operator == "pmod")), operator == "div"
		for i, b := range y {
			if b <= 0 {
				return 64
			}
			q, r := x[i]/b, x[i]%b
			if out[i] = r + r>>63&b&wraps; quotient {
				out[i] = q
			}
		}
	case "&", "|", "^":
		both, either := -int64(bit(operator != "^")), -int64(bit(operator != "&"))
		for i, a := range x {
			out[i] = a&y[i]&both | (a^y[i])&either
		}
	}
	if bits.Len64(uint64(operands))+bits.Len64(uint64(others)) > 62 {
		return 64
	}
	return bits.Len64(uint64(results))
}

func floatKernel(operator string) kernel {
	divide, positive := operator == "/", operator == "pmod"
	return blockwise2(func(out, x, y []float64) bool { return combineFloats(operator[0], out, x, y) }, func(x, y float64) (float64, error) {
		switch {
		case y == 0:
			return 0, errZero
		case divide:
			return x / y, nil
		}
		rest := remainder(x, y)
		if positive && rest < 0 {
			rest = remainder(rest+y, y)
		}
		return rest, nil
	})
}

// remainder is math.Mod. While the quotient is exact as a whole number, one fused step gives it.
func remainder(x, y float64) float64 {
	size, unit := math.Abs(x), math.Abs(y)
	quotient := math.Floor(size / unit)
	if !(quotient < 1<<52) || math.IsInf(y, 0) {
		return math.Mod(x, y)
	}
	rest := math.FMA(-quotient, unit, size)
	if math.Signbit(rest) { // the division has rounded up
		rest = math.FMA(1-quotient, unit, size)
	}
	return math.Copysign(rest, x)
}

func combineFloats(operator byte, out, x, y []float64) (sure bool) {
	x, y = x[:len(out)], y[:len(out)]
	switch {
	case operator == '+':
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case operator == '-':
		for i := range out {
			out[i] = x[i] - y[i]
		}
	case operator == '*':
		for i := range out {
			out[i] = x[i] * y[i]
		}
	case operator == '/' && !slices.Contains(y, 0):
		for i := range out {
			out[i] = x[i] / y[i]
		}
	default:
		return false
	}
	return true
}

// numeric casts text and NULL to double, and refuses what is not a number.
func (b *binder) numeric(n *node) *node {
	if isNumeric(n.typ) {
		return n
	}
	return b.coerce(n, doubleType)
}

// sign binds the prefix operators +, - and ~.
func (b *binder) sign(operator string, n *node) *node {
	if operator == "~" {
		if !isInteger(n.typ) {
			return b.mismatch(n)
		}
		return b.apply(n.typ, integerKernel("^"), n, b.constant(bigintType, int64(-1)))
	}
	if !isInterval(n.typ) {
		n = b.numeric(n)
	}
	switch {
	case operator == "+":
		return n
	case isFloat(n.typ):
		return b.operate("negative", n.typ, pure1(func(x float64) float64 { return -x }), n)
	case isDecimal(n.typ):
		return b.operate("negative", n.typ, pure1(decimal.Negate), n)
	}
	return b.apply(n.typ, overflows(integerKernel("-")), b.constant(bigintType, int64(0)), n)
}

// timeArithmetic binds the operators of dates, timestamps and intervals.
func (b *binder) timeArithmetic(operator string, x, y *node) *node {
	if operator == "+" && (isDatetime(y.typ) || !isInterval(y.typ) && isInterval(x.typ)) || operator == "*" && isInterval(y.typ) {
		x, y = y, x
	}
	k := overflows(integerKernel(operator))
	switch {
	case operator == "*" && isInterval(x.typ) && isInteger(y.typ):
		if isDuration(x.typ) {
			x = b.cast(x, microsType, castStrict)
		}
		return b.apply(x.typ, k, x, y)
	case operator != "+" && operator != "-":
	case isInterval(x.typ):
		args := b.unify(x, y)
		return b.apply(args[0].typ, k, args...)
	case isInterval(y.typ):
		if operator == "-" {
			y = b.sign("-", y)
		}
		return b.addInterval(x, y)
	case isDate(x.typ) && y.typ.ID() == arrow.INT64 && y.syntax.Kind != syntax.Parameter: // Go's int is a bigint
	case isDate(x.typ) && isInteger(y.typ), isNull(y.typ) && operator == "+":
		return b.apply(x.typ, k, x, y)
	case operator == "-":
		args := b.unify(x, y)
		if isDate(args[0].typ) {
			return b.apply(daysType, pure2(func(x, y int64) int64 { return (x - y) * daySeconds }), args...)
		}
		return b.apply(microsType, k, args...)
	}
	return b.mismatch(x, y)
}

func (b *binder) addInterval(n, interval *node) *node {
	switch {
	case isString(n.typ) && interval.typ == monthsType:
		return b.mismatch(n, interval)
	case isString(n.typ):
		return b.cast(b.addInterval(b.timestamp(n), interval), stringType, castStrict)
	case isDate(n.typ) && interval.typ == monthsType:
		return b.apply(dateType, overflows(map2(addMonths)), n, interval)
	case isDate(n.typ) && interval.typ == daysType:
		return b.apply(dateType, overflows(integerKernel("+")), n, b.cast(interval, bigintType, castStrict))
	}
	if n = b.timestamp(n); interval.typ == monthsType {
		return b.apply(n.typ, overflows(map2(addMonthsToTimestamp)), n, interval)
	}
	return b.apply(n.typ, overflows(integerKernel("+")), n, b.cast(interval, microsType, castStrict))
}

// timestamp casts to timestamp what is not one already, with a zone or without.
func (b *binder) timestamp(n *node) *node {
	if isTimestamp(n.typ) {
		return n
	}
	return b.coerce(n, timestampType)
}
