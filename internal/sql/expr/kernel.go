package expr

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
)

// A kernel computes a vector from vectors.
type kernel func(*call) (arrow.Array, error)

// A call is one run of a kernel.
type call struct {
	args  []arrow.Array
	typ   arrow.DataType // of the result
	rows  int            // 1 if every argument has one value
	valid bitmap         // the rows to compute; the kernel's to change and keep
	try   bool
}

// errNull is how a function of single values gives NULL.
var errNull = errors.New("null")

// reject makes a row that failed null, or returns the error if that is not allowed.
func (c *call) reject(row int, err error) error {
	if !c.try && !errors.Is(err, errNull) {
		return err
	}
	c.valid.clear(row)
	return nil
}

// eachRow makes a result of f's value for each valid row.
func eachRow[R scalar](c *call, f func(row int) (R, error)) (arrow.Array, error) {
	results, size := make([]R, c.rows), 0
	text, _ := any(results).([]string)
	for i := range results {
		if !c.valid.has(i) {
			continue
		}
		result, err := f(i)
		if err != nil {
			if err := c.reject(i, err); err != nil {
				return nil, err
			}
			continue
		}
		if results[i] = result; text != nil {
			if size += len(text[i]); size > maxBatchText {
				return nil, errBatchText
			}
		}
	}
	return pack(c.typ, results, c.valid), nil
}

// An operand gives an argument's value for any row.
type operand[T scalar] struct {
	values []T
	mask   int
}

func operandOf[T scalar](arr arrow.Array) operand[T] {
	return operand[T]{unpack[T](arr), rowMask(arr.Len())}
}

func (o operand[T]) at(row int) T { return o.values[row&o.mask] }

// map1, map2 and map3 make kernels of functions of single values.
func map1[A, R scalar](f func(A) (R, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		x := unpack[A](c.args[0])
		return eachRow(c, func(i int) (R, error) { return f(x[i]) })
	}
}

func map2[A, B, R scalar](f func(A, B) (R, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		x, y := operandOf[A](c.args[0]), operandOf[B](c.args[1])
		return eachRow(c, func(i int) (R, error) { return f(x.at(i), y.at(i)) })
	}
}

func map3[A, B, C, R scalar](f func(A, B, C) (R, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		x, y, z := operandOf[A](c.args[0]), operandOf[B](c.args[1]), operandOf[C](c.args[2])
		return eachRow(c, func(i int) (R, error) { return f(x.at(i), y.at(i), z.at(i)) })
	}
}

// pure1 and pure2 are map1 and map2 for functions that cannot fail.
func pure1[A, R scalar](f func(A) R) kernel {
	return map1(func(x A) (R, error) { return f(x), nil })
}

func pure2[A, B, R scalar](f func(A, B) R) kernel {
	return map2(func(x A, y B) (R, error) { return f(x, y), nil })
}
