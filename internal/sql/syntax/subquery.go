package syntax

import "strings"

// queryOrList takes parentheses that hold a query, or else a list of items.
func (p *Parser) queryOrList(item func(*Parser) *Node) (*Query, []*Node) {
	if p.startsQuery(p.after(p.token)) {
		return p.bracketedQuery(), nil
	}
	open := p.token.Start
	p.Expect("(")
	items := Separated(p, item)
	if len(items) == 1 && items[0].Kind == Subquery && p.continuesQuery() {
		return p.closeQuery(p.queryFrom(items[0].Query), open), nil
	}
	p.Expect(")")
	return nil, items
}

func (p *Parser) subquery(kind Kind, at int, q *Query, args ...*Node) *Node {
	return p.extend(&Node{Kind: kind, Offset: at, Query: q, height: q.height + 1}, args...)
}

// bracketed takes a subquery, a struct, or an expression in parentheses.
func (p *Parser) bracketed() *Node {
	at := p.token.Start
	switch q, items := p.queryOrList((*Parser).Expr); {
	case q != nil:
		return p.subquery(Subquery, q.Start, q)
	case len(items) > 1:
		return p.node(Call, at, "struct", items...)
	case items[0].Kind == Subquery:
		items[0].Query.outer = Span{at, p.taken}
		return items[0]
	default:
		return items[0]
	}
}

// exists takes the predicate, or a call of the function on arrays.
func (p *Parser) exists() *Node {
	at := p.Next().Start
	q, items := p.queryOrList((*Parser).argument)
	if len(items) == 1 && items[0].Kind == Subquery {
		q = items[0].Query
	}
	if q != nil {
		return p.subquery(Exists, at, q)
	}
	call := p.node(Call, at, "exists", items...)
	call.Path = []string{call.Text}
	return call
}

func (p *Parser) in(at int, value *Node) *Node {
	q, items := p.queryOrList((*Parser).Expr)
	if q != nil {
		return p.subquery(InSubquery, at, q, value.members()...)
	}
	return p.node(Operator, at, "in", append([]*Node{value}, items...)...)
}

// likeEach takes the ANY (…), SOME (…) or ALL (…) after LIKE or NOT LIKE.
func (p *Parser) likeEach(at int, op string, negated bool, value *Node) *Node {
	quantifier, connective := p.Next(), "or"
	if quantifier.Is("all") {
		connective = "and"
	}
	p.Expect("(")
	tests := p.list()
	p.Expect(")")
	if p.err != nil || !p.share(at, strings.ToUpper(op+" "+quantifier.Text), len(tests), value) {
		return &Node{}
	}
	for i, pattern := range tests {
		tests[i] = p.negate(negated, p.node(Operator, at, op, value, pattern))
	}
	if len(tests) == 1 {
		return tests[0]
	}
	return p.node(Operator, at, connective, tests...)
}

// argument takes an expression, a star or a lambda.
func (p *Parser) argument() *Node {
	if p.AtName() && p.after(p.token).Is("=>") {
		p.unsupported("a named argument")
	}
	if !p.atLambda() {
		return p.starOrExpr()
	}
	lambda := p.node(Lambda, p.token.Start, "")
	if p.At("(") {
		lambda.Path = p.Names()
	} else {
		lambda.Path = []string{p.Name()}
	}
	p.Expect("->")
	return p.extend(lambda, p.Expr())
}

func (p *Parser) atLambda() bool {
	t := p.token
	if !t.Is("(") {
		return t.isName() && p.after(t).Is("->")
	}
	for more := true; more; more = t.Is(",") {
		if t = p.after(t); !t.isName() {
			return false
		}
		t = p.after(t)
	}
	return t.Is(")") && p.after(t).Is("->")
}

// QueryOnly finds the first node of an expression that only a query may have,
// and names what it is. It returns nil if there is none.
func (n *Node) QueryOnly() (found *Node, what string) {
	switch n.Kind {
	case Subquery, Exists, InSubquery:
		return n, "a subquery"
	case Star:
		return n, "*"
	case Lambda:
		return n, "a lambda"
	}
	if what := n.clause(); what != "" {
		return n, what
	}
	for _, arg := range n.Args {
		if found, what := arg.QueryOnly(); found != nil {
			return found, what
		}
	}
	return nil, ""
}

// clause names something that a call has besides its arguments, or gives "".
func (n *Node) clause() string {
	switch {
	case n.Over != nil:
		return "OVER"
	case n.Distinct:
		return "DISTINCT"
	case n.Filter != nil:
		return "FILTER"
	case n.WithinGroup != nil:
		return "WITHIN GROUP"
	case n.Nulls != "":
		return strings.ToUpper(n.Nulls) + " NULLS"
	}
	return ""
}
