package expr

import (
	"errors"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/types"
)

func jsonFunctions() map[string]function {
	return map[string]function{
		"get_json_object": plain(stringType, func(c *call) (arrow.Array, error) {
			steps := cached(parseJSONPath)
			return map2(func(text, path string) (string, error) {
				steps, err := steps(path)
				if err != nil {
					return "", err
				}
				return extractJSON(parseJSON(text), steps)
			})(c)
		}, stringType, stringType),
		"json_array_length": plain(intType, map1(func(text string) (int64, error) {
			if v := parseJSON(text); v != nil && v.kind == '[' {
				return int64(len(v.items)), nil
			}
			return 0, errNull
		}), stringType),
		"json_object_keys": plain(types.ArrayOf(stringType), func(c *call) (arrow.Array, error) {
			texts := operandOf[string](c.args[0])
			return valueLists(c, func(row int) ([]string, error) {
				if v := parseJSON(texts.at(row)); v != nil && v.kind == '{' {
					return v.keys, nil
				}
				return nil, errNull
			})
		}, stringType),
		"to_json":   {1, 1, (*binder).toJSON},
		"from_json": {2, 2, (*binder).fromJSON},
	}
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
func extractJSON(v *jsonValue, steps []jsonStep) (string, error) {
	for i, step := range steps {
		if v == nil || !step.isWildcard() {
			v = v.follow(step)
			continue
		}
		found := &jsonValue{kind: '['}
		for _, item := range v.items {
			for _, step := range steps[i+1:] {
				item = item.follow(step)
			}
			if item != nil && v.kind == '[' {
				found.items = append(found.items, item)
			}
		}
		switch afterIndex := i > 0 && steps[i-1].index >= 0; {
		case len(found.items) == 0:
			return "", errNull
		case len(found.items) == 1 && !afterIndex:
			return found.items[0].String(), nil
		}
		return found.String(), nil
	}
	switch {
	case v == nil:
		return "", errNull
	case v.kind == '"':
		return v.text, nil
	}
	return v.String(), nil
}

// follow gives nil where there is nothing, or a key has null.
func (v *jsonValue) follow(step jsonStep) *jsonValue {
	if v == nil {
		return nil
	}
	if v.kind == '[' && step.index >= 0 && step.index < len(v.items) {
		return v.items[step.index]
	}
	for i, key := range v.keys {
		if key == step.key && step.index < 0 && v.items[i].kind != 'n' {
			return v.items[i]
		}
	}
	return nil
}
