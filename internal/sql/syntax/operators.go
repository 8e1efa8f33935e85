package syntax

import "strings"

// Expr takes an expression, up to the first token that cannot continue it.
// It may have what only queries have; see [Node.QueryOnly].
// After an error the result means nothing, but is not nil.
func (p *Parser) Expr() *Node { return p.expr(orLevel) }

// expr takes an expression whose operators bind at least as tightly as level.
func (p *Parser) expr(level int) *Node {
	if p.depth == 0 {
		p.start = p.token.Start
	}
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		p.Fail(p.token.Start, "%s", tooDeep)
		return &Node{}
	}
	left := p.prefixed(level)
	for {
		next := p.infix(left, level)
		if next == nil && level <= predicateLevel {
			next = p.predicate(left)
		}
		if next == nil {
			return left
		}
		left = next
	}
}

func (p *Parser) node(kind Kind, offset int, text string, args ...*Node) *Node {
	return p.extend(&Node{Kind: kind, Offset: offset, Text: text}, args...)
}

func (p *Parser) extend(n *Node, args ...*Node) *Node {
	p.raise(n, args...)
	n.Args = append(n.Args, args...)
	return n
}

func (p *Parser) prefixed(level int) *Node {
	switch t := p.token; {
	case level <= notLevel && (t.Is("not") || t.Is("!")):
		p.Next()
		return p.node(Operator, t.Start, "not", p.expr(notLevel))
	case t.Is("-") && Scan(p.text, t.End).Kind == NumberToken:
		p.Next()
		return p.suffixed(p.node(Number, t.Start, "-"+p.Next().Text))
	case t.Is("-") || t.Is("+") || t.Is("~"):
		p.Next()
		return p.node(Operator, t.Start, t.Text, p.expr(signLevel))
	}
	return p.suffixed(p.primary())
}

func (p *Parser) suffixed(n *Node) *Node {
	for {
		switch at := p.token.Start; {
		case p.Accept("::"):
			n = p.node(Cast, at, "cast", n)
			n.Type = p.Type()
		case p.Accept("["):
			n = p.node(Subscript, at, "", n, p.Expr())
			p.Expect("]")
		case !p.At(".", "*") && p.Accept("."):
			n = p.node(Field, at, p.Name(), n)
		case p.At("collate"):
			p.unsupported("COLLATE")
		case p.At(":") && at == p.taken:
			p.Fail(at, "a JSON path after a colon is not supported")
		default:
			return n
		}
	}
}

var spellings = map[string]string{"==": "=", "!=": "<>"}

// infix continues left with a binary operator, or returns nil.
func (p *Parser) infix(left *Node, level int) *Node {
	t := p.token
	op := strings.ToLower(t.Text)
	if usual, ok := spellings[op]; ok {
		op = usual
	}
	if t.Kind != WordToken && t.Kind != SymbolToken || infixLevels[op] < level {
		return nil
	}
	p.Next()
	right := p.expr(infixLevels[op] + 1)
	if left.Kind == Operator && left.Text == op && (op == "and" || op == "or" || op == "||") {
		return p.extend(left, right)
	}
	return p.node(Operator, t.Start, op, left, right)
}

// predicate continues left with IS, IN, BETWEEN or a pattern, or returns nil.
func (p *Parser) predicate(left *Node) *Node {
	at, word := p.token.Start, p.token
	if p.Accept("is") {
		return p.is(at, left)
	}
	negated := word.Is("not")
	if negated {
		word = Scan(p.text, word.End)
	}
	op := strings.ToLower(word.Text)
	if op == "regexp" {
		op = "rlike"
	}
	if word.Kind != WordToken || op != "in" && op != "between" && op != "like" && op != "ilike" && op != "rlike" {
		return nil
	}
	p.Accept("not")
	p.Next()
	if op == "in" {
		return p.negate(negated, p.in(at, left))
	}
	if (op == "like" || op == "ilike") && p.token.isAny("any", "some", "all") && p.after(p.token).Is("(") {
		return p.likeEach(at, op, negated, left)
	}
	return p.negate(negated, p.node(Operator, at, op, append([]*Node{left}, p.operands(op)...)...))
}

func (p *Parser) operands(op string) []*Node {
	first := p.expr(compareLevel)
	if op == "between" {
		p.Expect("and")
		return []*Node{first, p.expr(compareLevel)}
	}
	if op != "rlike" && p.Accept("escape") {
		at := p.token.Start
		return []*Node{first, p.node(String, at, p.Text())}
	}
	return []*Node{first}
}

func (p *Parser) is(at int, left *Node) *Node {
	negated := p.Accept("not")
	switch {
	case p.Accept("null") || p.Accept("unknown"):
		return p.negate(negated, p.node(Operator, at, "is null", left))
	case p.At("true") || p.At("false"):
		return p.negate(negated, p.node(Operator, at, "is "+strings.ToLower(p.Next().Text), left))
	case p.Accept("distinct", "from"):
		return p.negate(!negated, p.node(Operator, at, "<=>", left, p.expr(compareLevel)))
	}
	p.Want("NULL, TRUE, FALSE or DISTINCT FROM")
	return left
}

func (p *Parser) negate(negated bool, n *Node) *Node {
	if negated {
		return p.node(Operator, n.Offset, "not", n)
	}
	return n
}

func (p *Parser) list() []*Node { return Separated(p, (*Parser).Expr) }
