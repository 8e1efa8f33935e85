package join

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
)

// A side is what the join's condition asks of the source's rows alone, or of the target's.
type side struct {
	conjuncts []*expr.Expr
	filter    *expr.Expr // all the conjuncts, or nil
	keys      []*expr.Expr
	nullSafe  []bool
}

// split finds the conjuncts and keys of each side. Columns below targetWidth are
// the target's. What it leaves out is checked with the rest, on each pair.
func split(on *expr.Expr, targetWidth int) (target, source side, err error) {
	ofTarget := func(e *expr.Expr) bool {
		return !slices.ContainsFunc(e.Columns(), func(column int) bool { return column >= targetWidth })
	}
	ofSource := func(e *expr.Expr) bool {
		return !slices.ContainsFunc(e.Columns(), func(column int) bool { return column < targetWidth })
	}
	for _, conjunct := range on.Conjuncts() {
		left, right, nullSafe, isEquality := conjunct.Equality()
		if isEquality && ofTarget(right) {
			left, right = right, left
		}
		switch {
		case ofTarget(conjunct):
			target.conjuncts = append(target.conjuncts, conjunct)
		case ofSource(conjunct):
			source.conjuncts = append(source.conjuncts, conjunct)
		case isEquality && ofTarget(left) && ofSource(right):
			target.keys, source.keys = append(target.keys, left), append(source.keys, right)
			target.nullSafe = append(target.nullSafe, nullSafe)
		}
	}
	source.nullSafe = target.nullSafe
	if target.filter, err = expr.And(target.conjuncts); err == nil {
		source.filter, err = expr.And(source.conjuncts)
	}
	return target, source, err
}

// eligible lists the rows that could have a partner, and gives their keys.
func (s side) eligible(r Rows) (rows []int32, keys []arrow.Array, err error) {
	if rows, err = r.Select(s.filter); err != nil {
		return nil, nil, err
	}
	r = r.Keep(rows)
	k := Rows{make([]arrow.Array, len(s.keys)), r.Len}
	for i, key := range s.keys {
		if k.Columns[i], err = key.Eval(r.Columns, r.Len); err != nil {
			return nil, nil, err
		}
	}
	for i, nullSafe := range s.nullSafe {
		if key := k.Columns[i]; !nullSafe && key.NullN() > 0 {
			valid := make([]int32, 0, k.Len)
			for row := range k.Len {
				if key.IsValid(row) && key.DataType().ID() != arrow.NULL {
					valid = append(valid, int32(row))
				}
			}
			k, rows = k.Take(valid), Pick(rows, valid)
		}
	}
	return rows, k.Columns, nil
}
