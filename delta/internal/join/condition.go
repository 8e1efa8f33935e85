package join

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
)

// A condition is what makes a pair, taken apart.
type condition struct {
	on             *expr.Expr
	target, source side
	columns        []int // of on, and of the kinds of pairs
}

// A side is what the join's condition asks of the source's rows alone, or of the target's.
type side struct {
	from, to  int // its columns
	conjuncts []*expr.Expr
	filter    *expr.Expr // all the conjuncts, or nil
	keys      []*expr.Expr
	nullSafe  []bool
	terms     []term
}

func (s *side) owns(e *expr.Expr) bool {
	return !slices.ContainsFunc(e.Columns(), func(column int) bool { return column < s.from || column >= s.to })
}

// newCondition finds the conjuncts and keys of each side. What is neither is checked
// with the rest, on each pair.
func newCondition(on *expr.Expr, kinds [][]*expr.Expr, targetWidth int) (_ *condition, err error) {
	c := &condition{on: on, target: side{to: targetWidth}, source: side{from: targetWidth, to: math.MaxInt}, columns: slices.Clone(on.Columns())}
	target, source := &c.target, &c.source
	var rest []*expr.Expr
	for _, conjunct := range on.Conjuncts() {
		left, right, nullSafe, isEquality := conjunct.Equality()
		if isEquality && target.owns(right) {
			left, right = right, left
		}
		isKey := false
		switch {
		case target.owns(conjunct):
			target.conjuncts = append(target.conjuncts, conjunct)
		case source.owns(conjunct):
			source.conjuncts = append(source.conjuncts, conjunct)
		case isEquality && target.owns(left) && source.owns(right):
			target.keys, source.keys = append(target.keys, left), append(source.keys, right)
			target.nullSafe, isKey = append(target.nullSafe, nullSafe), true
		}
		if !isKey || !conjunct.Deterministic() {
			rest = append(rest, conjunct)
		}
	}
	target.addTerms(rest, source, maxTerms)
	for _, kind := range append([][]*expr.Expr{nil}, kinds...) {
		conjuncts := slices.Clone(rest)
		for _, predicate := range kind {
			conjuncts, c.columns = append(conjuncts, predicate.Conjuncts()...), append(c.columns, predicate.Columns()...)
		}
		source.addTerms(conjuncts, target, len(source.terms)+maxTerms)
	}
	source.nullSafe = target.nullSafe
	if target.filter, err = expr.And(target.conjuncts); err == nil {
		source.filter, err = expr.And(source.conjuncts)
	}
	return c, err
}

// narrow leaves out the columns that the condition does not need.
func (c *condition) narrow(k keyed) keyed {
	columns := make([]arrow.Array, len(k.Columns))
	for _, i := range c.columns {
		columns[i] = k.Columns[i]
	}
	return keyed{Rows{columns, k.Len}, k.hashes}
}

// eligible lists the rows that could have a partner, and gives their keys.
func (s *side) eligible(r Rows) (rows []int32, keys []arrow.Array, err error) {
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
