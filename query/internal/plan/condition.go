package plan

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A condition is that of a WHERE, ON, HAVING or QUALIFY.
type condition struct {
	// The value has no SQL if scans have taken over all of it.
	value
	// implied holds for every row that passes. If exact, it holds for no other.
	implied *predicate
	exact   bool
}

// condition resolves one that drops the rows of some operators which fail it.
func (s *scope) condition(n *syntax.Node, of ...operator) (c condition) {
	s.senses[n] = sense{filters: true}
	if allApplied := s.handToScans(n, of); !allApplied {
		c.value = s.collect(n, s.w.Condition)
	}
	for _, part := range c.Conjuncts() {
		if items := part.Items(); part.Fallible() && len(items) == 1 && of != nil {
			s.markFallible(items[0], n.Offset)
		}
	}
	x := &extractor{scope: s, exact: true}
	c.implied = x.predicate(n, false)
	c.exact = x.exact
	return c
}

func (s *scope) markFallible(item any, at int) {
	s.spend(len(s.input.fields)/16, at)
	for _, f := range s.input.fields {
		if f.item != item {
			continue
		}
		if stored := f.column.stored(); stored != nil {
			stored.scan.fallible = true
		}
	}
}

// handToScans leaves to a scan each conjunct that it can test alone. DuckDB then needs
// neither the test nor its columns, and does not count its selectivity a second time.
func (s *scope) handToScans(n *syntax.Node, of []operator) (all bool) {
	scans := map[*scan]bool{}
	for _, op := range of {
		filteringScans(op, scans)
	}
	if s.spend(len(scans)/16, n.Offset); len(scans) == 0 {
		return false
	}
	x, applied := &extractor{scope: s}, map[*syntax.Node]*predicate{}
	all = true
	s.walk(n, func(n *syntax.Node) bool {
		if n.Kind == syntax.Operator && n.Text == "and" {
			return true
		}
		var p *predicate
		if x.exact = true; attempt(func() { p = x.predicate(n, false) }) != nil || !x.exact || !scans[p.soleScan()] || !s.isValid(n) {
			all = false
			return false
		}
		scan := p.soleScan()
		scan.applied, applied[n] = append(scan.applied, p.conjuncts()...), p
		return false
	})
	s.applied = applied
	return all
}

// isValid translates a node that holds no subquery, only to see whether it can be.
func (s *scope) isValid(n *syntax.Node) bool {
	return !s.contains(n, func(n *syntax.Node) bool { return n.Query != nil }) && attempt(func() { s.collect(n, s.w.Condition) }) == nil
}

// An extractor finds the part of a valid condition that a scan can apply. A
// scan sees rows that the condition never would, so nothing in it may fail.
type extractor struct {
	*scope
	tests int
	exact bool
}

// predicate gives one that holds wherever n is TRUE or, if negated, FALSE.
func (x *extractor) predicate(n *syntax.Node, negated bool) *predicate {
	switch {
	case x.applied[n] != nil && !negated:
		return x.applied[n]
	case n.Kind == syntax.Operator && n.Text == "not":
		return x.predicate(n.Args[0], !negated)
	case n.Kind == syntax.Operator && (n.Text == "and" || n.Text == "or"):
		parts := make([]*predicate, len(n.Args))
		for i, arg := range n.Args {
			parts[i] = x.predicate(arg, negated)
		}
		if (n.Text == "and") != negated {
			return connect("and", parts)
		}
		return connect("or", parts)
	case n.Kind == syntax.Case && n.Text != "subject":
		if branch := x.decidedBranch(n); branch != nil {
			return x.predicate(branch, negated)
		}
	}
	if x.tests++; x.tests <= maxPushedTests {
		if e, ok := x.constant(n); ok && (e.Type.ID() == arrow.BOOL || e.Type.ID() == arrow.NULL) {
			if truth, _ := e.Constant(); truth == !negated {
				return nil
			}
			return &predicate{kind: syntax.Boolean, op: "false"}
		}
		test := x.test(n)
		if x.exact = x.exact && test != nil; !negated {
			return connect("and", []*predicate{test, x.linked(n)})
		} else if test != nil {
			return &predicate{kind: syntax.Operator, op: "not", parts: []*predicate{test}}
		}
	}
	x.exact = false
	return nil
}

// decidedBranch gives the branch of a CASE that constants choose, or nil. Views
// that filter rows by the reader's groups are written so.
func (x *extractor) decidedBranch(n *syntax.Node) *syntax.Node {
	args := n.Args
	for ; len(args) > 1; args = args[2:] {
		when, ok := x.constant(args[0])
		if !ok || when.Type.ID() != arrow.BOOL {
			return nil
		}
		if truth, _ := when.Constant(); truth == true {
			return args[1]
		}
	}
	return args[0]
}

