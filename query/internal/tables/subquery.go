package tables

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/badrow"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
	"github.com/levee/levee/query/internal/stmt"
)

// runByQuery carries out a change whose expressions need a query, as a merge.
//
// The condition and the values depend on a row only through the columns that they
// name, its keys. So one query lists the distinct keys of the rows that match,
// with their new values, and each row with such keys is one to change. That holds
// for any subquery, correlated or not, as long as the table does not change
// meanwhile, which the commit checks.
func (c *change) runByQuery(ctx context.Context, s *stmt.State, t *target, own *side) (*stmt.Result, error) {
	if _, _, err := openRaw(ctx, s, c.table, c.verb); err != nil {
		return nil, err
	}
	own.alias = "target"
	m := &keyedMerge{target: t, rewriter: newRewriter(s), flow: session.Flow{Columns: map[string][]session.Column{}}, computed: map[int]string{}}
	m.selection = &syntax.Select{Span: c.table.Span, Distinct: true, From: c.table, Where: c.where.Node}
	m.spans = []syntax.Span{c.where.Span}
	m.selectOne(&syntax.Node{Kind: syntax.Boolean, Offset: c.table.Start, Text: "true"}, nil)
	clause := delta.WhenMatched().Delete()
	if len(c.set) > 0 {
		set, err := m.assign(ctx, c.set, own)
		if err != nil {
			return nil, err
		}
		clause = delta.WhenMatched().Update(set...)
	}
	on, err := m.joinOnKeys(s.Text)
	if err != nil {
		return nil, err
	}
	rows, err := s.Query(ctx, c.with.around(m.selection), &stmt.QueryOptions{Types: m.stored})
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	done, err := s.Session.Merge(ctx, t.Name, rows, on, []delta.MergeClause{clause}, &delta.MergeOptions{
		Args: m.args, WriteOptions: delta.WriteOptions{ReadVersion: &t.Version},
	})
	err = badrow.Unnumbered(err) // its number is among the keys, which the user never sees
	if err != nil {
		return nil, m.place(readErr(rows, err))
	}
	if len(c.set) > 0 {
		for i, column := range m.computed {
			m.flow.Columns[column] = append(m.flow.Columns[column], rows.Columns[i]...)
		}
		m.flow.Sources = slices.DeleteFunc(slices.Clone(rows.Sources), func(r *session.Relation) bool { return r.Name == t.Name })
		t.wrote(ctx, s, done.Outcome, m.flow)
	}
	return counts("num_affected_rows", done.RowsUpdated+done.RowsDeleted), nil
}

// A keyedMerge gathers the query and the merge of runByQuery.
type keyedMerge struct {
	*target
	*rewriter
	selection *syntax.Select
	stored    []arrow.DataType
	spans     []syntax.Span  // of the expressions in the query
	computed  map[int]string // the column that each selected value is for
	flow      session.Flow
}

// selectOne adds an item under a name that the table has not, and returns how the merge names it.
func (m *keyedMerge) selectOne(n *syntax.Node, storedAs arrow.DataType) string {
	alias := "_" + strconv.Itoa(len(m.stored))
	for types.ColumnIndex(m.Schema, alias) >= 0 {
		alias += "_"
	}
	item := &syntax.SelectItem{Span: syntax.Span{Start: n.Offset, End: n.Offset}, Expr: n, Alias: alias}
	m.selection.Items, m.stored = append(m.selection.Items, item), append(m.stored, storedAs)
	return "source." + alias
}

// assign leaves to the merge each value that it can compute.
func (m *keyedMerge) assign(ctx context.Context, list []assignment, own *side) ([]delta.Assignment, error) {
	var set []delta.Assignment
	for _, a := range list {
		trial := session.Flow{Columns: map[string][]session.Column{}}
		_, err := m.assignments(ctx, newRewriter(m.state), []assignment{a}, &trial, own, own)
		if !errors.Is(err, errNeedsQuery) {
			plain, err := m.assignments(ctx, m.rewriter, []assignment{a}, &m.flow, own, own)
			if err != nil {
				return nil, err
			}
			set = append(set, plain...)
			continue
		}
		path, _ := own.unqualified(a.column.parts)
		column := m.Schema.Field(types.ColumnIndex(m.Schema, path[0]))
		if len(path) > 1 {
			column.Type = nil // the merge stores a field
		}
		m.computed[len(m.stored)], m.spans = column.Name, append(m.spans, a.value.Span)
		set = append(set, delta.Set(quotePath(path), m.selectOne(a.value.Node, column.Type)))
	}
	return set, nil
}

var randomFunctions = []string{"rand", "randn", "random", "uuid", "shuffle", "uniform", "randstr", "monotonically_increasing_id"}

func (m *keyedMerge) joinOnKeys(text string) (string, error) {
	for _, span := range m.spans {
		for t := syntax.Scan(text, span.Start); t.Start < span.End; t = syntax.Scan(text, t.End) {
			if slices.Contains(randomFunctions, strings.ToLower(t.Text)) && syntax.Scan(text, t.End).Is("(") {
				return "", stmt.At(t.Start, stmt.Unsupportedf("%s differs from row to row by chance, so UPDATE and DELETE cannot use it", t.Text))
			}
		}
	}
	if found := manyRows(m.selection); found != nil {
		return "", needsManyRows(found)
	}
	on := []string{"true"}
	for _, key := range mentioned(text, m.Schema, m.spans...) {
		if types.Holds(key.Type, arrow.MAP) {
			return "", stmt.At(m.ref.Start, stmt.Unsupportedf("the column %s holds a map, so UPDATE and DELETE cannot use it beside a subquery; use MERGE", key.Name))
		}
		column := &syntax.Node{Kind: syntax.Column, Offset: m.ref.Start, Path: []string{key.Name}}
		on = append(on, "target."+column.String()+" <=> "+m.selectOne(column, nil))
		if types.Holds(key.Type, arrow.FLOAT64) || types.Holds(key.Type, arrow.FLOAT32) { // 0.0 equals -0.0, but an expression can tell them apart
			spelt := &syntax.Node{Kind: syntax.Cast, Offset: m.ref.Start, Text: "cast", Type: arrow.BinaryTypes.String, Args: []*syntax.Node{column}}
			on = append(on, "CAST(target."+column.String()+" AS string) <=> "+m.selectOne(spelt, nil))
		}
	}
	return strings.Join(on[min(1, len(on)-1):], " AND "), nil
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
