package expr

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/format/json/jsonread"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/internal/types/textconv"
)

// newJSONParser accepts what Spark's JSON functions do.
func newJSONParser() *jsonread.Document {
	parser := new(jsonread.Document)
	parser.SingleQuotes, parser.ControlCharacters = true, true
	return parser
}

func jsonFunctions() map[string]function {
	return map[string]function{
		"get_json_object": plain(stringType, func(c *call) (arrow.Array, error) {
			parser, texts, paths := newJSONParser(), textsOf(c.args[0]), prepared(c.args[1], parseJSONPath)
			return eachText(c, func(dst []byte, row int) ([]byte, error) {
				steps, err := paths(row)
				if err != nil {
					return nil, err
				}
				return extractJSON(dst, parser.Parse(texts.at(row)), steps)
			})
		}, stringType, stringType),
		"json_array_length": plain(intType, func(c *call) (arrow.Array, error) {
			parser := newJSONParser()
			return map1(func(text string) (length int64, _ error) {
				v := parser.Parse(text)
				if v.Kind() != jsonread.KindArray {
					return 0, errNull
				}
				for range v.Parts() {
					length++
				}
				return length, nil
			})(c)
		}, stringType),
		"json_object_keys": plain(types.ArrayOf(stringType), func(c *call) (arrow.Array, error) {
			parser, texts := newJSONParser(), textsOf(c.args[0])
			return textLists(c, func(row int, emit func(string)) error {
				v := parser.Parse(texts.at(row))
				if v.Kind() != jsonread.KindObject {
					return errNull
				}
				for key := range v.Parts() {
					emit(asString(key))
				}
				return nil
			})
		}, stringType),
		"to_json":   {1, 1, (*binder).toJSON},
		"from_json": {2, 2, (*binder).fromJSON},
	}
}

func (b *binder) toJSON(args []*node) *node {
	unwritable := func(t arrow.DataType) bool {
		m, ok := t.(*arrow.MapType)
		return isInterval(t) || ok && !isString(m.KeyType()) && !isInteger(m.KeyType())
	}
	if !isNested(args[0].typ) || types.HoldsFunc(args[0].typ, unwritable) {
		return b.mismatch(args...)
	}
	return b.apply(stringType, func(c *call) (arrow.Array, error) {
		if err := c.hold(printedSize(c.args[0], 0, c.rows, true)); err != nil {
			return nil, err
		}
		return eachText(c, func(dst []byte, row int) ([]byte, error) {
			return textconv.SparkJSON.AppendJSON(dst, c.args[0], row), nil
		})
	}, args...)
}

// A jsonStep is a key, an index, or with neither every element of an array.
type jsonStep struct {
	key   string
	index int // or -1
}

func (s jsonStep) isWildcard() bool { return s.key == "" && s.index < 0 }

var jsonStepSpelling = regexp.MustCompile(`^(?:\.([^.\[]+)|\['([^']+)'\]|\[(\d{1,9})\]|\[\*\])`)

// parseJSONPath gives errNull for what is no path, as Spark gives NULL.
func parseJSONPath(path string) (steps []jsonStep, _ error) {
	path, rooted := strings.CutPrefix(path, "$")
	wildcards := 0
	for rooted && path != "" {
		m := jsonStepSpelling.FindStringSubmatch(path)
		if m == nil || m[1]+m[2] == "*" {
			return nil, errNull
		}
		step := jsonStep{m[1] + m[2], digits(m[3], -1)}
		if wildcards += int(bit(step.isWildcard())); wildcards > 1 {
			return nil, errors.New("a JSON path may have [*] only once")
		}
		steps, path = append(steps, step), path[len(m[0]):]
	}
	if !rooted {
		return nil, errNull
	}
	return steps, nil
}

// extractJSON appends a string without its quotes, unless a wildcard found it.
func extractJSON(dst []byte, v jsonread.Value, steps []jsonStep) ([]byte, error) {
	wildcard := slices.IndexFunc(steps, jsonStep.isWildcard)
	if wildcard < 0 {
		if v = follow(v, steps); !v.Exists() {
			return nil, errNull
		}
		return appendJSONText(dst, v), nil
	}
	start, found := len(dst), 0
	if v = follow(v, steps[:wildcard]); v.Kind() == jsonread.KindArray {
		for _, item := range v.Parts() {
			if item = follow(item, steps[wildcard+1:]); item.Exists() {
				dst, found = item.AppendJSON(append(dst, "[,"[min(found, 1)])), found+1
			}
		}
	}
	switch afterIndex := wildcard > 0 && steps[wildcard-1].index >= 0; {
	case found == 0:
		return nil, errNull
	case found == 1 && !afterIndex:
		return slices.Delete(dst, start, start+1), nil
	}
	return append(dst, ']'), nil
}

// follow gives no value where there is none, or a key has null.
func follow(v jsonread.Value, steps []jsonStep) jsonread.Value {
	if len(steps) == 0 {
		return v
	}
	step, index, isArray := steps[0], 0, v.Kind() == jsonread.KindArray
	for key, part := range v.Parts() {
		if isArray && index == step.index || !isArray && step.index < 0 && string(key) == step.key && part.Kind() != jsonread.KindNull {
			return follow(part, steps[1:])
		}
		index++
	}
	return jsonread.Value{}
}

// appendJSONText appends a string's value, and anything else as JSON.
func appendJSONText(dst []byte, v jsonread.Value) []byte {
	if v.Kind() == jsonread.KindString {
		return append(dst, v.Text()...)
	}
	return v.AppendJSON(dst)
}
