package ast

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// maxCTEs bounds a WITH before a change, as each entry may nest in the next.
const maxCTEs = 100

// A With is the WITH clause before a change, which all its queries see.
type With []*syntax.CTE

// parseRowChange takes INSERT, UPDATE, DELETE or MERGE, or returns nil having taken nothing.
func parseRowChange(p *syntax.Parser) Statement {
	var w With
	if atWithChange(*p) {
		w = parseWith(p)
	}
	switch {
	case p.Accept("insert"):
		return parseInsert(p, w)
	case p.Accept("update"):
		return parseUpdate(p, w)
	case p.Accept("delete"):
		return parseDelete(p, w)
	case p.Accept("merge"):
		return parseMerge(p, w)
	case w != nil:
		p.Want("INSERT, UPDATE, DELETE or MERGE")
		return &Change{} // never run
	}
	return nil
}

// atWithChange looks past the entries of a WITH, for what follows them.
func atWithChange(ahead syntax.Parser) bool {
	if !ahead.Accept("with") {
		return false
	}
	for depth := 0; ahead.Peek().Kind != syntax.EndToken; {
		if t := ahead.Next(); t.Is("(") {
			depth++
		} else if t.Is(")") {
			if depth--; depth == 0 && !ahead.At(",") && !ahead.At("as") {
				return slices.ContainsFunc([]string{"insert", "update", "delete", "merge"}, ahead.Peek().Is)
			}
		}
	}
	return false
}

func parseWith(p *syntax.Parser) (w With) {
	p.Expect("with")
	refuseAny(p, "RECURSIVE")
	for more := true; more; more = p.Accept(",") {
		n := parseName(p)
		if w.Defines(n.Parts) {
			p.Fail(n.At, "WITH defines %s twice", quotePath(n.Parts))
		} else if len(w) == maxCTEs {
			p.Fail(n.At, "WITH has more than %d entries", maxCTEs)
		}
		cte := &syntax.CTE{Name: n.Last()}
		if p.At("(") && !p.AtQuery() {
			cte.Columns = LastParts(bracketed(p, parseName))
		}
		p.Accept("as")
		p.Expect("(")
		cte.Query = p.Query()
		p.Expect(")")
		cte.Span = syntax.Span{Start: n.At, End: p.Offset()}
		w = append(w, cte)
	}
	return w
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
