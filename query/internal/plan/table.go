package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/dialect"
)

// A table is a resolved relation: its rows, and the names of their columns.
type table struct {
	op     operator
	fields []field
	// hidden are the keys that USING leaves out. Only a qualified name finds them.
	hidden []field

	byName, hiddenByName fieldIndex
}

// A field is a name for a column.
type field struct {
	name      string
	qualifier []string
	column    *column
	item      int // the same for the fields of one item in FROM
}

func (f field) fullName() []string { return append(slices.Clip(f.qualifier), f.name) }

func (f field) isUnder(qualifier []string) bool {
	extra := len(f.qualifier) - len(qualifier)
	return extra >= 0 && slices.EqualFunc(f.qualifier[extra:], qualifier, sameName)
}

func (t *table) columns() []*column {
	columns := make([]*column, len(t.fields))
	for i, f := range t.fields {
		columns[i] = f.column
	}
	return columns
}

// A reference is a field, and the path of struct fields below it.
type reference struct {
	field
	path []string
}

func (r reference) member(name string) reference {
	return reference{r.field, append(slices.Clip(r.path), name)}
}

func (r reference) lastName() string {
	if len(r.path) == 0 {
		return r.name
	}
	return r.path[len(r.path)-1]
}

// A fieldIndex has fields by their folded names.
type fieldIndex map[string][]field

func (x fieldIndex) add(fields ...field) fieldIndex {
	for _, f := range fields {
		x[fold(f.name)] = append(x[fold(f.name)], f)
	}
	return x
}

// find resolves a dotted name. As in Spark, the longest qualifier that fits wins.
func (s *planner) find(x fieldIndex, n *syntax.Node, leastQualifiers int) (found reference, ok bool) {
	for k := min(len(n.Path)-1, 3); k >= leastQualifiers && !ok; k-- {
		candidates := x[fold(n.Path[k])]
		s.spend(len(candidates)/16, n.Offset)
		for _, f := range candidates {
			switch {
			case !f.isUnder(n.Path[:k]):
			case !ok:
				found, ok = reference{f, n.Path[k+1:]}, true
			case f.column != found.column:
				s.fail(n.Offset, "%s is ambiguous: it could be %s or %s", quote(n.Path...), quote(found.fullName()...), quote(f.fullName()...))
			}
		}
	}
	return found, ok
}

// findIn is find among a table's fields. The table may be nil.
func (s *planner) findIn(t *table, n *syntax.Node) (reference, bool) {
	if t == nil {
		return reference{}, false
	}
	if t.byName == nil {
		t.byName, t.hiddenByName = fieldIndex{}.add(t.fields...), fieldIndex{}.add(t.hidden...)
	}
	if found, ok := s.find(t.byName, n, 0); ok {
		return found, true
	}
	return s.find(t.hiddenByName, n, 1)
}

func (s *planner) checkWidth(columns, at int) {
	if columns > maxColumns {
		s.fail(at, "a query may have at most %d columns", maxColumns)
	}
}

// named makes a table an item of FROM, under its alias or else the given name.
func (s *planner) named(t *table, alias syntax.Alias, name []string) *table {
	if alias.Name != "" {
		name = []string{alias.Name}
	}
	item := s.nextID()
	result := s.renamed(t, alias.Columns, alias.Offset)
	for i := range result.fields {
		result.fields[i].qualifier, result.fields[i].item = name, item
	}
	return result
}

// renamed copies a table, with new names for its columns unless they are nil.
func (s *planner) renamed(t *table, names []string, at int) *table {
	if names != nil && len(names) != len(t.fields) {
		s.fail(at, "%s given for %s", count(len(names), "name"), count(len(t.fields), "column"))
	}
	s.spend(len(t.fields), at)
	result := &table{op: t.op, fields: slices.Clone(t.fields)}
	for i, name := range names {
		result.fields[i].name = name
	}
	return result
}

// convert gives a table's columns new types. A nil type leaves its column alone.
func (s *planner) convert(t *table, types []arrow.DataType, cast func(field, arrow.DataType) dialect.Expr) *table {
	result := &table{fields: slices.Clone(t.fields)}
	var casts []*column
	for i, f := range t.fields {
		if types[i] != nil && !arrow.TypeEqual(f.column.typ, types[i]) {
			c := s.derive(cast(f, types[i]), f.column)
			result.fields[i].column, casts = c, append(casts, c)
		}
	}
	result.op = computed(t.op, casts...)
	return result
}

// widen is convert for types that the columns cast to implicitly.
func (s *planner) widen(t *table, types []arrow.DataType, at int) *table {
	return s.convert(t, types, func(f field, to arrow.DataType) dialect.Expr {
		return must(s.w.Cast(f.column.value().Expr, to, at))
	})
}

func (s *planner) checkOrderable(t arrow.DataType, clause string, at int) {
	if !expr.Orderable(t) {
		s.fail(at, "%s cannot compare values of type %s", clause, expr.TypeName(t))
	}
}
