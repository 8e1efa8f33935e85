package ast

import (
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
)

// A Merge is MERGE INTO.
type Merge struct {
	With    With
	Evolve  bool // WITH SCHEMA EVOLUTION
	Table   *syntax.TableRef
	Source  syntax.Relation
	On      Expression
	Clauses []*MergeClause
}

func parseMerge(p *syntax.Parser, w With) Statement {
	m := &Merge{With: w, Evolve: p.Accept("with", "schema", "evolution")}
	p.Expect("into")
	m.Table = parseAliased(p, "using")
	w.checkTarget(p, m.Table)
	p.Expect("using")
	m.Source = p.Relation()
	p.Expect("on")
	m.On = parseExpression(p)
	var closed [seam.MergeCases]bool
	for more := true; more; more = p.At("when") {
		c := parseMergeClause(p)
		if closed[c.When] {
			p.Fail(c.At, "this clause can never apply: an earlier one of its kind has no condition")
		}
		m.Clauses, closed[c.When] = append(m.Clauses, c), c.Condition.Node == nil
	}
	return m
}

// A MergeClause is one WHEN of a Merge.
type MergeClause struct {
	At        int
	When      seam.MergeCase
	Condition Expression
	Action    seam.MergeAction
	All       bool   // *
	Except    []Name // * EXCEPT (…)
	// Set has no columns for INSERT VALUES without a list.
	Set []Assignment
}

func parseMergeClause(p *syntax.Parser) *MergeClause {
	c := &MergeClause{At: p.Peek().Start, Action: seam.Update}
	p.Expect("when")
	switch {
	case p.Accept("matched"):
	case p.Accept("not", "matched", "by", "source"):
		c.When = seam.NotMatchedBySource
	case p.Accept("not", "matched"):
		c.When = seam.NotMatched
		p.Accept("by", "target")
	default:
		p.Want("MATCHED or NOT MATCHED")
	}
	if p.Accept("and") {
		c.Condition = parseExpression(p)
	}
	p.Expect("then")
	switch {
	case c.When == seam.NotMatched:
		c.Action = seam.Insert
		if p.Expect("insert"); !c.parseStar(p) {
			c.parseValues(p)
		}
	case p.Accept("delete"):
		c.Action = seam.Delete
	case p.Accept("update"):
		if p.Expect("set"); c.When == seam.NotMatchedBySource || !c.parseStar(p) {
			c.Set = syntax.Separated(p, parseAssignment)
		}
	default:
		p.Want("UPDATE or DELETE")
	}
	return c
}

func (c *MergeClause) parseStar(p *syntax.Parser) bool {
	if c.All = p.Accept("*"); c.All && p.Accept("except") {
		c.Except = syntax.Bracketed(p, parseName)
	}
	return c.All
}

func (c *MergeClause) parseValues(p *syntax.Parser) {
	var columns []Name
	if p.At("(") {
		columns = syntax.Bracketed(p, parsePath)
	}
	at := p.Peek().Start
	p.Expect("values")
	values := syntax.Bracketed(p, parseExpression)
	if columns == nil {
		columns = make([]Name, len(values))
	} else if len(columns) != len(values) {
		p.Fail(at, "the number of values is %d, but that of the columns is %d", len(values), len(columns))
		return
	}
	for i, value := range values {
		c.Set = append(c.Set, Assignment{columns[i], value})
	}
}
