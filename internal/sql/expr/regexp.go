package expr

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

func regexpFunctions() map[string]function {
	return map[string]function{
		"rlike":              {2, 2, (*binder).rlike},
		"regexp_extract":     searches(stringType, func(p *search) kernel { return map2(p.extract) }, intType).orElse(1),
		"regexp_replace":     searches(stringType, func(p *search) kernel { return p.replace }, stringType),
		"regexp_count":       searches(intType, func(p *search) kernel { return pure1(p.count) }),
		"regexp_instr":       searches(intType, func(p *search) kernel { return pure1(p.position) }),
		"regexp_substr":      searches(stringType, func(p *search) kernel { return map1(p.substring) }),
		"regexp_extract_all": searches(types.ArrayOf(stringType), func(p *search) kernel { return listsOf(p.extractAll) }, intType).orElse(1),
		"split":              searches(types.ArrayOf(stringType), func(p *search) kernel { return listsOf(p.split) }, intType).orElse(-1),

		"like":  {2, 3, func(b *binder, args []*node) *node { return b.like(args, false) }},
		"ilike": {2, 3, func(b *binder, args []*node) *node { return b.like(args, true) }},
	}
}

// searches is a function of a text, a constant pattern and further parameters. Its kernel does not get the pattern.
func searches(result arrow.DataType, kernelFor func(*search) kernel, further ...arrow.DataType) function {
	return function{2 + len(further), 2 + len(further), func(b *binder, args []*node) *node {
		if args[1].isNullConstant() {
			return b.cast(b.constant(nullType, nil), result, castStrict)
		}
		p := b.pattern(args[1])
		if p == nil {
			return b.constant(nullType, nil)
		}
		return plain(result, p.checked(kernelFor), append([]arrow.DataType{stringType}, further...)...).bind(b, append(args[:1:1], args[2:]...))
	}}
}

// pattern compiles an argument that must be a constant regular expression.
func (b *binder) pattern(n *node) *javaPattern {
	p, err := compileJava(b.constantText(n, "pattern"))
	if err != nil {
		b.fail("%v", err)
	}
	return p
}

// rlike alone takes a pattern that differs from row to row.
func (b *binder) rlike(args []*node) *node {
	if args[1].op == opConstant {
		return searches(booleanType, func(p *search) kernel { return pure1(p.matches) }).bind(b, args)
	}
	return plain(booleanType, func(c *call) (arrow.Array, error) {
		return withPrepared(func(pattern string) (*search, error) {
			p, err := compileJava(pattern)
			if err != nil {
				return nil, err
			}
			return p.search(c.meter), nil
		}, func(s string, p *search) (bool, error) {
			err := p.check(s)
			return err == nil && p.matches(s), err
		})(c)
	}, stringType, stringType).bind(b, args)
}

// listsOf makes a kernel of a function that emits pieces of a text, given a number.
func listsOf(f func(s string, n int64, emit func(string)) error) kernel {
	return func(c *call) (arrow.Array, error) {
		texts, numbers := textsOf(c.args[0]), operandOf[int64](c.args[1])
		return textLists(c, func(row int, emit func(string)) error { return f(texts.at(row), numbers.at(row), emit) })
	}
}

func (p *search) count(s string) (count int64) {
	for match := p.find(s, 0); match != nil; match = p.next(s, match) {
		count++
	}
	return count
}

func (p *search) position(s string) int64 {
	if match := p.find(s, 0); match != nil {
		return length(s[:match[0]]) + 1
	}
	return 0
}

func (p *search) substring(s string) (string, error) {
	if found, _ := p.extract(s, 0); found != "" {
		return found, nil
	}
	return "", errNull
}

func (p *search) extract(s string, group int64) (string, error) {
	if match := p.find(s, 0); match != nil {
		return p.group(s, match, group)
	}
	return "", nil
}

func (p *search) extractAll(s string, group int64, emit func(string)) error {
	for match := p.find(s, 0); match != nil; match = p.next(s, match) {
		text, err := p.group(s, match, group)
		if err != nil {
			return err
		}
		emit(text)
	}
	return nil
}

var errReplacement = errors.New(`in a replacement, $ must come before a group's number and \ before a character`)

// A substitute is a piece of a replacement: a text, and then a group unless that is -1.
type substitute struct {
	text  string
	group int64
}

// parseReplacement takes Java's style: $1 is a group, and a backslash quotes.
func (p *search) parseReplacement(with string) (pieces []substitute, _ error) {
	var text []byte
	for i := 0; i < len(with); i++ {
		switch special := with[i] == '$' || with[i] == '\\'; {
		case !special:
			text = append(text, with[i])
		case i+1 == len(with):
			return nil, errReplacement
		case with[i] == '$':
			group, size := p.groupNumber(with[i+1:])
			if size == 0 {
				return nil, errReplacement
			}
			pieces, text, i = append(pieces, substitute{string(text), group}), text[:0], i+size
		default:
			i++
			text = append(text, with[i])
		}
	}
	if len(text) > 0 {
		pieces = append(pieces, substitute{string(text), -1})
	}
	return pieces, nil
}

func (p *search) replace(c *call) (arrow.Array, error) {
	texts, replacements := textsOf(c.args[0]), prepared(c.args[1], p.parseReplacement)
	return eachText(c, func(dst []byte, row int) ([]byte, error) {
		s, start, done := texts.at(row), len(dst), 0
		for match := p.find(s, 0); match != nil; match = p.next(s, match) {
			pieces, err := replacements(row)
			if err != nil {
				return nil, err
			}
			dst, done = append(dst, s[done:match[0]]...), match[1]
			for _, piece := range pieces {
				var group string
				if piece.group >= 0 {
					group, _ = p.group(s, match, piece.group)
				}
				if dst, err = c.extend(dst, start, len(piece.text)+len(group)); err != nil {
					return nil, err
				}
				if dst = append(dst, piece.text...); group != "" {
					dst = append(dst, group...)
				}
			}
		}
		return append(dst, s[done:]...), nil
	})
}

// groupNumber reads as many digits as still name a group.
func (p *search) groupNumber(text string) (group int64, size int) {
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		longer := 10*group + int64(text[size]-'0')
		if longer > int64(p.groups) {
			break
		}
		group = longer
	}
	return group, size
}
