package plan

import (
	"maps"
	"slices"
	"strconv"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// maxLayers bounds a chain of aliases that each use the one before.
const maxLayers = 100

// A block is one SELECT while its clauses are resolved.
type block struct {
	*planner
	// pending are columns that no operator computes yet, each after those it reads.
	pending   []*column
	layers    map[*column]int
	windows   map[string]*column // by their SQL
	generated map[*column]bool

	shapes map[string]shape
	// selectedShapes has the shape of each selected column's expression, if rows are grouped.
	selectedShapes map[*column]shape
}

func (s *scope) newBlock() *scope {
	inner := s.over(nil, "")
	inner.block = &block{
		planner: s.planner, layers: map[*column]int{}, windows: map[string]*column{}, generated: map[*column]bool{},
		shapes: map[string]shape{}, selectedShapes: map[*column]shape{},
	}
	return inner
}

// postpone adds a column to those pending.
func (b *block) postpone(c *column, at int) {
	b.pending = append(b.pending, c)
	if b.layers[c] = layerOf(c, b.layers); b.layers[c] > maxLayers {
		b.fail(at, "aliases may build on one another at most %d deep", maxLayers)
	}
}

// hold gives a column that has a value.
func (b *block) hold(v value, at int) *column {
	c := v.plain()
	if c == nil {
		c = b.define(v)
		b.postpone(c, at)
	}
	return c
}

// take removes from those pending the given columns and all that they read.
func (b *block) take(wanted []*column) (taken []*column) {
	reached := map[*column]bool{}
	for _, c := range wanted {
		reached[c] = true
	}
	for _, c := range slices.Backward(b.pending) {
		if reached[c] {
			for _, read := range c.reads {
				reached[read] = true
			}
		}
	}
	b.pending = slices.DeleteFunc(b.pending, func(c *column) bool {
		if reached[c] {
			taken = append(taken, c)
		}
		return reached[c]
	})
	return taken
}

// flush computes all that is pending.
func (b *block) flush(op operator) operator { return computed(op, b.take(b.pending)...) }

// An item is one of a SELECT list in which stars are spelt out.
type item struct {
	node    *syntax.Node
	name    string
	aliased bool
	starred bool
	aliases []string // of a generator's columns
}

func (s *scope) items(q *syntax.Select) (items []item) {
	for _, written := range q.Items {
		n := written.Expr
		switch {
		case isStar(n):
			items = append(items, s.expandStar(n)...)
		case written.Aliases != nil && !isGenerator(n):
			s.fail(n.Offset, "only a function that gives rows, such as explode, takes a list of aliases")
		case written.Alias != "":
			items = append(items, item{node: n, name: written.Alias, aliased: true, aliases: []string{written.Alias}})
		default:
			name := dialect.ColumnName(n)
			if n.Kind == syntax.Column && len(n.Path) == 1 {
				if _, isColumn := s.inputColumn(n); isColumn { // even if it is called current_date
					name = n.Path[0]
				}
			}
			items = append(items, item{node: n, name: name, aliases: written.Aliases})
		}
		s.checkWidth(len(items), n.Offset)
	}
	if len(items) == 0 {
		s.fail(q.Start, "the query selects no column")
	}
	return items
}

// selection resolves a SELECT, and the ORDER BY that may look into it.
func (s *scope) selection(q *syntax.Select, orderBy []*syntax.SortItem) *table {
	input := s.from(q.From)
	op := input.op
	if q.Where != nil {
		op = &filter{op, s.over(input, "WHERE").condition(q.Where, op)}
	}

	list := s.newBlock().over(input, "a SELECT list")
	b, items := list.block, list.items(q)
	if list.aggregates(q, items) {
		list.grouping = list.group(q.GroupBy, items, op)
		op = list.grouping.op
	}
	items, generator := list.generatorItem(items)
	selected := list.selectItems(items)
	after := func(clause string) *scope {
		c := list.over(input, clause)
		c.grouping, c.aliases, c.windows = list.grouping, fieldIndex{}.add(selected.fields...), clause == "QUALIFY"
		return c
	}

	if q.Having != nil {
		having := after("HAVING").condition(q.Having)
		early := b.take(having.reads)
		if slices.ContainsFunc(early, isWindowColumn) {
			s.fail(q.Having.Offset, "HAVING cannot use a window function: use QUALIFY")
		}
		if slices.ContainsFunc(slices.Concat(early, having.reads), b.readsGenerated) {
			s.fail(q.Having.Offset, "HAVING cannot use what a function such as explode gives")
		}
		op = &filter{computed(op, early...), having}
	}
	if generator != nil {
		op = generator.over(op)
	}

	var keys []sortKey
	if !q.Distinct { // or else it sees only what is selected
		order := after("ORDER BY")
		order.aliasesFirst = true
		keys = order.sortKeys(orderBy, selected)
	}
	if q.Qualify != nil {
		qualify := after("QUALIFY").condition(q.Qualify)
		if len(b.windows) == 0 {
			s.fail(q.Qualify.Offset, "QUALIFY needs a window function, in it or in the SELECT list")
		}
		early := slices.AppendSeq(slices.Clone(qualify.reads), maps.Values(b.windows))
		op = &filter{computed(op, b.take(early)...), qualify}
	}
	if selected.op = sorted(b.flush(op), keys); !q.Distinct {
		return selected
	}
	selected = s.asKeys(selected, "DISTINCT", q.Start)
	selected.op = &aggregate{input: selected.op, keys: unique(selected.columns())}
	return s.ordered(selected, orderBy)
}

func isWindowColumn(c *column) bool { return c.window != nil }

func (b *block) readsGenerated(c *column) bool {
	return b.generated[c] || slices.ContainsFunc(c.reads, func(read *column) bool { return b.generated[read] })
}

// selectItems resolves a SELECT list, in which an item sees the aliases before it.
func (s *scope) selectItems(items []item) *table {
	s.aliases, s.windows = fieldIndex{}, true
	selected := &table{}
	for _, it := range items {
		var c *column
		if s.grouping != nil && s.grouping.op.sets != nil {
			c = s.grouping.byShape[s.shapeOf(it.node)] // even a constant is null outside its sets
		}
		if c == nil {
			c = s.block.hold(s.translate(it.node), it.node.Offset)
		}
		f := field{name: it.name, column: c}
		if s.grouping != nil {
			s.block.selectedShapes[c] = s.shapeOf(it.node)
		}
		if it.aliased {
			s.aliases.add(f)
		} else if it.node.Kind == syntax.Column {
			if found, ok := s.inputColumn(it.node); ok && len(found.path) == 0 {
				f.qualifier = found.qualifier
			}
		}
		selected.fields = append(selected.fields, f)
	}
	return selected
}

func unique(columns []*column) []*column {
	seen := map[*column]bool{}
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		again := seen[c]
		seen[c] = true
		return again
	})
}

// ordinal reads a key such as the 2 of ORDER BY 2 as an index among some columns.
func (s *scope) ordinal(n *syntax.Node, columns int, clause string) (int, bool) {
	if n.Kind != syntax.Number {
		return 0, false
	}
	position, err := strconv.ParseInt(n.Text, 10, 32)
	if err != nil {
		return 0, false
	}
	if position < 1 || position > int64(columns) {
		s.fail(n.Offset, "%s %d is not a position in a SELECT list of %s", clause, position, count(columns, "column"))
	}
	return int(position - 1), true
}

// columnCalledAll gives a node for the column `all`, which wins over the keyword, or nil.
func (s *scope) columnCalledAll(at int) *syntax.Node {
	n := &syntax.Node{Kind: syntax.Column, Offset: at, Path: []string{"all"}}
	_, isColumn := s.inputColumn(n)
	if _, isAlias := s.alias(n); isColumn || isAlias {
		return n
	}
	return nil
}
