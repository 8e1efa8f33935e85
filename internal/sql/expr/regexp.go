package expr

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

func regexpFunctions() map[string]function {
	return map[string]function{
		"rlike":              {2, 2, (*binder).rlike},
		"regexp_extract":     searches(stringType, func(p *javaPattern) kernel { return map2(p.extract) }, intType).orElse(1),
		"regexp_replace":     searches(stringType, func(p *javaPattern) kernel { return map2(p.replace) }, stringType),
		"regexp_count":       searches(intType, func(p *javaPattern) kernel { return pure1(p.count) }),
		"regexp_instr":       searches(intType, func(p *javaPattern) kernel { return pure1(p.position) }),
		"regexp_substr":      searches(stringType, func(p *javaPattern) kernel { return map1(p.substring) }),
		"regexp_extract_all": searches(types.ArrayOf(stringType), func(p *javaPattern) kernel { return textLists(p.extractAll) }, intType).orElse(1),
		"split": searches(types.ArrayOf(stringType), func(p *javaPattern) kernel {
			return textLists(func(s string, limit int64) ([]string, error) { return p.split(s, limit), nil })
		}, intType).orElse(-1),

		"like":  {2, 3, func(b *binder, args []*node) *node { return b.like(args, false) }},
		"ilike": {2, 3, func(b *binder, args []*node) *node { return b.like(args, true) }},
	}
}

// searches is a function of a text, a constant pattern and further parameters. Its kernel does not get the pattern.
func searches(result arrow.DataType, kernelFor func(*javaPattern) kernel, further ...arrow.DataType) function {
	return function{2 + len(further), 2 + len(further), func(b *binder, args []*node) *node {
		if args[1].isNullConstant() {
			return b.cast(b.constant(nullType, nil), result, castStrict)
		}
		p := b.pattern(args[1])
		if p == nil {
			return b.constant(nullType, nil)
		}
		return plain(result, p.checked(kernelFor(p)), append([]arrow.DataType{stringType}, further...)...).bind(b, append(args[:1:1], args[2:]...))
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
		return searches(booleanType, func(p *javaPattern) kernel { return pure1(p.matches) }).bind(b, args)
	}
	return plain(booleanType, func(c *call) (arrow.Array, error) {
		compile := cached(compileJava)
		return map2(func(s, pattern string) (bool, error) {
			p, err := compile(pattern)
			if err == nil {
				err = p.check(s)
			}
			return err == nil && p.matches(s), err
		})(c)
	}, stringType, stringType).bind(b, args)
}

func textLists(f func(string, int64) ([]string, error)) kernel {
	return func(c *call) (arrow.Array, error) {
		texts, numbers := operandOf[string](c.args[0]), operandOf[int64](c.args[1])
		return valueLists(c, func(row int) ([]string, error) { return f(texts.at(row), numbers.at(row)) })
	}
}

func (p *javaPattern) matches(s string) bool { return p.re.MatchString(s) }

func (p *javaPattern) count(s string) int64 { return int64(len(slices.Collect(p.all(s)))) }

func (p *javaPattern) position(s string) int64 {
	if match := p.find(s, 0); match != nil {
		return length(s[:match[0]]) + 1
	}
	return 0
}

func (p *javaPattern) substring(s string) (string, error) {
	if found, _ := p.extract(s, 0); found != "" {
		return found, nil
	}
	return "", errNull
}

func (p *javaPattern) extract(s string, group int64) (string, error) {
	if match := p.find(s, 0); match != nil {
		return p.group(s, match, group)
	}
	return "", nil
}

func (p *javaPattern) extractAll(s string, group int64) (found []string, _ error) {
	for match := range p.all(s) {
		text, err := p.group(s, match, group)
		if err != nil {
			return nil, err
		}
		found = append(found, text)
	}
	return found, nil
}

var errReplacement = errors.New(`in a replacement, $ must come before a group's number and \ before a character`)

// replace takes a replacement in Java's style: $1 is a group, and a backslash quotes.
func (p *javaPattern) replace(s, with string) (string, error) {
	var result []byte
	done := 0
	for match := range p.all(s) {
		result, done = append(result, s[done:match[0]]...), match[1]
		for i := 0; i < len(with); i++ {
			switch special := with[i] == '$' || with[i] == '\\'; {
			case !special:
				result = append(result, with[i])
			case i+1 == len(with):
				return "", errReplacement
			case with[i] == '$':
				group, size := p.groupNumber(with[i+1:])
				if size == 0 {
					return "", errReplacement
				}
				text, _ := p.group(s, match, group)
				result, i = append(result, text...), i+size
			default:
				i++
				result = append(result, with[i])
			}
			if len(result) > maxText {
				return "", errLongText
			}
		}
	}
	return string(result) + s[done:], nil
}

// groupNumber reads as many digits as still name a group.
func (p *javaPattern) groupNumber(text string) (group int64, size int) {
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		longer := 10*group + int64(text[size]-'0')
		if longer > int64(p.groups) {
			break
		}
		group = longer
	}
	return group, size
}
