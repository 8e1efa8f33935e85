package avro

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding/charmap"
)

// bindDefault fills a field that is not stored, by decoding its default as if it were.
func (b binder) bindDefault(f field, out array.Builder) (step, error) {
	if f.absent == nil {
		return nil, failf(ErrMismatch, "column %q is not in the file, and has no default", b.path)
	}
	encoded, ok := appendValue(nil, f.schema, f.absent.json)
	if !ok {
		return nil, failf(ErrSchema, "the default of %q is not of its type", b.path)
	}
	read, err := binder{path: b.path}.bind(f.schema, f.schema, out)
	return func(in *input) {
		rest := in.data
		in.data = encoded
		if read(in); in.err == nil {
			in.data = rest
		}
	}, err
}

// appendValue appends the binary form of a JSON value, and reports whether it is of the type s.
func appendValue(dst []byte, s *Schema, v any) ([]byte, bool) {
	for i, choice := range s.choices {
		if encoded, ok := appendValue(binary.AppendVarint(dst, int64(i)), choice, v); ok {
			return encoded, true
		}
	}
	switch v := v.(type) {
	case bool:
		if v {
			return append(dst, 1), s.kind == "boolean"
		}
		return append(dst, 0), s.kind == "boolean"
	case json.Number:
		return appendNumber(dst, s, v)
	case string:
		return appendText(dst, s, v)
	case []any:
		ok := s.kind == "array"
		for i := 0; ok && i < len(v); i++ {
			dst, ok = appendValue(binary.AppendVarint(dst, 1), s.items, v[i])
		}
		return append(dst, 0), ok
	case map[string]any:
		return appendObject(dst, s, v)
	}
	return dst, s.kind == "null"
}

func appendNumber(dst []byte, s *Schema, v json.Number) ([]byte, bool) {
	switch f, err := v.Float64(); s.kind {
	case "float":
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f))), err == nil
	case "double":
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), err == nil
	}
	n, err := v.Int64()
	return binary.AppendVarint(dst, n), err == nil && (s.kind == "long" || s.kind == "int" && int64(int32(n)) == n)
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

func appendText(dst []byte, s *Schema, v string) ([]byte, bool) {
	switch raw, err := charmap.ISO8859_1.NewEncoder().String(v); s.kind {
	case "bytes":
		return appendSized(dst, raw), err == nil
	case "fixed":
		return append(dst, raw...), err == nil && int64(len(raw)) == s.size
	case "enum":
		i := slices.Index(s.symbols, v)
		return binary.AppendVarint(dst, int64(i)), i >= 0
	}
	return appendSized(dst, v), s.kind == "string"
}

func appendObject(dst []byte, s *Schema, v map[string]any) (_ []byte, ok bool) {
	if s.kind == "map" {
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if dst, ok = appendValue(appendSized(binary.AppendVarint(dst, 1), key), s.items, v[key]); !ok {
				return nil, false
			}
		}
		return append(dst, 0), true
	}
	for _, f := range s.fields {
		stated, found := v[f.names[0]]
		if !found && f.absent != nil {
			stated, found = f.absent.json, true
		}
		if dst, ok = appendValue(dst, f.schema, stated); !ok || !found {
			return nil, false
		}
	}
	return dst, s.kind == "record"
}
