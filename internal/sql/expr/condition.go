package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/types"
)

// A Condition is a part of a predicate that a scan tests by itself. It is safe for concurrent use.
type Condition struct {
	parts []*Expr // several only with a range
	// Infallible says that no row makes it fail.
	Infallible bool
	within     *integerRange
}

// An integerRange is the values that a column may have. Dates, times and short decimals count as integers.
type integerRange struct{ low, high int64 }

// Conditions splits a predicate so that a row matches if it passes each. One that is not
// infallible may be shown only the rows that have passed all before it.
func (e *Expr) Conditions() (all []*Condition) {
	ranges := map[int]*Condition{} // by column, since the last condition that can fail
	for _, part := range e.parts() {
		c := &Condition{parts: []*Expr{part}, Infallible: part.root.infallible(), within: part.root.integerRange()}
		if !c.Infallible {
			clear(ranges)
		} else if c.within != nil {
			column := part.columns[0].column.Index
			if earlier := ranges[column]; earlier != nil {
				earlier.parts = append(earlier.parts, part)
				*earlier.within = integerRange{max(earlier.within.low, c.within.low), min(earlier.within.high, c.within.high)}
				continue
			}
			ranges[column] = c
		}
		all = append(all, c)
	}
	return all
}

// parts are the conjuncts that evaluation does not pass over.
func (e *Expr) parts() []*Expr {
	if e.root.shortcut() != nil {
		return []*Expr{e}
	}
	return e.Conjuncts()
}

// integerRange gives the range that a comparison of a column with a constant stands for, or nil.
func (n *node) integerRange() *integerRange {
	if n.op != opCompare || n.accept == less|greater {
		return nil
	}
	column, constant, accept := n.args[0], n.args[1], n.accept
	if column.op == opConstant {
		column, constant, accept = constant, column, accept.mirror()
	}
	value, ok := constant.value.(int64)
	if d, isDecimal := constant.value.(decimal); isDecimal {
		value, ok = int64(d.LowBits()), types.AsDecimal(constant.typ).Precision <= longDigits
	}
	if !ok || column.op != opColumn || constant.op != opConstant || value == math.MinInt64 || value == math.MaxInt64 {
		return nil
	}
	r := &integerRange{value + int64(bit(accept&equal == 0)), value - int64(bit(accept&equal == 0))}
	if accept&less != 0 {
		r.low = math.MinInt64
	} else if accept&greater != 0 {
		r.high = math.MaxInt64
	}
	return r
}

// Columns lists the top-level columns in use, ascending.
func (c *Condition) Columns() []int { return c.parts[0].Columns() }

// MustMatch is [Expr.MustMatch].
func (c *Condition) MustMatch(bounds func(Column) Bounds) bool {
	return !slices.ContainsFunc(c.parts, func(e *Expr) bool { return !e.MustMatch(bounds) })
}

// Select lists the rows that pass, and may use the memory of dst. It takes an array for each
// of Columns, in which a decimal may be 32 or 64 bits wide.
func (c *Condition) Select(columns []arrow.Array, rows int, dst []int32) ([]int32, error) {
	if c.within != nil {
		return c.within.rowsOf(columns[0], slices.Grow(dst[:0], rows)[:rows]), nil
	}
	e := c.parts[0]
	var all []arrow.Array
	for i, n := range e.columns {
		all = append(all, make([]arrow.Array, n.column.Index-len(all))...)
		all = append(all, arrays.Expand(columns[i], n.typ))
	}
	return e.Select(all, rows)
}

func (r integerRange) rowsOf(column arrow.Array, dst []int32) []int32 {
	if r.low > r.high {
		return dst[:0]
	}
	switch width(column.DataType()) {
	case 1:
		dst = rowsWithin(raw[int8](column), r, dst)
	case 2:
		dst = rowsWithin(raw[int16](column), r, dst)
	case 4:
		dst = rowsWithin(raw[int32](column), r, dst)
	case 8:
		dst = rowsWithin(raw[int64](column), r, dst)
	default:
		dst = rowsWithin(wordsOf(column, decimal.LowBits), r, dst)
	}
	if column.NullN() == 0 {
		return dst
	}
	valid, n := validity(column, column.Len()), 0
	for _, row := range dst {
		dst[n] = row
		n += int(bit(valid.has(int(row))))
	}
	return dst[:n]
}

// rowsWithin does not branch on the values.
func rowsWithin[T int8 | int16 | int32 | int64](values []T, r integerRange, dst []int32) []int32 {
	n, span := 0, uint64(r.high-r.low)
	for row, v := range values {
		dst[n] = int32(row)
		n += int(bit(uint64(int64(v)-r.low) <= span))
	}
	return dst[:n]
}
