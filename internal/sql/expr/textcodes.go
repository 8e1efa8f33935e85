package expr

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/levee/levee/internal/editdistance"
)

func codeFunctions() map[string]function {
	text, integer := stringType, intType
	return map[string]function{
		"base64":   plain(text, pure1(toBase64), binaryType),
		"unbase64": plain(binaryType, map1(fromBase64), text),
		"unhex":    plain(binaryType, map1(unhex), text),
		"bin":      plain(text, pure1(func(n int64) string { return strconv.FormatUint(uint64(n), 2) }), bigintType),
		"chr":      plain(text, pure1(character), bigintType),
		"encode":   {2, 2, func(b *binder, args []*node) *node { return b.recode(b.coerce(args[0], text), args[1], true) }},
		"decode":   {2, many, (*binder).decode},
		"mask":     {1, 5, (*binder).mask},

		"url_encode": plain(text, pure1(func(s string) string { return javaEscapes.Replace(url.QueryEscape(s)) }), text),
		"url_decode": plain(text, map1(urlDecode), text),

		"space":       plain(text, map1(func(n int64) (string, error) { return repeat(" ", n) }), integer),
		"levenshtein": plain(integer, map2(levenshtein), text, text),
		"find_in_set": plain(integer, pure2(func(s, set string) int64 { return int64(slices.Index(strings.Split(set, ","), s) + 1) }), text, text),
		"overlay":     function{4, 4, (*binder).overlay}.orElse(-1),
		"elt": {2, many, func(b *binder, args []*node) *node {
			for i := 1; i < len(args); i++ {
				args[i] = b.coerce(args[i], text)
			}
			return b.element(b.lists(false, b.newArray(args[1:]))[0], args[0], func(index, _ int64) (int64, error) { return index - 1, nil })
		}},
		"bit_length": {1, 1, func(b *binder, args []*node) *node {
			return b.arithmetic("*", b.call("octet_length", args), b.constant(integer, int64(8)))
		}},
	}
}

// toBase64 breaks lines as MIME does.
func toBase64(s string) string {
	const lineBytes = 57
	var lines []string
	for line := range slices.Chunk([]byte(s), lineBytes) {
		lines = append(lines, base64.StdEncoding.EncodeToString(line))
	}
	return strings.Join(lines, "\r\n")
}

// fromBase64 ignores what is not in the alphabet, as MIME does.
func fromBase64(s string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("+/=", r)) {
			return r
		}
		return -1
	}, s), "="))
	if err != nil {
		return "", fmt.Errorf("%.60q is not base64", s)
	}
	return string(data), nil
}

func unhex(s string) (string, error) {
	data, err := hex.DecodeString("0"[:len(s)%2] + s)
	if err != nil {
		return "", errNull
	}
	return string(data), nil
}

func character(code int64) string {
	if code < 0 {
		return ""
	}
	return string(rune(code % 256))
}

var javaEscapes = strings.NewReplacer("~", "%7E", "%2A", "*")

func urlDecode(s string) (string, error) {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return "", fmt.Errorf("%.60q is not URL-encoded", s)
	}
	return string([]rune(decoded)), nil // which replaces each byte that is not UTF-8
}

func (b *binder) recode(n, charset *node, toBytes bool) *node {
	if !strings.EqualFold(b.constantText(charset, "character set"), "UTF-8") {
		return b.fail("%s knows only the character set 'UTF-8'", b.at.Text)
	}
	if toBytes {
		return b.cast(n, binaryType, castStrict)
	}
	return b.cast(n, stringType, castStrict)
}

// decode reads bytes as text or, with more arguments, is a CASE in which NULL matches NULL.
func (b *binder) decode(args []*node) *node {
	if len(args) == 2 {
		return b.recode(b.coerce(args[0], binaryType), args[1], false)
	}
	for i := 1; i < len(args)-1; i += 2 {
		args[i] = b.same(args[0], args[i])
	}
	if len(args)%2 == 1 {
		args = append(args, b.constant(stringType, nil))
	}
	return b.cases(args[1:])
}

// mask replaces upper-case letters, lower-case letters, digits and the rest. NULL keeps a kind as it is.
func (b *binder) mask(args []*node) *node {
	masks := []string{"X", "x", "n", ""}
	for i, arg := range args[1:] {
		if masks[i] = ""; !arg.isNullConstant() {
			if masks[i] = b.constantText(arg, "replacement"); length(masks[i]) != 1 {
				return b.fail("each replacement of mask must be one character, or NULL")
			}
		}
	}
	kinds := []func(rune) bool{unicode.IsUpper, unicode.IsLower, unicode.IsDigit, func(rune) bool { return true }}
	return b.apply(stringType, pure1(func(s string) string {
		return strings.Map(func(r rune) rune {
			if mask := masks[slices.IndexFunc(kinds, func(is func(rune) bool) bool { return is(r) })]; mask != "" {
				return []rune(mask)[0]
			}
			return r
		}, s)
	}), b.coerce(args[0], stringType))
}

func levenshtein(x, y string) (int64, error) {
	const maxSteps = 1 << 30
	if len(x)*len(y) > maxSteps {
		return 0, errors.New("the texts are too long for levenshtein")
	}
	return int64(editdistance.Between(x, y)), nil
}

// overlay replaces so many characters from a position, or for a negative count as many as it puts in.
func (b *binder) overlay(args []*node) *node {
	s, with, at, count := b.coerce(args[0], stringType), b.coerce(args[1], stringType), b.coerce(args[2], intType), b.coerce(args[3], intType)
	if isBinary(args[0].typ) {
		return b.mismatch(args[0])
	}
	zero, one := b.constant(intType, int64(0)), b.constant(intType, int64(1))
	count = b.cases([]*node{b.compare(less, count, zero), b.call("length", []*node{with}), count})
	before := b.call("substring", []*node{s, one, b.arithmetic("-", at, one)})
	return b.call("concat", []*node{before, with, b.call("substring", []*node{s, b.arithmetic("+", at, count)})})
}
