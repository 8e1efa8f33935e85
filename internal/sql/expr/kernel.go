package expr

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A kernel computes a vector from vectors. It allocates for the batch and not for a row, and
// charges the meter first for whatever may be much larger than its arguments.
//
// Go inlines nothing into the closures of a function that it has inlined. So a loop
// over rows is a function of its own, or is made by one that is marked noinline.
type kernel func(*call) (arrow.Array, error)

// A call is one run of a kernel.
type call struct {
	*meter
	args  []arrow.Array
	typ   arrow.DataType // of the result
	rows  int            // 1 if every argument has one value
	valid bitmap         // the rows to compute; the kernel's to change and keep
	try   bool

	held     int64 // what hold has charged
	someRows [blockRows]uint8
}

// errNull is how a function of single values gives NULL.
var errNull = errors.New("null")

// reject makes a row that failed null, or returns the error if that is not allowed.
func (c *call) reject(row int, err error) error {
	if c.stopped != nil || !c.try && !errors.Is(err, errNull) {
		return err
	}
	c.valid.clear(row)
	return nil
}

// hold charges for a result that has grown to so many bytes.
func (c *call) hold(bytes int64) error {
	if more := bytes - c.held; more > 0 {
		c.held = bytes
		return c.charge(more)
	}
	return nil
}

// blockRows is how many rows a kernel takes at a time: few enough to stay in the nearest cache.
const blockRows = 256

// eachBlock calls f with ranges of rows. It polls between them, so long values come one at a time.
func (c *call) eachBlock(f func(start, end int) error) error {
	const longValue = 1 << 10
	step, rowBytes := blockRows, int64(0)
	for _, arg := range c.args {
		rowBytes += extent(arg) / int64(arg.Len())
	}
	if rowBytes > longValue {
		step = 1
	}
	for start := 0; start < c.rows; start += step {
		if err := c.poll(); err != nil {
			return err
		}
		if err := f(start, min(start+step, c.rows)); err != nil {
			return err
		}
	}
	return nil
}

// eachValid calls f for each valid row, and rejects those for which it fails.
//
//go:noinline
func (c *call) eachValid(f func(row int) error) error {
	return c.eachBlock(func(start, end int) error {
		for _, i := range c.validIn(start, end-start) {
			if err := f(start + int(i)); err != nil && c.reject(start+int(i), err) != nil {
				return err
			}
		}
		return nil
	})
}

// fill makes a result of the values that f gives for each block. Those of invalid rows may be left as they are.
func fill[R scalar](c *call, f func(start int, out []R) error) (arrow.Array, error) {
	if isString(c.typ) || isBinary(c.typ) {
		return fillTexts(c, any(f).(func(int, []string) error))
	}
	contents := newContents(c.typ, c.rows)
	store := storer[R](c.typ, contents)
	var block []R
	if store != nil {
		block = make([]R, min(c.rows, blockRows))
	}
	err := c.eachBlock(func(start, end int) error {
		if store == nil {
			return f(start, valuesIn[R](contents)[start:end])
		}
		clear(block)
		err := f(start, block[:end-start])
		store(start, block[:end-start])
		return err
	})
	if err != nil {
		return nil, err
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{contents}), nil
}

// eachRow makes a result of f's value for each valid row.
//
//go:noinline
func eachRow[R scalar](c *call, f func(row int) (R, error)) (arrow.Array, error) {
	return fill(c, func(start int, out []R) (err error) {
		for _, i := range c.validIn(start, len(out)) {
			if out[i], err = f(start + int(i)); err != nil && c.reject(start+int(i), err) != nil {
				return err
			}
		}
		return nil
	})
}

// An operand gives an argument's value for any row.
type operand[T int64 | float64 | decimal] struct {
	values []T
	mask   int
}

func operandOf[T int64 | float64 | decimal](arr arrow.Array) operand[T] {
	return operand[T]{unpack[T](arr), rowMask(arr.Len())}
}

func (o operand[T]) at(row int) T { return o.values[row&o.mask] }

// map1, map2 and map3 make kernels of functions of single values. A text that one gives
// is best a part of an argument; see [writes] for the others.
func map1[A, R scalar](f func(A) (R, error)) kernel {
	return blocks1(func(c *call, start int, out []R, x []A) error { return loop1(c, start, out, x, f) })
}

func map2[A, B, R scalar](f func(A, B) (R, error)) kernel {
	return blocks2(func(c *call, start int, out []R, x []A, y []B) error { return loop2(c, start, out, x, y, f) })
}

func map3[A, B, C, R scalar](f func(A, B, C) (R, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		third := blocksOf[C](c.args[2], c.rows)
		return blocks2(func(c *call, start int, out []R, x []A, y []B) error {
			return loop3(c, start, out, x, y, third(start, len(out)), f)
		})(c)
	}
}

// pure1 and pure2 are map1 and map2 for functions that cannot fail.
func pure1[A, R scalar](f func(A) R) kernel {
	return blocks1(func(c *call, start int, out []R, x []A) error { return pureLoop1(c, start, out, x, f) })
}

func pure2[A, B, R scalar](f func(A, B) R) kernel {
	return blocks2(func(c *call, start int, out []R, x []A, y []B) error { return pureLoop2(c, start, out, x, y, f) })
}

