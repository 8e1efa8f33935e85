package join

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
)

// A key that both sides repeat has pairs in the square of its rows. But a merge asks only
// whether a row has a partner of some kind, and whether it has a second. A few rows of the
// key can answer for all: its witnesses. Of the rows that meet what a condition asks of
// their side alone, any two will do. If it also has one inequality between the sides, they
// are the two lowest, the two highest and two nulls. Under any other, all rows are needed.

// A term is one way for a condition to be true, as it concerns the rows of one side.
type term struct {
	filters []*expr.Expr
	value   *expr.Expr // the side's part of the inequality, or nil
	opaque  bool       // no row that passes the filters can stand for another
}

// maxTerms bounds the terms of one condition, past which the rest are opaque.
const maxTerms = 256

// addTerms adds those of a conjunction.
func (s *side) addTerms(conjuncts []*expr.Expr, other *side, limit int) {
	var t term
	var across []*expr.Expr
	for _, c := range conjuncts {
		switch {
		case !c.Deterministic():
			s.terms = append(s.terms, term{opaque: true})
			return
		case s.owns(c):
			t.filters = append(t.filters, c)
		case !other.owns(c):
			across = append(across, c)
		}
	}
	if t.opaque = len(across) > 0; len(across) == 1 {
		if left, right, ok := across[0].Inequality(); ok && s.owns(left) && other.owns(right) {
			t.value, t.opaque = left, false
		} else if ok && s.owns(right) && other.owns(left) {
			t.value, t.opaque = right, false
		} else if ways, _ := across[0].Disjuncts(); len(ways) > 0 && len(s.terms)+len(ways) <= limit { // an error leaves it opaque
			for _, way := range ways {
				s.addTerms(slices.Concat(t.filters, way.Conjuncts()), other, limit)
			}
			return
		}
	}
	s.terms = append(s.terms, t)
}

// witnesses lists the rows that stand for all, and the first of each key. If an expression
// fails, that is every row: whether the error counts shows on the pairs.
func (s *side) witnesses(k keyed) []int32 {
	groups, firsts, err := s.group(k)
	kept := make([]bool, k.Len)
	for _, row := range firsts {
		kept[row] = true
	}
	for i := 0; err == nil && i < len(s.terms); i++ {
		err = s.terms[i].keep(k.Rows, groups, len(firsts), kept)
	}
	return slices.DeleteFunc(arrays.Sequence(k.Len), func(row int32) bool { return err == nil && !kept[row] })
}

// group numbers the rows by their keys. One that only shares the hash of a key is a group alone.
func (s *side) group(k keyed) (groups, firsts []int32, _ error) {
	orders := make([]func(i, j int) int, len(s.keys))
	for i, key := range s.keys {
		values, err := key.Eval(k.Columns, k.Len)
		if err != nil {
			return nil, nil, err
		}
		orders[i] = expr.Order(values)
	}
	groups, byHash := make([]int32, k.Len), map[uint64]int32{}
	for row, hash := range k.hashes {
		group, known := byHash[hash]
		if !known || slices.ContainsFunc(orders, func(order func(i, j int) int) bool { return order(int(firsts[group]), row) != 0 }) {
			group, firsts = int32(len(firsts)), append(firsts, int32(row))
		}
		if groups[row] = group; !known {
			byHash[hash] = group
		}
	}
	return groups, firsts, nil
}

// keep marks the term's witnesses in each of so many groups.
func (t term) keep(r Rows, groups []int32, count int, kept []bool) (err error) {
	rows := arrays.Sequence(r.Len)
	for _, filter := range t.filters {
		hits, err := r.Select(filter)
		if err != nil || len(hits) == 0 {
			return err
		}
		r, rows = r.Keep(hits), Pick(rows, hits)
	}
	var values arrow.Array
	var order func(i, j int) int
	if t.value != nil {
		if values, err = t.value.Eval(r.Columns, r.Len); err != nil {
			return err
		}
		order = expr.Order(values)
	}
	best := make([]struct{ lowest, highest, unordered leaders }, count)
	for i, row := range rows {
		switch b := &best[groups[row]]; {
		case t.opaque:
			kept[row] = true
		case values == nil || values.IsNull(i):
			b.unordered.offer(i, func(int) bool { return false })
		default:
			b.lowest.offer(i, func(j int) bool { return order(i, j) < 0 })
			b.highest.offer(i, func(j int) bool { return order(i, j) > 0 })
		}
	}
	for _, b := range best {
		for _, two := range [...]leaders{b.lowest, b.highest, b.unordered} {
			for _, i := range two {
				if i > 0 {
					kept[rows[i-1]] = true
				}
			}
		}
	}
	return nil
}

// leaders are the best two rows so far, each plus one. Zero is none.
type leaders [2]int32

func (l *leaders) offer(row int, beats func(other int) bool) {
	switch {
	case l[1] != 0 && !beats(int(l[1]-1)):
	case l[0] == 0 || beats(int(l[0]-1)):
		l[0], l[1] = int32(row+1), l[0]
	default:
		l[1] = int32(row + 1)
	}
}
