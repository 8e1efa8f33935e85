package expr

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// Package encoding/json would lose the order of keys, and refuses the single
// quotes that Spark accepts.

// A jsonValue is a parsed document or a part of one.
type jsonValue struct {
	kind  byte   // '{', '[', '"', '0' for a number, or the first letter of true, false and null
	text  string // of a string without its escapes; of the other plain values as written
	keys  []string
	items []*jsonValue
}

const maxJSONDepth = 1000

var jsonWord = regexp.MustCompile(`^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$`)

// parseJSON reads the first value of a text, or gives nil. As in Spark, what follows it is ignored.
func parseJSON(text string) *jsonValue { return (&jsonReader{rest: text}).value(0) }

type jsonReader struct{ rest string }

func (r *jsonReader) accept(symbol string) (ok bool) {
	r.rest, ok = strings.CutPrefix(strings.TrimLeft(r.rest, " \t\r\n"), symbol)
	return ok
}

func (r *jsonReader) value(depth int) *jsonValue {
	switch {
	case depth > maxJSONDepth:
		return nil
	case r.accept("{"):
		return r.container(&jsonValue{kind: '{'}, "}", depth)
	case r.accept("["):
		return r.container(&jsonValue{kind: '['}, "]", depth)
	case r.accept(`"`):
		return r.quoted('"')
	case r.accept("'"):
		return r.quoted('\'')
	}
	end := strings.IndexAny(r.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(r.rest)
	}
	word := r.rest[:end]
	if r.rest = r.rest[end:]; !jsonWord.MatchString(word) {
		return nil
	}
	if word[0] >= 'a' {
		return &jsonValue{kind: word[0], text: word}
	}
	return &jsonValue{kind: '0', text: word}
}

func (r *jsonReader) container(v *jsonValue, closer string, depth int) *jsonValue {
	for !r.accept(closer) {
		if len(v.items) > 0 && !r.accept(",") {
			return nil
		}
		if v.kind == '{' {
			key := r.value(depth + 1)
			if key == nil || key.kind != '"' || !r.accept(":") {
				return nil
			}
			v.keys = append(v.keys, key.text)
		}
		item := r.value(depth + 1)
		if item == nil {
			return nil
		}
		v.items = append(v.items, item)
	}
	return v
}

// toStrictJSON rewrites the inside of a string so that it may stand in double quotes.
var toStrictJSON = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func (r *jsonReader) quoted(quote byte) *jsonValue {
	escaped := false
	for i := 0; i < len(r.rest); i++ {
		switch r.rest[i] {
		case '\\':
			i, escaped = i+1, true
		case quote:
			v := &jsonValue{kind: '"', text: r.rest[:i]}
			if r.rest = r.rest[i+1:]; escaped && json.Unmarshal([]byte(`"`+toStrictJSON.Replace(v.text)+`"`), &v.text) != nil {
				return nil
			}
			return v
		}
	}
	return nil
}

func (v *jsonValue) isWhole() bool { return v.kind == '0' && !strings.ContainsAny(v.text, ".eE") }

// String writes the value without spaces, and a number with a fraction as a double.
func (v *jsonValue) String() string { return string(v.append(nil)) }

func (v *jsonValue) append(out []byte) []byte {
	switch {
	case v.kind == '"':
		return appendJSONString(out, v.text)
	case v.kind == '0' && !v.isWhole():
		f, _ := strconv.ParseFloat(v.text, 64)
		return appendJSONFloat(out, f, 64)
	case v.kind != '{' && v.kind != '[':
		return append(out, v.text...)
	}
	out = append(out, v.kind)
	for i, item := range v.items {
		if out = appendComma(out); v.kind == '{' {
			out = append(appendJSONString(out, v.keys[i]), ':')
		}
		out = item.append(out)
	}
	return append(out, map[byte]byte{'{': '}', '[': ']'}[v.kind])
}
