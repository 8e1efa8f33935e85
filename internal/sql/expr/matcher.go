package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

// A matchStep takes in one more matching row of a table. The result starts as -1, which stands for NULL.
type matchStep func(result *int64, row int32) (more bool, err error)

// A matcher finds the rows of a table that go with outer values. Its kernel takes the
// keys, and then the outer columns of the test.
type matcher struct {
	columns []arrow.Array // the table's
	index   *keyIndex
	test    *Expr // for the candidates that the keys give, or nil
	step    matchStep
}

// pairsAtOnce is about how many candidates are tested together.
const pairsAtOnce = 8192

func (m *matcher) match(c *call) (arrow.Array, error) {
	args := make([]arrow.Array, len(c.args))
	for i, arg := range c.args {
		var err error
		if args[i], err = c.broadcast(arg, c.rows); err != nil {
			return nil, err
		}
	}
	keys, outer := args[:len(m.index.keys)], args[len(m.index.keys):]
	candidates, results := m.index.find(keys, c.rows, c.valid), slices.Repeat([]int64{-1}, c.rows)
	open := c.valid.clone().keepIf(func(row int) bool { return candidates[row] >= 0 })

	// A row may have many candidates, and outer values repeat: only the first of equal rows is worked out.
	var alike *keyIndex
	if m.index.longChains && !slices.ContainsFunc(outer, hidesDifferences) {
		alike, open = newKeyIndex(args, c.rows, open), noRows(c.rows)
		for row := range alike.firsts {
			open.set(row)
		}
	}
	if err := m.walk(c, outer, open.rows(), candidates, results); err != nil {
		return nil, err
	}
	if alike != nil {
		for first := range alike.firsts {
			for row := alike.next[first]; row >= 0; row = alike.next[row] {
				results[row] = results[first]
			}
		}
	}
	return pack(bigintType, results, c.valid.keepIf(func(row int) bool { return results[row] >= 0 })), nil
}

// hidesDifferences reports whether values that compare as equal may differ, as 0.0 and -0.0 do.
func hidesDifferences(values arrow.Array) bool {
	return types.HoldsFunc(values.DataType(), func(t arrow.DataType) bool { return isFloat(t) || isMap(t) })
}

// walk moves each open row along its candidates, until they end or the step wants no more.
func (m *matcher) walk(c *call, outer []arrow.Array, open, candidates []int32, results []int64) error {
	var rows, matches []int32
	for len(open) > 0 {
		rows, matches = rows[:0], matches[:0]
		for _, row := range open {
			for n := pairsAtOnce/len(open) + 1; n > 0 && candidates[row] >= 0; n-- {
				rows, matches = append(rows, row), append(matches, candidates[row])
				candidates[row] = m.index.next[candidates[row]]
			}
		}
		passing, err := m.passing(c, outer, rows, matches)
		if err != nil {
			return err
		}
		satisfied := int32(-1)
		for pair := range passing.each {
			if row := rows[pair]; row != satisfied {
				if more, err := m.step(&results[row], matches[pair]); err != nil {
					return err
				} else if !more {
					satisfied, candidates[row] = row, -1
				}
			}
		}
		open = slices.DeleteFunc(open, func(row int32) bool { return candidates[row] < 0 })
	}
	return nil
}

// passing tests pairs of an outer row and a row of the table.
func (m *matcher) passing(c *call, outer []arrow.Array, rows, matches []int32) (_ bitmap, err error) {
	if m.test == nil {
		return allRows(len(rows)), c.poll()
	}
	defer func(before int64) { c.used = before }(c.used)
	f := &frame{meter: c.meter, rows: len(rows), shared: m.test.shared}
	for _, n := range m.test.columns {
		i := n.column.Index
		f.columns = append(f.columns, make([]arrow.Array, i+1-len(f.columns))...)
		if i < len(m.columns) {
			f.columns[i], err = c.take(m.columns[i], matches)
		} else {
			f.columns[i], err = c.take(outer[0], rows)
			outer = outer[1:]
		}
		if err != nil {
			return nil, err
		}
	}
	verdicts, err := f.eval(m.test.root, nil)
	if err != nil {
		return nil, err
	}
	yes, _ := truth(verdicts, len(rows))
	return yes, nil
}
