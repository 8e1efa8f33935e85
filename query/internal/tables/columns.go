package tables

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// A column is the definition of one.
type column struct {
	name name
	syntax.ColumnDefinition
	mask *policyCall
}

// A policyCall is a row filter or a mask.
type policyCall struct {
	function name
	columns  []name
}

// A constraint is a CHECK, or a key.
type constraint struct {
	name  string // may be empty
	at    int
	check expression
	// key spells a PRIMARY KEY or a FOREIGN KEY, and primary lists the first's columns.
	key     string
	columns []name
	primary bool
}

// keyPrefix starts the properties that record keys, which nothing enforces.
const keyPrefix = "levee.keys."

// parseTyped takes the type that follows a column's name.
func parseTyped(p *syntax.Parser, n name) *column {
	c := &column{name: n}
	c.Field = types.Field{Name: n.last(), Type: p.SizedType(), Nullable: true}
	return c
}

// parseColumn takes what follows a column's name. Its constraints go to the table's.
func parseColumn(p *syntax.Parser, n name, constraints *[]*constraint) *column {
	for c := parseTyped(p, n); ; {
		switch {
		case p.ColumnClause(&c.ColumnDefinition):
		case p.At("mask") && c.mask != nil:
			p.Fail(p.Peek().Start, "a column has only one MASK")
		case p.Accept("mask"):
			c.mask = parseMask(p)
		case constraints != nil && (atConstraint(p) || p.At("references")):
			*constraints = append(*constraints, parseConstraint(p, []name{n}))
		default:
			refuseAny(p, "COLLATE", "UNIQUE")
			return c
		}
	}
}

func parseMask(p *syntax.Parser) *policyCall {
	call := &policyCall{function: parsePath(p)}
	if p.Accept("using", "columns") {
		call.columns = bracketed(p, parsePolicyColumn)
	}
	return call
}

func parseRowFilter(p *syntax.Parser) *policyCall {
	call := &policyCall{function: parsePath(p)}
	if p.Expect("on"); !p.Accept("(", ")") {
		call.columns = bracketed(p, parsePolicyColumn)
	}
	return call
}

func parsePolicyColumn(p *syntax.Parser) name {
	if !atName(p) {
		p.Want("a column (a constant belongs in the function)")
	}
	return parseName(p)
}

func (c *policyCall) policy(s *stmt.State) (catalog.Policy, error) {
	function, err := s.ObjectName(c.function.parts)
	return catalog.Policy{Function: function, Columns: lastParts(c.columns)}, stmt.At(c.function.at, err)
}

// atConstraint tells a constraint from a column called constraint or check.
func atConstraint(p *syntax.Parser) bool {
	ahead := *p
	named := ahead.Accept("constraint") && atName(&ahead)
	if named {
		ahead.Next()
	}
	return ahead.At("check", "(") || ahead.At("primary", "key") || ahead.At("foreign", "key") || named && ahead.At("references")
}

// parseConstraint takes a table's constraint, or with own that of a column.
func parseConstraint(p *syntax.Parser, own []name) *constraint {
	c := &constraint{at: p.Peek().Start, columns: own}
	if p.Accept("constraint") {
		c.name = strings.ToLower(p.Name())
	}
	keyColumns := func(kind string) {
		if own == nil {
			c.columns = bracketed(p, parseName)
		}
		c.key = fmt.Sprintf("%s (%s)", kind, quoteNames(lastParts(c.columns)))
	}
	switch {
	case p.Accept("check", "("):
		c.check = parseStored(p)
		p.Expect(")")
		p.Accept("enforced")
		refuseAny(p, "NOT ENFORCED")
		return c
	case p.Accept("primary", "key"):
		c.primary = true
		keyColumns("PRIMARY KEY")
	case p.Accept("foreign", "key") || own != nil:
		keyColumns("FOREIGN KEY")
		p.Expect("references")
		if c.key += " REFERENCES " + stmt.QuotePath(p.Path()); p.At("(") {
			c.key += " (" + quoteNames(lastParts(bracketed(p, parseName))) + ")"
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

// nameAmong gives the constraint's name, or makes up one that is not taken.
func (c *constraint) nameAmong(taken func(string) bool) (string, error) {
	if c.name != "" && taken(c.name) {
		return "", stmt.At(c.at, stmt.Invalidf("there is a constraint %s already", c.name))
	} else if c.name != "" {
		return c.name, nil
	}
	kind := "check"
	if c.primary {
		kind = "pk"
	} else if c.key != "" {
		kind = "fk"
	}
	for n := 1; ; n++ {
		if made := kind + "_" + strconv.Itoa(n); !taken(made) {
			return made, nil
		}
	}
}

func (c *constraint) notices() []string {
	if c.key == "" {
		return nil
	}
	return []string{c.key + " is recorded, and not enforced"}
}
