package ast

import (
	"slices"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Name is one or more parts, and where they stand.
type Name struct {
	Parts []string
	At    int
}

// An Expression is a tree with the span of its text. The zero value is none.
type Expression struct {
	*syntax.Node
	syntax.Span
}

// An Option is one entry of OPTIONS, TBLPROPERTIES or their like.
type Option struct {
	Key, Value string
	At         int
}

// listed takes a list whose parentheses may be left out.
func listed[T any](p *syntax.Parser, item func(*syntax.Parser) T) []T {
	if p.At("(") {
		return syntax.Bracketed(p, item)
	}
	return syntax.Separated(p, item)
}

func parseName(p *syntax.Parser) Name {
	at := p.Peek().Start
	return Name{[]string{p.Name()}, at}
}

func parsePath(p *syntax.Parser) Name {
	at := p.Peek().Start
	return Name{p.Path(), at}
}

// Last is the name without its qualifiers.
func (n Name) Last() string { return n.Parts[len(n.Parts)-1] }

// LastParts gives names of one part as they are.
func LastParts(names []Name) []string {
	var texts []string
	for _, n := range names {
		texts = append(texts, n.Last())
	}
	return texts
}

func parseExpression(p *syntax.Parser) Expression {
	start := p.Peek().Start
	node := p.Expr()
	return Expression{node, syntax.Span{Start: start, End: p.Offset()}}
}

func parseStored(p *syntax.Parser) (e Expression) {
	e.Node, e.Span = p.StoredExpr()
	return e
}

func parseWhere(p *syntax.Parser) Expression {
	if !p.Accept("where") {
		return Expression{}
	}
	return parseExpression(p)
}

// parseTarget takes a table that is changed or described, as it is now.
func parseTarget(p *syntax.Parser) *syntax.TableRef {
	ref := p.TableRef()
	if ref.Version != nil || ref.Timestamp != nil {
		p.Fail(ref.Start, "this statement works on a table's latest version, and takes no other")
	}
	return ref
}

// parseTargetOrPath is parseTarget, and takes 'path' for delta.`path` too.
func parseTargetOrPath(p *syntax.Parser) *syntax.TableRef {
	if !p.AtText() {
		return parseTarget(p)
	}
	ref := &syntax.TableRef{Span: syntax.Span{Start: p.Peek().Start}}
	path := p.Text()
	if path == "" {
		p.Fail(ref.Start, "the path is empty")
	} else if !strings.Contains(path, "/") {
		path = "./" + path
	}
	ref.Name, ref.End = []string{"delta", path}, p.Offset()
	return ref
}

// parseAliased is parseTarget with an alias, which is none of the words that may follow.
func parseAliased(p *syntax.Parser, following ...string) *syntax.TableRef {
	ref := parseTarget(p)
	if p.Accept("as") || p.AtName() && !slices.ContainsFunc(following, p.Peek().Is) {
		ref.Alias.Offset = p.Peek().Start
		ref.Alias.Name = p.Name()
	}
	return ref
}

// parseKey takes the name of a property or an option, in quotes or not.
func parseKey(p *syntax.Parser) Option {
	at := p.Peek().Start
	if p.AtText() {
		return Option{Key: p.Next().Text, At: at}
	}
	return Option{Key: strings.Join(p.Path(), "."), At: at}
}

// parseOptions takes (key [=] value, …). Its errors quote no value.
func parseOptions(p *syntax.Parser) []Option {
	if p.Accept("(", ")") {
		return nil
	}
	seen := map[string]bool{}
	return syntax.Bracketed(p, func(p *syntax.Parser) Option {
		o := parseKey(p)
		if seen[strings.ToLower(o.Key)] {
			p.Fail(o.At, "%.60q is given twice", o.Key)
		}
		seen[strings.ToLower(o.Key)] = true
		p.Accept("=")
		switch t := p.Peek(); {
		case p.AtText():
			o.Value = p.Text()
		case t.Is("true") || t.Is("false"):
			o.Value = strings.ToLower(p.Next().Text)
		case p.Accept("-") && p.Peek().Kind == syntax.NumberToken:
			o.Value = "-" + p.Next().Text
		case t.Kind == syntax.NumberToken:
			o.Value = p.Next().Text
		default:
			p.Fail(t.Start, "expected the value of %.60q: a string in quotes, a number, TRUE or FALSE", o.Key)
		}
		return o
	})
}

// OptionMap gives the values by their keys.
func OptionMap(options []Option) map[string]string {
	values := make(map[string]string, len(options))
	for _, o := range options {
		values[o.Key] = o.Value
	}
	return values
}

// parseCredential takes WITH (CREDENTIAL name), if it comes next. It stops before
// any token of a secret, so that no error can quote one.
func parseCredential(p *syntax.Parser) string { return finishCredential(p, p.Accept("with", "(")) }

func finishCredential(p *syntax.Parser, opened bool) (credential string) {
	if opened && (p.Accept("credential") || p.Accept("storage", "credential")) {
		if !p.AtName() {
			refuseSecret(p)
		}
		credential = p.Name()
	}
	if p.At("encryption") || p.At("credentials") || p.At("credential") || opened && (credential == "" || !p.Accept(")")) {
		refuseSecret(p)
	}
	return credential
}

func refuseSecret(p *syntax.Parser) {
	p.Fail(p.Peek().Start, "a statement cannot hold secrets or keys: name a storage credential, as WITH (CREDENTIAL name)")
}

// QuoteNames spells a list of names.
func QuoteNames(names []string) string { return types.JoinNames(names, ", ", syntax.QuoteName) }

func quotePath(path []string) string { return types.JoinNames(path, ".", syntax.QuoteName) }
