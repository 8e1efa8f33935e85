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
	firstIsEnough  bool  // of a target row's pairs
	lookup         *lookup
}

// A lookup finds the pairs of one kind that has equalities of its own, by hashing those too.
type lookup struct {
	target, source side
	hasher         hasher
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

func newCondition(on *expr.Expr, kinds [][]*expr.Expr, targetWidth int) (*condition, error) {
	c := &condition{on: on, columns: slices.Clone(on.Columns()), firstIsEnough: len(kinds) == 0}
	var rest []*expr.Expr
	var err error
	if c.target, c.source, rest, err = split(on.Conjuncts(), targetWidth); err != nil {
		return nil, err
	}
	c.target.addTerms(rest, &c.source, maxTerms)
	for _, kind := range append([][]*expr.Expr{nil}, kinds...) {
		var own []*expr.Expr
		repeatable := true
		for _, predicate := range kind {
			own, c.columns = append(own, predicate.Conjuncts()...), append(c.columns, predicate.Columns()...)
			repeatable = repeatable && predicate.Deterministic()
		}
		if target, source, _, err := split(own, targetWidth); err == nil && len(source.keys) > 0 && repeatable && c.lookup == nil {
			c.lookup = &lookup{target, source, newHasher()}
			continue
		}
		c.source.addTerms(slices.Concat(rest, own), &c.target, len(c.source.terms)+maxTerms)
	}
	return c, nil
}

// split finds the conjuncts and keys of each side. The rest are all but the keys' equalities.
func split(conjuncts []*expr.Expr, targetWidth int) (target, source side, rest []*expr.Expr, err error) {
	target, source = side{to: targetWidth}, side{from: targetWidth, to: math.MaxInt}
	for _, conjunct := range conjuncts {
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
	source.nullSafe = target.nullSafe
	if target.filter, err = expr.And(target.conjuncts); err == nil {
		source.filter, err = expr.And(source.conjuncts)
	}
	return target, source, rest, err
}

// rehash lists the eligible rows, and hashes the side's keys together with those that they have.
func (s *side) rehash(k keyed, h hasher) (rows []int32, hashes []uint64, _ error) {
	rows, keys, err := s.eligible(k.Rows)
	if err != nil {
		return nil, nil, err
	}
	return rows, h.rows(append(keys, Integers(Pick(k.hashes, rows))), len(rows)), nil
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
