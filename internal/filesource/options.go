package filesource

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/levee/levee/internal/editdistance"
	"github.com/levee/levee/internal/filesource/driver"
)

// applyOptions sets each of the given options. It refuses what it does not
// understand, since a misspelled option would otherwise change the rows silently.
func applyOptions(known []driver.Option, given map[string]string) error {
	setBy := map[int]string{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(known, func(o driver.Option) bool { return isNamed(o, key) })
		if i < 0 {
			return unknownOption(known, key)
		}
		if known[i].Set == nil {
			return fmt.Errorf("the option %q is not supported", key)
		}
		if other, ok := setBy[i]; ok && given[other] != given[key] {
			return fmt.Errorf("%q and %q are the same option, and have different values", other, key)
		}
		setBy[i] = key
		if err := known[i].Set(given[key]); err != nil {
			return fmt.Errorf("the option %s cannot be %q: %w", key, given[key], err)
		}
	}
	return nil
}

func isNamed(o driver.Option, key string) bool {
	return slices.ContainsFunc(strings.Split(o.Names, "/"), func(name string) bool { return strings.EqualFold(name, key) })
}

func unknownOption(known []driver.Option, key string) error {
	var others []string
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		if slices.ContainsFunc(formats[name]().Options(), func(o driver.Option) bool { return o.Set != nil && isNamed(o, key) }) {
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
		for name := range strings.SplitSeq(o.Names, "/") {
			lower := strings.ToLower(name)
			d := editdistance.Between(typed, lower)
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
