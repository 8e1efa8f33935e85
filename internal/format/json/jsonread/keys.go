package jsonread

import (
	"unicode"
	"unicode/utf8"
)

// A keyIndex numbers the keys of an object, ignoring case. It expects each key
// to follow the one that it followed last time, and to be spelled the same.
type keyIndex struct {
	numbers   map[string]int
	spellings [][]byte
	successor []int // for the start of the object, then for each key
	folded    []byte
	exact     bool // find minds case after all
}

const noKey = -1

func (x *keyIndex) fold(key []byte) []byte {
	x.folded = x.folded[:0]
	for _, r := range string(key) {
		x.folded = utf8.AppendRune(x.folded, unicode.ToLower(r))
	}
	return x.folded
}

func (x *keyIndex) add(key string) int {
	if x.numbers == nil {
		x.numbers, x.successor = map[string]int{}, []int{0}
	}
	x.numbers[string(x.fold([]byte(key)))] = len(x.spellings)
	x.spellings, x.successor = append(x.spellings, []byte(key)), append(x.successor, 0)
	return len(x.spellings) - 1
}

// find returns the number of a key, or noKey. Previous is that of the key before it, or noKey.
func (x *keyIndex) find(key []byte, previous int) int {
	if x.numbers == nil {
		return noKey
	}
	if i := x.successor[previous+1]; string(x.spellings[i]) == string(key) {
		return i
	}
	i, ok := x.numbers[string(x.fold(key))]
	if !ok || x.exact && string(x.spellings[i]) != string(key) {
		return noKey
	}
	x.successor[previous+1], x.spellings[i] = i, append(x.spellings[i][:0], key...)
	return i
}
