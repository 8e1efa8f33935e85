package metastore

import (
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/levee/levee/internal/types"
)

// A Kind is a kind of object, spelled as SQL does.
type Kind string

// The kinds of objects.
const (
	KindMetastore  Kind = "METASTORE"
	KindCatalog    Kind = "CATALOG"
	KindSchema     Kind = "SCHEMA"
	KindTable      Kind = "TABLE"
	KindView       Kind = "VIEW"
	KindFunction   Kind = "FUNCTION"
	KindCredential Kind = "STORAGE CREDENTIAL"
	KindLocation   Kind = "EXTERNAL LOCATION"
)

// levels gives, for each kind, the kinds of the parts of its name.
var levels = map[Kind][]Kind{
	KindMetastore:  {},
	KindCatalog:    {KindCatalog},
	KindSchema:     {KindCatalog, KindSchema},
	KindTable:      {KindCatalog, KindSchema, KindTable},
	KindView:       {KindCatalog, KindSchema, KindView},
	KindFunction:   {KindCatalog, KindSchema, KindFunction},
	KindCredential: {KindCredential},
	KindLocation:   {KindLocation},
}

// namespace is the kind among whose names a kind's must be unique.
func (k Kind) namespace() Kind {
	if k == KindView {
		return KindTable
	}
	return k
}

// ContainerOf gives the kind of object that holds those of a kind.
func ContainerOf(k Kind) Kind {
	if path := levels[k]; len(path) > 1 {
		return path[len(path)-2]
	}
	return KindMetastore
}

// ParentOf names what holds an object.
func ParentOf(s Securable) Securable {
	return Securable{ContainerOf(s.Kind), s.Name[:max(strings.LastIndexByte(s.Name, '.'), 0)]}
}

// IsPath tells the path or URL of a table from a name.
func IsPath(table string) bool { return strings.Contains(filepath.ToSlash(table), "/") }

func (k Kind) withArticle() string {
	if k == KindLocation {
		return "an external location"
	}
	return "a " + strings.ToLower(string(k))
}

// A Securable names an object. One of KindTable finds a view too.
type Securable struct {
	Kind Kind
	Name string
}

// TheMetastore names the metastore itself.
func TheMetastore() Securable { return Securable{Kind: KindMetastore} }

// Catalog names a catalog.
func Catalog(name string) Securable { return Securable{KindCatalog, name} }

// Schema names a schema, as "catalog.schema".
func Schema(name string) Securable { return Securable{KindSchema, name} }

// Table names a table or a view, as "catalog.schema.table".
func Table(name string) Securable { return Securable{KindTable, name} }

// View names a view, as "catalog.schema.view".
func View(name string) Securable { return Securable{KindView, name} }

// Function names a function, as "catalog.schema.function".
func Function(name string) Securable { return Securable{KindFunction, name} }

// Credential names a storage credential.
func Credential(name string) Securable { return Securable{KindCredential, name} }

// Location names an external location.
func Location(name string) Securable { return Securable{KindLocation, name} }

func (s Securable) String() string {
	if s.Kind == KindMetastore {
		return "the metastore"
	}
	parts := strings.Split(s.Name, ".")
	for i, part := range parts {
		parts[i] = types.QuoteName(part)
	}
	return strings.ToLower(string(s.Kind)) + " " + strings.Join(parts, ".")
}

const maxNameLength = 255

// parts checks the name, and gives its parts in lower case.
func (s Securable) parts() ([]string, error) {
	kinds, known := levels[s.Kind]
	if !known {
		return nil, Invalidf("%q is not a kind of object", s.Kind)
	}
	if s.Kind == KindMetastore {
		return nil, nil
	}
	parts := strings.Split(strings.ToLower(s.Name), ".")
	if len(parts) != len(kinds) {
		form := make([]string, len(kinds))
		for i, kind := range kinds {
			form[i] = strings.ToLower(string(kind))
		}
		return nil, Invalidf("the name %q is not of the form %s", s.Name, strings.Join(form, "."))
	}
	for _, part := range parts {
		if !isPlainText(s.Name) || part == "" || utf8.RuneCountInString(part) > maxNameLength || strings.ContainsAny(part, " /`") {
			return nil, Invalidf("%.300q is not a name: each part has 1 to %d characters, and no space, slash, backtick or control character", s.Name, maxNameLength)
		}
	}
	return parts, nil
}

// isPlainText refuses what would make two names look alike, or steer a terminal.
func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}
