// Package objects has the statements on the metastore's objects and principals.
// It decides no access: each statement is calls of the caller's session.
package objects

import (
	"context"
	"errors"
	"strings"

	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// Parse takes a statement, or returns nil having taken nothing. It goes after the
// other grammars, as it takes every CREATE, ALTER, DROP, SHOW and DESCRIBE.
func Parse(p *syntax.Parser) stmt.Statement {
	switch start := p.Peek().Start; {
	case p.Accept("create"):
		return parseCreate(p)
	case p.Accept("alter"):
		return parseAlter(p)
	case p.Accept("drop"):
		return parseDrop(p)
	case p.Accept("undrop"):
		return parseUndrop(p)
	case p.Accept("purge"):
		return parsePurge(p)
	case p.Accept("show"):
		return parseShow(p)
	case p.Accept("describe"), p.Accept("desc"):
		return parseDescribe(p)
	case p.Accept("comment"):
		return parseComment(p)
	case p.Accept("use"), p.At("set", "catalog") && p.Accept("set"):
		return parseUse(p)
	case p.Accept("grant"):
		return parseGrant(p)
	case p.Accept("revoke"):
		return parseRevoke(p)
	case p.Accept("deny"):
		p.Fail(start, "there is no DENY: nothing is allowed until it is granted, and REVOKE takes a grant back")
		return unparsed
	}
	return nil
}

// unparsed stands for a statement whose parser has failed. It is never run.
var unparsed = stmt.Func(nil)

// want fails because the statement does not go on as described.
func want(p *syntax.Parser, what string) stmt.Func {
	p.Want(what)
	return unparsed
}

// action makes a statement that gives no rows.
func action(do func(context.Context, *stmt.State) error) stmt.Func {
	return func(ctx context.Context, s *stmt.State) (*stmt.Result, error) { return nil, do(ctx, s) }
}

// acceptBeforeName takes one of some phrases if a name follows it. If none does,
// the phrase is itself the name, or the start of it.
func acceptBeforeName(p *syntax.Parser, phrases ...string) bool {
	ahead := *p
	return ahead.AcceptAny(phrases...) && ahead.AtName() && p.AcceptAny(phrases...)
}

// refuse fails with a reason if one of some phrases comes next.
func refuse(p *syntax.Parser, reason string, phrases ...string) {
	if start := p.Peek().Start; p.AcceptAny(phrases...) {
		p.Fail(start, "%s", reason)
	}
}

// discreetly parses the rest of a statement into which someone may have put a
// secret. A syntax error says what was expected, and not what was found.
func discreetly(p *syntax.Parser, parse func(*syntax.Parser) stmt.Func) stmt.Func {
	statement := parse(p)
	if !p.AtEnd() {
		p.Want("the end of the statement")
	}
	if failure, failed := errors.AsType[*syntax.Error](p.Err()); failed {
		failure.Message, _, _ = strings.Cut(failure.Message, `, not "`)
	}
	return statement
}
