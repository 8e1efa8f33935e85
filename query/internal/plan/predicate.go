package plan

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A predicate is a test that cannot fail, or an AND or OR of predicates. Nil holds for
// every row. The operands of a test have the same form.
type predicate struct {
	// kind and op are as in a syntax.Node.
	kind  syntax.Kind
	op    string
	parts []*predicate
	// A leaf has one of these.
	column   *column
	constant *expr.Term
	// equates says that the test is = between two columns of one type.
	equates bool
}

func columnOperand(c *column) *predicate { return &predicate{kind: syntax.Column, column: c} }

func (p *predicate) connects() bool {
	return p.kind == syntax.Operator && (p.op == "and" || p.op == "or")
}

// equality gives the test a = b, or nil if one of them would need a cast or padding.
func equality(a, b *column) *predicate {
	if !arrow.TypeEqual(a.typ, b.typ) || arrow.IsNested(a.typ.ID()) || a.chars+b.chars > 0 {
		return nil
	}
	return &predicate{kind: syntax.Operator, op: "=", parts: []*predicate{columnOperand(a), columnOperand(b)}, equates: true}
}

func connect(op string, parts []*predicate) *predicate {
	joined := &predicate{kind: syntax.Operator, op: op}
	for _, part := range parts {
		switch {
		case part == nil && op == "or":
			return nil
		case part == nil:
		case part.connects() && part.op == op:
			joined.parts = append(joined.parts, part.parts...)
		default:
			joined.parts = append(joined.parts, part)
		}
	}
	switch len(joined.parts) {
	case 0:
		return nil
	case 1:
		return joined.parts[0]
	}
	return joined
}

// restate gives what a predicate implies of some of its columns, under their
// new names, and whether that is all of it. Others count as those that they equal.
func (p *predicate) restate(sources, equals map[*column]*column) (_ *predicate, exact bool) {
	if c := p.column; c != nil {
		source := cmp.Or(sources[c], equals[c])
		if source == nil || source.chars != c.chars { // the same test would mean another thing there
			return nil, false
		}
		return columnOperand(source), sources[c] != nil
	} else if len(p.parts) == 0 {
		return p, true
	} else if p.equates {
		equals = nil
	}
	restated, exact := *p, true
	restated.parts = make([]*predicate, len(p.parts))
	for i, part := range p.parts {
		var same bool
		if restated.parts[i], same = part.restate(sources, equals); restated.parts[i] == nil && !p.connects() {
			return nil, false
		}
		exact = exact && same
	}
	if p.connects() {
		return connect(p.op, restated.parts), exact
	}
	return &restated, exact
}

// A Filter is a predicate on the columns of one scan. As a seam.Expression it is bound
// already, so it fits only the columns of the scan's relation.
type Filter struct {
	*expr.Expr
	tree *syntax.Node
	// A column's node has its index as Count, and a constant's is a ? for one of args.
	args      []any
	predicate *predicate
	columns   []*column
}

// Bind implements seam.Expression.
func (f *Filter) Bind(...expr.Input) (*expr.Expr, error) { return f.Expr, nil }

// newFilter gives nil for a predicate that a scan cannot take: it is huge, or a view, say,
// has two columns of one name.
func newFilter(p *predicate, columns []*column, schema *arrow.Schema) *Filter {
	f, nodes := &Filter{predicate: p, columns: columns}, 0
	var grow func(*predicate) *syntax.Node
	grow = func(p *predicate) *syntax.Node {
		n := &syntax.Node{Kind: p.kind, Text: p.op}
		if p.column != nil {
			n.Path, n.Count = []string{p.column.origin.Column}, int64(slices.Index(columns, p.column))
		} else if p.constant != nil {
			n.Count, f.args = int64(len(f.args)), append(f.args, p.constant)
		}
		for _, part := range p.parts {
			if nodes++; nodes <= maxPushedNodes {
				n.Args = append(n.Args, grow(part))
			}
		}
		return n
	}
	if f.tree = grow(p); nodes > maxPushedNodes {
		return nil
	}
	binder, err := expr.NewBinder("", &expr.Options{Args: f.args})
	if err == nil {
		f.Expr, err = binder.Tree(f.tree).Bind(expr.Input{Schema: schema})
	}
	if err != nil {
		return nil
	}
	return f
}

// filtered applies to a view's query the filter that another plan has for its scan of
// the view. exact is false if the query's columns cannot take it.
func (s *scope) filtered(t *table, f *Filter) (_ operator, exact bool) {
	to := t.columns()
	implied, exact := f.predicate.restate(pairs(f.columns, to), nil)
	if !exact {
		return t.op, false
	}
	leaves := &filterScope{w: s.w, args: f.args, columns: to}
	test := must(s.w.Condition(f.tree, leaves))
	return &filter{t.op, condition{value{Expr: test, uses: leaves.uses}, implied, true}}, true
}

// A filterScope gives the leaves of a Filter their meaning in another query.
type filterScope struct {
	w       *dialect.Writer
	args    []any
	columns []*column
	uses
}

func (s *filterScope) Resolve(n *syntax.Node) (e dialect.Expr, ok bool, err error) {
	switch n.Kind {
	case syntax.Column:
		s.reads = append(s.reads, s.columns[n.Count])
		return s.columns[n.Count].value().Expr, true, nil
	case syntax.Parameter:
		e, err = s.w.Constant(s.args[n.Count].(*expr.Term))
		return e, true, err
	}
	return e, false, nil
}
