package plan

import (
	"slices"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// A scan reads one of the plan's inputs.
type scan struct {
	*planner
	index    int
	relation *Relation
	columns  []*column
	// applied are tests that nothing but the scan makes. Those of the request are hints.
	applied []*predicate
	request request
	// fallible says that a condition on it alone can fail, for a row that a join would drop.
	fallible bool
	used     bool
	// ranked is a window over its rows, of which only the first in each partition are wanted.
	ranked *window
}

func (s *scope) scan(relation *Relation) *table {
	op := &scan{planner: s.planner, index: len(s.scans), relation: relation}
	s.scans = append(s.scans, op)
	t := &table{op: op}
	for _, f := range relation.Schema.Fields() {
		c := s.newColumn(f.Type)
		c.origin, c.scan, c.chars = &Source{Relation: relation, Column: f.Name}, op, types.CharLength(f)
		op.columns, t.fields = append(op.columns, c), append(t.fields, field{name: f.Name, column: c})
	}
	return t
}

func (s *scan) require() { s.used = true }

func (s *scan) push(r request) {
	s.spend(1, 0)
	hints := slices.DeleteFunc(r.tests(), func(test *predicate) bool { return slices.Contains(s.applied, test) })
	s.request = request{hints, r.limit}.through(s.columns, s.columns)
}

func (s *scan) write(out *output) {
	out.print(wire.InputName(s.index))
	out.renaming(neededOf(s.columns))
}

func (s *scan) input() Input {
	s.spend(1, 0)
	in := Input{Relation: s.relation, Columns: []int{}, Limit: s.request.limit, Leaders: s.leaders()}
	for i, c := range s.columns {
		if c.needed {
			in.Columns = append(in.Columns, i)
		}
	}
	hints := connect("and", s.request.predicates)
	if !hints.fits(maxPushedNodes) {
		hints, in.Limit = nil, 0
	}
	if all := connect("and", append(s.applied, hints.unlinked())); all != nil {
		in.Where = newFilter(withColumnTests(all), s.columns)
	}
	if s.used && !s.fallible && s.relation.Filters && in.Limit == 0 {
		in.Links = s.links(hints)
	}
	return in
}

// filteringScans adds the scans that could make a test in place of one on an operator's rows.
func filteringScans(op operator, scans map[*scan]bool) {
	switch op := op.(type) {
	case *scan:
		scans[op] = op.relation.Filters
	case *filter:
		filteringScans(op.input, scans)
	case *generate:
		filteringScans(op.input, scans)
	case *with:
		filteringScans(op.body, scans)
	case *compute:
		if !slices.ContainsFunc(op.columns, isWindowColumn) {
			filteringScans(op.input, scans)
		}
	case *join:
		if op.kind.keepsLeft {
			filteringScans(op.left, scans)
		}
		if op.kind.keepsRight {
			filteringScans(op.right, scans)
		}
	}
}
