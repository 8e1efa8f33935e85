package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// maxGroupingKeys is how many keys have a bit in grouping_id.
const maxGroupingKeys = 63

// A grouping is what the clauses after GROUP BY can see.
type grouping struct {
	op      *aggregate
	byShape map[shape]*column
	bySQL   map[string]*column // the aggregates
	// constants are the keys that a part of an expression never stands for.
	constants map[*column]bool
}

// aggregates reports whether a SELECT groups its rows.
func (s *scope) aggregates(q *syntax.Select, items []item) bool {
	return q.GroupBy != nil || q.Having != nil || q.Qualify != nil && s.contains(q.Qualify, isAggregate) ||
		slices.ContainsFunc(items, func(it item) bool { return s.contains(it.node, isAggregate) })
}

// group resolves GROUP BY, which may be nil.
func (s *scope) group(by *syntax.GroupBy, items []item, input operator) *grouping {
	g := &grouping{op: &aggregate{}, byShape: map[shape]*column{}, bySQL: map[string]*column{}, constants: map[*column]bool{}}
	rows := s.over(s.input, "GROUP BY")
	var written []*column
	for _, n := range rows.groupKeys(by, items) {
		key := g.byShape[rows.shapeOf(n)]
		if key == nil {
			v := withoutNegativeZero(rows.translate(n))
			s.checkOrderable(v.Type, "GROUP BY", n.Offset)
			if by.Sets == nil {
				key = s.block.hold(v, n.Offset)
			} else { // a copy, since the key is null outside its sets
				key = s.define(v)
				s.block.postpone(key, n.Offset)
			}
			g.byShape[rows.shapeOf(n)] = key
			_, g.constants[key] = v.Constant()
		}
		written = append(written, key)
	}
	g.op.input, g.op.keys = s.block.flush(input), unique(written)
	if by != nil && by.Sets != nil {
		g.op.sets = s.groupingSets(by, written)
	}
	return g
}

// withoutNegativeZero gives a key as Spark shows it. DuckDB too puts 0.0 and
// -0.0 in one group, but shows whichever it saw first.
func withoutNegativeZero(key value) value {
	if arrow.IsFloating(key.Type.ID()) {
		if _, constant := key.Constant(); !constant {
			key.Expr = dialect.Expr{SQL: "(" + key.SQL + " + CAST(0 AS " + dialect.DuckType(key.Type) + "))", Type: key.Type}
		}
	}
	return key
}

// asKeys readies all of a table's columns to be compared for duplicates.
func (s *planner) asKeys(t *table, clause string, at int) *table {
	result := &table{fields: slices.Clone(t.fields)}
	var changed []*column
	keys := map[*column]*column{}
	for i, f := range t.fields {
		s.checkOrderable(f.column.typ, clause, at)
		if keys[f.column] == nil {
			v := withoutNegativeZero(f.column.value())
			if keys[f.column] = v.plain(); v.plain() == nil {
				keys[f.column] = s.define(v)
				changed = append(changed, keys[f.column])
			}
		}
		result.fields[i].column = keys[f.column]
	}
	result.op = computed(t.op, changed...)
	return result
}

func (s *scope) groupingSets(by *syntax.GroupBy, written []*column) (sets [][]*column) {
	if len(unique(written)) > maxGroupingKeys {
		s.fail(by.Start, "grouping sets may have at most %d keys", maxGroupingKeys)
	}
	inSome := map[*column]bool{}
	for _, indexes := range by.Sets {
		s.spend(len(indexes), by.Start)
		var set []*column
		for _, i := range indexes {
			set, inSome[written[i]] = append(set, written[i]), true
		}
		sets = append(sets, unique(set))
	}
	for i, key := range written {
		if !inSome[key] {
			s.fail(by.Keys[i].Offset, "this key is in none of the grouping sets")
		}
	}
	return sets
}

