package expr

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

type castMode uint8

const (
	castStrict castMode = iota
	castTry             // a value that does not convert is null
	castAssign          // only what may be stored without a CAST
)

var (
	errRange  = textconv.ErrRange
	errSyntax = textconv.ErrSyntax
)

// A conversion is a function of one argument. The zero value changes nothing.
type conversion struct {
	kernel   kernel
	monotone func(any) (any, error) // as in node
	total    bool
}

func converts[A, R scalar](f func(A) (R, error)) conversion { return conversion{kernel: map1(f)} }

// rises is converts for a function that never decreases, and fails only outside one range.
func rises[A, R scalar](f func(A) (R, error)) conversion {
	return conversion{kernel: map1(f), monotone: func(x any) (any, error) { return f(x.(A)) }}
}

func (v conversion) apply(m *meter, arr arrow.Array, to arrow.DataType, try bool) (arrow.Array, error) {
	rows := arr.Len()
	switch {
	case arr.NullN() == rows:
		return arrays.Nulls(to, rows), nil
	case v.kernel == nil:
		arr.Retain()
		return arr, nil
	}
	return v.kernel(&call{meter: m, args: []arrow.Array{arr}, typ: to, rows: rows, valid: validity(arr, rows), try: try})
}

func (b *binder) convert(n *node, to arrow.DataType, v conversion, try bool) *node {
	return b.add(&node{op: opCall, name: "cast", typ: to, args: []*node{n}, kernel: v.kernel, monotone: v.monotone, total: v.total, try: try, syntax: n.syntax})
}

func (b *binder) cast(n *node, to arrow.DataType, mode castMode) *node {
	if arrow.TypeEqual(n.typ, to) {
		return n
	}
	if isString(to) && n.passesWritten() {
		return b.asWritten(n)
	}
	v, err := caster(n.typ, to, mode)
	if err != nil {
		return b.fail("%v", err)
	}
	return b.convert(n, to, v, mode == castTry)
}

// assignable is Spark's ANSI rule for storing one type that is not nested in another.
func assignable(from, to arrow.DataType) bool {
	return arrow.TypeEqual(from, to) || isNumeric(from) && isNumeric(to) || isDatetime(from) && isDatetime(to) || isAtomic(from) && isString(to)
}

func caster(from, to arrow.DataType, mode castMode) (conversion, error) {
	var v conversion
	switch {
	case arrow.TypeEqual(from, to) || isNull(from):
		return v, nil
	case isNested(from) && from.ID() == to.ID():
		return nestedCaster(from, to, mode)
	case mode == castAssign && !assignable(from, to):
		return v, fmt.Errorf("%s cannot be stored as %s without a CAST%s", typeName(from), typeName(to), Advice(from))
	case isForeign(from) && !isInterval(from) || isForeign(to) && !isInterval(to):
	case isString(from):
		v = fromText(to)
	case isString(to) && isNested(from) && !HoldsInterval(from):
		v = conversion{kernel: nestedText}
	case isString(to):
		v = toText(from)
	case isDatetime(from) && isDatetime(to):
		v = betweenDatetimes(from, to)
	case from == daysType && to == microsType:
		v = rises(func(x int64) (int64, error) { return multiply(x, secondMicros) })
	case from == daysType && isInteger(to):
		v = conversion{kernel: toInteger(from, to, func(x int64) (int64, error) { return x / daySeconds, nil }).kernel}
	case from == microsType && isInteger(to):
		v = conversion{kernel: toInteger(from, to, func(x int64) (int64, error) { return x / secondMicros, nil }).kernel}
	case isInteger(from):
		v = fromInteger(from, to)
	case isFloat(from):
		v = fromFloat(from, to)
	case isDecimal(from):
		v = fromDecimal(types.AsDecimal(from), to)
	case isBoolean(from) && isNumeric(to):
		v = chain(conversion{kernel: blockwise(countTruths)}, tinyintType, to)
	case isInstant(from) && isInteger(to):
		v = toInteger(from, to, func(x int64) (int64, error) { return floorDiv(x, secondMicros), nil })
	case isInstant(from) && isNumeric(to):
		v = chain(converts(func(x int64) (float64, error) { return float64(x) / secondMicros, nil }), doubleType, to)
	}
	if v.kernel == nil {
		return v, fmt.Errorf("%s cannot be cast to %s%s", typeName(from), typeName(to), Advice(from))
	}
	return v, nil
}

