package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
)

// A likePattern is a compiled LIKE pattern.
type likePattern struct {
	pieces     []string     // around each %, if there is no _
	regular    *javaPattern // otherwise
	prefix     string       // of every match
	longest    string       // of the texts in every match
	escapes    bool         // the escape character is in it
	onlyPrefix bool         // every text with the prefix matches
}

func (b *binder) like(args []*node, ignoreCase bool) *node {
	escape := '\\'
	if len(args) > 2 {
		text, _ := args[2].value.(string)
		if utf8.RuneCountInString(text) != 1 {
			return b.fail("the escape of LIKE must be one character")
		}
		escape, _ = utf8.DecodeRuneInString(text)
	}
	args = []*node{b.coerce(args[0], stringType), b.coerce(args[1], stringType)}
	if ignoreCase {
		args = []*node{b.call("lower", args[:1]), b.call("lower", args[1:])}
	}
	text, constant := args[1].value.(string)
	if !constant {
		return b.apply(booleanType, func(c *call) (arrow.Array, error) {
			var pieces []string
			compile := cached(func(text string) (func(string) bool, error) {
				pattern, err := compileLike(text, escape)
				if err != nil {
					return nil, err
				}
				return pattern.matcher(c.meter), nil
			})
			return map2(func(value, text string) (bool, error) {
				if strings.IndexByte(text, '_') < 0 && !strings.ContainsRune(text, escape) {
					pieces = pieces[:0]
					for piece := range strings.SplitSeq(text, "%") {
						pieces = append(pieces, piece)
					}
					return matchPieces(value, pieces), nil
				}
				match, err := compile(text)
				return err == nil && match(value), err
			})(c)
		}, args...)
	}
	pattern, err := compileLike(text, escape)
	if err != nil {
		return b.fail("%v", err)
	}
	return b.add(&node{op: opLike, typ: booleanType, args: args, pattern: pattern, kernel: pattern.kernel})
}

// kernel tests the whole column for one piece, and only the rows that have it for the rest.
func (p *likePattern) kernel(c *call) (arrow.Array, error) {
	values, yes, pieces := textsOf(c.args[0]), c.valid.clone(), p.pieces
	if len(pieces) == 1 {
		return booleans(c.rows, values.equalTo(pieces[0]), c.valid), nil
	}
	var tested string
	switch {
	case p.prefix != "":
		tested = p.prefix
		yes.and(values.withEnd(tested, false))
	case len(pieces) > 0 && pieces[len(pieces)-1] != "":
		tested = pieces[len(pieces)-1]
		yes.and(values.withEnd(tested, true))
	case yes.count() > c.rows/4:
		tested = p.longest
		yes.and(values.containing(tested))
	}
	if p.regular == nil && tested == strings.Join(pieces, "") {
		return booleans(c.rows, yes, c.valid), nil
	}
	match, tried := p.matcher(c.meter), 0
	for row := range yes.each {
		s := values.at(row)
		if tried += len(s); tried > exec.BatchBytes/16 {
			if tried = 0; c.poll() != nil {
				break
			}
		}
		if !match(s) {
			yes.clear(row)
		}
	}
	return booleans(c.rows, yes, c.valid), nil
}

func (p *likePattern) matcher(m *meter) func(string) bool {
	if p.regular != nil {
		return p.regular.search(m).matches
	}
	return func(s string) bool { return matchPieces(s, p.pieces) }
}

// finds is contains, startswith or endswith, which for a constant tests the whole column.
func finds(one func(s, part string) bool, all func(values *texts, part string) bitmap) function {
	return plain(booleanType, func(c *call) (arrow.Array, error) {
		if c.args[1].Len() > 1 {
			return pure2(one)(c)
		}
		return booleans(c.rows, all(textsOf(c.args[0]), textsOf(c.args[1]).at(0)), c.valid), nil
	}, stringType, stringType)
}

func compileLike(text string, escape rune) (*likePattern, error) {
	var literals []string // around the wildcards
	var wildcards, literal []rune
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		switch r := runes[0]; r {
		case escape:
			if runes = runes[1:]; len(runes) == 0 || runes[0] != '%' && runes[0] != '_' && runes[0] != escape {
				return nil, fmt.Errorf("in the pattern %.60q, %q must come before %%, _ or itself", text, escape)
			}
			literal = append(literal, runes[0])
		case '%', '_':
			literals, wildcards, literal = append(literals, string(literal)), append(wildcards, r), nil
		default:
			literal = append(literal, r)
		}
	}
	literals = append(literals, string(literal))
	p := &likePattern{prefix: literals[0], escapes: strings.ContainsRune(text, escape), onlyPrefix: string(wildcards) == "%" && literals[1] == ""}
	p.longest = slices.MaxFunc(literals, func(x, y string) int { return len(x) - len(y) })
	if !strings.Contains(string(wildcards), "_") {
		p.pieces = literals
		return p, nil
	}
	var pattern strings.Builder
	for i, wildcard := range wildcards {
		pattern.WriteString(regexp.QuoteMeta(literals[i]) + map[rune]string{'%': ".*", '_': "."}[wildcard])
	}
	var err error
	if p.regular, err = compileJava("(?s)^" + pattern.String() + regexp.QuoteMeta(string(literal)) + `\z`); err != nil {
		return nil, fmt.Errorf("the pattern %.60q is too long", text)
	}
	return p, nil
}

// matchPieces matches literal pieces that have a % between each two.
func matchPieces(s string, pieces []string) bool {
	first, last := pieces[0], pieces[len(pieces)-1]
	if len(pieces) == 1 {
		return s == first
	}
	if len(s) < len(first)+len(last) || !strings.HasPrefix(s, first) || !strings.HasSuffix(s, last) {
		return false
	}
	s = s[len(first) : len(s)-len(last)]
	for _, piece := range pieces[1 : len(pieces)-1] {
		var found bool
		if _, s, found = strings.Cut(s, piece); !found {
			return false
		}
	}
	return true
}
