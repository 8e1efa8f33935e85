package jsonread

import (
	"strconv"

	"github.com/levee/levee/internal/types/textconv"
)

// A tape gives the parsed values of a block.
type tape struct {
	parser
	unescaped []byte
}

func (t *tape) raw(i int32) []byte { return t.text[t.tokens[i].start:t.tokens[i].end] }

// scalar returns the value of a string, or else the token's text. It is valid until the next call.
func (t *tape) scalar(i int32) []byte {
	if !t.tokens[i].escaped {
		return t.raw(i)
	}
	t.unescaped = appendUnescaped(t.unescaped[:0], t.raw(i))
	return t.unescaped
}

// appendJSON appends a value in a form that does not depend on the file's spaces, quotes and escapes.
// Numbers stay as written, unless asDoubles is set and they have a point or an exponent.
func (t *tape) appendJSON(dst []byte, i int32, asDoubles bool) []byte {
	tok := t.tokens[i]
	switch {
	case tok.kind == KindString:
		return textconv.AppendJSONString(dst, t.scalar(i), textconv.SparkJSON)
	case tok.kind == KindReal && asDoubles:
		f, _ := strconv.ParseFloat(string(t.raw(i)), 64) // too large is infinite
		return textconv.SparkJSON.AppendJSONFloat(dst, f, 64)
	case tok.kind >= KindObject:
		dst = append(dst, t.text[tok.start])
		for part := i + 1; part < tok.next; part = t.tokens[part].next {
			if part > i+1 {
				dst = append(dst, ',')
			}
			if tok.kind == KindObject {
				dst = append(t.appendJSON(dst, part, asDoubles), ':')
				part++
			}
			dst = t.appendJSON(dst, part, asDoubles)
		}
		return append(dst, t.text[tok.end-1])
	default:
		return append(dst, t.raw(i)...)
	}
}

// isEmpty reports whether a value is null, or holds only such values.
func (t *tape) isEmpty(i int32) bool {
	tok := t.tokens[i]
	for part := i + 1; part < tok.next; part = t.tokens[part].next {
		if tok.kind == KindObject {
			part++
		}
		if !t.isEmpty(part) {
			return false
		}
	}
	return tok.kind == KindNull || tok.kind >= KindObject
}

// walk visits the values within i with their paths, such as a.b[2], and
// enters those for which visit returns true.
func (t *tape) walk(i int32, path []byte, visit func(i int32, path []byte) bool) {
	tok, parent := t.tokens[i], len(path)
	for n, part := int64(0), i+1; part < tok.next; n, part = n+1, t.tokens[part].next {
		if path = path[:parent]; tok.kind == KindArray {
			path = append(strconv.AppendInt(append(path, '['), n, 10), ']')
		} else {
			if parent > 0 {
				path = append(path, '.')
			}
			path = append(path, t.scalar(part)...)
			part++
		}
		if visit(part, path) {
			t.walk(part, path, visit)
		}
	}
}

// pathTo returns the path of a value within a record.
func (t *tape) pathTo(root, target int32) (found string) {
	t.walk(root, nil, func(i int32, path []byte) bool {
		if i == target {
			found = string(path)
		}
		return i < target && target < t.tokens[i].next
	})
	return found
}