func countTruths(out []int64, x []bool) {
	for i := range out {
		out[i] = int64(bit(x[i]))
	}
}

// chain casts the results of a conversion further.
func chain(first conversion, middle, to arrow.DataType) conversion {
	second, _ := caster(middle, to, castStrict)
	return conversion{kernel: func(c *call) (arrow.Array, error) {
		c.typ = middle
		arr, err := first.kernel(c)
		if err != nil {
			return nil, err
		}
		return second.apply(c.meter, arr, to, c.try)
	}}
}

// explained names the value and the types in a cast's errors.
func explained[A, R scalar](from, to arrow.DataType, f func(A) (R, error)) func(A) (R, error) {
	return func(x A) (R, error) {
		result, err := f(x)
		if err != nil {
			err = &castError{from, to, x, err}
		}
		return result, err
	}
}

// always is rises for a function that never fails.
func always[A, R scalar](f func(A) R) conversion {
	return conversion{kernel: pure1(f), total: true, monotone: func(x any) (any, error) { return f(x.(A)), nil }}
}

type castError struct {
	from, to arrow.DataType
	value    any
	reason   error
}

func (e *castError) Unwrap() error { return e.reason }

func (e *castError) Error() string {
	message := fmt.Sprintf("cannot cast %.100q to %s", textconv.Cast.Text(e.from, e.value), typeName(e.to))
	if errors.Is(e.reason, errSyntax) {
		return message
	}
	return message + ": " + e.reason.Error()
}

// A size is the bits of an integer, a date or a timestamp.
type size uint8

const dateSize size = 32

func sizeOf(t arrow.DataType) size { return size(8 * width(t)) }

// fit checks that so many bits hold a value.
func (bits size) fit(x int64) (int64, error) {
	if spare := (64 - bits) & 63; x<<spare>>spare != x {
		return 0, errRange
	}
	return x, nil
}

// toInteger converts by a function that never decreases, and checks that the type holds its results.
//
//go:noinline
func toInteger[A scalar](from, to arrow.DataType, f func(A) (int64, error)) conversion {
	bits := sizeOf(to)
	return rises(func(x A) (int64, error) {
		whole, err := f(x)
		if err == nil {
			whole, err = bits.fit(whole)
		}
		if err != nil {
			return 0, &castError{from, to, x, err}
		}
		return whole, nil
	})
}

// resized is the kernel between integers. It leaves to another the batches in which one may not fit.
func resized(checked kernel) kernel {
	return func(c *call) (arrow.Array, error) {
		values, sizes := blocksOf[int64](c.args[0], c.rows), int64(0)
		result, err := fill(c, func(start int, out []int64) error {
			var block int64
			for i, x := range values(start, len(out))[:len(out)] {
				out[i], block = x, block|(x^x>>63)
			}
			sizes |= block
			return nil
		})
		if _, overflow := sizeOf(c.typ).fit(sizes); overflow != nil {
			return checked(c)
		}
		return result, err
	}
}

func fromInteger(from, to arrow.DataType) (v conversion) {
	switch {
	case isInteger(to):
		v = toInteger(from, to, unchanged)
		v.kernel, v.total = resized(v.kernel), width(from) <= width(to)
	case to.ID() == arrow.FLOAT32:
		v = always(func(x int64) float64 { return float64(float32(x)) })
	case to.ID() == arrow.FLOAT64:
		v = always(func(x int64) float64 { return float64(x) })
		v.kernel = blockwise(func(out []float64, x []int64) { convertInto(out, x) })
	case isDecimal(to):
		t := types.AsDecimal(to)
		v = rises(explained(from, to, func(x int64) (decimal, error) { return rescale(decimal128.FromI64(x), 0, t) }))
		if unit := powers[t.Scale]; types.AsDecimal(from).Precision <= t.Precision-t.Scale {
			v.kernel = blockwise(func(out []decimal, x []int64) {
				for i := range out {
					out[i] = decimal128.FromI64(x[i]).Mul(unit)
				}
			})
		}
	case isBoolean(to):
		v = conversion{kernel: isNonzero(int64(0))}
	case isInstant(to):
		v = rises(explained(from, to, func(x int64) (int64, error) { return multiply(x, secondMicros) }))
	}
	return v
}

