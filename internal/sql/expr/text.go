package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func textFunctions() map[string]function {
	text, integer := stringType, intType
	substrings := orBytes(plain(text, map3(substring), text, integer, integer), plain(binaryType, map3(subbytes), binaryType, integer, integer))
	byteLength := plain(integer, pure1(func(s string) int64 { return int64(len(s)) }), binaryType)
	locates := plain(integer, map3(locate), text, text, integer).orElse(1)
	return map[string]function{
		"lower":        plain(text, pure1(recase(strings.ToLower, cases.Lower)), text),
		"upper":        plain(text, pure1(recase(strings.ToUpper, cases.Upper)), text),
		"initcap":      plain(text, pure1(initcap), text),
		"length":       orBytes(plain(integer, pure1(length), text), byteLength),
		"octet_length": orBytes(plain(integer, pure1(func(s string) int64 { return int64(len(s)) }), text), byteLength),
		"substring":    substrings.orElse(math.MaxInt32),
		"left":         plain(text, map2(func(s string, n int64) (string, error) { return substring(s, 1, n) }), text, integer),
		"right":        plain(text, map2(func(s string, n int64) (string, error) { return substring(s, -n, n) }), text, integer),
		"concat":       {0, many, (*binder).concat},
		"concat_ws":    {1, many, (*binder).concatWith},
		"trim":         trims(strings.Trim),
		"ltrim":        trims(strings.TrimLeft),
		"rtrim":        trims(strings.TrimRight),
		"btrim":        plain(text, pure2(strings.Trim), text, text).orElse(" "),
		"lpad":         plain(text, map3(pad(true)), text, integer, text).orElse(" "),
		"rpad":         plain(text, map3(pad(false)), text, integer, text).orElse(" "),
		"repeat":       plain(text, map2(repeat), text, integer),
		"reverse":      orList(plain(text, pure1(reverse), text), rearranges(false, reversed)),
		"replace":      plain(text, map3(replace), text, text, text).orElse(""),
		"translate":    plain(text, map3(translate), text, text, text),
		"contains":     plain(booleanType, pure2(strings.Contains), text, text),
		"startswith":   plain(booleanType, pure2(strings.HasPrefix), text, text),
		"endswith":     plain(booleanType, pure2(strings.HasSuffix), text, text),
		"instr":        plain(integer, map2(func(s, part string) (int64, error) { return locate(part, s, 1) }), text, text),
		"locate":       locates,
		"position":     locates,
		"split_part":   plain(text, map3(splitPart), text, text, integer),

		"substring_index": plain(text, map3(substringIndex), text, text, integer),

		"ascii": plain(integer, pure1(firstCharacter), text),
		"hex":   {1, 1, (*binder).hex},
		"md5":   plain(text, pure1(func(s string) string { return digest(md5.New(), s) }), binaryType),
		"sha1":  plain(text, pure1(func(s string) string { return digest(sha1.New(), s) }), binaryType),
		"sha2":  plain(text, map2(sha2), binaryType, integer),
		"crc32": plain(bigintType, pure1(func(s string) int64 { return int64(crc32.ChecksumIEEE([]byte(s))) }), binaryType),
	}
}

// orBytes picks a function by whether the first argument is binary.
func orBytes(onText, onBytes function) function {
	return function{onText.least, onText.most, func(b *binder, args []*node) *node {
		if isBinary(args[0].typ) {
			return onBytes.bind(b, args)
		}
		return onText.bind(b, args)
	}}
}

// orList picks a function by whether the first argument is an array.
func orList(onText, onList function) function {
	return function{onText.least, onText.most, func(b *binder, args []*node) *node {
		if isList(args[0].typ) {
			return onList.bind(b, args)
		}
		return onText.bind(b, args)
	}}
}

// maxText bounds a value that a function makes longer than its arguments.
const maxText = 64 << 20

var errLongText = fmt.Errorf("the result is longer than %d MiB", maxText>>20)

