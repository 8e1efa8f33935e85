package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

func isGenerator(n *syntax.Node) bool {
	return isBuiltinCall(n) && syntax.IsGenerator(n.Text)
}

// A generator is a resolved call of a function that gives rows.
type generator struct {
	arguments []*column
	// unnested each take their values from a list, side by side. Shorter lists end in nulls.
	unnested []*column
	members  []*column // of an unnested struct
	outer    bool      // whether empty lists give a row of nulls
	fields   []field
}

func (s *scope) generator(call *syntax.Node, outer bool) *generator {
	s.checkPlainCall(call)
	name, suffixed := strings.CutSuffix(call.Text, "_outer")
	g := &generator{outer: outer || suffixed}
	if call = s.expandArguments(call); name == "stack" {
		s.stack(g, call)
		return g
	}
	if len(call.Args) != 1 {
		s.fail(call.Offset, "%s takes one argument", call.Text)
	}
	source := s.define(s.translate(call.Args[0]))
	g.arguments = []*column{source}
	unnest := func(field, list string, t arrow.DataType) { s.unnest(g, field, list+"("+source.name()+")", t, source) }
	position := func(size string) {
		if name == "posexplode" {
			s.unnest(g, "pos", "CAST(range(CAST("+size+"("+s.w.Weighed(source.name(), source.typ)+") AS BIGINT)) AS INTEGER[])", arrow.PrimitiveTypes.Int32, source)
		}
	}
	switch t := source.typ.(type) {
	case *arrow.ListType:
		position("len")
		unnest("col", "", t.Elem())
	case *arrow.MapType:
		position("cardinality")
		unnest("key", "map_keys", t.KeyType())
		unnest("value", "map_values", t.ItemType())
	default:
		s.fail(call.Offset, "%s takes an array or a map, not %s", call.Text, expr.TypeName(t))
	}
	if name == "inline" {
		s.inlineMembers(g, call)
	}
	return g
}

func (s *scope) unnest(g *generator, name, list string, element arrow.DataType, source *column) {
	c := s.derive(dialect.Expr{SQL: "unnest(" + list + ")", Type: element}, source)
	g.unnested, g.fields = append(g.unnested, c), append(g.fields, field{name: name, column: c})
}

func (s *scope) inlineMembers(g *generator, call *syntax.Node) {
	element := g.unnested[0]
	members, ok := element.typ.(*arrow.StructType)
	if !ok || len(g.unnested) > 1 || members.NumFields() == 0 {
		s.fail(call.Offset, "%s takes an array of structs, not %s", call.Text, expr.TypeName(g.arguments[0].typ))
	}
	g.fields = nil
	for _, member := range members.Fields() {
		c := s.derive(must(s.w.Field(element.value().Expr, member.Name, call.Offset)), element)
		g.members, g.fields = append(g.members, c), append(g.fields, field{name: member.Name, column: c})
	}
}

// stack resolves stack(rows, values…), which deals its values out row by row.
func (s *scope) stack(g *generator, call *syntax.Node) {
	if len(call.Args) < 2 {
		s.fail(call.Offset, "stack takes a number of rows and their values")
	}
	rows, cells := s.integer(call.Args[0], "stack"), call.Args[1:]
	if rows < 1 || rows > maxColumns {
		s.fail(call.Args[0].Offset, "stack makes from 1 to %d rows", maxColumns)
	}
	width := (len(cells) + int(rows) - 1) / int(rows)
	for i := range width {
		list := &syntax.Node{Kind: syntax.Call, Offset: cells[i].Offset, Text: "array"}
		for at := i; len(list.Args) < int(rows); at += width {
			cell := &syntax.Node{Kind: syntax.Null}
			if at < len(cells) {
				cell = cells[at]
			}
			list.Args = append(list.Args, cell)
		}
		source := s.define(s.translate(list))
		g.arguments = append(g.arguments, source)
		s.unnest(g, "col"+strconv.Itoa(i), source.name(), source.typ.(arrow.ListLikeType).Elem(), source)
	}
}

func (g *generator) over(input operator) operator {
	return computed(&generate{computed(input, g.arguments...), g.unnested, g.outer}, g.members...)
}

func (s *scope) lateralView(q *syntax.LateralView) *table {
	input := s.from(q.Input)
	if !isGenerator(q.Call) {
		s.fail(q.Call.Offset, "LATERAL VIEW takes one of explode, explode_outer, posexplode, posexplode_outer, inline, inline_outer, stack")
	}
	g := s.over(input, "LATERAL VIEW").generator(q.Call, q.Outer)
	added := s.named(&table{fields: g.fields}, q.Alias, nil)
	return &table{op: g.over(input.op), fields: slices.Concat(input.fields, added.fields), hidden: input.hidden}
}

// generatorItem resolves the generator in a SELECT list, if there is one, and
// puts its columns in its place.
func (s *scope) generatorItem(items []item) ([]item, *generator) {
	isOne := func(it item) bool { return isGenerator(it.node) }
	i := slices.IndexFunc(items, isOne)
	if i < 0 {
		return items, nil
	}
	if more := slices.IndexFunc(items[i+1:], isOne); more >= 0 {
		s.fail(items[i+1+more].node.Offset, "a SELECT list may have only one function that gives rows: use LATERAL VIEW")
	}
	call := items[i].node
	arguments := s.over(s.input, call.Text)
	arguments.grouping = s.grouping
	g := arguments.generator(call, false)
	var columns []item
	for _, f := range s.renamed(&table{fields: g.fields}, items[i].aliases, call.Offset).fields {
		s.block.generated[f.column] = true
		columns = append(columns, item{node: s.nodeFor(reference{field: f}, call.Offset), name: f.name, aliased: true})
	}
	return slices.Replace(items, i, i+1, columns...), g
}

// A generate repeats each row of its input for the elements of some lists.
type generate struct {
	input    operator
	unnested []*column
	outer    bool
}

func (g *generate) require() {
	g.input.require()
	requireAll(g.unnested)
}

func (g *generate) push(r request) { g.input.push(r.unlimited()) }

func (g *generate) write(out *output) {
	out.subselect(func() {
		out.print("SELECT *, ")
		if out.definitions(g.unnested); g.outer {
			out.print(", unnest([0]) AS ", out.spareName())
		}
		out.from(g.input)
	})
}
