package textconv

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// A BinaryFormat says how text stands for the bytes of a binary column.
type BinaryFormat uint8

const (
	BinaryText     BinaryFormat = iota // the text's own bytes
	BinaryUnstated                     // the same, but text that looks like hex or escapes is bad
	BinaryHex                          // two digits for each byte, after an optional \x or 0x
	BinaryEscape                       // text with \\, \377 and \xff
	BinaryBase64
)

var (
	looksEncoded = regexp.MustCompile(`^(?:\\x|0[xX](?:[[:xdigit:]]{2})+)$|\\x[[:xdigit:]]{2}|\\[0-3][0-7]{2}`)

	errNeedsBinaryFormat = errors.New(`the text looks like encoded bytes; set binaryFormat to hex for \x01ff or 0x01FF, to escape for \001\377 or \x01\xFF, or to text to keep it as written`)
	errBinaryFormat      = errors.New("does not match binaryFormat")
)

func (f BinaryFormat) checkText(text []byte) error {
	if f == BinaryUnstated && (bytes.IndexByte(text, '\\') >= 0 || len(text) > 0 && text[0] == '0') && looksEncoded.Match(text) {
		return errNeedsBinaryFormat
	}
	return nil
}

// decode appends the bytes that text stands for.
func (f BinaryFormat) decode(dst, text []byte) (_ []byte, err error) {
	switch f {
	case BinaryHex:
		if text = bytes.TrimSpace(text); len(text) > 1 && (text[0] == '\\' || text[0] == '0') && text[1]|0x20 == 'x' {
			text = text[2:]
		}
		dst, err = hex.AppendDecode(dst, text)
	case BinaryBase64:
		dst, err = base64.StdEncoding.AppendDecode(dst, bytes.TrimSpace(text))
	case BinaryEscape:
		dst, err = appendUnescaped(dst, text)
	default:
		return append(dst, text...), f.checkText(text)
	}
	if err != nil {
		return dst, errBinaryFormat
	}
	return dst, nil
}

func appendUnescaped(dst, text []byte) ([]byte, error) {
	for {
		plain, rest, found := bytes.Cut(text, []byte(`\`))
		if dst = append(dst, plain...); !found {
			return dst, nil
		}
		if len(rest) == 0 || rest[0] != '\\' && rest[0] != 'x' && !isDigit(rest[0]) {
			return dst, ErrSyntax
		}
		c, _, tail, err := strconv.UnquoteChar(view(text[len(plain):]), 0)
		if err != nil {
			return dst, err
		}
		dst, text = append(dst, byte(c)), text[len(text)-len(tail):]
	}
}

// encode appends the text that decode reads as value.
func (f BinaryFormat) encode(dst, value []byte) ([]byte, error) {
	switch f {
	case BinaryHex:
		return hex.AppendEncode(append(dst, `\x`...), value), nil
	case BinaryBase64:
		return base64.StdEncoding.AppendEncode(dst, value), nil
	case BinaryEscape:
		for _, c := range value {
			if c == '\\' || c < ' ' || c > '~' {
				dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
			} else {
				dst = append(dst, c)
			}
		}
		return dst, nil
	default:
		if err := f.checkText(value); err != nil {
			return nil, fmt.Errorf("%.80q would not read back: %w", value, err)
		}
		return append(dst, value...), nil
	}
}

// decodeBinary returns data and spans of the bytes that the given ones stand for. Bad values become null.
func (c *Column) decodeBinary(data []byte, spans []Span) ([]byte, []Span) {
	c.decoded, c.decodedSpans = c.decoded[:0], resize(c.decodedSpans, len(spans))
	for row, s := range spans {
		if c.decodedSpans[row] = Null; s.Start > s.End {
			continue
		}
		if longer, err := c.binary.decode(c.decoded, data[s.Start:s.End]); err != nil {
			c.bad = append(c.bad, Bad{Row: row, Reason: err.Error()})
		} else {
			c.decoded, c.decodedSpans[row] = longer, Span{uint32(len(c.decoded)), uint32(len(longer))}
		}
	}
	c.decoded = append(c.decoded, make([]byte, Padding)...)
	return c.decoded, c.decodedSpans
}
