package filesource

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An option is one setting of a source.
type option struct {
	names string                   // its name, then any aliases, joined by "/"
	set   func(value string) error // nil for an option that Databricks has and Levee lacks
}

// applyOptions sets each of the given options. It refuses what it does not
// understand, since a misspelled option would otherwise change the rows silently.
func applyOptions(known []option, given map[string]string) error {
	setBy := map[int]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(o option) bool { return o.isNamed(key) })
		if i < 0 {
			return unknownOption(known, key)
		}
		if known[i].set == nil {
			return fmt.Errorf("the option %q is not supported", key)
		}
		if other, ok := setBy[i]; ok && given[other] != given[key] {
			return fmt.Errorf("%q and %q are the same option, and have different values", other, key)
		}
		setBy[i] = key
		if err := known[i].set(given[key]); err != nil {
			return fmt.Errorf("the option %s cannot be %q: %w", key, given[key], err)
		}
	}
	return nil
}

func (o option) isNamed(key string) bool {
	return slices.ContainsFunc(strings.Split(o.names, "/"), func(name string) bool { return strings.EqualFold(name, key) })
}

func unknownOption(known []option, key string) error {
	var others []string
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		if slices.ContainsFunc(formats[name]().options(), func(o option) bool { return o.set != nil && o.isNamed(key) }) {
			others = append(others, name)
		}
	}
	if others != nil {
		return fmt.Errorf("unknown option %q for this format; it is an option of %s", key, strings.Join(others, ", "))
	}
	const longestKey = 64 // bounds the work, and no name is longer
	typed := strings.ToLower(key[:min(len(key), longestKey)])
	nearest, least := "", 0
	for _, o := range known {
		for name := range strings.SplitSeq(o.names, "/") {
			lower := strings.ToLower(name)
			d := editDistance(typed, lower)
			if len(typed) > 2 && (strings.HasPrefix(typed, lower) || strings.HasPrefix(lower, typed)) {
				d = min(d, 1) // "separator" means sep, and "null" nullValue
			}
			if nearest == "" || d < least {
				nearest, least = name, d
			}
		}
	}
	return fmt.Errorf("unknown option %q; the nearest is %q", key, nearest)
}

// editDistance returns the Levenshtein distance between the bytes of a and b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func setText(dst *string) func(string) error {
	return func(value string) error {
		*dst = value
		return nil
	}
}

func setBool(dst *bool) func(string) error { return setEither(dst, true, false) }

// setEither stores one of two values, for an option that is true or false.
func setEither[T any](dst *T, ifTrue, ifFalse T) func(string) error {
	return func(value string) error {
		switch strings.ToLower(value) {
		case "true":
			*dst = ifTrue
		case "false":
			*dst = ifFalse
		default:
			return errors.New("use true or false")
		}
		return nil
	}
}

func setCount(dst *int, least int) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("use a whole number, %d or more", least)
		}
		*dst = int(n)
		return nil
	}
}

// only accepts the one value of an option that describes what Levee does anyway.
func only(supported string) func(string) error {
	return func(value string) error {
		if !strings.EqualFold(value, supported) {
			return fmt.Errorf("only %s is supported", supported)
		}
		return nil
	}
}
