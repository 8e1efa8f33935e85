package ast

import (
	"fmt"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Column is the definition of one.
type Column struct {
	Path Name // of more parts than one for a field that is added to a struct
	syntax.ColumnDefinition
	Mask *PolicyCall
}

// A PolicyCall is a row filter or a mask.
type PolicyCall struct {
	Function Name
	Columns  []Name
}

// A Constraint is a CHECK, or a key.
type Constraint struct {
	Name  string // may be empty
	At    int
	Check Expression
	// Key spells a PRIMARY KEY or a FOREIGN KEY, on Columns.
	Key     string
	Columns []Name
	Primary bool
}

// parseTyped takes the type that follows a column's name.
func parseTyped(p *syntax.Parser, n Name) *Column {
	c := &Column{Path: n}
	c.Field = types.Field{Name: n.Last(), Type: p.SizedType(), Nullable: true}
	return c
}

// parseColumn takes what follows a column's name. Its constraints go to the table's.
func parseColumn(p *syntax.Parser, n Name, constraints *[]*Constraint) *Column {
	for c := parseTyped(p, n); ; {
		switch {
		case p.ColumnClause(&c.ColumnDefinition):
		case p.At("mask") && c.Mask != nil:
			p.Fail(p.Peek().Start, "a column has only one MASK")
		case p.Accept("mask"):
			c.Mask = parseMask(p)
		case constraints != nil && (atConstraint(p) || p.At("references")):
			*constraints = append(*constraints, parseConstraint(p, []Name{n}))
		default:
			p.Refuse("COLLATE", "UNIQUE")
			return c
		}
	}
}

func parseMask(p *syntax.Parser) *PolicyCall {
	call := &PolicyCall{Function: parsePath(p)}
	if p.Accept("using", "columns") {
		call.Columns = syntax.Bracketed(p, parsePolicyColumn)
	}
	return call
}

func parseRowFilter(p *syntax.Parser) *PolicyCall {
	call := &PolicyCall{Function: parsePath(p)}
	if p.Expect("on"); !p.Accept("(", ")") {
		call.Columns = syntax.Bracketed(p, parsePolicyColumn)
	}
	return call
}

func parsePolicyColumn(p *syntax.Parser) Name {
	if !p.AtName() {
		p.Want("a column (a constant belongs in the function)")
	}
	return parseName(p)
}

// atConstraint tells a constraint from a column called constraint or check.
func atConstraint(p *syntax.Parser) bool {
	ahead := *p
	named := ahead.Accept("constraint") && ahead.AtName()
	if named {
		ahead.Next()
	}
	return ahead.At("check", "(") || ahead.At("primary", "key") || ahead.At("foreign", "key") || named && ahead.At("references")
}

// parseConstraint takes a table's constraint, or with own that of a column.
func parseConstraint(p *syntax.Parser, own []Name) *Constraint {
	c := &Constraint{At: p.Peek().Start, Columns: own}
	if p.Accept("constraint") {
		c.Name = strings.ToLower(p.Name())
	}
	keyColumns := func(kind string) {
		if own == nil {
			c.Columns = syntax.Bracketed(p, parseName)
		}
		c.Key = fmt.Sprintf("%s (%s)", kind, QuoteNames(LastParts(c.Columns)))
	}
	switch {
	case p.Accept("check", "("):
		c.Check = parseStored(p)
		p.Expect(")")
		p.Accept("enforced")
		p.Refuse("NOT ENFORCED")
		return c
	case p.Accept("primary", "key"):
		c.Primary = true
		keyColumns("PRIMARY KEY")
	case p.Accept("foreign", "key") || own != nil:
		keyColumns("FOREIGN KEY")
		p.Expect("references")
		if c.Key += " REFERENCES " + quotePath(p.Path()); p.At("(") {
			c.Key += " (" + QuoteNames(p.Names()) + ")"
		}
	default:
		p.Want("CHECK, PRIMARY KEY or FOREIGN KEY")
	}
	for p.Accept("not", "enforced") || p.Accept("rely") || p.Accept("norely") || p.Accept("deferrable") || p.Accept("initially", "deferred") ||
		p.Accept("match", "full") || p.Accept("on", "update", "no", "action") || p.Accept("on", "delete", "no", "action") {
		continue // these say what holds anyway
	}
	return c
}
