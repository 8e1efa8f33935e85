package sqlsyntax

// AtQuery reports whether a query comes next, perhaps in parentheses.
func (p *Parser) AtQuery() bool { return p.At("select") }

// Query takes a query. After an error the result means nothing, but is not nil.
func (p *Parser) Query() *Query { p.unsupported("a query"); return &Query{} }

// Relation takes one item of FROM with its alias, but no joins.
func (p *Parser) Relation() Relation { return p.TableRef() }

// ParseQuery reads a text that is one query. Its error is an [*Error].
func ParseQuery(text string) (*Query, error) { p := NewParser(text); return p.Query(), p.err }