func (x *extractor) constant(n *syntax.Node) (dialect.Expr, bool) {
	// A column may be called current_date.
	if x.contains(n, func(n *syntax.Node) bool { return n.Kind == syntax.Column && x.isName(n) }) {
		return dialect.Expr{}, false
	}
	x.hold(n.Offset)
	e, ok := x.w.Fold(n, constantScope{})
	return e, ok && !arrow.IsNested(e.Type.ID())
}

// isName reports whether a Column node means anything but a function without arguments.
func (x *extractor) isName(n *syntax.Node) (found bool) {
	return attempt(func() { _, found = x.column(n) }) != nil || found
}

// A term is a test or an operand of one: a constant, a column, or something of those.
type term struct {
	*predicate
	// typ is known only for a constant, a column and a field.
	typ arrow.DataType
}

// test gives nil for a condition that a scan cannot compute, or that may fail.
func (x *extractor) test(n *syntax.Node) *predicate {
	t, ok := x.term(n, maxPushedDepth)
	if !ok {
		return nil
	}
	if t.kind == syntax.Operator && t.op == "=" && t.parts[0].column != nil && t.parts[1].column != nil {
		if equal := equality(t.parts[0].column, t.parts[1].column); equal != nil {
			return equal
		}
	}
	bound := t.bind()
	if bound == nil || bound.Type().ID() != arrow.BOOL || !bound.Infallible() && !t.comparesDatetimes() {
		return nil
	}
	return t.predicate
}

// comparesDatetimes lets a date be compared with a timestamp, which fails only for a date that is
// hundreds of millennia away. That is no risk to a query, but what guards hidden rows asks again.
func (p *predicate) comparesDatetimes() bool {
	return isComparison(p.kind, p.op) && !slices.ContainsFunc(p.parts, func(part *predicate) bool {
		operand := part.bind()
		return operand == nil || !operand.Infallible() || !isDatetime(operand.Type())
	})
}

func isDatetime(t arrow.DataType) bool { return t.ID() == arrow.DATE32 || t.ID() == arrow.TIMESTAMP }

func isComparison(kind syntax.Kind, op string) bool {
	return kind == syntax.Operator && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">=", "<=>", "in", "between"}, op)
}

func (x *extractor) term(n *syntax.Node, depth int) (term, bool) {
	if e, ok := x.constant(n); ok {
		text, _ := e.Term().Value().(string)
		return term{&predicate{kind: syntax.Parameter, constant: e.Term()}, e.Type}, e.Type.ID() != arrow.STRING || utf8.ValidString(text)
	}
	switch {
	case n.Kind == syntax.Column:
		return x.columnTerm(n)
	case isRank(n):
		var v value
		if attempt(func() { v = x.windowCall(n) }) != nil {
			return term{}, false
		}
		return term{columnOperand(v.reads[0]), v.Type}, true
	case depth == 0, n.Kind == syntax.Operator && (n.Text == "and" || n.Text == "or"): // which would be taken apart
		return term{}, false
	case n.Kind != syntax.Operator && n.Kind != syntax.Cast && (!isBuiltinCall(n) || isAggregate(n) || isWindow(n)):
		return term{}, false
	}
	whole := &predicate{kind: n.Kind, op: n.Text, to: n.Type}
	for _, arg := range n.Args {
		t, ok := x.term(arg, depth-1)
		if !ok {
			return term{}, false
		}
		// A test moves among rows that are equal, so it must not tell 0.0 from -0.0.
		if t.typ != nil && t.constant == nil && (arrow.IsFloating(t.typ.ID()) || arrow.IsNested(t.typ.ID())) && n.Text != "is null" &&
			(!isComparison(n.Kind, n.Text) || arrow.IsNested(t.typ.ID())) {
			return term{}, false
		}
		whole.parts = append(whole.parts, t.predicate)
	}
	return term{predicate: whole}, true
}

// columnTerm takes a column of the condition's own query, or a member of a struct in one.
func (x *extractor) columnTerm(n *syntax.Node) (t term, ok bool) {
	var v value
	if n.Kind != syntax.Column || attempt(func() { v, ok = x.column(n) }) != nil || !ok || v.outer || len(v.reads) != 1 {
		return term{}, false
	}
	c := v.reads[0]
	named := columnOperand(c)
	if v.plain() == nil {
		found, ok := x.inputColumn(n)
		if !ok || found.column != c || x.grouping != nil {
			return term{}, false
		}
		parent := c.value().Expr
		for _, name := range found.path {
			if parent.Type.ID() != arrow.STRUCT {
				return term{}, false
			}
			parent, named = must(x.w.Field(parent, name, n.Offset)), &predicate{kind: syntax.Field, op: name, parts: []*predicate{named}}
		}
	}
	return term{named, v.Type}, true
}