// groupKeys gives the keys with ALL, positions and aliases replaced by what they mean.
func (s *scope) groupKeys(by *syntax.GroupBy, items []item) (keys []*syntax.Node) {
	if by == nil {
		return nil
	}
	byName := map[string]*syntax.Node{}
	for _, it := range slices.Backward(items) {
		byName[fold(it.name)] = it.node
	}
	if by.All {
		if n := s.columnCalledAll(by.Start); n != nil {
			return []*syntax.Node{n}
		}
		for _, it := range items {
			if !s.contains(it.node, func(n *syntax.Node) bool { return isAggregate(n) || isWindow(n) }) {
				keys = append(keys, it.node)
			}
		}
	}
	for _, n := range by.Keys {
		if i, ok := s.ordinal(n, len(items), "GROUP BY"); ok {
			if slices.ContainsFunc(items, func(it item) bool { return it.starred }) {
				s.fail(n.Offset, "GROUP BY cannot take a position when the SELECT list has a star")
			}
			keys = append(keys, items[i].node)
		} else {
			keys = append(keys, s.withoutAliases(n, byName))
		}
	}
	return keys
}

// withoutAliases puts a selected expression for each name that is no column.
func (s *scope) withoutAliases(n *syntax.Node, selected map[string]*syntax.Node) *syntax.Node {
	s.spend(1, n.Offset)
	if n.Kind == syntax.Column && len(n.Path) == 1 {
		if _, isColumn := s.inputColumn(n); !isColumn && selected[fold(n.Path[0])] != nil {
			return selected[fold(n.Path[0])]
		}
	}
	if len(n.Args) == 0 || isStar(n) || n.Kind == syntax.Lambda {
		return n
	}
	changed := *n
	changed.Args = make([]*syntax.Node, len(n.Args))
	for i, arg := range n.Args {
		changed.Args[i] = s.withoutAliases(arg, selected)
	}
	return &changed
}

func (s *scope) aggregateCall(n *syntax.Node) value {
	g := s.grouping
	var v value
	if isGroupingCall(n) {
		v = s.groupingCall(n)
	} else {
		v = s.over(s.input, "another aggregate function").collect(n, s.w.Aggregate)
	}
	if v.outer && !v.local {
		s.fail(n.Offset, "%s aggregates only columns of an outer query, which is not supported", n.Text)
	}
	c := g.bySQL[v.SQL]
	if c == nil || v.Volatile() || !arrow.TypeEqual(c.typ, v.Type) {
		c = s.define(v)
		c.foldMayFail = s.foldMayFail(n)
		g.bySQL[v.SQL], g.op.results = c, append(g.op.results, c)
	}
	return c.value()
}

// groupingCall translates grouping(key) and grouping_id(keys…).
func (s *scope) groupingCall(n *syntax.Node) value {
	all := s.grouping.op.keys
	if s.grouping.op.sets == nil || len(all) == 0 {
		s.fail(n.Offset, "%s needs GROUPING SETS, ROLLUP or CUBE", n.Text)
	}
	s.checkPlainCall(n)
	var keys []*column
	for _, arg := range n.Args {
		key := s.grouping.byShape[s.over(s.input, "").shapeOf(arg)]
		if key == nil {
			s.fail(arg.Offset, "the argument of %s must be a key of GROUP BY", n.Text)
		}
		keys = append(keys, key)
	}
	t := arrow.PrimitiveTypes.Int64
	switch {
	case n.Text == "grouping" && len(keys) != 1:
		s.fail(n.Offset, "grouping takes one argument")
	case n.Text == "grouping":
		t = arrow.PrimitiveTypes.Int8
	case keys == nil:
		keys = all
	case !slices.Equal(keys, all):
		s.fail(n.Offset, "grouping_id takes no arguments, or all the keys of GROUP BY in order")
	}
	sql := "CAST(grouping(" + nameList(keys) + ") AS " + dialect.DuckType(t) + ")"
	return value{Expr: dialect.Expr{SQL: sql, Type: t}, uses: uses{reads: keys}, local: true}
}

func (s *planner) checkPlainCall(n *syntax.Node) {
	if n.Distinct || n.Nulls != "" || n.WithinGroup != nil || n.Filter != nil || n.Over != nil {
		s.fail(n.Offset, "%s takes no DISTINCT, FILTER, OVER or the like", n.Text)
	}
}
