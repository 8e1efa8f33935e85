package syntax

import (
	"slices"
	"strings"
)

// ParseQuery reads a text that is one query. Its error is an [*Error].
func ParseQuery(text string) (*Query, error) { return NewParser(text).WholeQuery() }

// WholeQuery reads a query that is all the rest of the text.
func (p *Parser) WholeQuery() (*Query, error) {
	q := p.Query()
	if p.token.Kind != EndToken {
		p.Want("the end of the query")
	}
	if p.err != nil {
		return nil, p.err
	}
	return q, nil
}

// AtQuery reports whether a query comes next, perhaps in parentheses.
func (p *Parser) AtQuery() bool { return p.queryAt(p.token) }

func (p *Parser) queryAt(t Token) bool {
	for t.Is("(") {
		t = p.after(t)
	}
	return p.startsQuery(t)
}

// startsQuery tells a query's first word from a column called values, table or with.
func (p *Parser) startsQuery(t Token) bool {
	if !t.isAny("values", "table", "with") {
		return t.isAny("select", "from")
	}
	switch next := p.after(t); next.Kind {
	case SymbolToken:
		return t.Is("values") && next.isAny("(", "-", "+", "?", ":")
	case WordToken:
		return !next.isAny("is", "in", "not", "and", "or", "between", "like", "ilike", "rlike", "div", "as")
	default:
		return next.Kind != EndToken
	}
}

// Query takes a query. After an error the result means nothing, but is not nil.
func (p *Parser) Query() *Query { return p.queryFrom(nil) }

// queryFrom takes a query whose first operand, if not nil, has been read already.
// That is how "((SELECT 1) UNION …" is told from "((SELECT 1) + …" without going back.
func (p *Parser) queryFrom(first *Query) *Query {
	q := &Query{Span: Span{Start: p.token.Start}}
	outer := p.enter()
	var left Body
	if first != nil {
		q.Start, left, p.level.tallest = first.outer.Start, first, first.height
	} else {
		p.with(q)
		left = p.operand()
	}
	q.Body = p.unions(left)
	p.ordering(q)
	p.resolveWindows(nil)
	q.End, q.height = max(p.taken, q.Start), p.leave(outer)
	q.outer, q.text = q.Span, p.text[q.Start:q.End]
	return q
}

// continuesQuery reports whether what comes next can only follow a query.
func (p *Parser) continuesQuery() bool {
	return p.token.isAny("union", "intersect", "except", "minus", "order", "limit", "offset")
}

// closeQuery takes the parenthesis that matches the one at open.
func (p *Parser) closeQuery(q *Query, open int) *Query {
	p.Expect(")")
	q.outer = Span{open, p.taken}
	return q
}

func (p *Parser) bracketedQuery() *Query {
	open := p.token.Start
	p.Expect("(")
	return p.closeQuery(p.Query(), open)
}

// With takes the WITH clause of a statement that is no query, if one comes next, as a query without a body.
func (p *Parser) With() *Query {
	q, outer := &Query{}, p.enter()
	p.with(q)
	p.leave(outer)
	return q
}

func (p *Parser) with(q *Query) {
	if !p.Accept("with") {
		return
	}
	q.Recursive = !p.At("recursive", "as") && !p.At("recursive", "(") && p.Accept("recursive")
	for more := true; more; more = p.Accept(",") {
		cte := &CTE{Span: Span{Start: p.token.Start}}
		p.link() // each may read the one before it
		cte.Name = p.Name()
		if slices.ContainsFunc(q.With, func(other *CTE) bool { return strings.EqualFold(other.Name, cte.Name) }) {
			p.Fail(cte.Start, "WITH defines %s twice", QuoteName(cte.Name))
		}
		if p.At("(") && !p.AtQuery() {
			cte.Columns = p.Names()
		}
		p.Accept("as")
		cte.Query = p.bracketedQuery()
		cte.End = p.taken
		q.With = append(q.With, cte)
	}
}

func (p *Parser) unions(first Body) Body {
	left := p.intersections(first)
	for p.token.isAny("union", "except", "minus") {
		op := p.setOperator(left)
		op.Right = p.intersections(p.operand())
		op.End, left = p.taken, op
	}
	return left
}

func (p *Parser) intersections(left Body) Body {
	for p.At("intersect") {
		op := p.setOperator(left)
		op.Right = p.operand()
		op.End, left = p.taken, op
	}
	return left
}

func (p *Parser) setOperator(left Body) *SetOperation {
	p.link()
	word := p.Next()
	op := &SetOperation{Span: left.Place(), Offset: word.Start, Operator: strings.ToLower(word.Text), Left: left}
	if word.Is("minus") {
		op.Operator = "except"
	}
	op.All = !p.Accept("distinct") && p.Accept("all")
	return op
}

func (p *Parser) operand() Body {
	switch start := p.token.Start; {
	case p.At("select"):
		return p.selection()
	case p.At("("):
		return p.bracketedQuery()
	case p.At("values"):
		values := p.values()
		values.Columns = p.alias().Columns
		return values
	case p.Accept("table"):
		table := p.TableRef()
		return selectAll(Span{start, p.taken}, table)
	case p.At("from"):
		p.unsupported("FROM before SELECT")
	}
	p.Want("SELECT, VALUES or TABLE")
	return &Select{}
}

func selectAll(span Span, from Relation) *Select {
	return &Select{Span: span, Items: []*SelectItem{{Span: span, Expr: &Node{Kind: Star, Offset: span.Start}}}, From: from}
}

