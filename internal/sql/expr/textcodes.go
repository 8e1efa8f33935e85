package expr

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/editdistance"
)

func codeFunctions() map[string]function {
	text, integer := stringType, intType
	return map[string]function{
		"base64":   plain(text, writes(toBase64), binaryType),
		"unbase64": plain(binaryType, writes(fromBase64), text),
		"unhex":    plain(binaryType, writes(unhex), text),
		"bin":      plain(text, writes(func(dst []byte, n int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(n), 2), nil }), bigintType),
		"chr":      plain(text, writes(character), bigintType),
		"encode":   {2, 2, func(b *binder, args []*node) *node { return b.recode(b.coerce(args[0], text), args[1], true) }},
		"decode":   {2, many, (*binder).decode},
		"mask":     {1, 5, (*binder).mask},

		"url_encode": plain(text, writes(urlEncode), text),
		"url_decode": plain(text, writes(urlDecode), text),

		"space":       plain(text, spaces, integer),
		"levenshtein": plain(integer, levenshtein, text, text),
		"find_in_set": plain(integer, pure2(findInSet), text, text),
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
func toBase64(dst []byte, s string) ([]byte, error) {
	const lineBytes = 57
	for ; len(s) > lineBytes; s = s[lineBytes:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, asBytes(s[:lineBytes])), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, asBytes(s)), nil
}

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// fromBase64 ignores what is not in the alphabet, as MIME does.
func fromBase64(dst []byte, s string) ([]byte, error) {
	if decoded, err := base64.RawStdEncoding.AppendDecode(dst, asBytes(strings.TrimRight(s, "="))); err == nil {
		return decoded, nil
	}
	letters := slices.DeleteFunc([]byte(s), func(c byte) bool { return strings.IndexByte(alphanumerics+"+/=", c) < 0 })
	decoded, err := base64.RawStdEncoding.AppendDecode(dst, bytes.TrimRight(letters, "="))
	if err != nil {
		return nil, fmt.Errorf("%.60q is not base64", s)
	}
	return decoded, nil
}

func unhex(dst []byte, s string) (_ []byte, err error) {
	if len(s)%2 != 0 {
		dst, err = hex.AppendDecode(dst, []byte{'0', s[0]})
	}
	if err == nil {
		dst, err = hex.AppendDecode(dst, asBytes(s[len(s)%2:]))
	}
	if err != nil {
		return nil, errNull
	}
	return dst, nil
}

func character(dst []byte, code int64) ([]byte, error) {
	if code < 0 {
		return dst, nil
	}
	return utf8.AppendRune(dst, rune(code%256)), nil
}

func spaces(c *call) (arrow.Array, error) {
	return writes(func(dst []byte, count int64) ([]byte, error) { return c.repeat(dst, " ", count) })(c)
}

// urlSafe has the characters that Java's URLEncoder keeps.
var urlSafe, _ = newCharacterSet(alphanumerics + "-_.*")

func urlEncode(dst []byte, s string) ([]byte, error) {
	for _, c := range asBytes(s) {
		switch {
		case urlSafe.ascii[c]:
			dst = append(dst, c)
		case c == ' ':
			dst = append(dst, '+')
		default:
			dst = appendHex(append(dst, '%'), []byte{c}, upperHex)
		}
	}
	return dst, nil
}

func urlDecode(dst []byte, s string) (_ []byte, err error) {
	start := len(dst)
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '+':
			dst = append(dst, ' ')
		case '%':
			if dst, err = hex.AppendDecode(dst, asBytes(s[i+1:min(i+3, len(s))])); err != nil || i+3 > len(s) {
				return nil, fmt.Errorf("%.60q is not URL-encoded", s)
			}
			i += 2
		default:
			dst = append(dst, s[i])
		}
	}
	if !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], string(bytes.Runes(dst[start:]))...) // which replaces each byte that is not UTF-8
	}
	return dst, nil
}

func findInSet(s, set string) (place int64) {
	for item := range strings.SplitSeq(set, ",") {
		if place++; item == s {
			return place
		}
	}
	return 0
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

func levenshtein(c *call) (arrow.Array, error) {
	const maxSteps = 1 << 30
	measure := editdistance.Measure{Stop: func() bool { return c.poll() != nil }}
	return map2(func(x, y string) (int64, error) {
		if len(x)*len(y) > maxSteps {
			return 0, errors.New("the texts are too long for levenshtein")
		}
		return int64(measure.Between(x, y)), nil
	})(c)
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