func isNonzero[T scalar](zero T) kernel {
	return func(c *call) (arrow.Array, error) {
		x := c.args[0]
		return booleans(c.rows, compareVectors(less|greater, x, pack(x.DataType(), []T{zero}, allRows(1)), c.rows), c.valid), nil
	}
}

func truncate(x float64) (int64, error) {
	if x >= math.MinInt64 && x < math.MaxInt64 {
		return int64(x), nil
	}
	return 0, errRange
}

func fromFloat(from, to arrow.DataType) (v conversion) {
	switch {
	case isInteger(to):
		v = toInteger(from, to, truncate)
	case isFloat(to):
		v = always(func(x float64) float64 { return narrow(x, to) })
		v.kernel = blockwise(func(out, x []float64) { copy(out, x) })
	case isDecimal(to):
		t := types.AsDecimal(to)
		v = converts(explained(from, to, func(x float64) (decimal, error) {
			if isNaN(x) || math.IsInf(x, 0) {
				return decimal{}, errNull
			}
			if units, ok := countUnits(x, t.Scale, halfUp); ok {
				return rescale(decimal128.FromI64(units), t.Scale, t)
			}
			digits, scale := shortestDecimal(x)
			return rescale(digits, scale, t)
		}))
	case isBoolean(to):
		v = conversion{kernel: isNonzero(0.0)}
	case isInstant(to):
		v = converts(explained(from, to, func(x float64) (int64, error) { return truncate(x * secondMicros) }))
	}
	return v
}

// narrow rounds a value to a floating type.
func narrow(x float64, t arrow.DataType) float64 {
	if t.ID() == arrow.FLOAT32 {
		return float64(float32(x))
	}
	return x
}

func fromDecimal(from *arrow.Decimal128Type, to arrow.DataType) (v conversion) {
	switch {
	case isInteger(to):
		v = toInteger(from, to, func(x decimal) (int64, error) { return toInt64(dropDigits(x, from.Scale, toZero)) })
	case isFloat(to):
		bits := 8 * width(to)
		v = always(func(x decimal) float64 { return decimalToFloat(x, from.Scale, bits) })
	case isDecimal(to):
		t := types.AsDecimal(to)
		v = rises(explained(from, to, func(x decimal) (decimal, error) { return rescale(x, from.Scale, t) }))
		if up := t.Scale - from.Scale; up >= 0 && from.Precision+up <= t.Precision {
			v.kernel = blockwise(func(out, x []decimal) {
				for i := range out {
					out[i] = x[i].Mul(powers[up])
				}
			})
		}
	case isBoolean(to):
		v = conversion{kernel: isNonzero(decimal{})}
	case isInstant(to):
		v = converts(explained(from, to, func(x decimal) (int64, error) {
			if micros, ok := addDigits(dropDigits(x, max(from.Scale-6, 0), toZero), max(6-from.Scale, 0)); ok {
				return toInt64(micros)
			}
			return 0, errRange
		}))
	}
	return v
}

func betweenDatetimes(from, to arrow.DataType) (v conversion) {
	switch {
	case isDate(from):
		return rises(explained(from, to, func(x int64) (int64, error) { return multiply(x, dayMicros) }))
	case isDate(to):
		return always(func(x int64) int64 { return floorDiv(x, dayMicros) })
	}
	v = always(func(x int64) int64 { return x })
	v.kernel = retypes
	return v
}

// fieldSources gives, for each field of one struct, the field of another that fills it.
// A CAST goes by position. An assignment goes by name, or by position if no name says otherwise.
func fieldSources(from, to []arrow.Field, mode castMode) (sources []int, ok bool) {
	named, moved := 0, false
	for i, field := range to {
		source := i
		for j, candidate := range from {
			if mode == castAssign && strings.EqualFold(candidate.Name, field.Name) {
				source, named, moved = j, named+1, moved || i != j
				break
			}
		}
		sources = append(sources, source)
	}
	return sources, len(from) == len(to) && (!moved || named == len(to))
}
