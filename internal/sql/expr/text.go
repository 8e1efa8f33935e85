package expr

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/cases"
)

func textFunctions() map[string]function {
	text, integer := stringType, intType
	substrings := orBytes(plain(text, orASCII(subbytes, substring), text, integer, integer), plain(binaryType, subbytes, binaryType, integer, integer))
	byteLength := plain(integer, spanSizes, binaryType)
	locates := plain(integer, map3(locate), text, text, integer).orElse(1)
	return map[string]function{
		"lower":        plain(text, recase('A', cases.Lower), text),
		"upper":        plain(text, recase('a', cases.Upper), text),
		"initcap":      plain(text, writes(initcap), text),
		"length":       orBytes(plain(integer, orASCII(spanSizes, pure1(length)), text), byteLength),
		"octet_length": orBytes(plain(integer, spanSizes, text), byteLength),
		"substring":    substrings.orElse(math.MaxInt32),
		"left":         plain(text, side(false), text, integer),
		"right":        plain(text, side(true), text, integer),
		"concat":       {0, many, (*binder).concat},
		"concat_ws":    {1, many, (*binder).concatWith},
		"trim":         trims(true, true),
		"ltrim":        trims(true, false),
		"rtrim":        trims(false, true),
		"btrim":        plain(text, trim(true, true), text, text).orElse(" "),
		"lpad":         plain(text, pad(true), text, integer, text).orElse(" "),
		"rpad":         plain(text, pad(false), text, integer, text).orElse(" "),
		"repeat":       plain(text, repeats, text, integer),
		"reverse":      orList(plain(text, writes(reverse), text), rearranges(false, reversed)),
		"replace":      plain(text, replace, text, text, text).orElse(""),
		"translate":    plain(text, translate, text, text, text),
		"contains":     finds(strings.Contains, (*texts).containing),
		"startswith":   finds(strings.HasPrefix, func(t *texts, part string) bitmap { return t.withEnd(part, false) }),
		"endswith":     finds(strings.HasSuffix, func(t *texts, part string) bitmap { return t.withEnd(part, true) }),
		"instr":        plain(integer, orASCII(pure2(func(s, part string) int64 { return int64(strings.Index(s, part) + 1) }), pure2(instr)), text, text),
		"locate":       locates,
		"position":     locates,
		"split_part":   plain(text, map3(splitPart), text, text, integer),

		"substring_index": plain(text, map3(substringIndex), text, text, integer),

		"ascii": plain(integer, pure1(firstCharacter), text),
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

const highBits = 0x8080808080808080

// asciiStart gives a length up to which a text is ASCII, in whole words. It looks no further than so many bytes.
func asciiStart(s string, most int64) (size int) {
	for b := asBytes(s); size+8 <= len(b) && int64(size)+8 <= most && binary.LittleEndian.Uint64(b[size:])&highBits == 0; {
		size += 8
	}
	return size
}

func length(s string) (characters int64) {
	for len(s) >= 8 {
		high := binary.LittleEndian.Uint64(asBytes(s)) & highBits
		if high == 0 {
			s, characters = s[8:], characters+8
			continue
		}
		plain := bits.TrailingZeros64(high) / 8
		_, size := utf8.DecodeRuneInString(s[plain:])
		s, characters = s[plain+size:], characters+int64(plain)+1
	}
	for range s {
		characters++
	}
	return characters
}

// spanSizes counts the bytes of texts, or the elements of lists or maps.
func spanSizes(c *call) (arrow.Array, error) {
	offsets, sizes := spansOf(c.args[0]).offsets, make([]int32, c.rows)
	for i, end := range offsets[1:] {
		sizes[i] = end - offsets[i]
	}
	return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(sizes)}), nil
}

// skip gives the offset after so many characters, or the end.
func skip(s string, characters int64) int {
	if characters >= int64(len(s)) {
		return len(s)
	}
	start := asciiStart(s, characters)
	characters -= int64(start)
	for offset := range s[start:] {
		if characters--; characters < 0 {
			return start + offset
		}
	}
	return len(s)
}

