package tables

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// maxCTEs bounds a WITH before a change, as each entry may nest in the next.
const maxCTEs = 100

// A with is the WITH clause before a change, which all its queries see.
type with []*syntax.CTE

// parseRowChange takes INSERT, UPDATE, DELETE or MERGE, or returns nil having taken nothing.
func parseRowChange(p *syntax.Parser) stmt.Statement {
	var w with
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
		return stmt.Func(nil) // never run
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

func parseWith(p *syntax.Parser) (w with) {
	p.Expect("with")
	refuseAny(p, "RECURSIVE")
	for more := true; more; more = p.Accept(",") {
		n := parseName(p)
		if w.defines(n.parts) {
			p.Fail(n.at, "WITH defines %s twice", stmt.QuotePath(n.parts))
		} else if len(w) == maxCTEs {
			p.Fail(n.at, "WITH has more than %d entries", maxCTEs)
		}
		cte := &syntax.CTE{Name: n.last()}
		if p.At("(") && !p.AtQuery() {
			cte.Columns = lastParts(bracketed(p, parseName))
		}
		p.Accept("as")
		p.Expect("(")
		cte.Query = p.Query()
		p.Expect(")")
		cte.Span = syntax.Span{Start: n.at, End: p.Offset()}
		w = append(w, cte)
	}
	return w
}

func (w with) defines(table []string) bool {
	return len(table) == 1 && slices.ContainsFunc(w, func(cte *syntax.CTE) bool { return strings.EqualFold(cte.Name, table[0]) })
}

// checkTarget refuses a target that the statement's queries would take for something else.
func (w with) checkTarget(p *syntax.Parser, ref *syntax.TableRef) {
	if w.defines(ref.Name) {
		p.Fail(ref.Start, "WITH defines %s, and only a table can be changed", stmt.QuotePath(ref.Name))
	}
}

// around makes a query of a body.
func (w with) around(body syntax.Body) *syntax.Query {
	return &syntax.Query{Span: body.Place(), With: w, Body: body}
}
