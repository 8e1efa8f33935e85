package syntax

import "strings"

// Relation takes one item of FROM with its alias, but no joins.
// After an error the result means nothing, but is not nil.
func (p *Parser) Relation() Relation {
	start := p.token.Start
	lateral := p.Accept("lateral")
	switch {
	case p.At("("):
		return p.bracketedRelation(start, lateral)
	case p.At("values") && p.startsQuery(p.token):
		values := p.values()
		q := &Query{Span: values.Span, Body: values, outer: values.Span, text: p.text[values.Start:values.End]}
		return p.derived(start, q, lateral)
	case p.token.isAny("select", "from", "where", "join", "on") && !p.after(p.token).Is("."):
		p.Want("a table")
	case p.At("stream") && p.after(p.token).Is("("):
		p.unsupported("STREAM")
	}
	table := p.TableRef()
	if table.Version == nil && table.Timestamp == nil && p.At("(") {
		function := &TableFunction{Call: p.call(table.Start, table.Name), Lateral: lateral}
		function.Alias = p.alias()
		function.Span = Span{start, p.taken}
		return function
	}
	if lateral {
		p.Fail(start, "LATERAL takes a subquery or a table function")
	}
	table.Alias = p.alias()
	table.End = p.taken
	return table
}

// RelationBefore is Relation where a keyword and a list in parentheses follow.
func (p *Parser) RelationBefore(keyword string) Relation {
	p.before = keyword
	defer func() { p.before = "" }()
	return p.Relation()
}

func (p *Parser) derived(start int, q *Query, lateral bool) *Derived {
	d := &Derived{Query: q, Lateral: lateral, Alias: p.alias()}
	d.Span = Span{start, p.taken}
	return d
}

// bracketedRelation takes a query or a join in parentheses.
func (p *Parser) bracketedRelation(start int, lateral bool) Relation {
	if p.startsQuery(p.after(p.token)) && !p.At("(", "values") {
		return p.derived(start, p.bracketedQuery(), lateral)
	}
	outer := p.enter()
	open := p.Next().Start
	inner := p.Relation()
	if d, ok := inner.(*Derived); ok && !d.Lateral && (p.At(")") || p.continuesQuery()) {
		if values, ok := d.Query.Body.(*Values); ok && values.Start == d.Start {
			values.Columns, d.Alias = d.Alias.Columns, Alias{}
		}
		if d.Alias.Name == "" {
			q := d.Query
			if !p.At(")") {
				q = p.queryFrom(q)
			}
			q.height = p.leave(outer)
			return p.derived(start, p.closeQuery(q, open), lateral)
		}
	}
	inner = p.joins(inner)
	p.leave(outer)
	p.Expect(")")
	if lateral {
		p.Fail(start, "LATERAL takes a subquery or a table function")
	}
	span := inner.Place()
	if d := p.derived(start, &Query{Span: span, Body: selectAll(span, inner)}, false); d.Alias.Name != "" {
		d.Query.text = "SELECT * FROM " + p.text[open+1:max(span.End, open+1)]
		return d
	}
	return inner
}

// relationWords may follow a relation, in a query or a statement.
var relationWords = append(strings.Fields(`join inner left right full cross natural semi anti on using set`), clauseWords...)

func (p *Parser) alias() Alias {
	p.refuseSuffix()
	if !p.Accept("as") && (!p.AtName() || p.token.isAny(relationWords...) || p.before != "" && p.At(p.before, "(")) {
		return Alias{}
	}
	alias := Alias{Offset: p.token.Start}
	if alias.Name = p.aliasName(); p.At("(") {
		alias.Columns = p.Names()
	}
	p.refuseSuffix()
	return alias
}

func (p *Parser) refuseSuffix() {
	switch {
	case p.At("tablesample"):
		p.unsupported("TABLESAMPLE")
	case p.At("with", "("):
		p.unsupported("WITH (options) on a table")
	}
}

// joins continues a relation. As in Spark, a comma binds as tightly as JOIN.
func (p *Parser) joins(left Relation) Relation {
	for {
		join := &Join{Span: left.Place(), Offset: p.token.Start, Kind: "cross", Left: left}
		comma := p.Accept(",")
		if !comma && !p.joinKeywords(join) {
			return left
		}
		p.link()
		if join.Right = p.Relation(); !comma {
			p.joinCondition(join)
		}
		join.End, left = p.taken, join
	}
}

func (p *Parser) joinKeywords(join *Join) bool {
	join.Natural = p.Accept("natural")
	if p.At("left", "semi") || p.At("left", "anti") {
		p.Next()
	}
	switch {
	case p.token.isAny("left", "right", "full"):
		join.Kind = strings.ToLower(p.Next().Text)
		p.Accept("outer")
	case p.token.isAny("inner", "cross", "semi", "anti"):
		join.Kind = strings.ToLower(p.Next().Text)
	case p.At("join") || join.Natural:
		join.Kind = "inner"
	default:
		return false
	}
	if join.Natural && (join.Kind == "cross" || join.Kind == "semi" || join.Kind == "anti") {
		p.Fail(join.Offset, "a %s join cannot be NATURAL", strings.ToUpper(join.Kind))
	}
	p.Expect("join")
	return true
}

func (p *Parser) joinCondition(join *Join) {
	if !p.token.isAny("on", "using") {
		return
	}
	if join.Natural {
		p.Fail(p.token.Start, "a NATURAL join takes neither ON nor USING")
	}
	if join.Kind == "cross" {
		join.Kind = "inner"
	}
	if p.Accept("using") {
		join.Using = p.Names()
	} else {
		join.On = p.clause("on")
	}
}

func (p *Parser) lateralView(input Relation) *LateralView {
	view := &LateralView{Span: Span{Start: p.token.Start}, Input: input}
	if input != nil {
		view.Start = input.Place().Start
	}
	p.link()
	p.Expect("lateral", "view")
	view.Outer = p.Accept("outer")
	at := p.token.Start
	view.Call = p.call(at, p.Path())
	atName := func() bool { return p.AtName() && !p.token.isAny(relationWords...) }
	view.Alias.Offset = p.token.Start
	if !p.At("as") && atName() {
		view.Alias.Name = p.aliasName()
	}
	if p.Accept("as") || atName() {
		view.Alias.Columns = Separated(p, (*Parser).aliasName)
	}
	view.End = p.taken
	return view
}
