package sqlrows

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/types"
)

// newNestedPutter takes the text of JSON, or of an array of PostgreSQL.
func newNestedPutter(b array.Builder, from origin, at path) putter {
	parse, inner := parseJSON, from
	if from.pgArray && b.Type().ID() == arrow.LIST {
		parse = parseArray
	} else {
		inner.pgArray, inner.inJSON = false, true
	}
	put := partsPutter(b, inner, at)
	return orNull(b, func(value any) (err error) {
		parsed := value
		if text, ok := textOf(value); ok && !from.inJSON {
			if parsed, err = parse(text); err != nil {
				return at.misfit(value, b.Type(), err)
			}
		}
		return put(parsed)
	})
}

// partsPutter takes a value that has been parsed.
func partsPutter(builder array.Builder, from origin, at path) putter {
	misfit := func(value any, why error) error { return at.misfit(value, builder.Type(), why) }
	switch b := builder.(type) {
	case *array.ListBuilder:
		put := newPutter(b.ValueBuilder(), from, at.child("element"))
		return orNull(b, func(value any) error {
			elements, ok := value.([]any)
			if !ok {
				return misfit(value, errMisfit)
			}
			b.Append(true)
			for _, element := range elements {
				if _, deeper := element.([]any); deeper && from.pgArray && !arrow.IsNested(b.ValueBuilder().Type().ID()) {
					return misfit(value, errors.New("it has more dimensions"))
				} else if err := put(element); err != nil {
					return err
				}
			}
			return nil
		})
	case *array.MapBuilder:
		putKey, putValue := newPutter(b.KeyBuilder(), from, at.child("key")), newPutter(b.ItemBuilder(), from, at.child("value"))
		return orNull(b, func(value any) error {
			entries, ok := value.(map[string]any)
			if !ok {
				return misfit(value, errMisfit)
			}
			b.Append(true)
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				if err := errors.Join(putKey(key), putValue(entries[key])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return structPutter(builder.(*array.StructBuilder), from, at)
}

func structPutter(b *array.StructBuilder, from origin, at path) putter {
	fields := types.Parts(b.Type())
	find, puts := types.FieldFinder(fields), make([]putter, len(fields))
	for i, f := range fields {
		puts[i] = newPutter(b.FieldBuilder(i), from, at.child(f.Name))
	}
	return orNull(b, func(value any) error {
		entries, ok := value.(map[string]any)
		if !ok {
			return at.misfit(value, b.Type(), errMisfit)
		}
		values := make([]any, len(fields))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			i := find(key)
			if i < 0 || values[i] != nil {
				return at.misfit(value, b.Type(), fmt.Errorf("the key %.80q has no field of its own", key))
			}
			values[i] = entries[key]
		}
		b.Append(true)
		for i, put := range puts {
			if err := put(values[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func parseJSON(text string) (value any, err error) {
	if _, err := (origin{}).toString(text); err != nil { // the decoder would replace such bytes
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("it is not JSON")
	}
	return value, nil
}

// maxDimensions is PostgreSQL's limit.
const maxDimensions = 6

var errNoArray = errors.New("it is not an array that counts from 1")

// parseArray reads such as {1,NULL,"a \"b\""}, into strings, nils and further arrays.
func parseArray(text string) (any, error) {
	value, rest, ok := cutElement(text, 0)
	if _, isArray := value.([]any); !ok || !isArray || rest != "" {
		return nil, errNoArray
	}
	return value, nil
}

func cutElement(text string, depth int) (value any, rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, "{"); ok {
		return cutElements(rest, depth+1)
	}
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, ",}")
		if end <= 0 {
			return nil, "", false
		} else if text[:end] == "NULL" {
			return nil, text[end:], true
		}
		return text[:end], text[end:], true
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:], true
		} else if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return nil, "", false
}

// cutElements reads up to the brace that closes an array.
func cutElements(text string, depth int) (_ any, rest string, ok bool) {
	elements := []any{}
	for depth <= maxDimensions {
		if rest, ok = strings.CutPrefix(text, "}"); ok {
			return elements, rest, true
		}
		if text, ok = strings.CutPrefix(text, ","); ok != (len(elements) > 0) {
			break
		}
		var element any
		if element, text, ok = cutElement(text, depth); !ok {
			break
		}
		elements = append(elements, element)
	}
	return nil, "", false
}
