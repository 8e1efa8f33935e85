package dv

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
)

// Z85 spells each 4 bytes as 5 characters that JSON need not escape.
const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errZ85 = errors.New("it is not valid Z85 text")

// encodeZ85 takes a multiple of 4 bytes.
func encodeZ85(data []byte) string {
	var text []byte
	for word := range slices.Chunk(data, 4) {
		n, group := binary.BigEndian.Uint32(word), [5]byte{}
		for i := 4; i >= 0; i, n = i-1, n/85 {
			group[i] = z85Digits[n%85]
		}
		text = append(text, group[:]...)
	}
	return string(text)
}

// decodeZ85 also takes the short last group of Rust's z85 crate, which starts
// with a # for each byte that it lacks. No whole group starts with one.
func decodeZ85(text string) ([]byte, error) {
	if len(text)%5 != 0 {
		return nil, errZ85
	}
	data := make([]byte, 0, len(text)/5*4)
	for ; text != ""; text = text[5:] {
		var n uint64
		digits := text[:5]
		if len(text) == 5 {
			digits = strings.TrimLeft(text, "#")
		}
		for _, c := range []byte(digits) {
			digit := strings.IndexByte(z85Digits, c)
			if n = n*85 + uint64(digit); digit < 0 || n > math.MaxUint32 {
				return nil, errZ85
			}
		}
		size := len(digits) - 1
		if size < 1 || n>>(8*size) != 0 {
			return nil, errZ85
		}
		data = binary.BigEndian.AppendUint32(data, uint32(n)<<(32-8*size))[:len(data)+size]
	}
	return data, nil
}
