package session

import (
	"slices"
	"strings"
	"sync"

	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A functionResult gathers the columns of mapping tables whose values a function may return.
type functionResult struct {
	mu      sync.Mutex
	columns []Column
}

// opened takes a table that a function has opened, or one that it calls.
func (r *functionResult) opened(f *policy.Function, v *version) {
	r.mu.Lock()
	defer r.mu.Unlock()
	table, selected := &Relation{version: v}, selectedNames(f.Body)
	for _, name := range types.ColumnNames(v.columns) {
		if selected["*"] || selected[strings.ToLower(name)] {
			r.columns = append(r.columns, Column{table, name})
		}
	}
}

func (r *functionResult) upstream(string) []Column {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.columns)
}

// selectedNames has the names in the SELECT lists of a body's subqueries, and "*" if it cannot tell.
// What only chooses their rows is left out, as in a query's lineage.
func selectedNames(body string) map[string]bool {
	root, err := syntax.ParseBody(body)
	if err != nil {
		return map[string]bool{"*": true}
	}
	names := map[string]bool{}
	var visit func(n *syntax.Node, selected bool)
	visit = func(n *syntax.Node, selected bool) {
		if selected && n.Kind == syntax.Column {
			for _, part := range n.Path {
				names[strings.ToLower(part)] = true
			}
		}
		for _, child := range n.Children() {
			visit(child, selected)
		}
		if n.Query == nil || n.Kind == syntax.Exists {
			return
		}
		query, plain := n.Query.Body.(*syntax.Select)
		if names["*"] = names["*"] || !plain; !plain {
			return
		}
		for _, item := range query.Items {
			names["*"] = names["*"] || item.Expr.Kind == syntax.Star
			visit(item.Expr, true)
		}
	}
	visit(root, false)
	return names
}

// ResultOf stands in a Flow for what a function of the statement's takes from its mapping
// tables. Only tags follow it: lineage would tell of those tables.
func (st *Statement) ResultOf(f *expr.Function) []Column {
	if result, ok := st.results.Load(f); ok {
		return []Column{{Relation: result.(*Relation)}}
	}
	return nil
}