func blocks1[A, R scalar](f func(c *call, start int, out []R, x []A) error) kernel {
	return func(c *call) (arrow.Array, error) {
		first := blocksOf[A](c.args[0], c.rows)
		return fill(c, func(start int, out []R) error { return f(c, start, out, first(start, len(out))) })
	}
}

func blocks2[A, B, R scalar](f func(c *call, start int, out []R, x []A, y []B) error) kernel {
	return func(c *call) (arrow.Array, error) {
		second := blocksOf[B](c.args[1], c.rows)
		return blocks1(func(c *call, start int, out []R, x []A) error { return f(c, start, out, x, second(start, len(out))) })(c)
	}
}

// validIn gives the valid rows of a block, from 0. It lasts until the next call.
func (c *call) validIn(start, count int) []uint8 {
	if c.valid.runAt(start, count) == count {
		return everyRow[:count]
	}
	found := 0
	for i := range count {
		c.someRows[uint8(found)] = uint8(i)
		found += int(bit(c.valid.has(start + i)))
	}
	return c.someRows[:found]
}

var everyRow = func() (rows [blockRows]uint8) {
	for i := range rows {
		rows[i] = uint8(i)
	}
	return rows
}()

func loop1[A, R scalar](c *call, start int, out []R, x []A, f func(A) (R, error)) (err error) {
	for _, i := range c.validIn(start, len(out)) {
		if out[i], err = f(x[i]); err != nil && c.reject(start+int(i), err) != nil {
			return err
		}
	}
	return nil
}

func loop2[A, B, R scalar](c *call, start int, out []R, x []A, y []B, f func(A, B) (R, error)) (err error) {
	for _, i := range c.validIn(start, len(out)) {
		if out[i], err = f(x[i], y[i]); err != nil && c.reject(start+int(i), err) != nil {
			return err
		}
	}
	return nil
}

func loop3[A, B, C, R scalar](c *call, start int, out []R, x []A, y []B, z []C, f func(A, B, C) (R, error)) (err error) {
	for _, i := range c.validIn(start, len(out)) {
		if out[i], err = f(x[i], y[i], z[i]); err != nil && c.reject(start+int(i), err) != nil {
			return err
		}
	}
	return nil
}

func pureLoop1[A, R scalar](c *call, start int, out []R, x []A, f func(A) R) error {
	for _, i := range c.validIn(start, len(out)) {
		out[i] = f(x[i])
	}
	return nil
}

func pureLoop2[A, B, R scalar](c *call, start int, out []R, x []A, y []B, f func(A, B) R) error {
	for _, i := range c.validIn(start, len(out)) {
		out[i] = f(x[i], y[i])
	}
	return nil
}

// blockwise makes a kernel of a function of blocks, which also gets the values of rows that are not valid.
func blockwise[A, R scalar](f func(out []R, x []A)) kernel {
	return blocks1(func(_ *call, _ int, out []R, x []A) error {
		f(out, x)
		return nil
	})
}

// blockwise2 is blockwise for two arguments. If f is not sure of a block, orElse computes its valid rows.
func blockwise2[T scalar](f func(out, x, y []T) (sure bool), orElse func(x, y T) (T, error)) kernel {
	return blocks2(func(c *call, start int, out, x, y []T) error {
		if f(out, x, y) {
			return nil
		}
		return loop2(c, start, out, x, y, orElse)
	})
}

// retypes is the kernel for a result that is stored as its argument is.
func retypes(c *call) (arrow.Array, error) { return arrays.Retype(c.args[0], c.typ), nil }

// cached remembers the results of prepare for a few texts. It is not safe for concurrent use.
func cached[T any](prepare func(string) (T, error)) func(string) (T, error) {
	const most = 64
	type entry struct {
		text   string
		result T
		err    error
	}
	var last *entry
	known := map[string]*entry{}
	return func(text string) (T, error) {
		if last == nil || text != last.text {
			if last = known[text]; last == nil {
				if len(known) == most {
					clear(known)
				}
				last = &entry{text: text}
				last.result, last.err = prepare(text)
				known[text] = last
			}
		}
		return last.result, last.err
	}
}

// prepared gives what prepare makes of a text argument in any row: once for all, if it is constant.
func prepared[T any](arr arrow.Array, prepare func(string) (T, error)) func(row int) (T, error) {
	values := textsOf(arr)
	if arr.Len() == 1 {
		result, err := prepare(values.at(0))
		return func(int) (T, error) { return result, err }
	}
	prepare = cached(prepare)
	return func(row int) (T, error) { return prepare(values.at(row)) }
}

// withPrepared is map2 for a function whose second argument is a text that is prepared first.
func withPrepared[A, R scalar, T any](prepare func(string) (T, error), f func(A, T) (R, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		if c.args[1].Len() == 1 {
			if with, err := prepare(textsOf(c.args[1]).at(0)); err == nil {
				return map1(func(x A) (R, error) { return f(x, with) })(c)
			}
		}
		prepare := cached(prepare)
		return map2(func(x A, text string) (result R, _ error) {
			with, err := prepare(text)
			if err != nil {
				return result, err
			}
			return f(x, with)
		})(c)
	}
}
