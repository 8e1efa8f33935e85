package objects

import (
	"context"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/stmt"
)

// ParseTagging takes a statement that sets or unsets tags, or returns nil having taken nothing.
// It goes before the grammars that take every ALTER TABLE and ALTER VIEW.
func ParseTagging(p *syntax.Parser) stmt.Statement {
	if unset := p.At("unset"); p.AcceptAny("set tag on", "unset tag on") {
		return parseTagOn(p, unset)
	}
	ahead := *p
	if !ahead.Accept("alter") {
		return nil
	}
	t := tagging{target: parseTarget(&ahead, acceptKind(&ahead))}
	var column []string
	if t.isRelation() && ahead.AcceptAny("alter", "change") {
		ahead.Accept("column")
		column = ahead.Path()
	}
	if t.unset = ahead.At("unset"); t.kind == "" || !ahead.AcceptAny("set tags", "unset tags") {
		return nil
	}
	if *p = ahead; len(column) > 1 {
		p.Fail(t.offset, "only a top-level column can have tags")
	} else if len(column) == 1 {
		t.column = &column[0]
	}
	t.keys = syntax.Bracketed(p, t.parseTag)
	return t.statement()
}

// A tagging changes the tags of an object, or of a column if that is set.
type tagging struct {
	target
	column *string
	unset  bool
	keys   []string
	values map[string]string
}

func parseTagOn(p *syntax.Parser, unset bool) stmt.Func {
	t := tagging{unset: unset}
	if p.Accept("column") {
		t.target, t.column = parseColumnTarget(p)
	} else if kind := acceptKind(p); kind != "" {
		t.target = parseTarget(p, kind)
	} else {
		return want(p, "CATALOG, SCHEMA, TABLE, VIEW or COLUMN")
	}
	t.keys = []string{t.parseTag(p)}
	return t.statement()
}

// parseTag takes a key, and perhaps its value. Each is a string or a name.
func (t *tagging) parseTag(p *syntax.Parser) (key string) {
	word := func(what string) string {
		if !p.AtName() && !p.AtText() {
			p.Want(what)
		}
		return p.Next().Text
	}
	start := p.Peek().Start
	key = word("a tag's key, such as 'pii'")
	if _, twice := t.values[key]; twice {
		p.Fail(start, "the tag %.60q is given twice", key)
	} else if t.values == nil {
		t.values = map[string]string{}
	}
	if t.values[key] = ""; !t.unset && p.Accept("=") {
		t.values[key] = word("the tag's value, as a string")
	}
	return key
}

func (t tagging) statement() stmt.Func {
	return t.apply(func(ctx context.Context, s *stmt.State, object catalog.Securable) error {
		switch {
		case t.column != nil && t.unset:
			return s.Session.UnsetColumnTags(ctx, object.Name, *t.column, t.keys...)
		case t.column != nil:
			return s.Session.SetColumnTags(ctx, object.Name, *t.column, t.values)
		case t.unset:
			return s.Session.UnsetTags(ctx, object, t.keys...)
		}
		return s.Session.SetTags(ctx, object, t.values)
	})
}

// spellTags gives tags as SET TAGS takes them.
func spellTags(tags []catalog.Tag) string {
	spelt := make([]string, len(tags))
	for i, tag := range tags {
		if spelt[i] = syntax.QuoteString(tag.Key); tag.Value != "" {
			spelt[i] += " = " + syntax.QuoteString(tag.Value)
		}
		if tag.Inherited {
			spelt[i] += " (inherited)"
		}
	}
	return strings.Join(spelt, ", ")
}
