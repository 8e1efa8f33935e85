package stmt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// A Namespace is a current catalog and schema. Its methods give names as a
// Session takes them: dotted, whole, and in lower case.
type Namespace struct{ Catalog, Schema string }

// CatalogName checks a name of one part, such as a catalog's or a location's.
func (n Namespace) CatalogName(name []string) (string, error) { return complete(nil, name) }

// SchemaName completes the name of a schema.
func (n Namespace) SchemaName(name []string) (string, error) {
	return complete([]string{n.Catalog}, name)
}

// ObjectName completes the name of a table, a view or a function.
func (n Namespace) ObjectName(name []string) (string, error) {
	return complete([]string{n.Catalog, n.Schema}, name)
}

// complete refuses a part that a Session would read as several, or as a path.
func complete(above, name []string) (string, error) {
	missing := len(above) + 1 - len(name)
	if missing < 0 || len(name) == 0 {
		return "", Invalidf("the name %.300s has too many parts: the most is %d", QuotePath(name), len(above)+1)
	}
	parts := slices.Concat(above[:missing], name)
	for _, part := range parts {
		if part == "" || strings.ContainsAny(filepath.ToSlash(part), "./") {
			return "", Invalidf("%.300q cannot be part of a name: it is empty, or has a dot or a slash", part)
		}
	}
	return fold(strings.Join(parts, ".")), nil
}

// PathName spells a path or URL so that a Session cannot take it for a name.
func PathName(path string) (string, error) {
	switch {
	case path == "":
		return "", Invalidf("the path is empty")
	case metastore.IsPath(path):
		return path, nil
	}
	return "./" + path, nil
}

// QuotePath writes a dotted name as SQL.
func QuotePath(name []string) string { return types.JoinNames(name, ".", syntax.QuoteName) }

func fold(name string) string { return strings.ToLower(name) }

// Invalidf makes an error that matches [catalog.ErrInvalid].
func Invalidf(format string, args ...any) error {
	return &kindError{fmt.Sprintf(format, args...), catalog.ErrInvalid}
}
