package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A subquery is one in an expression.
type subquery struct {
	op      operator
	columns []*column
	request request // for the rows that decide its value
	needed  bool
	// isScalar says that a second row is an error.
	isScalar bool
}

func (q *subquery) require() {
	if !q.needed {
		q.needed = true
		q.op.require()
		requireAll(q.columns)
	}
}

// subquery resolves (query), EXISTS (query) and IN (query).
func (s *scope) subquery(n *syntax.Node, r *resolver) value {
	captures := s.captures
	t := s.nested().query(n.Query)
	correlated := s.captures > captures
	sub := &subquery{op: t.op, columns: t.columns()}
	marker := s.marker + strconv.Itoa(len(s.subqueries)) + "_"
	s.subqueries, s.resolved[n] = append(s.subqueries, sub), sub
	e := dialect.Expr{Type: arrow.FixedWidthTypes.Boolean, From: sub, Expands: n.Query.End - n.Query.Start}
	switch n.Kind {
	case syntax.Exists:
		sub.columns, sub.request.limit = nil, 1
		e.SQL = "(EXISTS " + marker + ")"
	case syntax.InSubquery:
		if len(n.Args) != len(t.fields) {
			s.fail(n.Offset, "IN compares %s with a query of %s", count(len(n.Args), "value"), count(len(t.fields), "column"))
		}
		operands, types := make([]string, len(n.Args)), make([]arrow.DataType, len(n.Args))
		for i, arg := range n.Args {
			operand := must(s.w.Translate(arg, r))
			types[i] = s.commonType(operand.Type, sub.columns[i].typ, n.Offset, "IN")
			s.checkOrderable(types[i], "IN", n.Offset)
			operands[i] = must(s.w.Cast(operand, types[i], arg.Offset)).SQL
			e.Expands += operand.Expanded()
		}
		t = s.widen(t, types, n.Offset)
		sub.op, sub.columns = t.op, t.columns()
		e.SQL = "((" + strings.Join(operands, ", ") + ") IN " + marker + ")"
		if correlated && len(operands) > 1 { // which DuckDB's IN does not take
			s.matchRows(sub, operands)
			e.SQL = "(" + marker + ")"
		}
		if at := s.senses[n]; !at.filters && (len(n.Args) > 1 || !isNullLiteral(n.Args[0])) {
			e.SQL = "coalesce(" + e.SQL + ", " + strconv.FormatBool(at.negated) + ")"
		}
	default:
		if len(t.fields) != 1 {
			s.fail(n.Offset, "a subquery that stands for a value must have one column, not %d", len(t.fields))
		}
		sub.request.limit, sub.isScalar = 2, true
		e.SQL, e.Type = "("+marker+")", sub.columns[0].typ
	}
	return value{Expr: e, uses: uses{subqueries: []*subquery{sub}}}
}

// A sense is how a predicate is used. Spark answers IN (query) with a join, after
// moving each NOT down to it, so that where the standard has NULL, both IN and
// NOT IN are false. Only a literal NULL on the left gives NULL.
type sense struct {
	negated bool
	filters bool // it is part of a condition, to which NULL is as good as false
}

// passSense hands a node's sense down to the predicates that a NOT would reach.
func (s *planner) passSense(n *syntax.Node) {
	at := s.senses[n]
	switch n.Text {
	case "and", "or":
	case "not":
		at.negated = !at.negated
	case "=", "<>":
		literal := slices.IndexFunc(n.Args, func(arg *syntax.Node) bool { return arg.Kind == syntax.Boolean })
		if literal < 0 {
			return
		}
		keeps := (n.Text == "=") == (n.Args[literal].Text == "true")
		at.negated = at.negated == keeps
	default:
		return
	}
	for _, arg := range n.Args {
		s.senses[arg] = at
	}
}

func isNullLiteral(n *syntax.Node) bool {
	return n.Kind == syntax.Null || n.Kind == syntax.Cast && isNullLiteral(n.Args[0])
}

// matchRows turns a subquery into one whose value is that of IN: TRUE if a row
// equals the operands, else NULL if one might, else FALSE.
func (s *scope) matchRows(sub *subquery, operands []string) {
	boolean := arrow.FixedWidthTypes.Boolean
	tests := make([]string, len(operands))
	for i, operand := range operands {
		tests[i] = operand + " = " + sub.columns[i].name()
	}
	equal := s.derive(dialect.Expr{SQL: "(" + strings.Join(tests, " AND ") + ")", Type: boolean}, sub.columns...)
	sql := "CASE WHEN bool_or(" + equal.name() + ") THEN true WHEN count(" + equal.name() + ") = count(*) THEN false END"
	sub.columns = []*column{s.derive(dialect.Expr{SQL: sql, Type: boolean}, equal)}
	sub.op = &aggregate{input: computed(sub.op, equal), results: sub.columns}
}
