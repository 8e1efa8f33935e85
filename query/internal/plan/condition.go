package plan

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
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

// A term is an operand of a test: a constant, or something of a column.
type term struct {
	*predicate
	dialect.Expr
}

func (t term) isConstant() bool { return t.constant != nil }

func (x *extractor) test(n *syntax.Node) *predicate {
	if n.Kind == syntax.Column {
		if t, ok := x.term(n); ok && t.Type.ID() == arrow.BOOL {
			return t.predicate
		}
		return nil
	}
	if n.Kind != syntax.Operator && (!isBuiltinCall(n) || n.Text != "startswith") {
		return nil
	}
	terms, test := make([]term, len(n.Args)), &predicate{kind: n.Kind, op: n.Text}
	for i, arg := range n.Args {
		var ok bool
		if terms[i], ok = x.term(arg); !ok {
			return nil
		}
		test.parts = append(test.parts, terms[i].predicate)
	}
	if n.Text == "=" && terms[0].column != nil && terms[1].column != nil {
		if equal := equality(terms[0].column, terms[1].column); equal != nil {
			return equal
		}
	}
	if !x.cannotFail(n, terms) {
		return nil
	}
	return test
}

func (x *extractor) cannotFail(n *syntax.Node, terms []term) bool {
	switch n.Text {
	case "is null":
		return true
	case "is true", "is false":
		return terms[0].Type.ID() == arrow.BOOL
	case "like", "startswith":
		return len(terms) == 2 && terms[0].Type.ID() == arrow.STRING && terms[1].Type.ID() == arrow.STRING && terms[1].isConstant()
	case "=", "<>", "<", "<=", ">", ">=", "<=>", "in":
		return x.comparable(terms, n.Offset)
	case "between":
		return x.comparable(terms[:2], n.Offset) && x.comparable([]term{terms[0], terms[2]}, n.Offset)
	}
	return false
}

// comparable reports whether no value of the terms fails to take their common type.
func (x *extractor) comparable(terms []term, at int) bool {
	termTypes := make([]arrow.DataType, len(terms))
	for i, t := range terms {
		termTypes[i] = t.Type
	}
	common := expr.CommonType(termTypes...)
	if common == nil || arrow.IsNested(common.ID()) {
		return false
	}
	for _, t := range terms {
		switch {
		case arrow.TypeEqual(t.Type, common), arrow.IsInteger(common.ID()) && arrow.IsInteger(t.Type.ID()):
		case t.isConstant():
			cast, err := x.w.Cast(t.Expr, common, at)
			if _, ok := cast.Constant(); !ok || err != nil {
				return false
			}
		case !widens(t.Type, common):
			return false
		}
	}
	return true
}

// widens reports whether an implicit cast succeeds for every value.
func widens(from, to arrow.DataType) bool {
	if wide, ok := to.(*arrow.Decimal128Type); ok && wide.Precision == 38 { // it may have been cut short
		narrow, ok := from.(*arrow.Decimal128Type)
		return wide.Precision-wide.Scale >= 20 && arrow.IsInteger(from.ID()) ||
			ok && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
	}
	return types.IsNumber(from) && types.IsNumber(to) || isDatetime(from) && isDatetime(to)
}

func isDatetime(t arrow.DataType) bool { return t.ID() == arrow.DATE32 || t.ID() == arrow.TIMESTAMP }

func (x *extractor) term(n *syntax.Node) (term, bool) {
	if e, ok := x.constant(n); ok {
		text, _ := e.Term().Value().(string)
		return term{&predicate{kind: syntax.Parameter, constant: e.Term()}, e}, e.Type.ID() != arrow.STRING || utf8.ValidString(text)
	}
	var function string
	var result arrow.DataType = arrow.FixedWidthTypes.Date32
	switch {
	case n.Kind == syntax.Column:
		return x.columnTerm(n)
	case isRank(n):
		var v value
		if attempt(func() { v = x.windowCall(n) }) != nil {
			return term{}, false
		}
		return term{columnOperand(v.reads[0]), v.Expr}, true
	case isBuiltinCall(n) && slices.Contains(textFunctions, n.Text):
		return x.textTerm(n)
	case len(n.Args) != 1:
		return term{}, false
	case n.Kind == syntax.Cast && n.Type.ID() == arrow.DATE32, isBuiltinCall(n) && (n.Text == "date" || n.Text == "to_date"):
		function = "date"
	case isBuiltinCall(n) && (n.Text == "year" || n.Text == "month" || n.Text == "day"):
		function, result = n.Text, arrow.PrimitiveTypes.Int32
	default:
		return term{}, false
	}
	of, ok := x.columnTerm(n.Args[0])
	if !ok || !isDatetime(of.Type) {
		return term{}, false
	}
	return term{&predicate{kind: syntax.Call, op: function, parts: []*predicate{of.predicate}}, dialect.Expr{Type: result}}, true
}

// textFunctions cannot fail, given a string and then constant ints.
var textFunctions = []string{"substring", "substr", "left", "right", "upper", "lower", "trim", "ltrim", "rtrim", "length"}

func (x *extractor) textTerm(n *syntax.Node) (term, bool) {
	call, args := &predicate{kind: syntax.Call, op: n.Text}, make([]dialect.Expr, len(n.Args))
	for i, arg := range n.Args {
		t, ok := x.term(arg)
		if !ok || i == 0 && t.Type.ID() != arrow.STRING || i > 0 && (!t.isConstant() || t.Type.ID() != arrow.INT32) {
			return term{}, false
		}
		call.parts, args[i] = append(call.parts, t.predicate), t.Expr
	}
	e, err := x.w.Call(n.Text, n.Offset, args...)
	return term{call, e}, err == nil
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
	return term{named, v.Expr}, true
}
