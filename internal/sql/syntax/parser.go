package syntax

import (
	"context"
	"fmt"
	"strings"
)

const (
	// MaxBytes bounds the text of one expression.
	MaxBytes = 4 << 20
	// MaxDepth bounds its nesting, and that of a query. A chain of AND, OR or || is one level.
	MaxDepth = 500
)

// Parse reads a text that is one expression over a row. Its error is an [*Error].
func Parse(text string) (*Node, error) {
	n, err := parseWhole(text, (*Parser).Expr)
	if err != nil {
		return nil, err
	}
	if found, what := n.QueryOnly(); found != nil {
		if found.Query != nil {
			found = &Node{Offset: found.Query.Start}
		}
		return nil, ErrorAt(text, found.Offset, what+" is not supported here")
	}
	return n, nil
}

// ParseBody is Parse for a function's body, which may have all that an expression in a query may.
func ParseBody(text string) (*Node, error) { return parseWhole(text, (*Parser).FunctionBody) }

// FunctionBody takes an expression, or a SELECT as if it stood in parentheses.
func (p *Parser) FunctionBody() *Node {
	if !p.token.isAny("select", "with") || !p.AtQuery() {
		return p.Expr()
	}
	q := p.Query()
	return p.subquery(Subquery, q.Start, q)
}

func parseWhole(text string, take func(*Parser) *Node) (*Node, error) {
	if len(text) > MaxBytes {
		return nil, ErrorAt(text, 0, tooLong)
	}
	p := NewParser(text)
	n := take(p)
	if p.Peek().Kind != EndToken {
		p.Want("an operator or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return n, nil
}

// ColumnPaths lists the dotted names that an expression refers to, as written
// and in order. A path may start with a qualifier and end with struct fields.
func ColumnPaths(text string) ([][]string, error) {
	root, err := Parse(text)
	if err != nil {
		return nil, err
	}
	var paths [][]string
	root.Walk(func(n *Node) {
		if n.Kind == Column {
			paths = append(paths, n.Path)
		}
	})
	return paths, nil
}

var (
	tooLong = fmt.Sprintf("the expression is longer than %d MiB", MaxBytes>>20)
	tooDeep = fmt.Sprintf("the expression is nested more than %d deep", MaxDepth)
)

// A Parser is a cursor over the tokens of a text. It keeps its first error and
// from then on sees only the end, so a grammar need check [Parser.Err] only once.
type Parser struct {
	text       string
	token      Token
	taken      int // where the last token taken ends
	start      int // of the outermost expression being read
	depth      int
	nesting    int // of levels
	level      level
	repeats    int
	parameters int
	seen       *Names // collects them, if set
	before     string // a keyword that is no alias if a parenthesis follows
	err        error

	ctx context.Context // or nil
}

// NewParser starts at the first token of text.
func NewParser(text string) *Parser {
	p := &Parser{text: text}
	p.Next()
	return p
}

// Within makes the parser fail, with the cause, once a context has ended.
func (p *Parser) Within(ctx context.Context) *Parser {
	p.ctx = ctx
	return p
}

// Err returns the first error, or nil. It is an [*Error] unless a context has ended.
func (p *Parser) Err() error { return p.err }

// Peek returns the next token without taking it.
func (p *Parser) Peek() Token { return p.token }

func (p *Parser) after(t Token) Token { return Scan(p.text, t.End) }

// Offset is where the last token taken ends.
func (p *Parser) Offset() int { return p.taken }

// Next takes a token.
func (p *Parser) Next() Token {
	taken := p.token
	if p.err != nil {
		return taken
	}
	p.taken, p.token = taken.End, Scan(p.text, taken.End)
	if p.token.Kind == InvalidToken {
		p.Fail(p.token.Start, "%s", p.token.Text)
	} else if p.depth > 0 && p.taken-p.start > MaxBytes {
		p.Fail(p.start, "%s", tooLong)
	} else if p.ctx != nil && p.ctx.Err() != nil {
		p.err, p.token = context.Cause(p.ctx), Token{Start: len(p.text), End: len(p.text)}
	}
	return taken
}

// Fail records an error at a byte offset, unless there is one already.
func (p *Parser) Fail(offset int, format string, args ...any) {
	if p.err == nil {
		p.err = ErrorAt(p.text, offset, fmt.Sprintf(format, args...))
		p.token = Token{Start: len(p.text), End: len(p.text)}
	}
}

// Want fails because the next token is not what is described.
func (p *Parser) Want(what string) {
	if t := p.token; t.Kind == EndToken {
		p.Fail(t.Start, "expected %s, but the text ends", what)
	} else {
		p.Fail(t.Start, "expected %s, not %.40q", what, p.text[t.Start:t.End])
	}
}

// At reports whether these keywords or symbols come next.
func (p *Parser) At(texts ...string) bool {
	t := p.token
	for i, text := range texts {
		if i > 0 {
			t = Scan(p.text, t.End)
		}
		if !t.Is(text) {
			return false
		}
	}
	return true
}

// Accept takes all of these keywords or symbols, or none.
func (p *Parser) Accept(texts ...string) bool {
	if !p.At(texts...) {
		return false
	}
	for range texts {
		p.Next()
	}
	return true
}

// Expect takes these keywords or symbols, or fails.
func (p *Parser) Expect(texts ...string) {
	for _, text := range texts {
		if !p.Accept(text) {
			p.Want(`"` + strings.ToUpper(text) + `"`)
		}
	}
}

// Name takes a bare or backticked name.
func (p *Parser) Name() string {
	if !p.AtName() {
		p.Want("a name")
	}
	return p.Next().Text
}

// Path takes names joined by dots. It leaves a final ".*".
func (p *Parser) Path() []string {
	path := []string{p.Name()}
	for !p.At(".", "*") && p.Accept(".") {
		path = append(path, p.Name())
	}
	return path
}

// Text takes a string. Strings that follow one another are joined.
func (p *Parser) Text() string {
	if p.token.Kind != StringToken {
		p.Want("a string in quotes")
	}
	var text strings.Builder
	for p.token.Kind == StringToken {
		text.WriteString(p.Next().Text)
	}
	return text.String()
}
