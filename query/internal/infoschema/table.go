// Package infoschema shows the metastore as read-only tables: the
// information_schema of each catalog and of the catalog "system", and the audit
// log and lineage in system.access.
//
// It holds no privilege. Every row comes from a call of the reader's own session,
// so a table shows what that principal may see and needs no grant.
package infoschema

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
)

// The reserved names. Package catalog gives them to no object.
const (
	System      = "system"
	Information = "information_schema"
	Access      = "access" // in System only
)

// A definition is a table's columns, and how its rows are found.
type definition struct {
	comment string
	columns *arrow.Schema
	// names are the columns that hold the catalog, the schema and the name of a
	// row's object, as far as it has those. A predicate on them narrows the walk.
	names []int
	rows  func(*walk) error
}

// define takes columns in SQL. A star marks those for definition.names.
func define(comment, columns string, rows func(*walk) error) *definition {
	parsed, err := syntax.ParseSchema(strings.ReplaceAll(columns, "*", ""))
	if err != nil {
		panic(err)
	}
	d := &definition{comment: comment, columns: parsed, rows: rows}
	for i, field := range parsed.Fields() {
		if strings.Contains(columns, "*"+field.Name+" ") {
			d.names = append(d.names, i)
		}
	}
	return d
}

func definitionsIn(catalogName, schemaName string) map[string]*definition {
	switch {
	case schemaName == Information:
		return informationTables
	case catalogName == System && schemaName == Access:
		return accessTables
	}
	return nil
}

// IsReserved reports whether a full name, of a catalog or anything in one,
// belongs to this package, whether or not something has it.
func IsReserved(name []string) bool {
	return len(name) > 0 && strings.EqualFold(name[0], System) || len(name) > 1 && strings.EqualFold(name[1], Information)
}

// SchemasOf names the built-in schemas of a catalog, in order.
func SchemasOf(catalogName string) []string {
	if catalogName == System {
		return []string{Access, Information}
	}
	return []string{Information}
}

// TablesOf names the tables of a built-in schema, in order. It fails unless there
// is such a schema and the principal sees its catalog.
func TablesOf(ctx context.Context, session *session.Session, catalogName, schemaName string) ([]string, error) {
	catalogName, schemaName = strings.ToLower(catalogName), strings.ToLower(schemaName)
	in := catalog.Catalog(catalogName)
	if catalogName == System {
		in = catalog.TheMetastore() // which refuses a principal that does not exist
	}
	if _, err := session.Get(ctx, in); err != nil {
		return nil, err
	}
	tables := definitionsIn(catalogName, schemaName)
	if tables == nil {
		return nil, fmt.Errorf("%s %w", catalog.Schema(catalogName+"."+schemaName), catalog.ErrNotFound)
	}
	return slices.Sorted(maps.Keys(tables)), nil
}

// A Table is a built-in table, as one principal sees it.
type Table struct {
	// Name has three parts, in lower case.
	Name    []string
	Schema  *arrow.Schema
	Comment string

	session    *session.Session
	definition *definition
}

// Find looks up a name of three parts. It returns nil, and no error, for one that
// is not reserved.
func Find(ctx context.Context, session *session.Session, name []string) (*Table, error) {
	if len(name) != 3 || !IsReserved(name) {
		return nil, nil
	}
	name = []string{strings.ToLower(name[0]), strings.ToLower(name[1]), strings.ToLower(name[2])}
	known, err := TablesOf(ctx, session, name[0], name[1])
	if err != nil {
		return nil, err
	}
	d := definitionsIn(name[0], name[1])[name[2]]
	if d == nil {
		return nil, fmt.Errorf("%s %w; its schema has %s", catalog.Table(strings.Join(name, ".")), catalog.ErrNotFound, strings.Join(known, ", "))
	}
	return &Table{Name: name, Schema: d.columns, Comment: d.comment, session: session, definition: d}, nil
}
