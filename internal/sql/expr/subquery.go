package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/sql/syntax"
)

// A subquery in a function is bound once, with a column for each value that it takes from
// outside. Its table is read then, and what is left is an expression of those values: a lookup.
// Each call of the function grafts that onto its own arguments.

// A Table is one that a function reads.
type Table struct {
	Name []string // in full
	// Columns are those that the function may name. The meaning of its names does not
	// change when the table gets others.
	Columns *arrow.Schema
	// Open gives the table's present columns, and a way to its rows. If it is nil,
	// subqueries are only checked: their values are unknown, and evaluating one fails.
	Open func(context.Context) (*arrow.Schema, TableScan, error)
}

// A TableScan reads some columns of the rows that pass a predicate, which is bound to all
// of the table's or is nil. A limit of zero is none.
type TableScan func(ctx context.Context, columns []string, where *Expr, limit int64) (array.RecordReader, error)

// A subquery is one that is being bound. Its columns are the table's, then the values
// before IN, then the names from outside.
type subquery struct {
	table  Input
	outer  *subquery
	values int
	names  [][]string
	// aggregates stand in the value as the columns -1, -2 and so on.
	aggregates []aggregate
}

// An aggregate has no argument for count(*).
type aggregate struct {
	name string
	arg  *node
}

// A lookup is what a subquery comes to, as an expression of its columns from first on.
type lookup struct {
	root  *node
	first int
	names [][]string
}

// A lookupKey has the types of the values before IN, which a constant argument can change.
type lookupKey struct {
	query *syntax.Query
	types string
}

func (b *binder) inSubquery() *subquery {
	if b.expanding == nil {
		return nil
	}
	return b.expanding.subquery
}

// sees reports whether a name is a column of this subquery's table, or of one around it.
func (s *subquery) sees(path []string) bool {
	return s != nil && (Resolve(path, s.table) != nil || s.outer.sees(path))
}

// subqueryColumn takes a name for the table's column if it can, as SQL does.
func (b *binder) subqueryColumn(s *subquery, path []string) *node {
	if found := Resolve(path, s.table); found != nil {
		return b.fields(b.read(found[0], s.table), found[0].Path[1:])
	}
	b.expanding.subquery = s.outer
	outside := b.column(path)
	b.expanding.subquery = s
	i := slices.IndexFunc(s.names, func(known []string) bool { return slices.Equal(known, path) })
	if i < 0 {
		i, s.names = len(s.names), append(s.names, path)
	}
	column := b.columnAt(s.table.width()+s.values+i, outside.typ)
	column.chars = outside.chars
	return column
}

func (b *binder) aggregate(call *syntax.Node) *node {
	s, a, t := b.inSubquery(), aggregate{name: call.Text}, bigintType
	if !countsRows(call) {
		if a.arg = b.bind(call.Args[0]); sideOf(a.arg, s.table.width())&outerSide != 0 {
			return b.fail("%s in a function takes only the columns of its subquery's table", a.name)
		}
	}
	if a.name != "count" {
		t = b.comparable(a.arg)[0].typ
	}
	s.aggregates = append(s.aggregates, a)
	return b.columnAt(-len(s.aggregates), t)
}

// subquery binds one in a function's body, which has passed checkForm.
func (b *binder) subquery(tree *syntax.Node, values []*node) *node {
	if b.expanding == nil {
		return b.fail("a subquery is not supported here")
	}
	query, _ := selectOf(tree)
	if query.From == nil {
		return b.bind(query.Items[0].Expr)
	}
	key := lookupKey{query: tree.Query}
	for _, value := range values {
		key.types += fmt.Sprint(value.typ, value.chars, ";")
	}
	found := b.lookUpOnce(key, func() *lookup { return b.lookUp(tree.Kind, query, values) })
	if b.err != nil {
		return b.constant(nullType, nil)
	}
	for _, name := range found.names {
		values = append(values, b.column(name))
	}
	result := *b.graft(found.root, func(column int) *node { return values[column-found.first] })
	result.volatile = true
	return &result
}

// A sharedLookup is made by the first binder that needs it, while the others wait.
type sharedLookup struct {
	making sync.Mutex
	made   atomic.Pointer[lookup]
}

// readingKey marks the context of a scan for a lookup.
type readingKey struct{}

func (b *binder) lookUpOnce(key lookupKey, lookUp func() *lookup) *lookup {
	entry, _ := b.expanding.lookups.LoadOrStore(key, new(sharedLookup))
	shared := entry.(*sharedLookup)
	if b.context().Value(readingKey{}) == nil { // the policy of a table that is being read could wait for itself
		shared.making.Lock()
		defer shared.making.Unlock()
	}
	found := shared.made.Load()
	if found == nil {
		if found = lookUp(); b.err == nil && !b.unreached {
			shared.made.Store(found)
		}
	}
	return found
}