func (p *Parser) values() *Values {
	values := &Values{Span: Span{Start: p.Next().Start}}
	for more := true; more; more = p.Accept(",") {
		at := p.token.Start
		row := p.Expr().members()
		if values.Rows = append(values.Rows, row); len(row) != len(values.Rows[0]) {
			p.Fail(at, "the rows of VALUES differ in length: the first has %d and this one %d", len(values.Rows[0]), len(row))
		}
	}
	values.End = p.taken
	return values
}

// members gives the parts of (a, b), or else the node alone.
func (n *Node) members() []*Node {
	if n.Kind == Call && n.Text == "struct" && len(n.Args) > 0 && n.clause() == "" {
		return n.Args
	}
	return []*Node{n}
}

func (p *Parser) selection() *Select {
	s := &Select{Span: Span{Start: p.token.Start}}
	outer := p.enter()
	p.Next()
	if s.Distinct = p.Accept("distinct"); !s.Distinct {
		p.acceptAll()
	}
	s.Items = Separated(p, (*Parser).SelectItem)
	if p.Accept("from") {
		s.From = p.joins(p.Relation())
	}
	for p.At("lateral", "view") {
		s.From = p.lateralView(s.From)
	}
	if p.token.isAny("pivot", "unpivot") {
		p.unsupported(strings.ToUpper(p.token.Text))
	}
	s.Where = p.clause("where")
	s.GroupBy = p.groupBy()
	s.Having = p.clause("having")
	windows := p.windowClause()
	if s.Qualify = p.clause("qualify"); windows == nil {
		windows = p.windowClause()
	}
	p.resolveWindows(windows)
	s.End = p.taken
	p.leave(outer)
	return s
}

// acceptAll takes the ALL that is the opposite of DISTINCT, and not a column of that name.
func (p *Parser) acceptAll() {
	if p.At("all") && !p.after(p.token).isAny(",", ".", ")", "from", "as") {
		p.Next()
	}
}

// clause takes a keyword and its expression, or returns nil.
func (p *Parser) clause(keyword string) *Node {
	if !p.Accept(keyword) {
		return nil
	}
	return p.Expr()
}

// clauseWords end a SELECT list or a relation, so they are aliases only after AS.
var clauseWords = strings.Fields(`from where group having window qualify order sort cluster distribute limit offset fetch
	union intersect except minus lateral pivot unpivot select into when with`)

// SelectItem takes one entry of a SELECT list.
func (p *Parser) SelectItem() *SelectItem {
	item := &SelectItem{Span: Span{Start: p.token.Start}}
	item.Expr = p.starOrExpr()
	if item.Expr.Kind != Star {
		switch as := p.Accept("as"); {
		case as && p.At("("):
			item.Aliases = p.Names()
		case as || p.AtName() && !p.token.isAny(clauseWords...):
			item.Alias = p.aliasName()
		}
	}
	item.End = p.taken
	return item
}

func (p *Parser) aliasName() string {
	if p.AtName() && p.token.Text == "" {
		p.Want("a name that is not empty")
	}
	return p.Name()
}

// starOrExpr takes *, t.* or an expression.
func (p *Parser) starOrExpr() *Node {
	t := p.token
	for t.isName() && p.after(t).Is(".") {
		t = p.after(p.after(t))
	}
	if !t.Is("*") {
		return p.Expr()
	}
	star := p.node(Star, p.token.Start, "")
	if !p.At("*") {
		star.Path = p.Path()
		p.Expect(".")
	}
	p.Expect("*")
	if p.At("except", "(") && !p.queryAt(p.after(p.token)) {
		p.Expect("except", "(")
		p.extend(star, Separated(p, (*Parser).column)...)
		p.Expect(")")
	}
	return star
}

func (p *Parser) ordering(q *Query) {
	if p.Accept("order") {
		p.Expect("by")
		if at := p.token.Start; p.acceptLoneAll() {
			q.OrderBy = []*SortItem{p.direction(p.node(Star, at, ""))}
		} else {
			q.OrderBy = Separated(p, (*Parser).sortItem)
		}
	}
	if p.token.isAny("sort", "cluster", "distribute") && p.after(p.token).Is("by") {
		p.unsupported(strings.ToUpper(p.token.Text) + " BY")
	}
	if !p.Accept("limit", "all") {
		q.Limit = p.clause("limit")
	}
	q.Offset = p.clause("offset")
	if p.At("fetch") {
		p.Fail(p.token.Start, "FETCH is not supported; use LIMIT")
	}
}

// acceptLoneAll takes an ALL that does not start an expression or a list.
func (p *Parser) acceptLoneAll() bool {
	next := p.after(p.token)
	return (next.Kind != SymbolToken || next.isAny(")", ";")) && p.Accept("all")
}

func (p *Parser) sortItem() *SortItem { return p.direction(p.Expr()) }

func (p *Parser) direction(key *Node) *SortItem {
	item := &SortItem{Expr: key, Descending: !p.Accept("asc") && p.Accept("desc")}
	item.NullsFirst = !item.Descending
	if p.Accept("nulls") {
		if item.NullsFirst = p.Accept("first"); !item.NullsFirst && !p.Accept("last") {
			p.Want("FIRST or LAST")
		}
	}
	return item
}

func (p *Parser) column() *Node {
	n := p.node(Column, p.token.Start, "")
	n.Path = p.Path()
	return n
}
