package plan

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
)

// Predicates are only hints, so any of them may be left behind. These keep a
// huge condition from being copied to every scan.
const (
	maxPushedTests = 256
	maxPushedBytes = 256 << 10
)

// A request tells an operator that its reader keeps only rows that pass all the
// predicates, and of those wants at most limit, if that is above zero.
type request struct {
	predicates []*predicate
	limit      int64
}

// pushDown hands predicates and limits to the scans of a query and of all its parts.
func (p *planner) pushDown(root operator) {
	root.push(request{})
	for _, sub := range p.subqueries {
		sub.op.push(request{limit: sub.limit})
	}
	for _, c := range p.ctes {
		if c.isShared() {
			c.body.op.push(request{})
		}
		if c.step != nil {
			c.step.op.push(request{})
		}
	}
}

func (r request) unlimited() request { return request{predicates: r.predicates} }

// and adds a condition that rows pass before the request sees them. It goes
// first, as it does in the query.
func (r request) and(c condition) request {
	if !c.exact {
		r.limit = 0
	}
	if c.implied != nil {
		r.predicates = append([]*predicate{c.implied}, r.predicates...)
	}
	return r
}

// through restates a request on some columns as one on those that they come
// from. It drops what it knows of any others, and with that the limit.
func (r request) through(from, to []*column) request {
	if len(r.predicates) == 0 {
		return r
	}
	sources := make(map[*column]*column, len(from))
	for i, c := range from {
		sources[c] = to[i]
	}
	below, equals := request{limit: r.limit}, r.equals(from, to)
	for _, p := range r.predicates {
		restated, exact := p.restate(sources, equals)
		if !exact {
			below.limit = 0
		}
		if restated != nil {
			below.predicates = append(below.predicates, restated)
		}
	}
	return below
}

// equals maps each column that the request holds equal to one in from, to that one's source.
func (r request) equals(from, to []*column) map[*column]*column {
	neighbours := map[*column][]*column{}
	for _, p := range r.predicates {
		tests := []*predicate{p}
		if p.connective == "AND" {
			tests = p.parts
		}
		for _, test := range tests {
			if test.equates {
				a, b := test.columns[0], test.columns[1]
				neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
			}
		}
	}
	equals := map[*column]*column{}
	var reach func(c, source *column)
	reach = func(c, source *column) {
		for _, next := range neighbours[c] {
			if equals[next] == nil {
				equals[next] = source
				reach(next, source)
			}
		}
	}
	for i, c := range from {
		reach(c, to[i])
	}
	return equals
}

// spell writes a request on a scan's columns as the scan takes it.
func (r request) spell(schema *arrow.Schema) (where string, limit int64) {
	if len(r.predicates) == 0 {
		return "", r.limit
	}
	all := connect("AND", r.predicates)
	var b strings.Builder
	if all.spell(&b); b.Len() > maxPushedBytes {
		return "", 0
	}
	// The scan must be able to take it: a view, say, may have two columns of one name.
	if _, err := expr.CompilePredicate(b.String(), []expr.Input{{Schema: schema}}, nil); err != nil {
		return "", 0
	}
	return b.String(), r.limit
}

// A predicate is a test that cannot fail, or an AND or OR of predicates. Nil
// holds for every row.
type predicate struct {
	connective string
	parts      []*predicate
	// A test is Spark SQL with a column between each two texts.
	texts   []string
	columns []*column
	// equates says that the test is = between two columns of one type.
	equates bool
}

// equality gives the test a = b, or nil if one of them would need a cast or padding.
func equality(a, b *column) *predicate {
	if !arrow.TypeEqual(a.typ, b.typ) || arrow.IsNested(a.typ.ID()) || a.chars+b.chars > 0 {
		return nil
	}
	return &predicate{texts: []string{"", " = ", ""}, columns: []*column{a, b}, equates: true}
}

func connect(connective string, parts []*predicate) *predicate {
	joined := &predicate{connective: connective}
	for _, part := range parts {
		switch {
		case part == nil && connective == "OR":
			return nil
		case part == nil:
		case part.connective == connective:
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
	if p.connective == "" {
		test, exact := &predicate{texts: p.texts, equates: p.equates}, true
		for _, c := range p.columns {
			source := sources[c]
			if source == nil {
				if source, exact = equals[c], false; source == nil || p.equates {
					return nil, false
				}
			}
			if source.chars != c.chars { // the same test would mean another thing there
				return nil, false
			}
			test.columns = append(test.columns, source)
		}
		return test, exact
	}
	parts, exact := make([]*predicate, len(p.parts)), true
	for i, part := range p.parts {
		var same bool
		parts[i], same = part.restate(sources, equals)
		exact = exact && same
	}
	return connect(p.connective, parts), exact
}

func (p *predicate) spell(b *strings.Builder) {
	for i, text := range p.texts {
		if b.WriteString(text); i < len(p.columns) {
			b.WriteString(syntax.QuoteName(p.columns[i].origin.Column))
		}
	}
	for i, part := range p.parts {
		if b.Len() > maxPushedBytes {
			return
		}
		if i > 0 {
			b.WriteString(" " + p.connective + " ")
		}
		if part.connective == "" {
			part.spell(b)
			continue
		}
		b.WriteString("(")
		part.spell(b)
		b.WriteString(")")
	}
}
