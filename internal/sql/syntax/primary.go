package syntax

import (
	"encoding/hex"
	"slices"
	"strings"
)

// reserved words need backticks to start a column's name.
var reserved = []string{"and", "or", "not", "in", "is", "case", "when", "then", "else", "select", "from", "where", "null", "true", "false"}

func (p *Parser) primary() *Node {
	switch t := p.token; {
	case t.Kind == NumberToken:
		return p.node(Number, t.Start, p.Next().Text)
	case t.Kind == StringToken:
		return p.node(String, t.Start, p.Text())
	case t.Kind == BytesToken:
		value, err := hex.DecodeString(strings.Repeat("0", len(t.Text)%2) + p.Next().Text)
		if err != nil {
			p.Fail(t.Start, "X'…' takes only hexadecimal digits")
		}
		return p.node(Bytes, t.Start, string(value))
	case p.Accept("?"):
		p.parameters++
		return &Node{Kind: Parameter, Offset: t.Start, Count: int64(p.parameters - 1)}
	case p.Accept(":"):
		name := p.Name()
		if name == "" {
			p.Fail(t.Start, "a parameter needs a name")
		}
		return p.node(Parameter, t.Start, name)
	case t.Is("("):
		return p.bracketed()
	case t.Kind == WordToken:
		if n := p.keyword(t); n != nil {
			return n
		}
		return p.named()
	case t.Kind == NameToken:
		return p.named()
	}
	p.Want("an expression")
	return &Node{}
}

// keyword takes what a special word starts, or returns nil.
func (p *Parser) keyword(t Token) *Node {
	word, next := strings.ToLower(t.Text), Scan(p.text, t.End)
	switch {
	case p.Accept("null"):
		return p.node(Null, t.Start, "")
	case p.Accept("true") || p.Accept("false"):
		return p.node(Boolean, t.Start, word)
	case p.Accept("case"):
		return p.cases(t.Start)
	case p.Accept("cast", "(") || p.Accept("try_cast", "("):
		n := p.node(Cast, t.Start, word, p.Expr())
		p.Expect("as")
		n.Type = p.Type()
		p.Expect(")")
		return n
	case next.Kind == StringToken && slices.Contains([]string{"date", "timestamp", "timestamp_ltz", "timestamp_ntz"}, word):
		return &Node{Kind: Typed, Offset: t.Start, Type: p.Type(), Text: p.Text()}
	case word == "interval" && p.startsInterval(next):
		return p.interval(p.Next().Start)
	case word == "exists" && next.Is("("):
		return p.exists()
	case t.isAny("any", "some", "all") && next.Is("(") && p.startsQuery(p.after(next)):
		p.Fail(t.Start, "%s (subquery) is not supported; use IN or EXISTS", strings.ToUpper(word))
	case word == "select":
		p.Fail(t.Start, "a subquery needs parentheses of its own")
	case slices.Contains(reserved, word):
		p.Want("an expression")
	}
	return nil
}

func (p *Parser) cases(at int) *Node {
	n := p.node(Case, at, "")
	if !p.At("when") {
		n.Text = "subject"
		p.extend(n, p.Expr())
	}
	p.Expect("when")
	for more := true; more; more = p.Accept("when") {
		p.extend(n, p.Expr())
		p.Expect("then")
		p.extend(n, p.Expr())
	}
	otherwise := p.node(Null, p.token.Start, "")
	if p.Accept("else") {
		otherwise = p.Expr()
	}
	p.Expect("end")
	return p.extend(n, otherwise)
}

// named takes a column or a call.
func (p *Parser) named() *Node {
	n := p.column()
	if !p.At("(") {
		return n
	}
	call := p.call(n.Offset, n.Path)
	p.callClauses(call)
	return call
}

// call takes the arguments of the function named.
func (p *Parser) call(at int, path []string) *Node {
	call := p.node(Call, at, strings.ToLower(strings.Join(path, ".")))
	if call.Path = path; p.seen != nil {
		p.seen.Functions = append(p.seen.Functions, path)
	}
	p.Expect("(")
	if !p.At(")") {
		if call.Distinct = !p.after(p.token).isAny(",", ")", ".") && p.Accept("distinct"); !call.Distinct {
			p.acceptAll()
		}
		args := p.arguments(call)
		p.extend(call, args...)
		p.nullTreatment(call)
	}
	if p.At("order", "by") {
		p.Fail(p.token.Start, "ORDER BY among a function's arguments is not supported")
	}
	p.Expect(")")
	return call
}

// unitFunctions take a bare unit, such as DAY, as the first of three arguments.
var unitFunctions = []string{"timestampadd", "dateadd", "date_add", "timestampdiff", "timediff", "datediff", "date_diff"}

// arguments turns the standard's keyword forms into plain calls, which it may rename.
func (p *Parser) arguments(call *Node) []*Node {
	switch call.Text {
	case "extract":
		call.Text = "date_part"
		field := p.node(String, p.token.Start, "")
		field.Text = p.Name()
		p.Expect("from")
		return []*Node{field, p.Expr()}
	case "trim":
		return p.trimArguments(call)
	case "position":
		if args := []*Node{p.expr(compareLevel)}; p.Accept("in") || p.Accept(",") {
			return append(args, p.list()...)
		}
		p.Expect("in")
	case "struct":
		return p.structArguments(call)
	}
	args := Separated(p, (*Parser).argument)
	if unit := args[0]; len(args) == 3 && unit.Kind == Column && len(unit.Path) == 1 && slices.Contains(unitFunctions, call.Text) {
		args[0] = p.node(String, unit.Offset, unit.Path[0])
	}
	if call.Text == "overlay" && len(args) == 1 && p.Accept("placing") {
		args = append(args, p.Expr())
		p.Expect("from")
		if args = append(args, p.Expr()); p.Accept("for") {
			args = append(args, p.Expr())
		}
	}
	if (call.Text == "substring" || call.Text == "substr") && len(args) == 1 && p.Accept("from") {
		if args = append(args, p.Expr()); p.Accept("for") {
			args = append(args, p.Expr())
		}
	}
	return args
}

func (p *Parser) trimArguments(call *Node) []*Node {
	switch {
	case p.Accept("leading"):
		call.Text = "ltrim"
	case p.Accept("trailing"):
		call.Text = "rtrim"
	default:
		p.Accept("both")
	}
	if p.Accept("from") {
		return []*Node{p.Expr()}
	}
	args := p.list()
	if p.Accept("from") {
		args = append(args, p.Expr())
	}
	return args
}

// structArguments makes a named_struct of a struct that names a field with AS.
func (p *Parser) structArguments(call *Node) []*Node {
	var values, named []*Node
	for more := true; more; more = p.Accept(",") {
		value := p.starOrExpr()
		name := value.FieldName(len(values))
		if p.Accept("as") {
			call.Text, name = "named_struct", p.Name()
		}
		values, named = append(values, value), append(named, p.node(String, value.Offset, name), value)
	}
	if call.Text == "struct" {
		return values
	}
	if i := slices.IndexFunc(values, func(value *Node) bool { return value.Kind == Star }); i >= 0 {
		p.Fail(values[i].Offset, "* is not supported in a struct that names its fields")
	}
	return named
}
