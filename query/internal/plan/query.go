package plan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// query resolves a query in a scope that has no input of its own.
func (s *scope) query(q *syntax.Query) *table {
	s, ctes := s.withClause(q)
	var t *table
	if body, ok := q.Body.(*syntax.Select); ok {
		t = s.selection(body, q.OrderBy)
	} else {
		t = s.ordered(s.body(q.Body), q.OrderBy)
	}
	if q.Limit != nil || q.Offset != nil {
		t.op = limited(t.op, s.rowCount(q.Limit, "LIMIT", noLimit), s.rowCount(q.Offset, "OFFSET", 0))
	}
	if ctes != nil {
		t.op = &with{ctes, t.op}
	}
	return t
}

func (s *scope) body(body syntax.Body) *table {
	switch body := body.(type) {
	case *syntax.Select:
		return s.selection(body, nil)
	case *syntax.Values:
		return s.values(body)
	case *syntax.SetOperation:
		return s.setOperation(body)
	case *syntax.Query:
		return s.query(body)
	}
	s.fail(body.Place().Start, "this kind of query is not supported")
	return nil
}

// commonType gives the type that two sides of something both take.
func (s *planner) commonType(a, b arrow.DataType, at int, format string, args ...any) arrow.DataType {
	if arrow.TypeEqual(a, b) {
		return a
	}
	t := expr.CommonType(a, b)
	if t == nil {
		s.fail(at, "%s mixes %s and %s", fmt.Sprintf(format, args...), expr.TypeName(a), expr.TypeName(b))
	}
	return t
}