// window gives the range that substring takes, from 0. A negative position counts from the end, which size gives.
func window(position, count, size int64) (start, end int64) {
	if start = max(position-1, 0); position < 0 {
		start = size + position
	}
	return max(start, 0), max(start+count, start, 0)
}

func substring(c *call) (arrow.Array, error) {
	positions, counts := operandOf[int64](c.args[1]), operandOf[int64](c.args[2])
	return eachPart(c, func(s string, row int) (int, int) {
		var size int64
		if positions.at(row) < 0 {
			size = length(s)
		}
		start, end := window(positions.at(row), counts.at(row), size)
		from := skip(s, start)
		return from, from + skip(s[from:], end-start)
	})
}

func subbytes(c *call) (arrow.Array, error) {
	positions, counts := operandOf[int64](c.args[1]), operandOf[int64](c.args[2])
	return eachPart(c, func(s string, row int) (int, int) {
		size := int64(len(s))
		start, end := window(positions.at(row), counts.at(row), size)
		return int(min(start, size)), int(min(end, size))
	})
}

// side is left, or else right.
//
//go:noinline
func side(right bool) kernel {
	return func(c *call) (arrow.Array, error) {
		counts, isASCII := operandOf[int64](c.args[1]), textsOf(c.args[0]).isASCII()
		return eachPart(c, func(s string, row int) (int, int) {
			count := min(max(counts.at(row), 0), int64(len(s)))
			switch {
			case isASCII && right:
				return len(s) - int(count), len(s)
			case isASCII:
				return 0, int(count)
			case right:
				return skip(s, length(s)-count), len(s)
			}
			return 0, skip(s, count)
		})
	}
}

// trims takes a text, or the characters to remove and then the text.
func trims(left, right bool) function {
	f := plain(stringType, trim(left, right), stringType, stringType).orElse(" ")
	return function{1, 2, func(b *binder, args []*node) *node {
		slices.Reverse(args)
		return f.bind(b, args)
	}}
}

// A characterSet has the characters of a text.
type characterSet struct {
	ascii [256]bool
	wide  map[rune]bool
}

func newCharacterSet(text string) (*characterSet, error) {
	set := &characterSet{}
	for _, r := range text {
		switch {
		case !isWide(r):
			set.ascii[r] = true
		case set.wide == nil:
			set.wide = map[rune]bool{r: true}
		default:
			set.wide[r] = true
		}
	}
	return set, nil
}

func (set *characterSet) has(r rune) bool { return !isWide(r) && set.ascii[r] || set.wide[r] }

//go:noinline
func trim(left, right bool) kernel {
	return func(c *call) (arrow.Array, error) {
		sets := prepared(c.args[1], newCharacterSet)
		set, _ := sets(0)
		varies := c.args[1].Len() > 1
		return eachPart(c, func(s string, row int) (start, end int) {
			if varies {
				set, _ = sets(row)
			}
			for end = len(s); right && end > 0 && set.ascii[s[end-1]]; {
				end--
			}
			if right && set.wide != nil {
				end = len(strings.TrimRightFunc(s[:end], set.has))
			}
			for left && start < end && set.ascii[s[start]] {
				start++
			}
			if left && set.wide != nil {
				start = end - len(strings.TrimLeftFunc(s[start:end], set.has))
			}
			return start, end
		})
	}
}

//go:noinline
func pad(before bool) kernel {
	return func(c *call) (arrow.Array, error) {
		values, sizes, fillers := textsOf(c.args[0]), operandOf[int64](c.args[1]), textsOf(c.args[2])
		characters := length
		if values.isASCII() && fillers.isASCII() {
			characters = func(s string) int64 { return int64(len(s)) }
		}
		return eachText(c, func(dst []byte, row int) ([]byte, error) {
			s, size, filler := values.at(row), sizes.at(row), fillers.at(row)
			missing := size - characters(s)
			if missing <= 0 || filler == "" {
				return append(dst, s[:skip(s, size)]...), nil
			}
			times, rest := missing, ""
			if len(filler) > 1 {
				each := characters(filler)
				times, rest = missing/each, filler[:skip(filler, missing%each)]
			}
			if !before {
				dst, s = append(dst, s...), ""
			}
			dst, err := c.repeat(dst, filler, times)
			return append(append(dst, rest...), s...), err
		})
	}
}