// lookUp gives nil if it fails.
func (b *binder) lookUp(kind syntax.Kind, query *syntax.Select, values []*node) *lookup {
	e, ref := b.expanding, query.From.(*syntax.TableRef)
	table, known := e.Tables[NameKey(ref.Name)]
	if !known {
		b.fail("unknown table %s", NameKey(ref.Name))
		return nil
	}
	s := &subquery{table: Input{Name: table.Name, Schema: table.Columns}, outer: e.subquery, values: len(values)}
	if ref.Alias.Name != "" {
		s.table.Name = []string{ref.Alias.Name}
	}
	rows := &tableRows{binder: b, meter: &meter{ctx: b.context()}}
	if table.Open != nil && !b.unreached {
		if s.table.Schema, rows.scan, b.err = table.open(b.context()); b.err != nil {
			return nil
		}
	}
	rows.schema = s.table.Schema
	defer rows.close()

	e.subquery = s
	conditions, items := b.bindSelect(query)
	if e.subquery = s.outer; b.err != nil {
		return nil
	}
	found := &lookup{first: s.table.width(), names: s.names}
	switch kind {
	case syntax.Exists:
		found.root = rows.exists(rows.read(conditions, nil, true), maxBranches)
	case syntax.InSubquery:
		columns := make([]*node, len(values))
		for i, value := range values {
			columns[i] = b.columnAt(found.first+i, value.typ)
			columns[i].chars = value.chars
		}
		found.root = rows.in(columns, items, conditions)
	default:
		found.root = rows.value(items[0], s.aggregates, conditions)
	}
	if b.unreached {
		found.root = b.constant(found.root.typ, nil)
	} else if rows.scan == nil {
		found.root = &node{op: opCall, typ: found.root.typ, syntax: b.at, kernel: func(*call) (arrow.Array, error) {
			return nil, errors.New("the table of a subquery has not been read")
		}}
	}
	return found
}

// open gives the table's present columns, with no names for those that the function does not know.
func (t Table) open(ctx context.Context) (*arrow.Schema, TableScan, error) {
	present, scan, err := t.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	fields := present.Fields()
	for i := range fields {
		fields[i].Name = ""
	}
	for _, column := range t.Columns.Fields() {
		found := Resolve([]string{column.Name}, Input{Schema: present})
		if found == nil {
			return nil, nil, fmt.Errorf("table %s has lost its column %s; replace the function that reads it", NameKey(t.Name), syntax.QuoteName(column.Name))
		}
		fields[found[0].Column].Name = column.Name
	}
	return arrow.NewSchema(fields, nil), scan, nil
}

func (b *binder) bindSelect(query *syntax.Select) (conditions, items []*node) {
	if query.Where != nil {
		query.Where.Walk(b.checkShadowing)
		where := b.condition(b.bind(query.Where))
		if b.err == nil {
			b.err = where.certain
		}
		conditions = b.conjuncts(where)
	}
	for _, item := range query.Items {
		if !isStar(item.Expr) && b.err == nil {
			items = append(items, b.bind(item.Expr))
		}
	}
	return conditions, items
}

func (b *binder) conjuncts(n *node) (all []*node) {
	for _, part := range b.source.expr(n).Conjuncts() {
		all = append(all, part.root)
	}
	return all
}

// checkShadowing refuses m.region = region where region is also a parameter. That compares the
// column with itself, so a filter would let every row through.
func (b *binder) checkShadowing(test *syntax.Node) {
	if test.Kind != syntax.Operator && test.Kind != syntax.Call || test.Text == "and" || test.Text == "or" || b.err != nil {
		return
	}
	sides, shadowed := map[int]int{}, map[int]*syntax.Node{} // by the table's column
	for _, arg := range test.Args {
		named := map[int]bool{}
		arg.Walk(func(n *syntax.Node) {
			if n.Kind != syntax.Column {
				return
			}
			for _, r := range Resolve(n.Path, b.inSubquery().table) {
				if named[r.Column] = true; len(r.Path) == len(n.Path) && Resolve(n.Path, b.inputs...) != nil {
					shadowed[r.Column] = n
				}
			}
		})
		for column := range named {
			sides[column]++
		}
	}
	for column, name := range shadowed {
		if sides[column] > 1 {
			outer := b.at
			b.at = b.atCall(name)
			b.fail("%s means the table's column here, and not the parameter; put the function's name or the table's before it", name)
			b.at = outer
		}
	}
}

// graft gives an expression with other nodes in place of its columns, or the same one for nil.
func (b *binder) graft(root *node, replace func(column int) *node) *node {
	done := map[*node]*node{}
	var visit func(n *node) *node
	visit = func(n *node) *node {
		switch {
		case done[n] != nil:
		case n.op == opColumn:
			if done[n] = replace(n.column.Index); done[n] == nil {
				done[n] = n
			}
		case len(n.args) == 0:
			done[n] = n
		default:
			copied := *n
			copied.syntax, copied.column, copied.failure, copied.args = nil, nil, nil, make([]*node, len(n.args))
			for i, arg := range n.args {
				copied.args[i] = visit(arg)
			}
			done[n] = b.add(&copied)
			b.grow()
		}
		return done[n]
	}
	return visit(root)
}
