package jsonread

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// The methods here bind text straight to the columns, which saves making tokens of it. They
// read only the usual spellings, and hand any other value to the parser. They report nothing:
// a record that they fail on is parsed again, and so is a batch that turns out to have a fault.

// direct is the origin of a value that has no token.
const direct = 0

// takeRecords binds records until the batch is full, or the next one needs the parser.
func (r *Reader) takeRecords() {
	for !r.full() && r.seekObject() {
		rows, cells, faults, tokens, values := len(r.root.origins), r.cells, len(r.faults), len(r.tokens), len(r.values)
		r.flaw = problem{}
		end := r.takeObject(r.root, r.pos, 0)
		if end != failed && r.place == atTop && r.text[end] != '\n' {
			end = r.checkRestOfLine(end)
		}
		if end == failed || r.flaw.reason != "" || r.unsure(end) || end-r.pos > MaxRecordBytes || r.cells > cellLimit {
			r.root.truncate(rows)
			r.cells, r.faults, r.tokens, r.values = cells, r.faults[:faults], r.tokens[:tokens], r.values[:values]
			return
		}
		r.noteExtent(r.pos, end)
		r.pass(end)
	}
}

func (s *scanner) seekObject() bool {
	if next := s.pos + 1; s.place == atTop && s.text[s.pos] == '\n' && s.text[next] == '{' && !s.unsure(next) && !s.pastLimit(next) {
		s.pos = next
		return true
	}
	return s.seek() == nil && s.text[s.pos] == '{'
}

// A lead is the text that last stood between a brace or a comma and the value of one key.
type lead struct {
	text         []byte
	words, masks [3]uint64 // of its start
}

func (l *lead) set(text []byte) {
	var words, masks [24]byte
	for i := range copy(words[:], text) {
		masks[i] = 0xff
	}
	for i := range l.words {
		l.words[i], l.masks[i] = binary.LittleEndian.Uint64(words[8*i:]), binary.LittleEndian.Uint64(masks[8*i:])
	}
	l.text = append(l.text[:0], text...)
}

func (l *lead) differs(text *[24]byte) bool {
	return (binary.LittleEndian.Uint64(text[:])^l.words[0])&l.masks[0]|
		(binary.LittleEndian.Uint64(text[8:])^l.words[1])&l.masks[1]|
		(binary.LittleEndian.Uint64(text[16:])^l.words[2])&l.masks[2] != 0
}

// takeObject is bindStruct for the object that opens at i.
func (r *Reader) takeObject(n *node, i, depth int) int {
	if depth >= types.MaxDepth || len(n.parts) == 0 {
		return failed
	}
	row, found, number, text := len(n.origins), 0, noKey, r.text
	n.origins = append(n.origins, direct)
	r.cells += n.width
	for more := text[i+1] != '}'; ; {
		if i++; !more {
			break
		}
		previous := number
		number = n.keys.successor[number+1]
		if l := &n.parts[number].lead; uint(len(l.text)-1) < 24 && !l.differs((*[24]byte)(text[i:i+24:i+24])) {
			i += len(l.text)
		} else if number, i = r.takeKey(n, previous, i); i == failed {
			return failed
		}
		if number == noKey {
			value := int32(len(r.tokens))
			if i = r.value(i, depth+1); i != failed {
				r.passUnknown(n, value)
			}
		} else if part := n.parts[number]; len(part.origins) == row {
			i = r.take(part, i, depth+1)
			found++
		} else {
			return failed
		}
		if i == failed {
			return failed
		}
		if text[i] != ',' {
			if i = r.space(i); text[i] == '}' {
				break
			} else if text[i] != ',' {
				return failed
			}
		}
	}
	if found < len(n.parts) {
		n.addAbsent(direct)
	}
	return i + 1
}

