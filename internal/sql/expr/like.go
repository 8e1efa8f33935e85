package expr

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// A likePattern is a compiled LIKE pattern.
type likePattern struct {
	match      func(string) bool
	prefix     string // of every match
	escapes    bool   // the escape character is in it
	onlyPrefix bool   // every text with the prefix matches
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
			compile := cached(func(text string) (*likePattern, error) { return compileLike(text, escape) })
			return map2(func(value, text string) (bool, error) {
				pattern, err := compile(text)
				return err == nil && pattern.match(value), err
			})(c)
		}, args...)
	}
	pattern, err := compileLike(text, escape)
	if err != nil {
		return b.fail("%v", err)
	}
	return b.add(&node{op: opLike, typ: booleanType, args: args, pattern: pattern, kernel: func(c *call) (arrow.Array, error) {
		values := textsOf(c.args[0])
		return booleans(c.rows, rowsWhere(c.rows, func(i int) bool { return pattern.match(values.at(i)) }), c.valid), nil
	}})
}

// cached remembers the last result of compile. It is not safe for concurrent use.
func cached[T any](compile func(string) (T, error)) func(string) (T, error) {
	var last string
	var result T
	err, known := error(nil), false
	return func(text string) (T, error) {
		if !known || text != last {
			result, err = compile(text)
			last, known = text, true
		}
		return result, err
	}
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
	if !strings.Contains(string(wildcards), "_") {
		p.match = matchPieces(literals)
		return p, nil
	}
	var pattern strings.Builder
	for i, wildcard := range wildcards {
		pattern.WriteString(regexp.QuoteMeta(literals[i]) + map[rune]string{'%': ".*", '_': "."}[wildcard])
	}
	compiled, err := regexp.Compile("(?s)^" + pattern.String() + regexp.QuoteMeta(string(literal)) + "$")
	if err != nil {
		return nil, fmt.Errorf("the pattern %.60q is too long", text)
	}
	p.match = compiled.MatchString
	return p, nil
}

// matchPieces matches literal pieces that have a % between each two.
func matchPieces(pieces []string) func(string) bool {
	first, last := pieces[0], pieces[len(pieces)-1]
	if len(pieces) == 1 {
		return func(s string) bool { return s == first }
	}
	middle := pieces[1 : len(pieces)-1]
	return func(s string) bool {
		if len(s) < len(first)+len(last) || !strings.HasPrefix(s, first) || !strings.HasSuffix(s, last) {
			return false
		}
		s = s[len(first) : len(s)-len(last)]
		for _, piece := range middle {
			var found bool
			if _, s, found = strings.Cut(s, piece); !found {
				return false
			}
		}
		return true
	}
}
