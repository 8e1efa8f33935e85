package textconv

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// ParseBool reads true or false, in any case.
func ParseBool(text string) (bool, error) {
	switch text = trim(text); {
	case len(text) == 4 && strings.EqualFold(text, "true"):
		return true, nil
	case len(text) == 5 && strings.EqualFold(text, "false"):
		return false, nil
	}
	return false, ErrSyntax
}

// ParseBoolWord also reads t, y, yes and 1, and f, n, no and 0, as CAST does. It takes no spaces.
func ParseBoolWord(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "t", "true", "y", "yes", "1":
		return true, nil
	case "f", "false", "n", "no", "0":
		return false, nil
	}
	return false, ErrSyntax
}

type booleans struct{ *rules }

func (c booleans) general(text string, values []byte, row int) error {
	value, err := ParseBoolWord(text)
	if err == nil && c.inferred && len(text) < len("true") {
		return ErrAltered
	}
	bitutil.SetBitTo(values, row, value)
	return err
}

func (booleans) fast(data []byte, spans []Span, values []byte, missed []uint32) (misses int) {
	const (
		lowerCase = 0x20 * eachByte
		wordTrue  = ('t' | 'r'<<8 | 'u'<<16 | 'e'<<24) << 32
		wordFalse = ('f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32) << 24
	)
	for first := 0; first < len(spans); first += 8 {
		bits := 0
		for i, s := range spans[first:min(first+8, len(spans))] {
			if n := s.size(); uint(n-4) <= 1 {
				word := alignRight(windowAt(data, int(s.Start)).word(0)|lowerCase, n)
				if isTrue := bit(word == wordTrue); isTrue|bit(word == wordFalse) != 0 {
					bits |= isTrue << (i & 7)
					continue
				}
			}
			missed[misses] = uint32(first + i)
			misses++
		}
		values[first/8] = byte(bits)
	}
	return misses
}