// takeKey reads from i up to a value, and returns the number of its key.
func (r *Reader) takeKey(n *node, previous, i int) (number, value int) {
	const tries = 4 // so that a few absent keys cost no lookup
	number = previous
	for range tries {
		number = n.keys.successor[number+1]
		if l := n.parts[number].lead.text; len(l) > 0 && i+len(l) < r.size && string(r.text[i:i+len(l)]) == string(l) {
			return number, i + len(l)
		}
	}
	key := int32(len(r.tokens))
	if value = r.key(r.space(i)); value == failed || value >= r.size || r.flaw.reason != "" {
		return noKey, failed
	}
	if number = n.keys.find(r.scalar(key), previous); number != noKey {
		n.parts[number].lead.set(r.text[i:value])
	}
	r.tokens = r.tokens[:key]
	return number, value
}

// take is bind for the value at i, which spaces may precede.
func (r *Reader) take(n *node, i, depth int) int {
	text := r.text
	start, end, next, kind := i, i, i, KindNull
	switch c := text[i]; {
	case c == '"':
		if start, end = i+1, plainEnd(text, i+1); text[end] == '"' {
			next, kind = end+1, KindString
		}
	case c-'0' <= 9 || c == '-':
		first := i
		if c == '-' {
			first++
		}
		if end = digitsEnd(text, first); end == first+1 || end > first && text[first] != '0' {
			kind = KindInteger
			if text[end] == '.' && text[end+1]-'0' <= 9 {
				end, kind = digitsEnd(text, end+1), KindReal
			}
			if next = end; text[end] == '.' || text[end]|0x20 == 'e' {
				kind = KindNull
			}
		}
	case c == '{' && n.id == arrow.STRUCT:
		return r.takeObject(n, i, depth)
	case c == '[' && n.id == arrow.LIST:
		return r.takeList(n, i, depth)
	case c|0x12 == 'v': // as t and f are; without a branch between the two, since they come at random
		size := 4 + int(c>>1&1)
		if word := binary.LittleEndian.Uint64(text[i:i+8:i+8]) << ((64 - 8*size) & 63); word == booleanWords[size&1] {
			end, next, kind = i+size, i+size, KindBoolean
		}
	case string(text[i:i+4]) == "null":
		r.cells += n.width
		n.addNull(direct)
		return i + 4
	case isSpace(c):
		return r.take(n, r.space(i), depth)
	}
	if n.verbatim>>kind&1 != 0 {
		n.origins = append(n.origins, direct)
		n.spans = append(n.spans, textconv.Span{Start: uint32(start), End: uint32(end)})
		return next
	}
	token := int32(len(r.tokens))
	if next = r.value(r.space(i), depth); next != failed {
		r.bind(n, token)
	}
	return next
}

var booleanWords = [2]uint64{('t' | 'r'<<8 | 'u'<<16 | 'e'<<24) << 32, ('f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32) << 24}

// digitsEnd returns the first place from i on that holds no digit.
func digitsEnd(text []byte, i int) int {
	for ; ; i += 8 {
		x := binary.LittleEndian.Uint64(text[i:i+8:i+8]) ^ ones*'0'
		if others := (x + ones*0x76 | x) & highs; others != 0 {
			return i + bits.TrailingZeros64(others)>>3
		}
	}
}

// takeList is bindItems for the array that opens at i.
func (r *Reader) takeList(n *node, i, depth int) int {
	element := n.parts[0]
	if i = r.space(i + 1); depth >= types.MaxDepth {
		return failed
	}
	for more := r.text[i] != ']'; more; {
		r.cells++
		if i = r.take(element, i, depth+1); i == failed || r.cells > cellLimit {
			return failed
		}
		if r.text[i] != ',' {
			i = r.space(i)
		}
		if more = r.text[i] == ','; more {
			i = r.space(i + 1)
		} else if r.text[i] != ']' {
			return failed
		}
	}
	n.origins, n.offsets = append(n.origins, direct), append(n.offsets, int32(len(element.origins)))
	return i + 1
}
