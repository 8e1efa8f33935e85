package jsonread

import (
	"iter"
	"strings"

	"github.com/levee/levee/internal/types"
)

// maxDocumentDepth is Spark's limit. A record's is less, since it must fit a schema.
const maxDocumentDepth = 1000

// A Document parses single texts, as SQL's JSON functions need. The zero value
// accepts strict JSON. It is not safe for concurrent use.
type Document struct{ tape }

// Parse returns the first value of a text, or none if that is not valid. As in Spark,
// what follows it is ignored. The value is valid until the next call.
func (d *Document) Parse(text string) Value {
	d.text = append(append(d.text[:0], text...), make([]byte, lookahead)...)
	d.size, d.tokens, d.flaw = len(text), d.tokens[:0], problem{}
	d.checkText()
	end := d.value(d.space(0), types.MaxDepth-maxDocumentDepth)
	if end == failed || d.flaw.reason != "" || d.tokens[0].kind < KindString && end < len(text) && !strings.Contains(" \t\r\n,]}", text[end:end+1]) {
		return Value{}
	}
	return Value{&d.tape, 0}
}

// A Value is a parsed text or a part of one. The zero Value is none, and is of the kind null.
type Value struct {
	tape  *tape
	token int32
}

// Exists tells a null from no value.
func (v Value) Exists() bool { return v.tape != nil }

// Kind returns the sort of value.
func (v Value) Kind() Kind {
	if v.tape == nil {
		return KindNull
	}
	return v.tape.tokens[v.token].kind
}

// Text gives a string without its quotes and escapes, and any other value as written. It lasts as a key does.
func (v Value) Text() []byte { return v.tape.scalar(v.token) }

// AppendJSON appends the value as Spark prints it: without spaces, and a number with a fraction as a double.
func (v Value) AppendJSON(dst []byte) []byte { return v.tape.appendJSON(dst, v.token, true) }

// Parts gives the members of an object in order, or the elements of an array with nil
// for a key. A key is valid until the next call of a method of any part.
func (v Value) Parts() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		if v.Kind() < KindObject {
			return
		}
		t := v.tape
		for part := v.token + 1; part < t.tokens[v.token].next; part = t.tokens[part].next {
			var key []byte
			if v.Kind() == KindObject {
				key, part = t.scalar(part), part+1
			}
			if !yield(key, Value{t, part}) {
				return
			}
		}
	}
}
