package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
)

// DuckDB's C API tells a scan nothing of the joins above it. So each a = b also gives the
// tests "a is among the stored values of b" and its reverse. They move down the tree like
// other predicates, and at a scan they become its links.

// among gives the test that a column has one of the values of another, or nil.
func among(c, keys *column) *predicate {
	if c == nil || keys == nil || !linkable(c, keys) {
		return nil
	}
	return &predicate{kind: syntax.Operator, op: "in", parts: []*predicate{columnOperand(c)}, keys: keys}
}

// linkable reports whether two columns are equal only where their int64 or string values are.
func linkable(a, b *column) bool {
	switch id := a.typ.ID(); {
	case a.scan != nil && a.scan == b.scan || a.chars+b.chars > 0:
		return false
	case id == arrow.STRING || id == arrow.DATE32 || id == arrow.TIMESTAMP:
		return arrow.TypeEqual(a.typ, b.typ)
	}
	return arrow.IsSignedInteger(a.typ.ID()) && arrow.IsSignedInteger(b.typ.ID())
}

// linked gives the tests of keys that hold wherever n is TRUE.
func (x *extractor) linked(n *syntax.Node) *predicate {
	var tests []*predicate
	switch sub := x.resolved[n]; {
	case n.Kind == syntax.Operator && n.Text == "=":
		for i, arg := range n.Args {
			if c, outer := x.namedColumn(arg); !outer {
				tests = append(tests, among(c, x.valuesOf(n.Args[1-i])))
			}
		}
	case sub == nil:
	case n.Kind == syntax.Exists:
		for _, test := range testsOf(sub.op) {
			if test.keys != nil && x.input != nil && slices.Contains(x.input.columns(), test.keys) {
				tests = append(tests, among(test.keys, test.parts[0].column))
			}
		}
	case n.Kind == syntax.InSubquery && len(n.Args) == len(sub.columns):
		for i, arg := range n.Args {
			c, outer := x.namedColumn(arg)
			if !outer {
				tests = append(tests, among(c, sub.columns[i]))
			}
			sub.request = sub.request.and(condition{implied: among(sub.columns[i], c)})
		}
	}
	return connect("and", tests)
}

// namedColumn gives the column that a node merely names, or nil, and whether it is an outer query's.
func (x *extractor) namedColumn(n *syntax.Node) (_ *column, outer bool) {
	var v value
	if n.Kind != syntax.Column || attempt(func() { v, _ = x.column(n) }) != nil {
		return nil, false
	}
	return v.named(), v.outer
}

// valuesOf gives a column that has every value of a node but NULL, or nil.
func (x *extractor) valuesOf(n *syntax.Node) *column {
	if sub := x.resolved[n]; sub != nil && n.Kind == syntax.Subquery {
		return sub.columns[0]
	}
	c, _ := x.namedColumn(n)
	return c
}

// testsOf gives tests that some row must pass if a subquery is to have any.
func testsOf(op operator) []*predicate {
	switch op := op.(type) {
	case *filter:
		return op.condition.implied.conjuncts()
	case *compute:
		return testsOf(op.input)
	case *sort:
		return testsOf(op.input)
	}
	return nil
}

// unlinked gives what a predicate implies without its tests of keys.
func (p *predicate) unlinked() *predicate {
	switch {
	case p == nil || p.keys != nil:
		return nil
	case !p.connects():
		return p
	}
	parts := make([]*predicate, len(p.parts))
	for i, part := range p.parts {
		parts[i] = part.unlinked()
	}
	if slices.Equal(parts, p.parts) {
		return p
	}
	return connect(p.op, parts)
}

// links gives those that a predicate on the scan's columns implies.
func (s *scan) links(p *predicate) (links []Link) {
	for _, test := range p.conjuncts() {
		if test.connects() {
			links = append(links, s.eitherLinks(test.parts)...)
		}
		keys := test.keys.stored()
		if keys == nil || keys.scan == s || !keys.needed || !keys.scan.used {
			continue
		}
		key := Key{keys.scan.index, slices.Index(neededOf(keys.scan.columns), keys)}
		column := slices.Index(s.columns, test.parts[0].column)
		same := slices.IndexFunc(links, func(l Link) bool { return l.Column == column && len(l.Readers) == 1 })
		if same < 0 {
			links = append(links, Link{column, [][]Key{{key}}})
		} else if all := &links[same].Readers[0]; !slices.Contains(*all, key) {
			*all = append(*all, key)
		}
	}
	return links
}

// eitherLinks gives a link for each column that all the branches of an OR have one for.
func (s *scan) eitherLinks(branches []*predicate) []Link {
	links := s.links(branches[0])
	for _, branch := range branches[1:] {
		var shared []Link
		others := s.links(branch)
		for _, l := range links {
			if i := slices.IndexFunc(others, func(other Link) bool { return other.Column == l.Column }); i >= 0 {
				for _, keys := range others[i].Readers {
					if !slices.ContainsFunc(l.Readers, func(known []Key) bool { return slices.Equal(known, keys) }) {
						l.Readers = append(l.Readers, keys)
					}
				}
				shared = append(shared, l)
			}
		}
		links = shared
	}
	return links
}
