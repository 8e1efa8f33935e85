package plan

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
)

// A predicate is a test that cannot fail, or an AND or OR of predicates. Nil holds for
// every row. The operands of a test have the same form.
type predicate struct {
	// kind, op and to are as the Kind, Text and Type of a syntax.Node.
	kind  syntax.Kind
	op    string
	to    arrow.DataType
	parts []*predicate
	// A leaf has one of these.
	column   *column
	constant *expr.Term
	// equates says that the test is = between two columns of one type.
	equates bool
	// keys is set for an IN whose items are not known yet: see among.
	keys *column
}

func columnOperand(c *column) *predicate { return &predicate{kind: syntax.Column, column: c} }

func (p *predicate) connects() bool {
	return p.kind == syntax.Operator && (p.op == "and" || p.op == "or")
}

// conjuncts gives the parts of an AND, or else the predicate alone, in a slice of their own.
func (p *predicate) conjuncts() []*predicate {
	switch {
	case p == nil:
		return nil
	case p.op == "and" && p.connects():
		return slices.Clone(p.parts)
	}
	return []*predicate{p}
}

// all reports whether a predicate and everything in it pass a test. It stops at the first that does not.
func (p *predicate) all(test func(*predicate) bool) bool {
	return p == nil || test(p) && !slices.ContainsFunc(p.parts, func(part *predicate) bool { return !part.all(test) })
}

func (p *predicate) fits(nodes int) bool {
	return p.all(func(*predicate) bool { nodes--; return nodes >= 0 })
}

// soleScan gives the scan that all of a predicate's columns come straight from, or nil.
func (p *predicate) soleScan() (sole *scan) {
	if p.all(func(part *predicate) bool {
		if part.column != nil {
			sole = cmp.Or(sole, part.column.scan)
		}
		return part.keys == nil && (part.column == nil || sole != nil && part.column.scan == sole)
	}) {
		return sole
	}
	return nil
}

// rejectsNull reports whether a test fails where some of the columns are NULL.
func (p *predicate) rejectsNull(columns idRange) bool {
	operands := []*predicate{p}
	switch p.op {
	case "=", "<>", "<", "<=", ">", ">=":
		operands = p.parts
	case "in", "between", "like":
		operands = p.parts[:1]
	}
	return (p.kind == syntax.Operator || p.kind == syntax.Column) &&
		slices.ContainsFunc(operands, func(operand *predicate) bool { return operand.column != nil && columns.has(operand.column) })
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

// withColumnTests puts before each OR of several columns what it implies of each string alone. A scan
// tests those on dictionaries, and spells out the strings of the rows that are left.
func withColumnTests(p *predicate) *predicate {
	var tests []*predicate
	for _, test := range p.conjuncts() {
		var columns []*column
		if test.connects() && test.fits(maxSharedNodes) {
			test.all(func(part *predicate) bool {
				if part.column != nil && !slices.Contains(columns, part.column) {
					columns = append(columns, part.column)
				}
				return true
			})
		}
		for _, c := range columns {
			if len(columns) > 1 && c.typ.ID() == arrow.STRING {
				alone, _ := test.restate(map[*column]*column{c: c}, nil)
				tests = append(tests, alone)
			}
		}
		tests = append(tests, test)
	}
	return connect("and", tests)
}

// A Filter is a predicate on the columns of one scan, as a tree that the scan binds. It
// goes by their names, since a view may know a table's columns in another order.
type Filter struct {
	*expr.Tree
	predicate *predicate
	columns   []*column
	constants []any // each an *expr.Term, for a ? of the tree
	sets      []expr.Set
}

func newFilter(p *predicate, columns []*column) *Filter {
	f := &Filter{predicate: p, columns: columns}
	f.Tree, f.constants = p.tree(func(c *column) string { return c.origin.Column })
	return f
}

func (p *predicate) tree(nameOf func(*column) string) (_ *expr.Tree, constants []any) {
	var grow func(*predicate) *syntax.Node
	grow = func(p *predicate) *syntax.Node {
		n := &syntax.Node{Kind: p.kind, Text: p.op, Type: p.to}
		if p.column != nil {
			n.Path = []string{nameOf(p.column)}
		} else if p.constant != nil {
			n.Count, constants = int64(len(constants)), append(constants, p.constant)
		}
		for _, part := range p.parts {
			n.Args = append(n.Args, grow(part))
		}
		return n
	}
	root := grow(p)
	return must(expr.NewBinder("", &expr.Options{Args: constants})).Tree(root), constants
}

// bind gives a predicate as a scan would compute it, or nil if none could.
func (p *predicate) bind() *expr.Expr {
	var fields []arrow.Field
	tree, _ := p.tree(func(c *column) string {
		if !slices.ContainsFunc(fields, func(f arrow.Field) bool { return f.Name == c.name() }) {
			fields = append(fields, types.WithCharLength(arrow.Field{Name: c.name(), Type: c.typ}, c.chars))
		}
		return c.name()
	})
	bound, _ := tree.Bind(expr.Input{Schema: arrow.NewSchema(fields, nil)})
	return bound
}

// isLeakproof reports whether a predicate may be shown rows that its author must not see.
func (p *predicate) isLeakproof() bool {
	bound := p.bind()
	return bound != nil && bound.Infallible()
}

// Columns names those that the filter tests, some perhaps twice. The filter may be nil.
func (f *Filter) Columns() (names []string) {
	if f != nil {
		f.Node.Walk(func(n *syntax.Node) { names = append(names, n.Path...) })
	}
	return names
}

// Among gives a filter that also wants the columns of some sets to have one of their values.
// Only the scans of a relation that Filters can take it. The filter may be nil.
func (f *Filter) Among(sets []expr.Set) *Filter {
	if f == nil {
		f = newFilter(&predicate{kind: syntax.Boolean, op: "true"}, nil)
	}
	return &Filter{Tree: f.Tree, sets: sets}
}

// Bind binds the filter to a scan's columns.
func (f *Filter) Bind(inputs ...expr.Input) (*expr.Expr, error) {
	return f.BindAmong(f.sets, inputs...)
}

// filtered applies to a view's query the filter that another plan has for its scan of the
// view, whose columns have the names. exact is false if they cannot take it.
func (s *scope) filtered(t *table, names []string, f *Filter) (_ operator, exact bool) {
	leaves, sources := &filterScope{w: s.w, constants: f.constants, columns: map[string]*column{}}, map[*column]*column{}
	for i, c := range t.columns() {
		leaves.columns[fold(names[i])] = c
	}
	for _, c := range f.columns {
		sources[c] = leaves.columns[fold(c.origin.Column)]
	}
	implied, exact := f.predicate.restate(sources, nil)
	if !exact {
		return t.op, false
	}
	test := must(s.w.Condition(f.Node, leaves))
	return &filter{t.op, condition{value{Expr: test, uses: leaves.uses}, implied, true}}, true
}

// A filterScope gives the leaves of a Filter their meaning in another query.
type filterScope struct {
	w         *dialect.Writer
	constants []any
	columns   map[string]*column
	uses
}

func (s *filterScope) Resolve(n *syntax.Node) (e dialect.Expr, ok bool, err error) {
	switch n.Kind {
	case syntax.Column:
		c := s.columns[fold(n.Path[0])]
		s.reads = append(s.reads, c)
		return c.value().Expr, true, nil
	case syntax.Parameter:
		e, err = s.w.Constant(s.constants[n.Count].(*expr.Term))
		return e, true, err
	}
	return e, false, nil
}