func length(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// skip gives the offset after so many characters, or the end.
func skip(s string, characters int64) int {
	for offset := range s {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(s)
}

// recase uses Unicode's full rules, in which ß becomes SS, where text is not ASCII.
func recase(ascii func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) func(string) string {
	return func(s string) string {
		if utf8.RuneCountInString(s) == len(s) {
			return ascii(s)
		}
		return full(language.Und).String(s)
	}
}

func initcap(s string) string {
	previous := ' '
	return strings.Map(func(r rune) rune {
		first := previous == ' '
		if previous = r; first {
			return unicode.ToTitle(r)
		}
		return unicode.ToLower(r)
	}, s)
}

// window gives the range that substring takes, from 0. A negative position counts from the end.
func window(position, count int64, size func() int64) (start, end int64) {
	if start = max(position-1, 0); position < 0 {
		start = size() + position
	}
	return max(start, 0), max(start+count, start, 0)
}

func substring(s string, position, count int64) (string, error) {
	start, end := window(position, count, func() int64 { return length(s) })
	s = s[skip(s, start):]
	return s[:skip(s, end-start)], nil
}

func subbytes(s string, position, count int64) (string, error) {
	size := int64(len(s))
	start, end := window(position, count, func() int64 { return size })
	return s[min(start, size):min(end, size)], nil
}

func (b *binder) concat(args []*node) *node {
	if slices.ContainsFunc(args, func(n *node) bool { return isList(n.typ) }) {
		return b.concatLists(args)
	}
	t := stringType
	if len(args) > 0 && !slices.ContainsFunc(args, func(n *node) bool { return !isBinary(n.typ) }) {
		t = binaryType
	}
	for i, arg := range args {
		args[i] = b.coerce(arg, t)
	}
	return b.apply(t, func(c *call) (arrow.Array, error) {
		return join(c, c.args, operand[string]{values: []string{""}})
	}, args...)
}

func (b *binder) concatWith(args []*node) *node {
	for i, arg := range args {
		if i > 0 && isList(arg.typ) { // its elements that are not null, or else nothing
			arg = b.call("array_compact", []*node{arg})
			some := b.compare(greater, b.size([]*node{arg}), b.constant(intType, int64(0)))
			arg = b.cases([]*node{some, b.arrayJoin([]*node{arg, args[0]}), b.constant(nullType, nil)})
		}
		args[i] = b.coerce(arg, stringType)
	}
	return b.add(&node{op: opCallOnNull, typ: stringType, args: args, kernel: func(c *call) (arrow.Array, error) {
		c.valid.and(validity(c.args[0], c.rows))
		return join(c, c.args[1:], operandOf[string](c.args[0]))
	}})
}

// join joins the values of each row that are not null.
func join(c *call, args []arrow.Array, separator operand[string]) (arrow.Array, error) {
	values := make([]texts, len(args))
	for i, arg := range args {
		values[i] = textsOf(arg)
	}
	var pieces []string
	return eachRow(c, func(row int) (string, error) {
		pieces = pieces[:0]
		for i, arg := range args {
			if at := row & rowMask(arg.Len()); arg.IsValid(at) {
				pieces = append(pieces, values[i].at(at))
			}
		}
		return strings.Join(pieces, separator.at(row)), nil
	})
}

// trims takes a text, or the characters to remove and then the text.
func trims(trim func(s, characters string) string) function {
	f := plain(stringType, pure2(trim), stringType, stringType).orElse(" ")
	return function{1, 2, func(b *binder, args []*node) *node {
		slices.Reverse(args)
		return f.bind(b, args)
	}}
}

func pad(before bool) func(string, int64, string) (string, error) {
	return func(s string, size int64, filler string) (string, error) {
		missing := size - length(s)
		if missing <= 0 || filler == "" {
			return s[:skip(s, size)], nil
		}
		padding, err := repeat(filler, missing/length(filler)+1)
		if padding = padding[:skip(padding, missing)]; before {
			return padding + s, err
		}
		return s + padding, err
	}
}

func repeat(s string, count int64) (string, error) {
	if int64(len(s))*count > maxText {
		return "", errLongText
	}
	return strings.Repeat(s, int(max(count, 0))), nil
}

func reverse(s string) string {
	runes := []rune(s)
	slices.Reverse(runes)
	return string(runes)
}

func replace(s, old, replacement string) (string, error) {
	if old == "" {
		return s, nil
	}
	if int64(strings.Count(s, old))*int64(len(replacement)) > maxText {
		return "", errLongText
	}
	return strings.ReplaceAll(s, old, replacement), nil
}

func translate(s, from, to string) (string, error) {
	sources, targets := []rune(from), []rune(to)
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(sources, r); {
		case i < 0:
			return r
		case i < len(targets):
			return targets[i]
		}
		return -1
	}, s), nil
}

func locate(part, s string, position int64) (int64, error) {
	start := skip(s, position-1)
	at := strings.Index(s[start:], part)
	switch {
	case position < 1 || at < 0:
		return 0, nil
	case part == "":
		return 1, nil
	}
	return length(s[:start+at]) + 1, nil
}

func splitPart(s, separator string, index int64) (string, error) {
	pieces := []string{s}
	if separator != "" {
		pieces = strings.Split(s, separator)
	}
	at, err := fromEitherEnd(index, int64(len(pieces)))
	if err != nil || at < 0 || at >= int64(len(pieces)) {
		return "", err
	}
	return pieces[at], nil
}

// fromEitherEnd turns an index from 1, or from -1 at the end, into one from 0.
func fromEitherEnd(index, size int64) (int64, error) {
	switch {
	case index == 0:
		return 0, fmt.Errorf("the index is 0, but the first of %d elements is 1", size)
	case index < 0:
		return size + index, nil
	}
	return index - 1, nil
}

func substringIndex(s, separator string, count int64) (string, error) {
	if separator == "" {
		return "", nil
	}
	pieces := strings.Split(s, separator)
	size := int64(len(pieces))
	if count < 0 {
		return strings.Join(pieces[max(size+count, 0):], separator), nil
	}
	return strings.Join(pieces[:min(count, size)], separator), nil
}

func digest(h hash.Hash, s string) string {
	h.Write([]byte(s))
	return hex.EncodeToString(h.Sum(nil))
}

var sha2Sizes = map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func sha2(s string, bits int64) (string, error) {
	if newHash, ok := sha2Sizes[bits]; ok {
		return digest(newHash(), s), nil
	}
	return "", errNull
}

func firstCharacter(s string) int64 {
	r, size := utf8.DecodeRuneInString(s)
	return int64(r) * int64(min(size, 1))
}

func (b *binder) hex(args []*node) *node {
	if isNumeric(args[0].typ) {
		return b.apply(stringType, pure1(func(n int64) string { return fmt.Sprintf("%X", uint64(n)) }), b.coerce(args[0], bigintType))
	}
	return b.apply(stringType, pure1(func(s string) string { return fmt.Sprintf("%X", s) }), b.coerce(args[0], binaryType))
}
