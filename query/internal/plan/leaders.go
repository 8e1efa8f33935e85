package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

func isRank(n *syntax.Node) bool {
	return isWindow(n) && isBuiltinCall(n) && (n.Text == "row_number" || n.Text == "rank" || n.Text == "dense_rank")
}

// A ranking is the first sort key of a window function that gives 1 only to rows that lead in it.
type ranking struct {
	by                     *column
	descending, nullsFirst bool
}

// rankingOf gives nil unless the window's partition keys and first sort key are plain columns.
func (s *scope) rankingOf(n *syntax.Node, partition []*column) *ranking {
	if !isRank(n) || len(partition) == 0 || len(partition) < len(n.Over.PartitionBy) || n.Over.OrderBy[0].Expr.Kind != syntax.Column {
		return nil
	}
	first := n.Over.OrderBy[0]
	by := s.translate(first.Expr).plain()
	if by == nil || !isCounted(by.typ) || slices.ContainsFunc(partition, func(c *column) bool { return !isCounted(c.typ) && c.typ.ID() != arrow.STRING }) {
		return nil
	}
	return &ranking{by, first.Descending, first.NullsFirst}
}

// isCounted reports whether a type's values are signed integers, in their order.
func isCounted(t arrow.DataType) bool { return arrow.IsSignedInteger(t.ID()) || isDatetime(t) }

// keepsOnlyFirst reports whether a test passes no rank but 1.
func (p *predicate) keepsOnlyFirst(rank *column) bool {
	if p.kind != syntax.Operator || len(p.parts) != 2 || p.parts[0].column != rank || p.parts[1].constant == nil {
		return false
	}
	bound := p.parts[1].constant.Value()
	return (p.op == "=" || p.op == "<=") && bound == int64(1) || p.op == "<" && bound == int64(2)
}

// markLeaders tells the scan below a window if only the first rows of its partitions are wanted.
// Nothing between the two may drop a row, see other rows, or fail for one.
func (c *compute) markLeaders(r request) {
	var rank *column
	for op := operator(c); ; {
		switch step := op.(type) {
		case *compute:
			for _, added := range neededOf(step.columns) {
				if added.window == nil && !mayFail(added) {
					continue
				}
				if step != c || rank != nil || added.window == nil || added.window.ranking == nil {
					return
				}
				rank = added
			}
			if rank == nil {
				return
			}
			op = step.input
		case *filter:
			if step.condition.SQL != "" {
				return
			}
			op = step.input
		case *scan:
			w := rank.window
			if slices.ContainsFunc(r.tests(), func(test *predicate) bool { return test.keepsOnlyFirst(rank) }) &&
				w.ranking.by.scan == step && !slices.ContainsFunc(w.partition, func(key *column) bool { return key.scan != step }) {
				step.ranked = w
			}
			return
		default:
			return
		}
	}
}

func (s *scan) leaders() *Leaders {
	w := s.ranked
	if w == nil {
		return nil
	}
	l := &Leaders{Order: slices.Index(s.columns, w.ranking.by), Descending: w.ranking.descending, NullsFirst: w.ranking.nullsFirst}
	for _, key := range w.partition {
		l.Keys = append(l.Keys, slices.Index(s.columns, key))
	}
	return l
}
