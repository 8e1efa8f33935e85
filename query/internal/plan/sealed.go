package plan

import (
	"slices"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A stored view hides rows from its reader. The reader's predicate may still narrow the
// view's scans, as long as no error can tell of such a row: the predicate must not fail
// on one, nor decide whether one that breaks the view is met.

// sealedRequest gives what the scans of a stored view may know of its reader's filter. The
// view's columns have the names.
func sealedRequest(t *table, names []string, f *Filter) (r request) {
	columns, sources := map[string]*column{}, map[*column]*column{}
	for i, c := range t.columns() {
		columns[fold(names[i])] = c
	}
	for _, c := range f.columns {
		sources[c] = columns[fold(c.origin.Column)]
	}
	for _, test := range f.predicate.conjuncts() {
		if restated, _ := test.restate(sources, nil); restated != nil && restated.isLeakproof() {
			r.predicates = append(r.predicates, restated)
		}
	}
	return r
}

// failsOnHiddenRows reports whether an operator may fail on a row that it then leaves out.
// Its columns have been required.
func (s *planner) failsOnHiddenRows(op operator) bool {
	switch op := op.(type) {
	case *scan: // which has its own policies to keep
		return false
	case *compute:
		return s.failsOnHiddenRows(op.input)
	case *aggregate:
		return s.failsOnHiddenRows(op.input)
	case *with:
		return s.failsOnHiddenRows(op.body)
	case *sort:
		if !op.cuts() {
			return s.failsOnHiddenRows(op.input)
		}
	case *cteReference:
		if !op.cte.isShared() && op.cte.step == nil {
			return s.failsOnHiddenRows(op.cte.body.op)
		}
	case *setOperation:
		if op.keyword == unionAll {
			return slices.ContainsFunc(op.branches, func(branch *table) bool { return s.failsOnHiddenRows(branch.op) })
		}
	}
	return failures{}.in(op)
}

// failures remembers what was found of the parts that a query may name more than once.
type failures map[any]bool

// in reports whether an operator, or any below it, may fail on some row.
func (f failures) in(op operator) bool {
	switch op := op.(type) {
	case oneRow, *numbers:
		return false
	case *scan:
		return op.canFail()
	case *filter:
		return f.of(op.condition.Expr, op.condition.uses) || f.in(op.input)
	case *compute:
		return f.among(op.columns) || f.in(op.input)
	case *aggregate:
		return f.among(op.results) || f.in(op.input)
	case *generate:
		return f.among(op.unnested) || f.in(op.input)
	case *join:
		return op.castsKeys || f.of(op.on.Expr, op.on.uses) || f.in(op.left) || f.in(op.right)
	case *sort:
		return f.in(op.input)
	case *with:
		return f.in(op.body)
	case *values:
		return slices.ContainsFunc(slices.Concat(op.cells...), dialect.Expr.Fallible)
	case *setOperation:
		return slices.ContainsFunc(op.branches, func(branch *table) bool { return f.in(branch.op) })
	case *cteReference:
		return f.once(op.cte, func() bool { return op.cte.step != nil || f.in(op.cte.body.op) })
	}
	return true
}

func (f failures) once(part any, find func() bool) bool {
	if _, known := f[part]; !known {
		f[part] = find()
	}
	return f[part]
}

func (f failures) among(columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return c.needed && (c.foldMayFail || f.of(c.expr, c.uses)) })
}

// of asks package expr about whatever the dialect cannot vouch for.
func (f failures) of(e dialect.Expr, u uses) bool {
	leaf := func(name string) *expr.Term {
		if i := slices.IndexFunc(u.reads, func(c *column) bool { return c.name() == name }); i >= 0 {
			return expr.Leaf(u.reads[i].typ, nil, u.reads[i])
		}
		return nil
	}
	for _, part := range e.Conjuncts() {
		if !part.Fallible() {
			continue
		}
		if term := part.Bound(leaf); term == nil || !term.Infallible() {
			return true
		}
	}
	return slices.ContainsFunc(u.subqueries, func(q *subquery) bool {
		return f.once(q, func() bool { return q.isScalar && !hasOneRow(q.op) || f.in(q.op) })
	})
}

func hasOneRow(op operator) bool {
	switch op := op.(type) {
	case *compute:
		return hasOneRow(op.input)
	case *aggregate:
		return len(op.keys) == 0 && op.sets == nil
	case *sort:
		return op.limit == 1 || hasOneRow(op.input)
	}
	return op == oneRow{}
}

func (s *scan) canFail() bool {
	var names []string
	tested := connect("and", s.applied)
	for _, c := range s.columns {
		if c.needed || !tested.all(func(p *predicate) bool { return p.column != c }) {
			names = append(names, c.origin.Column)
		}
	}
	return tested != nil && !tested.isLeakproof() || s.relation.CanFail != nil && s.relation.CanFail(names)
}

// totalFolds neither overflow nor refuse a value.
var totalFolds = []string{"count", "min", "max", "first", "last", "any_value", "row_number", "rank", "dense_rank", "lag", "lead", "grouping", "grouping_id"}

// foldMayFail judges the call of an aggregate or a window function.
func (s *scope) foldMayFail(call *syntax.Node) bool {
	return !slices.Contains(totalFolds, call.Text) ||
		s.contains(call, func(n *syntax.Node) bool { return n != call && n.Kind != syntax.Column && n.Kind != syntax.Star })
}
