package plan

import (
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A scope is what the expressions of one clause can see.
type scope struct {
	*planner
	// outer is the scope in which this query is a subquery, or nil.
	outer *scope
	with  *cte // the innermost CTE in sight

	clause string // for messages
	input  *table
	// block is the SELECT that the clause belongs to, or nil.
	block *block
	// grouping is set if the clause sees groups instead of the input's rows.
	grouping *grouping
	// aliases are items of the SELECT list. They yield to the input's columns
	// unless aliasesFirst.
	aliases      fieldIndex
	aliasesFirst bool
	windows      bool // whether window functions are allowed

	// applied has the parts of the clause's condition that scans have taken over.
	applied map[*syntax.Node]*predicate

	shapes map[*syntax.Node]shape
	// captures counts the names in its subqueries that mean its columns, or ones further out.
	captures int
}

// over gives the scope of a clause of the same query that sees only a table's rows.
func (s *scope) over(input *table, clause string) *scope {
	return &scope{planner: s.planner, outer: s.outer, with: s.with, block: s.block, clause: clause, input: input}
}

// nested gives the scope of a subquery, which may name this scope's columns.
func (s *scope) nested() *scope { return &scope{planner: s.planner, outer: s, with: s.with} }

func (s *scope) translate(n *syntax.Node) value { return s.collect(n, s.w.Translate) }

// collect has the dialect translate a node, and notes what that uses.
func (s *scope) collect(n *syntax.Node, translate func(*syntax.Node, dialect.Scope) (dialect.Expr, error)) value {
	r := &resolver{scope: s}
	e, err := translate(n, r)
	if err != nil && r.err != nil {
		err = r.err // with its chain intact
	}
	r.seen.Expr = must(e, err)
	s.spend(len(e.SQL)/bytesPerStep, n.Offset)
	return r.seen
}

// A resolver answers the dialect's questions about one expression.
type resolver struct {
	*scope
	seen value
	err  error
}

func (r *resolver) Resolve(n *syntax.Node) (e dialect.Expr, ok bool, err error) {
	var v value
	if r.err = attempt(func() { v, ok = r.resolve(n, r) }); r.err != nil {
		return e, false, r.err
	}
	r.seen.include(v)
	return v.Expr, ok, nil
}

// resolve gives a node's value if the query, and not the dialect, decides it.
func (s *scope) resolve(n *syntax.Node, r *resolver) (value, bool) {
	s.spend(1, n.Offset)
	if _, starred := s.starred[n]; !starred {
		s.hold(n.Offset)
	}
	if s.applied[n] != nil {
		return value{Expr: dialect.Met}, true
	}
	if s.grouping != nil && n.Kind != syntax.Column {
		if key := s.grouping.byShape[s.shapeOf(n)]; key != nil && !s.grouping.constants[key] {
			return key.value(), true
		}
	}
	switch n.Kind {
	case syntax.Column:
		return s.column(n)
	case syntax.Star:
		s.fail(n.Offset, "* stands only in a SELECT list or among a function's arguments")
	case syntax.Subquery, syntax.Exists, syntax.InSubquery:
		return s.subquery(n, r), true
	case syntax.Call:
		return s.call(n, r)
	case syntax.Operator:
		s.passSense(n)
	}
	return value{}, false
}

// column resolves a name: in this query, and then in each one around it.
func (s *scope) column(n *syntax.Node) (value, bool) {
	if s.aliasesFirst {
		if alias, ok := s.alias(n); ok {
			return s.read(alias, n), true
		}
	}
	own, isOwn := s.inputColumn(n)
	if isOwn {
		if v, ok := s.visible(own, n); ok {
			return v, true
		}
	}
	// In HAVING, an alias may have the name of a column that is not grouped.
	if !isOwn || s.clause == "HAVING" || s.clause == "QUALIFY" {
		if alias, ok := s.alias(n); ok {
			return s.read(alias, n), true
		}
	}
	if isOwn {
		s.failUngrouped(n)
	}
	for o := s.outer; o != nil; o = o.outer {
		o.captures++
		if found, ok := s.findIn(o.input, n); ok {
			v, ok := o.visible(found, n)
			if !ok {
				o.failUngrouped(n)
			}
			v.local, v.outer = false, true
			return v, true
		}
	}
	if len(n.Path) > 1 || !dialect.IsNiladic(fold(n.Path[0])) {
		s.fail(n.Offset, "there is no column %s%s", quote(n.Path...), s.candidates())
	}
	return value{}, false
}

// inputColumn finds a name, or what a star stood for, in the scope's input.
func (s *scope) inputColumn(n *syntax.Node) (reference, bool) {
	if found, ok := s.starred[n]; ok {
		return found, true
	}
	return s.findIn(s.input, n)
}

func (s *scope) alias(n *syntax.Node) (reference, bool) {
	if _, ok := s.starred[n]; ok {
		return reference{}, false
	}
	return s.find(s.aliases, n, 0)
}

// visible reads a column of the input, unless grouping has hidden it.
func (s *scope) visible(found reference, n *syntax.Node) (value, bool) {
	if s.grouping == nil || s.block.generated[found.column] {
		return s.read(found, n), true
	}
	for k := len(found.path); k >= 0; k-- {
		if key := s.grouping.byShape[s.block.pathShape(found.field, found.path[:k])]; key != nil {
			return s.read(reference{field{column: key}, found.path[k:]}, n), true
		}
	}
	return value{}, false
}

func (s *scope) failUngrouped(n *syntax.Node) {
	if len(s.grouping.op.keys) == 0 {
		s.fail(n.Offset, "%s must be inside an aggregate function, or the query needs a GROUP BY", quote(n.Path...))
	}
	s.fail(n.Offset, "%s must be in GROUP BY or inside an aggregate function, such as any_value", quote(n.Path...))
}

func (s *planner) read(found reference, n *syntax.Node) (v value) {
	if v = found.column.value(); found.item != 0 {
		v.From = found.item
	}
	for _, name := range found.path {
		v.Expr = must(s.w.Field(v.Expr, name, n.Offset))
	}
	return v
}

// candidates ends the message about an unknown column.
func (s *scope) candidates() string {
	const most = 12
	if s.input == nil || len(s.input.fields) == 0 {
		return ""
	}
	fields := s.input.fields
	var names []string
	for _, f := range fields[:min(len(fields), most)] {
		path := f.fullName()
		if fields[0].item == fields[len(fields)-1].item {
			path = []string{f.name}
		}
		names = append(names, quote(path[max(len(path)-2, 0):]...))
	}
	if len(fields) > most {
		names = append(names, "…")
	}
	return "; the columns are " + strings.Join(names, ", ")
}
