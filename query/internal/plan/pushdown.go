package plan

import "slices"

// Predicates are only hints, so any of them may be left behind. These keep a
// huge condition from being copied to every scan.
const (
	maxPushedTests = 256
	maxPushedDepth = 8
	maxPushedNodes = 64 << 10
	// maxSharedNodes is for a CTE with several readers, as a chain of those doubles the size at each.
	maxSharedNodes = 1 << 10
)

// A request tells an operator that its reader keeps only rows that pass all the
// predicates, and of those wants at most limit, if that is above zero.
type request struct {
	predicates []*predicate
	limit      int64
}

// pushDown hands predicates and limits to the scans of a query and of all its parts.
func (s *planner) pushDown(root operator, r request) {
	root.push(r)
	for _, sub := range s.subqueries {
		sub.op.push(sub.request)
	}
	for _, c := range slices.Backward(s.ctes) { // each before those that it reads
		s.spend(1, 0)
		c.push()
	}
}

func (r request) unlimited() request { return request{predicates: r.predicates} }

// unlinked is for a step that can fail. It must see the rows that a later join drops.
func (r request) unlinked() request {
	if all := connect("and", r.predicates).unlinked(); all != nil {
		return request{[]*predicate{all}, r.limit}
	}
	return request{limit: r.limit}
}

// tests lists the predicates that must all hold.
func (r request) tests() []*predicate { return connect("and", r.predicates).conjuncts() }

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
	for _, test := range r.tests() {
		if test.equates {
			a, b := test.parts[0].column, test.parts[1].column
			neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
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
