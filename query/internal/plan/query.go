package plan

import (
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sqlsyntax"
	"github.com/levee/levee/query/internal/dialect"
)

// query resolves a query in a scope that has no input of its own.
func (s *scope) query(q *sqlsyntax.Query) *table {
	s, ctes := s.withClause(q)
	var t *table
	if body, ok := q.Body.(*sqlsyntax.Select); ok {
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

func (s *scope) body(body sqlsyntax.Body) *table {
	switch body := body.(type) {
	case *sqlsyntax.Select:
		return s.selection(body, nil)
	case *sqlsyntax.Values:
		return s.values(body)
	case *sqlsyntax.SetOperation:
		return s.setOperation(body)
	case *sqlsyntax.Query:
		return s.query(body)
	}
	s.fail(body.Place().Start, "this kind of query is not supported")
	return nil
}

// commonType gives the type that two sides of something both take.
func (s *source) commonType(a, b arrow.DataType, at int, format string, args ...any) arrow.DataType {
	if arrow.TypeEqual(a, b) {
		return a
	}
	t := dialect.CommonType(a, b)
	if t == nil {
		s.fail(at, "%s mixes %s and %s", fmt.Sprintf(format, args...), dialect.TypeName(a), dialect.TypeName(b))
	}
	return t
}

// A values has rows that the query spells out.
type values struct {
	columns []*column
	cells   [][]string // the SQL of each column's rows
}

func (s *scope) values(q *sqlsyntax.Values) *table {
	cells := s.over(nil, "VALUES")
	op := &values{}
	t := &table{op: op}
	for i := range q.Rows[0] {
		name := "col" + strconv.Itoa(i+1)
		var all value
		exprs, literal := make([]dialect.Expr, len(q.Rows)), true
		for r, row := range q.Rows {
			v := cells.translate(row[i])
			all.include(v)
			_, constant := v.Constant()
			if types := s.stored[q]; types != nil && types[i] != nil {
				v.Expr = s.store("value "+strconv.Itoa(i+1), v.Expr, constant, types[i], row[i].Offset)
			}
			if exprs[r], literal = v.Expr, literal && constant; r == 0 {
				all.Type = v.Type
			}
			all.Type = s.cellType(all.Type, v.Type, i, row[i].Offset)
		}
		sql := make([]string, len(exprs))
		for r, e := range exprs {
			sql[r] = must(s.w.Cast(e, all.Type, q.Rows[r][i].Offset)).SQL
		}
		c := s.define(all)
		c.literal = literal
		op.columns, op.cells = append(op.columns, c), append(op.cells, sql)
		t.fields = append(t.fields, field{name: name, column: c})
	}
	s.checkWidth(len(t.fields), q.Start)
	return s.renamed(t, q.Columns, q.Start)
}

// cellType is commonType for VALUES, where Spark has older rules: text stays
// apart, and a float takes in any integer.
func (s *source) cellType(a, b arrow.DataType, column, at int) arrow.DataType {
	for _, pair := range [][2]arrow.DataType{{a, b}, {b, a}} {
		switch this, other := pair[0].ID(), pair[1].ID(); {
		case this == arrow.FLOAT32 && arrow.IsInteger(other):
			return pair[0]
		case this == arrow.STRING && other != arrow.STRING && other != arrow.NULL:
			s.fail(at, "column %d of VALUES mixes %s and %s", column+1, dialect.TypeName(a), dialect.TypeName(b))
		}
	}
	return s.commonType(a, b, at, "column %d of VALUES", column+1)
}

func (v *values) require() { requireAll(v.columns) }

func (v *values) push(request) {}

func (v *values) write(out *output) {
	out.parenthesized(func() {
		for row := range v.cells[0] {
			out.print(separator(row, "VALUES "))
			for i, cells := range v.cells {
				out.print(separator(i, "("))
				out.expression(cells[row])
			}
			out.print(")")
		}
	})
	out.renaming(v.columns)
}
