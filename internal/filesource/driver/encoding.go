package driver

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SetEncoding stores the encoding with an IANA or WHATWG name, or nil for UTF-8.
func SetEncoding(dst *encoding.Encoding) func(string) error {
	return func(name string) error {
		// IANA comes first because WHATWG takes ASCII and ISO-8859-1 to mean windows-1252.
		enc, err := ianaindex.IANA.Encoding(name)
		if err != nil || enc == nil {
			enc, err = htmlindex.Get(name)
		}
		if err != nil {
			return errors.New("use a name such as UTF-8, UTF-16, ISO-8859-1, windows-1252 or Shift_JIS")
		}
		if enc != unicode.UTF8 {
			*dst = enc
		}
		return nil
	}
}

// ToUTF8 decodes r. A byte order mark overrides enc. Bytes that are not valid in
// the encoding come out as invalid UTF-8, for the parser to report with their line.
func ToUTF8(r io.Reader, enc encoding.Encoding) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(enc.NewDecoder()), exposeInvalid{}))
}

// exposeInvalid spoils each U+FFFD, which is all that a decoder leaves of bad input.
type exposeInvalid struct{ transform.NopResetter }

var replacementCharacter = []byte(string(utf8.RuneError))

func (exposeInvalid) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	if len(dst) < len(src) {
		// Stopping between characters keeps every U+FFFD in one piece.
		n := len(dst)
		for n > 0 && !utf8.RuneStart(src[n]) {
			n--
		}
		src, err = src[:n], transform.ErrShortDst
	}
	n := copy(dst, src)
	for rest := dst[:n]; ; {
		i := bytes.Index(rest, replacementCharacter)
		if i < 0 {
			return n, n, err
		}
		rest[i] = 0xFF
		rest = rest[i:]
	}
}
