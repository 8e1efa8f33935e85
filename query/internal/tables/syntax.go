package tables

import (
	"slices"
	"strconv"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
)

// A name is one or more parts, and where they stand.
type name struct {
	parts []string
	at    int
}

// An expression is a tree with the span of its text. The zero value is none.
type expression struct {
	*syntax.Node
	syntax.Span
}

// An option is one entry of OPTIONS, TBLPROPERTIES or their like.
type option struct {
	key, value string
	at         int
}

func atName(p *syntax.Parser) bool {
	return p.Peek().Kind == syntax.WordToken || p.Peek().Kind == syntax.NameToken
}

func atText(p *syntax.Parser) bool { return p.Peek().Kind == syntax.StringToken }

func separated[T any](p *syntax.Parser, item func(*syntax.Parser) T) []T {
	items := []T{item(p)}
	for p.Accept(",") {
		items = append(items, item(p))
	}
	return items
}

func bracketed[T any](p *syntax.Parser, item func(*syntax.Parser) T) []T {
	p.Expect("(")
	items := separated(p, item)
	p.Expect(")")
	return items
}

// listed takes a list whose parentheses may be left out.
func listed[T any](p *syntax.Parser, item func(*syntax.Parser) T) []T {
	if p.At("(") {
		return bracketed(p, item)
	}
	return separated(p, item)
}

func parseName(p *syntax.Parser) name {
	at := p.Peek().Start
	return name{[]string{p.Name()}, at}
}

func parsePath(p *syntax.Parser) name {
	at := p.Peek().Start
	return name{p.Path(), at}
}

func (n name) last() string { return n.parts[len(n.parts)-1] }

// lastParts gives names of one part as they are.
func lastParts(names []name) []string {
	var texts []string
	for _, n := range names {
		texts = append(texts, n.last())
	}
	return texts
}

func parseExpression(p *syntax.Parser) expression {
	start := p.Peek().Start
	node := p.Expr()
	return expression{node, syntax.Span{Start: start, End: p.Offset()}}
}

func parseStored(p *syntax.Parser) (e expression) {
	e.Node, e.Span = p.StoredExpr()
	return e
}

func parseWhere(p *syntax.Parser) expression {
	if !p.Accept("where") {
		return expression{}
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
	if !atText(p) {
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
	if p.Accept("as") || atName(p) && !slices.ContainsFunc(following, p.Peek().Is) {
		ref.Alias.Offset = p.Peek().Start
		ref.Alias.Name = p.Name()
	}
	return ref
}

// parseKey takes the name of a property or an option, in quotes or not.
func parseKey(p *syntax.Parser) option {
	at := p.Peek().Start
	if atText(p) {
		return option{key: p.Next().Text, at: at}
	}
	return option{key: strings.Join(p.Path(), "."), at: at}
}

// parseOptions takes (key [=] value, …). Its errors quote no value.
func parseOptions(p *syntax.Parser) []option {
	if p.Accept("(", ")") {
		return nil
	}
	seen := map[string]bool{}
	return bracketed(p, func(p *syntax.Parser) option {
		o := parseKey(p)
		if seen[strings.ToLower(o.key)] {
			p.Fail(o.at, "%.60q is given twice", o.key)
		}
		seen[strings.ToLower(o.key)] = true
		p.Accept("=")
		switch t := p.Peek(); {
		case atText(p):
			o.value = p.Text()
		case t.Is("true") || t.Is("false"):
			o.value = strings.ToLower(p.Next().Text)
		case p.Accept("-") && p.Peek().Kind == syntax.NumberToken:
			o.value = "-" + p.Next().Text
		case t.Kind == syntax.NumberToken:
			o.value = p.Next().Text
		default:
			p.Fail(t.Start, "expected the value of %.60q: a string in quotes, a number, TRUE or FALSE", o.key)
		}
		return o
	})
}

func optionMap(options []option) map[string]string {
	values := make(map[string]string, len(options))
	for _, o := range options {
		values[o.key] = o.value
	}
	return values
}

// parseCredential takes WITH (CREDENTIAL name), if it comes next. It stops before
// any token of a secret, so that no error can quote one.
func parseCredential(p *syntax.Parser) (credential string) {
	opened := p.Accept("with", "(")
	if opened && (p.Accept("credential") || p.Accept("storage", "credential")) {
		if !atName(p) {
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

// parseCount takes a whole number that is not negative.
func parseCount(p *syntax.Parser) int64 {
	n, err := strconv.ParseInt(p.Peek().Text, 10, 64)
	if p.Peek().Kind != syntax.NumberToken || err != nil {
		p.Want("a whole number")
	}
	p.Next()
	return n
}

// refuseAny fails if one of these phrases, which Levee does not support, comes next.
func refuseAny(p *syntax.Parser, phrases ...string) {
	for _, phrase := range phrases {
		if p.At(strings.Fields(phrase)...) {
			p.Fail(p.Peek().Start, "%s is not supported", phrase)
		}
	}
}
