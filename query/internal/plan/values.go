package plan

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// maxSpeltRows is the most rows of constants that DuckDB gets as text, since it
// takes kilobytes to plan a cell, and quadratic time to bind them.
const maxSpeltRows = 32

// A values has rows that the query spells out.
type values struct {
	columns []*column
	cells   [][]dialect.Expr // each column's rows
}

func (s *scope) values(q *syntax.Values) *table {
	cells := s.over(nil, "VALUES")
	op := &values{}
	t, allConstant := &table{op: op}, true
	for i := range q.Rows[0] {
		name := "col" + strconv.Itoa(i+1)
		var all value
		exprs := make([]dialect.Expr, len(q.Rows))
		for r, row := range q.Rows {
			v := cells.translate(row[i])
			all.include(v)
			if types := s.stored[q]; types != nil && types[i] != nil {
				v.Expr = s.store("value "+strconv.Itoa(i+1), v.Expr, types[i], row[i].Offset)
			}
			if exprs[r] = v.Expr; r == 0 {
				all.Type = v.Type
			}
			all.Type = s.cellType(all.Type, v.Type, i, row[i].Offset)
		}
		for r, e := range exprs {
			if !arrow.TypeEqual(e.Type, all.Type) {
				exprs[r] = must(s.w.Cast(e, all.Type, q.Rows[r][i].Offset))
			}
			allConstant = allConstant && exprs[r].IsConstant()
		}
		c := s.define(all)
		op.columns, op.cells = append(op.columns, c), append(op.cells, exprs)
		t.fields = append(t.fields, field{name: name, column: c})
	}
	s.checkWidth(len(t.fields), q.Start)
	if allConstant && len(q.Rows) > maxSpeltRows {
		t.op = s.lookedUp(op, q.Start)
	}
	return s.renamed(t, q.Columns, q.Start)
}

// lookedUp gives rows of constants by counting them, and looking each column up by that number.
func (s *planner) lookedUp(rows *values, at int) operator {
	number := s.newColumn(arrow.PrimitiveTypes.Int64)
	for i, c := range rows.columns {
		c.sql, c.reads = must(s.w.Lookup(rows.cells[i], number.value().Expr, at)).SQL, []*column{number}
	}
	return computed(&numbers{column: number, end: int64(len(rows.cells[0])), step: 1}, rows.columns...)
}

// cellType is commonType for VALUES, where Spark has older rules: text stays
// apart, and a float takes in any integer.
func (s *planner) cellType(a, b arrow.DataType, column, at int) arrow.DataType {
	for _, pair := range [][2]arrow.DataType{{a, b}, {b, a}} {
		switch this, other := pair[0].ID(), pair[1].ID(); {
		case this == arrow.FLOAT32 && arrow.IsInteger(other):
			return pair[0]
		case this == arrow.STRING && other != arrow.STRING && other != arrow.NULL:
			s.fail(at, "column %d of VALUES mixes %s and %s", column+1, expr.TypeName(a), expr.TypeName(b))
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
				out.expression(cells[row].SQL)
			}
			out.print(")")
		}
	})
	out.renaming(v.columns)
}
