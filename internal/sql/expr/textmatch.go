package expr

import (
	"math/bits"
	"strings"
)

// These test every value of a vector against one text. Most are decided by a length and a word.

func (t *texts) equalTo(text string) bitmap {
	yes, want, mask := noRows(len(t.offsets)-1), firstWord(text), wordMask(len(text))
	start := t.offsets[0]
	for i, end := range t.offsets[1:] {
		yes[i>>3] |= bit(uint64(int(end-start)^len(text))|(t.word(start)^want)&mask == 0) << (i & 7)
		start = end
	}
	if len(text) > 8 {
		yes.keepIf(func(row int) bool { return t.at(row) == text })
	}
	return yes
}

// withEnd gives the rows that start with a text, or else end with it.
func (t *texts) withEnd(text string, last bool) bitmap {
	yes, want, mask := noRows(len(t.offsets)-1), firstWord(text), wordMask(len(text))
	start := t.offsets[0]
	for i, end := range t.offsets[1:] {
		spare := end - start - int32(len(text))
		if last {
			start += max(spare, 0)
		}
		yes[i>>3] |= bit(spare >= 0) & bit((t.word(start)^want)&mask == 0) << (i & 7)
		start = end
	}
	if len(text) > 8 {
		yes.keepIf(func(row int) bool {
			return last && strings.HasSuffix(t.at(row), text) || !last && strings.HasPrefix(t.at(row), text)
		})
	}
	return yes
}

// containing searches the values run together, so a row without the text costs no call.
func (t *texts) containing(text string) bitmap {
	rows := len(t.offsets) - 1
	if text == "" {
		return allRows(rows)
	}
	yes, data := noRows(rows), t.data[:t.offsets[rows]]
	for row := 0; row < rows; row++ {
		at := strings.Index(data[t.offsets[row]:], text)
		if at < 0 {
			break
		}
		for at += int(t.offsets[row]); int(t.offsets[row+1]) <= at; {
			row++
		}
		if at+len(text) <= int(t.offsets[row+1]) {
			yes.set(row)
		}
	}
	return yes
}

// ordered gives the rows that compare with a text in an accepted way.
func (t *texts) ordered(accept ordering, text string) bitmap {
	yes, want := noRows(len(t.offsets)-1), bits.ReverseBytes64(firstWord(text))
	start := t.offsets[0]
	for i, end := range t.offsets[1:] {
		word := bits.ReverseBytes64(t.word(start) & wordMask(int(end-start)))
		order := int(bit(word > want)) - int(bit(word < want))
		if order == 0 {
			order = strings.Compare(t.data[start:end], text)
		}
		yes[i>>3] |= bit(accept.has(order)) << (i & 7)
		start = end
	}
	return yes
}
