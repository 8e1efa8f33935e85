// Package views has the statements that store SQL under a name: views, temporary
// views and functions. Package run evaluates them.
package views

import (
	"database/sql"
	"slices"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// Parse takes one of this package's statements. It returns nil, having taken
// nothing, at any other.
func Parse(p *syntax.Parser) stmt.Statement {
	switch {
	case p.Accept("alter", "view"):
		return parseAlter(p)
	case p.Accept("drop", "view"):
		return &dropView{ifExists: p.Accept("if", "exists"), name: parseName(p)}
	}
	ahead := *p
	if !ahead.Accept("create") {
		return nil
	}
	head := creation{orReplace: ahead.Accept("or", "replace")}
	kind := ahead.Peek()
	global := ahead.Accept("global")
	temporary := ahead.Accept("temporary") || ahead.Accept("temp")
	materialized := ahead.Accept("materialized")
	isView := ahead.Accept("view")
	if !isView && !ahead.Accept("function") {
		return nil
	}
	*p = ahead
	if global || materialized || temporary && !isView {
		p.Fail(kind.Start, "there are no global or materialized views, and no temporary functions")
	}
	if at := p.Peek().Start; p.Accept("if", "not", "exists") {
		if head.ifNotExists = true; head.orReplace {
			p.Fail(at, "OR REPLACE and IF NOT EXISTS contradict each other")
		}
	}
	head.name = parseName(p)
	if isView {
		return parseCreateView(p, head, temporary)
	}
	return parseCreateFunction(p, head)
}

// A creation is the head of a CREATE.
type creation struct {
	name                   name
	orReplace, ifNotExists bool
	comment                string
}

func (c creation) options() *catalog.CreateOptions {
	return &catalog.CreateOptions{Comment: c.comment, OrReplace: c.orReplace, IfNotExists: c.ifNotExists}
}

// A name is as it was written.
type name struct {
	parts []string
	at    int
}

func parseName(p *syntax.Parser) name {
	at := p.Peek().Start
	return name{p.Path(), at}
}

// whole completes the name of a stored object.
func (n name) whole(s *stmt.State) (string, error) {
	whole, err := s.ObjectName(n.parts)
	return whole, stmt.At(n.at, err)
}

// local gives the name of a temporary view.
func (n name) local(s *stmt.State) (string, error) {
	if len(n.parts) > 1 {
		return "", stmt.At(n.at, stmt.Invalidf("a temporary view is in no schema, so its name has one part"))
	}
	local, err := s.CatalogName(n.parts)
	return local, stmt.At(n.at, err)
}

// refuseArgs fails at the first mark that an argument would be bound to, since the
// statement's SQL is stored as text. A mark without one fails when it is checked.
func refuseArgs(s *stmt.State) error {
	p := syntax.NewParser(s.Text)
	for len(s.Args) > 0 && p.Peek().Kind != syntax.EndToken {
		token := p.Next()
		namesNext := func(arg any) bool {
			named, ok := arg.(sql.NamedArg)
			return ok && named.Name == p.Peek().Text
		}
		if token.Is("?") || token.Is(":") && slices.ContainsFunc(s.Args, namesNext) {
			return stmt.At(token.Start, stmt.Invalidf("an argument cannot be part of a view or a function"))
		}
	}
	return nil
}

func parseComment(p *syntax.Parser) string {
	if p.Accept("comment") {
		return p.Text()
	}
	return ""
}
