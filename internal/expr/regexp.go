package expr

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

func regexpFunctions() map[string]function {
	return map[string]function{
		"rlike": searches(booleanType, func(re *regexp.Regexp) kernel { return pure1(re.MatchString) }),
		"regexp_extract": searches(stringType, func(re *regexp.Regexp) kernel {
			return map2(func(s string, group int64) (string, error) { return extract(re, s, group) })
		}, intType).orElse(1),
		"regexp_replace": searches(stringType, func(re *regexp.Regexp) kernel {
			return map2(func(s, with string) (string, error) { return replaceMatches(re, s, with) })
		}, stringType),
		"regexp_count": searches(intType, func(re *regexp.Regexp) kernel {
			return pure1(func(s string) int64 { return int64(len(re.FindAllStringIndex(s, -1))) })
		}),
		"regexp_instr": searches(intType, func(re *regexp.Regexp) kernel {
			return pure1(func(s string) int64 {
				if at := re.FindStringIndex(s); at != nil {
					return length(s[:at[0]]) + 1
				}
				return 0
			})
		}),
		"regexp_substr": searches(stringType, func(re *regexp.Regexp) kernel {
			return map1(func(s string) (string, error) {
				if found := re.FindString(s); found != "" {
					return found, nil
				}
				return "", errNull
			})
		}),
		"regexp_extract_all": searches(arrayOf(stringType), extractAll, intType).orElse(1),

		"like":  {2, 3, func(b *binder, args []*node) *node { return b.like(args, false) }},
		"ilike": {2, 3, func(b *binder, args []*node) *node { return b.like(args, true) }},
		"split": searches(arrayOf(stringType), splitKernel, intType).orElse(-1),
	}
}

// searches is a function of a text, a constant pattern and further parameters. Its kernel does not get the pattern.
func searches(result arrow.DataType, kernelFor func(*regexp.Regexp) kernel, further ...arrow.DataType) function {
	return function{2 + len(further), 2 + len(further), func(b *binder, args []*node) *node {
		if args[1].isNullConstant() {
			return b.cast(b.constant(nullType, nil), result, castStrict)
		}
		re := b.pattern(args[1])
		if b.err != nil {
			return b.constant(nullType, nil)
		}
		return plain(result, kernelFor(re), append([]arrow.DataType{stringType}, further...)...).bind(b, append(args[:1:1], args[2:]...))
	}}
}

// pattern compiles an argument that must be a constant regular expression.
func (b *binder) pattern(n *node) *regexp.Regexp {
	pattern := b.constantText(n, "pattern")
	re, err := regexp.Compile(pattern)
	if err != nil {
		b.fail("%v (patterns have RE2's syntax)", err)
	}
	if strings.Contains(pattern, "&&") && strings.Contains(pattern, "[") {
		b.fail("&& in a character class is not supported")
	}
	return re
}

func extractAll(re *regexp.Regexp) kernel {
	return func(c *call) (arrow.Array, error) {
		values := operandOf[string](c.args[0])
		return valueLists(c, func(row int) (found []string, _ error) {
			group := c.integerAt(1, row)
			for _, groups := range re.FindAllStringSubmatch(values.at(row), -1) {
				if group < 0 || group >= int64(len(groups)) {
					return nil, fmt.Errorf("the pattern has no group %d", group)
				}
				found = append(found, groups[group])
			}
			return found, nil
		})
	}
}

func extract(re *regexp.Regexp, s string, group int64) (string, error) {
	groups := re.FindStringSubmatch(s)
	switch {
	case groups == nil:
		return "", nil
	case group < 0 || group >= int64(len(groups)):
		return "", fmt.Errorf("the pattern has no group %d", group)
	}
	return groups[group], nil
}

// replaceMatches takes a replacement in Java's style: $1 is a group, and a backslash quotes.
func replaceMatches(re *regexp.Regexp, s, with string) (string, error) {
	var result []byte
	done := 0
	for _, match := range re.FindAllStringSubmatchIndex(s, -1) {
		result, done = append(result, s[done:match[0]]...), match[1]
		for i := 0; i < len(with); i++ {
			switch special := with[i] == '$' || with[i] == '\\'; {
			case !special:
				result = append(result, with[i])
			case i+1 == len(with) || with[i] == '$' && int(with[i+1]-'0') > min(re.NumSubexp(), 9):
				return "", errors.New(`in a replacement, $ must come before a group's number and \ before a character`)
			case with[i] == '$':
				i++
				result = re.ExpandString(result, "$"+with[i:i+1], s, match)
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

func splitKernel(re *regexp.Regexp) kernel {
	return func(c *call) (arrow.Array, error) {
		values, limits := operandOf[string](c.args[0]), operandOf[int64](c.args[1])
		return valueLists(c, func(row int) ([]string, error) { return re.Split(values.at(row), int(cmp.Or(limits.at(row), -1))), nil })
	}
}
