package expr

import (
	"encoding/binary"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// These functions replace each character of a text by others.

// recase changes the case of the letters from first on. Beyond ASCII it follows Unicode's full rules, in which ß becomes SS.
func recase(first byte, full func(language.Tag, ...cases.Option) cases.Caser) kernel {
	const tabled, sigma = 0x600, 'Σ' // whose lower case depends on what follows
	table := sync.OnceValue(func() *[tabled]string {
		all, caser := new([tabled]string), full(language.Und)
		for r := range rune(tabled) {
			all[r] = caser.String(string(r))
		}
		all[sigma] = ""
		return all
	})
	return orASCII(func(c *call) (arrow.Array, error) {
		values := textsOf(c.args[0])
		offsets := slices.Clone(values.offsets)
		for i := range offsets {
			offsets[i] -= values.offsets[0]
		}
		data, _ := appendFlipped(make([]byte, 0, len(values.all())), values.all(), first)
		return assemble(c.typ, c.rows, c.valid, [][]byte{arrow.GetBytes(offsets), data}), nil
	}, func(c *call) (arrow.Array, error) {
		known, caser := table(), full(language.Und)
		return writes(func(dst []byte, s string) ([]byte, error) {
			start := len(dst)
			for rest := s; ; {
				if dst, rest = appendFlipped(dst, rest, first); rest == "" {
					return dst, nil
				}
				switch r, size := utf8.DecodeRuneInString(rest); {
				case r < tabled && known[r] != "":
					dst, rest = append(dst, known[r]...), rest[size:]
				case r >= 0x2000 && r < 0x2100 || r >= 0x2e00 && r < 0xa000 || r >= 0xac00 && r < 0xfb00 || r >= 0x1f000: // no letter here has a case
					dst, rest = append(dst, rest[:size]...), rest[size:]
				default:
					return append(dst[:start], caser.String(s)...), nil
				}
			}
		})(c)
	})
}

// appendFlipped appends a text as far as it is ASCII, with the other case for the 26 letters from first on.
func appendFlipped(dst []byte, s string, first byte) (_ []byte, rest string) {
	const eachByte = highBits >> 7
	dst = slices.Grow(dst, len(s))
	from, to, done := asBytes(s), dst[len(dst):][:len(s)], 0
	for low, high := uint64(0x80-first)*eachByte, uint64(0x80-first-26)*eachByte; done+8 <= len(from); done += 8 {
		word := binary.LittleEndian.Uint64(from[done : done+8 : done+8])
		if word&highBits != 0 {
			break
		}
		binary.LittleEndian.PutUint64(to[done:done+8:done+8], word^(word+low)&^(word+high)&highBits>>2)
	}
	dst, s = dst[:len(dst)+done], s[done:]
	for ; s != "" && s[0] < utf8.RuneSelf; s = s[1:] {
		dst = append(dst, s[0]^bit(s[0]-first < 26)<<5)
	}
	return dst, s
}

func initcap(dst []byte, s string) ([]byte, error) {
	previous := ' '
	for _, r := range s {
		switch first := previous == ' '; {
		case !isWide(r):
			dst = append(dst, byte(r)^bit(byte(r)-'A'-bit(first)<<5 < 26)<<5)
		case first:
			dst = utf8.AppendRune(dst, unicode.ToTitle(r))
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		previous = r
	}
	return dst, nil
}

// A characterMap gives each character another, or -1 to drop it.
type characterMap struct {
	ascii [utf8.RuneSelf]rune
	any   func(rune) rune
}

func newCharacterMap(f func(rune) rune) *characterMap {
	m := &characterMap{any: f}
	for r := range m.ascii {
		m.ascii[r] = f(rune(r))
	}
	return m
}

func (m *characterMap) append(dst []byte, s string) ([]byte, error) {
	for _, r := range s {
		if isWide(r) {
			r = m.any(r)
		} else {
			r = m.ascii[r]
		}
		if r >= 0 {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst, nil
}

func translation(from, to string) *characterMap {
	targets := map[rune]rune{}
	for _, r := range from {
		target, size := utf8.DecodeRuneInString(to)
		if to = to[size:]; size == 0 {
			target = -1
		}
		if _, known := targets[r]; !known {
			targets[r] = target
		}
	}
	return newCharacterMap(func(r rune) rune {
		if target, ok := targets[r]; ok {
			return target
		}
		return r
	})
}

func translate(c *call) (arrow.Array, error) {
	values, from, to := textsOf(c.args[0]), textsOf(c.args[1]), textsOf(c.args[2])
	m, last := translation(from.at(0), to.at(0)), 0
	return eachText(c, func(dst []byte, row int) ([]byte, error) {
		if from.mask|to.mask != 0 && (from.at(row) != from.at(last) || to.at(row) != to.at(last)) {
			m, last = translation(from.at(row), to.at(row)), row
		}
		return m.append(dst, values.at(row))
	})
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
	return b.apply(stringType, writes(newCharacterMap(func(r rune) rune {
		if mask := masks[slices.IndexFunc(kinds, func(is func(rune) bool) bool { return is(r) })]; mask != "" {
			r, _ = utf8.DecodeRuneInString(mask)
		}
		return r
	}).append), b.coerce(args[0], stringType))
}
