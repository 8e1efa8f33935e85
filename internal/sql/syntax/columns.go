package syntax

import (
	"strconv"

	"github.com/levee/levee/internal/types"
)

// A ColumnDefinition is a column as a schema, CREATE TABLE or ADD COLUMN declares it.
// Its type has lengths, and its metadata the comment and the rule.
type ColumnDefinition struct {
	types.Field
	Rule Span // of the default or the generating expression, if there is one
}

// HasRule reports whether the column has DEFAULT or GENERATED.
func (c *ColumnDefinition) HasRule() bool { return c.Rule != Span{} || c.IsIdentity() }

// ColumnClause takes NOT NULL, COMMENT, DEFAULT or GENERATED, if one comes next.
func (p *Parser) ColumnClause(c *ColumnDefinition) bool {
	if p.At("comment") && c.Metadata[types.CommentKey] != nil || p.token.isAny("default", "generated") && c.HasRule() {
		p.Fail(p.token.Start, "a column has only one COMMENT, and only one of DEFAULT and GENERATED")
	}
	switch {
	case p.Accept("not", "null"):
		c.Nullable = false
	case p.Accept("comment"):
		c.Metadata = c.Metadata.With(types.CommentKey, p.Text())
	case p.Accept("default"):
		p.rule(c, types.DefaultKey)
	case p.Accept("generated", "always", "as", "("):
		p.rule(c, types.GenerationKey)
		p.Expect(")")
	case p.Accept("generated"):
		p.identity(c)
	default:
		return false
	}
	return true
}

func (p *Parser) rule(c *ColumnDefinition, key string) {
	if _, c.Rule = p.StoredExpr(); p.err == nil {
		c.Metadata = c.Metadata.With(key, p.text[c.Rule.Start:c.Rule.End])
	}
}

// StoredExpr takes an expression that becomes part of a table's definition.
func (p *Parser) StoredExpr() (*Node, Span) {
	start := p.token.Start
	n := p.Expr()
	if p.err != nil {
		return n, Span{}
	}
	if found, what := n.QueryOnly(); found != nil {
		p.Fail(found.Offset, "a table's definition cannot hold %s", what)
	}
	n.Walk(func(n *Node) {
		if n.Kind == Parameter {
			p.Fail(n.Offset, "a table's definition cannot hold a parameter")
		}
	})
	return n, Span{start, p.taken}
}

func (p *Parser) identity(c *ColumnDefinition) {
	always := p.Accept("always")
	if !always {
		p.Expect("by", "default")
	}
	p.Expect("as", "identity")
	start, step := int64(1), int64(1)
	for open := p.Accept("("); open && p.err == nil && !p.Accept(")"); {
		switch {
		case p.Accept("start", "with"):
			start = p.signedNumber()
		case p.Accept("increment", "by"):
			step = p.signedNumber()
		default:
			p.Want(`START WITH, INCREMENT BY or ")"`)
		}
	}
	c.Metadata = c.Metadata.With(types.IdentityStartKey, start).With(types.IdentityStepKey, step).With(types.IdentityExplicitKey, !always)
}

func (p *Parser) signedNumber() int64 {
	sign := ""
	if p.token.isAny("-", "+") {
		sign = p.Next().Text
	}
	n, err := strconv.ParseInt(sign+p.token.Text, 10, 64)
	if p.token.Kind != NumberToken || err != nil {
		p.Want("a whole number of 64 bits")
	}
	p.Next()
	return n
}
