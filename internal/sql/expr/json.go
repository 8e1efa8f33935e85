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
			parser, steps := newJSONParser(), cached(parseJSONPath)
			return map2(func(text, path string) (string, error) {
				steps, err := steps(path)
				if err != nil {
					return "", err
				}
				return extractJSON(parser.Parse(text), steps)
			})(c)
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
			parser, texts := newJSONParser(), operandOf[string](c.args[0])
			return valueLists(c, func(row int) (keys []string, _ error) {
				v := parser.Parse(texts.at(row))
				if v.Kind() != jsonread.KindObject {
					return nil, errNull
				}
				for key := range v.Parts() {
					keys = append(keys, string(key))
				}
				return keys, nil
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
		return eachRow(c, func(row int) (string, error) { return string(textconv.SparkJSON.AppendJSON(nil, c.args[0], row)), nil })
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

// extractJSON gives a string without its quotes, unless a wildcard found it.
func extractJSON(v jsonread.Value, steps []jsonStep) (string, error) {
	wildcard := slices.IndexFunc(steps, jsonStep.isWildcard)
	if wildcard < 0 {
		if v = follow(v, steps); !v.Exists() {
			return "", errNull
		}
		return jsonText(v), nil
	}
	var found []string
	if v = follow(v, steps[:wildcard]); v.Kind() == jsonread.KindArray {
		for _, item := range v.Parts() {
			if item = follow(item, steps[wildcard+1:]); item.Exists() {
				found = append(found, string(item.AppendJSON(nil)))
			}
		}
	}
	switch afterIndex := wildcard > 0 && steps[wildcard-1].index >= 0; {
	case len(found) == 0:
		return "", errNull
	case len(found) == 1 && !afterIndex:
		return found[0], nil
	}
	return "[" + strings.Join(found, ",") + "]", nil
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

// jsonText gives a string's value, and anything else as JSON.
func jsonText(v jsonread.Value) string {
	if v.Kind() == jsonread.KindString {
		return v.Text()
	}
	return string(v.AppendJSON(nil))
}
