package tabledef

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/levee/levee/internal/types"
)

var pathToken = regexp.MustCompile("`(?:[^`]|``)*`|[^`.,\\s]+|,")

// parsePaths reads a list such as "a, b.`c d`".
func parsePaths(list string) (paths [][]string) {
	var path []string
	for _, token := range append(pathToken.FindAllString(list, -1), ",") {
		switch {
		case token[0] == '`':
			path = append(path, unquote(token))
		case token != ",":
			path = append(path, token)
		case path != nil:
			paths, path = append(paths, path), nil
		}
	}
	return paths
}

func unquote(name string) string { return strings.ReplaceAll(name[1:len(name)-1], "``", "`") }

var (
	pathPart  = regexp.MustCompile("`(?:[^`]|``)+`|[^`.]+")
	wholePath = regexp.MustCompile("^(?:" + pathPart.String() + ")(?:\\.(?:" + pathPart.String() + "))*$")
)

// SplitPath reads one dotted path, whose parts need backticks only around a dot.
func SplitPath(path string) ([]string, error) {
	if !wholePath.MatchString(path) {
		return nil, fmt.Errorf("%q is not the name of a column", path)
	}
	names := pathPart.FindAllString(path, -1)
	for i, name := range names {
		if name[0] == '`' {
			names[i] = unquote(name)
		}
	}
	return names, nil
}

// Find resolves a column or a dotted path through structs, ignoring case, to
// the index at each level.
func (def *Definition) Find(path string) (indexes []int, field types.Field, err error) {
	names, err := SplitPath(path)
	field.Type = types.Type{Name: types.Struct, Fields: def.Fields}
	for _, name := range names {
		i := field.Type.Fields.Index(name)
		if field.Type.Name != types.Struct {
			return nil, field, fmt.Errorf("there is no column %s: %q is not a struct", path, field.Name)
		} else if i < 0 {
			return nil, field, fmt.Errorf("there is no column %s; there are %s", path, strings.Join(field.Type.Fields.Names(), ", "))
		}
		indexes, field = append(indexes, i), field.Type.Fields[i]
	}
	return indexes, field, err
}
