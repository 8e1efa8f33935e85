package types

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// clauses reads what follows a field's type, in any order.
func (p *ddlParser) clauses(f *Field, topLevel bool) (err error) {
	for f.Nullable = true; err == nil; {
		ruled := f.IsIdentity() || f.IsGenerated() || f.Metadata[DefaultKey] != nil
		switch {
		case f.Nullable && p.accept("not"):
			f.Nullable, err = false, p.expect("null")
		case f.Metadata[CommentKey] == nil && p.accept("comment"):
			err = p.comment(f)
		case !p.at("default", "generated"):
			return nil
		case ruled || !topLevel:
			return errors.New("only a top-level column can have DEFAULT or GENERATED, and only one of them")
		case p.accept("default"):
			err = p.expression(f, DefaultKey, ",", "not", "comment", "default", "generated")
		default:
			err = p.generated(f)
		}
	}
	return err
}

func (p *ddlParser) at(tokens ...string) bool {
	return slices.Contains(tokens, strings.ToLower(p.token))
}

func (p *ddlParser) expectAll(tokens ...string) error {
	for _, token := range tokens {
		if err := p.expect(token); err != nil {
			return err
		}
	}
	return nil
}

var unescapeComment = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\t`, "\t")

func (p *ddlParser) comment(f *Field) error {
	if len(p.token) < 2 || p.token[0] != '\'' {
		return p.want("a comment in single quotes")
	}
	quoted := p.take()
	f.Metadata = f.Metadata.With(CommentKey, unescapeComment.Replace(quoted[1:len(quoted)-1]))
	return nil
}

// expression keeps under key the text up to a stop outside parentheses. What it
// means is judged when a table is given the column.
func (p *ddlParser) expression(f *Field, key string, stops ...string) error {
	start, end, depth := p.start, p.start, 0
	for last := ""; p.token != ""; last = p.take() {
		negates := p.at("not") && (last == "" || strings.EqualFold(last, "is"))
		if depth == 0 && (p.at(")") || p.at(stops...) && !negates) {
			break
		}
		switch end = p.start + len(p.token); p.token {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
	switch {
	case end == start:
		return p.want("an expression")
	case depth > 0:
		return p.want(`")"`)
	}
	f.Metadata = f.Metadata.With(key, p.text[start:end])
	return nil
}

func (p *ddlParser) generated(f *Field) error {
	p.take()
	words, always := []string{"by", "default", "as"}, p.at("always")
	if always {
		words = []string{"always", "as"}
	}
	if err := p.expectAll(words...); err != nil {
		return err
	}
	if !always || !p.accept("(") {
		return p.identity(f, always)
	}
	if err := p.expression(f, GenerationKey); err != nil {
		return err
	}
	return p.expect(")")
}

func (p *ddlParser) identity(f *Field, always bool) (err error) {
	if err := p.expect("identity"); err != nil {
		return err
	}
	start, step := int64(1), int64(1)
	for open := p.accept("("); open && err == nil && !p.accept(")"); {
		switch {
		case p.accept("start"):
			start, err = p.numberAfter("with")
		case p.accept("increment"):
			step, err = p.numberAfter("by")
		default:
			err = p.want(`START WITH, INCREMENT BY or ")"`)
		}
	}
	f.Metadata = f.Metadata.With(IdentityStartKey, start).With(IdentityStepKey, step).With(IdentityExplicitKey, !always)
	return err
}

func (p *ddlParser) numberAfter(word string) (int64, error) {
	if err := p.expect(word); err != nil {
		return 0, err
	}
	sign := ""
	if p.at("-", "+") {
		sign = p.take()
	}
	n, err := strconv.ParseInt(sign+p.token, 10, 64)
	if err != nil {
		return 0, p.want("a whole number of 64 bits")
	}
	p.take()
	return n, nil
}
