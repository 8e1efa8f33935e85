package ast

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A With is the WITH clause before a change, which all its queries see.
type With []*syntax.CTE

// parseRowChange takes INSERT, UPDATE, DELETE, MERGE or APPLY CHANGES, or returns nil having taken nothing.
func parseRowChange(p *syntax.Parser) Statement {
	ahead := *p
	clause := ahead.With()
	if !slices.ContainsFunc([]string{"insert", "update", "delete", "merge", "apply"}, ahead.Peek().Is) {
		return nil
	}
	if clause.Recursive && p.Accept("with") {
		p.Refuse("RECURSIVE")
	} else {
		*p = ahead
	}
	w := With(clause.With)
	switch {
	case p.Accept("insert"):
		return parseInsert(p, w)
	case p.Accept("update"):
		return parseUpdate(p, w)
	case p.Accept("delete"):
		return parseDelete(p, w)
	case p.Accept("apply"):
		return parseApply(p, w)
	}
	p.Expect("merge")
	return parseMerge(p, w)
}

// Defines reports whether a table's name is that of an entry.
func (w With) Defines(table []string) bool {
	return len(table) == 1 && slices.ContainsFunc(w, func(cte *syntax.CTE) bool { return strings.EqualFold(cte.Name, table[0]) })
}

// checkTarget refuses a target that the statement's queries would take for something else.
func (w With) checkTarget(p *syntax.Parser, ref *syntax.TableRef) {
	if w.Defines(ref.Name) {
		p.Fail(ref.Start, "WITH defines %s, and only a table can be changed", quotePath(ref.Name))
	}
}

// Around makes a query of a body.
func (w With) Around(body syntax.Body) *syntax.Query {
	return &syntax.Query{Span: body.Place(), With: w, Body: body}
}
