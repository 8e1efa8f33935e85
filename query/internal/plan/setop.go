package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A setOperation combines tables whose columns have the same types.
type setOperation struct {
	keyword  string // in SQL, such as UNION ALL
	branches []*table
	columns  []*column
}

const unionAll = "UNION ALL"

func (s *scope) setOperation(q *syntax.SetOperation) *table {
	return s.combine(q, s.body(q.Left), s.body(q.Right))
}

func (s *scope) combine(q *syntax.SetOperation, left, right *table) *table {
	keyword := setKeywords[q.Operator]
	if q.All {
		keyword += " ALL"
	}
	if len(left.fields) != len(right.fields) {
		s.fail(q.Offset, "%s has %s on its left and %d on its right", keyword, count(len(left.fields), "column"), len(right.fields))
	}
	s.spend(len(left.fields), q.Offset)
	common := make([]arrow.DataType, len(left.fields))
	for i, f := range left.fields {
		common[i] = f.column.typ
		if other := right.fields[i].column.typ; !types.SameValues(common[i], other) {
			common[i] = s.commonType(common[i], other, q.Offset, "column %d of %s", i+1, keyword)
		}
	}
	left, right = s.widen(left, common, q.Offset), s.widen(right, common, q.Offset)

	if keyword != unionAll {
		left, right = s.asKeys(left, keyword, q.Offset), s.asKeys(right, keyword, q.Offset)
	}

	// A chain of one operator stays one level deep, while its types do not change.
	op, chained := left.op.(*setOperation)
	if !chained || op.keyword != keyword || !slices.Equal(op.columns, left.columns()) {
		op = &setOperation{keyword: keyword, branches: []*table{left}}
		for _, c := range left.columns() {
			combined := s.passOn(c)
			if q.Operator == "union" {
				combined.copies = nil
			}
			op.columns = append(op.columns, combined)
		}
	}
	op.branches = append(op.branches, right)
	result := &table{op: op}
	for i, c := range op.columns {
		if other := right.fields[i].column; q.Operator != "except" { // whose right side only filters
			c.reads, c.hidesFallible = append(c.reads, other), c.hidesFallible || other.hidesFallible
		}
		result.fields = append(result.fields, field{name: left.fields[i].name, column: c})
	}
	return result
}

var setKeywords = map[string]string{"union": "UNION", "intersect": "INTERSECT", "except": "EXCEPT"}

func (o *setOperation) require() {
	for _, branch := range o.branches {
		if branch.op.require(); o.keyword != unionAll {
			requireAll(branch.columns())
			requireAll(o.columns)
		}
	}
}

// push relies on rows that are equal passing or failing a predicate together.
func (o *setOperation) push(r request) {
	if o.keyword != unionAll {
		r = r.unlimited()
	}
	for _, branch := range o.branches {
		branch.op.push(r.through(o.columns, branch.columns()))
	}
}

func (o *setOperation) write(out *output) {
	out.parenthesized(func() {
		for i, branch := range o.branches {
			if i > 0 {
				out.print(" ", o.keyword, " ")
			}
			out.apart(func() { out.parenthesized(func() { out.query(branch.op, beside(o.columns, branch.columns())) }) })
		}
	})
	out.renaming(neededOf(o.columns))
}

// beside picks the columns that stand where a needed one stands in another list.
func beside(guide, columns []*column) (picked []*column) {
	for i, c := range guide {
		if c.needed {
			picked = append(picked, columns[i])
		}
	}
	return picked
}