// repeat appends a text so many times.
func (c *call) repeat(dst []byte, s string, count int64) ([]byte, error) {
	size := int64(len(s)) * max(count, 0)
	dst, err := c.grow(dst, size)
	if err != nil || size == 0 {
		return dst, err
	}
	all := dst[len(dst):][:size]
	if len(s) == 1 && size <= 32 {
		for i := range all {
			all[i] = s[0]
		}
	} else {
		for done := copy(all, s); done < len(all); {
			done += copy(all[done:], all[:done])
		}
	}
	return dst[:len(dst)+len(all)], nil
}

func repeats(c *call) (arrow.Array, error) {
	values, counts := textsOf(c.args[0]), operandOf[int64](c.args[1])
	return eachText(c, func(dst []byte, row int) ([]byte, error) { return c.repeat(dst, values.at(row), counts.at(row)) })
}

func reverse(dst []byte, s string) ([]byte, error) {
	for end := len(s); end > 0; {
		if end >= 8 {
			if word := binary.BigEndian.Uint64(asBytes(s)[end-8:]); word&highBits == 0 {
				dst, end = binary.LittleEndian.AppendUint64(dst, word), end-8
				continue
			}
		}
		if last := s[end-1]; last < utf8.RuneSelf {
			dst, end = append(dst, last), end-1
		} else {
			r, size := utf8.DecodeLastRuneInString(s[:end])
			dst, end = utf8.AppendRune(dst, r), end-size
		}
	}
	return dst, nil
}

func replace(c *call) (arrow.Array, error) {
	values, olds, replacements := textsOf(c.args[0]), textsOf(c.args[1]), textsOf(c.args[2])
	return eachText(c, func(dst []byte, row int) (_ []byte, err error) {
		s, old, replacement, start := values.at(row), olds.at(row), replacements.at(row), len(dst)
		for at := strings.Index(s, old); at >= 0 && old != ""; at = strings.Index(s, old) {
			if len(replacement) > len(old) {
				if dst, err = c.extend(dst, start, at+len(replacement)); err != nil {
					return nil, err
				}
			}
			dst, s = append(append(dst, s[:at]...), replacement...), s[at+len(old):]
		}
		return append(dst, s...), nil
	})
}

func instr(s, part string) int64 {
	at, _ := locate(part, s, 1)
	return at
}

func locate(part, s string, position int64) (int64, error) {
	start := 0
	if position > 1 {
		start = skip(s, position-1)
	}
	at := strings.Index(s[start:], part)
	switch {
	case position < 1 || at < 0:
		return 0, nil
	case part == "":
		return 1, nil
	}
	return length(s[:start+at]) + 1, nil
}

// separatorAt gives the offset after so many separators, which do not overlap, or -1 if there are fewer.
func separatorAt(s, separator string, count int64) (offset int) {
	for ; count > 0; count-- {
		at := strings.Index(s[offset:], separator)
		if at < 0 {
			return -1
		}
		offset += at + len(separator)
	}
	return offset
}

func splitPart(s, separator string, index int64) (string, error) {
	pieces := int64(1)
	if index <= 0 && separator != "" {
		pieces += int64(strings.Count(s, separator))
	}
	at, err := fromEitherEnd(index, pieces)
	switch {
	case err != nil || at < 0 || separator == "" && at > 0:
		return "", err
	case separator == "":
		return s, nil
	}
	start := separatorAt(s, separator, at)
	if start < 0 {
		return "", nil
	}
	s, _, _ = strings.Cut(s[start:], separator)
	return s, nil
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
	switch {
	case separator == "" || count == 0:
		return "", nil
	case count < 0:
		return s[separatorAt(s, separator, int64(strings.Count(s, separator))+1+count):], nil
	}
	if end := separatorAt(s, separator, count); end >= 0 {
		return s[:end-len(separator)], nil
	}
	return s, nil
}

func firstCharacter(s string) int64 {
	r, size := utf8.DecodeRuneInString(s)
	return int64(r) * int64(min(size, 1))
}
