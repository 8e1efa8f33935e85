package tables

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

// runByQuery carries out a change whose expressions need a query, as a merge.
//
// The condition and the values depend on a row only through the columns that they
// name, its keys. So one query lists the distinct keys of the rows that match,
// with their new values, and each row with such keys is one to change. That holds
// for any subquery, correlated or not, as long as the table does not change
// meanwhile, which the commit checks.
func (c change) runByQuery(ctx context.Context, s *state, a *assigner) (*stmt.Result, error) {
	m := &keyedMerge{assigner: a, spans: []syntax.Span{c.Where.Span}, computed: map[int]string{}}
	m.selection = &syntax.Select{Span: c.Table.Span, Distinct: true, From: c.Table, Where: c.Where.Node}
	always := &syntax.Node{Kind: syntax.Boolean, Offset: c.Table.Start, Text: "true"}
	m.selectOne(always, nil)
	clause := seam.MergeClause{When: seam.Matched, Action: seam.Delete}
	for _, x := range c.Set {
		set, err := a.assign(ctx, s, x, a.side(), a.side()) // the merge computes each value that it can
		if needsQuery(err) {
			set.Value = s.binder.Tree(m.selectValue(x))
		} else if err != nil {
			return nil, err
		}
		clause.Action, clause.Set = seam.Update, append(clause.Set, set)
	}
	on, err := m.joinOnKeys(s.Text)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx, c.With.Around(m.selection), &stmt.QueryOptions{Types: m.stored})
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	for i, column := range m.computed {
		a.note(column, rows.Columns[i])
	}
	a.flow.Sources = slices.DeleteFunc(slices.Clone(rows.Sources), func(r *session.Relation) bool { return r.Name == a.Name })
	s.Governed.WillWrite(a.flow)
	done, err := delta.Internal(a.table).Merge(ctx, rows, s.binder.Tree(cmp.Or(on, always)), []seam.MergeClause{clause}, delta.MergeOptions{
		SourceAlias:  "the query", // which no table is called
		WriteOptions: delta.WriteOptions{ReadVersion: &a.Version},
	})
	err = badrow.Unnumbered(err) // its number is among the keys, which the user never sees
	if err != nil {
		return nil, readErr(rows, err)
	}
	if len(c.Set) > 0 {
		a.wrote(ctx, s, done.Outcome, a.flow)
	}
	return counts("num_affected_rows", done.RowsUpdated+done.RowsDeleted), nil
}

// A keyedMerge gathers the query and the merge of runByQuery.
type keyedMerge struct {
	*assigner
	selection *syntax.Select
	stored    []arrow.DataType
	spans     []syntax.Span  // of the expressions in the query
	computed  map[int]string // the column that each selected value is for
}

// selectOne adds an item under a name that the table has not, and returns how the merge names it.
func (m *keyedMerge) selectOne(n *syntax.Node, storedAs arrow.DataType) *syntax.Node {
	alias := "_" + strconv.Itoa(len(m.stored))
	for types.ColumnIndex(m.Schema, alias) >= 0 {
		alias += "_"
	}
	item := &syntax.SelectItem{Span: syntax.Span{Start: n.Offset, End: n.Offset}, Expr: n, Alias: alias}
	m.selection.Items, m.stored = append(m.selection.Items, item), append(m.stored, storedAs)
	return columnNode(n.Offset, alias)
}

// selectValue has the query compute an assignment's value.
func (m *keyedMerge) selectValue(x ast.Assignment) *syntax.Node {
	found := expr.Resolve(x.Column.Parts, m.side())[0]
	column := m.Schema.Field(found.Column)
	if len(found.Path) > 1 {
		column.Type = nil // the merge stores a field
	}
	m.computed[len(m.stored)], m.spans = column.Name, append(m.spans, x.Value.Span)
	return m.selectOne(x.Value.Node, column.Type)
}

var randomFunctions = []string{"rand", "randn", "random", "uuid", "shuffle", "uniform", "randstr", "monotonically_increasing_id"}

func (m *keyedMerge) joinOnKeys(text string) (*syntax.Node, error) {
	for _, span := range m.spans {
		for t := syntax.Scan(text, span.Start); t.Start < span.End; t = syntax.Scan(text, t.End) {
			if slices.Contains(randomFunctions, strings.ToLower(t.Text)) && syntax.Scan(text, t.End).Is("(") {
				return nil, stmt.At(t.Start, stmt.Unsupportedf("%s differs from row to row by chance, so UPDATE and DELETE cannot use it", t.Text))
			}
		}
	}
	if found := manyRows(m.selection); found != nil {
		return nil, needsManyRows(found)
	}
	var on []*syntax.Node
	for _, key := range mentioned(text, m.Schema, m.spans...) {
		if types.Holds(key.Type, arrow.MAP) {
			return nil, stmt.At(m.ref.Start, stmt.Unsupportedf("the column %s holds a map, so UPDATE and DELETE cannot use it beside a subquery; use MERGE", key.Name))
		}
		column := columnNode(m.ref.Start, key.Name)
		on = append(on, same(column, m.selectOne(column, nil)))
		if types.Holds(key.Type, arrow.FLOAT64) || types.Holds(key.Type, arrow.FLOAT32) { // 0.0 equals -0.0, but an expression can tell them apart
			spelt := cast(column, arrow.BinaryTypes.String, m.ref.Start)
			on = append(on, same(spelt, m.selectOne(spelt, nil)))
		}
	}
	return allOf(on), nil
}

// manyRows finds an aggregate, a window or a star outside the subqueries. The
// query would give it a meaning that a change of single rows has not.
func manyRows(selection *syntax.Select) (found *syntax.Node) {
	look := func(n *syntax.Node) {
		if found == nil && (n.Kind == syntax.Star || n.Over != nil || n.Kind == syntax.Call && (dialect.IsAggregate(n.Text) || syntax.IsGenerator(n.Text))) {
			found = n
		}
	}
	for _, item := range selection.Items {
		item.Expr.Walk(look)
	}
	if selection.Where != nil {
		selection.Where.Walk(look)
	}
	return found
}

func needsManyRows(n *syntax.Node) error {
	return stmt.At(n.Offset, stmt.Invalidf("%s is not about one row, so here it belongs in a subquery", cmp.Or(n.Text, "*")))
}
