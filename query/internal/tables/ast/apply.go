package ast

import "github.com/levee/levee/internal/sql/syntax"

// An Apply is APPLY CHANGES INTO.
type Apply struct {
	With             With
	Evolve           bool // WITH SCHEMA EVOLUTION
	Table            *syntax.TableRef
	Source           syntax.Relation
	Keys, SequenceBy []Name
	DeleteWhen       Expression
	Columns, Except  []Name
	History          bool // SCD TYPE 2
}

func parseApply(p *syntax.Parser, w With) Statement {
	p.Expect("changes")
	a := &Apply{With: w, Evolve: p.Accept("with", "schema", "evolution")}
	p.Expect("into")
	a.Table = parseTarget(p)
	w.checkTarget(p, a.Table)
	p.Expect("from")
	a.Source = p.RelationBefore("keys")
	p.Expect("keys")
	a.Keys = syntax.Bracketed(p, parseColumnOfSource)
	p.Refuse("IGNORE NULL UPDATES")
	if p.Accept("apply", "as", "delete") {
		p.Expect("when")
		a.DeleteWhen = parseExpression(p)
	}
	p.Refuse("APPLY AS TRUNCATE")
	p.Expect("sequence", "by")
	if p.At("struct", "(") {
		p.Next()
	}
	a.SequenceBy = listed(p, parseColumnOfSource)
	switch {
	case p.Accept("columns", "*", "except"):
		a.Except = syntax.Bracketed(p, parseColumnOfSource)
	case p.Accept("columns", "*"):
	case p.Accept("columns"):
		a.Columns = listed(p, parseColumnOfSource)
	}
	if p.Accept("stored") {
		p.Expect("as", "scd", "type")
		t := p.Peek()
		if a.History = t.Text == "2"; t.Kind != syntax.NumberToken || !a.History && t.Text != "1" {
			p.Want("1 or 2")
		}
		p.Next()
	}
	p.Refuse("TRACK HISTORY")
	return a
}

func parseColumnOfSource(p *syntax.Parser) Name {
	name := parseName(p)
	if p.At(".") || p.At("(") {
		p.Fail(name.At, "only the plain name of a column can stand here; compute anything else in a subquery after FROM")
	}
	return name
}
