// Package managed keeps Delta tables in storage that Levee lays out itself:
//
//	<root>/<metastore id>/tables/<table id>
//
// A table's folder depends on its id alone, so a catalog can rename the table
// without moving a file, and a name that is used again never meets old data.
// Start with [NewStorage].
package managed

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// ErrInvalidID means that an id is not a UUID as [NewID] spells them.
var ErrInvalidID = errors.New("invalid id")

// NewID returns a random id for a metastore or a table.
func NewID() string { return uuid.NewString() }

// checkID accepts one spelling of each UUID. An id is therefore exactly one
// path segment, and two ids never share a folder where case is ignored.
func checkID(kind, id string) error {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return fmt.Errorf("managed: %w %q: a %s id is a UUID in lower case with hyphens", ErrInvalidID, id, kind)
	}
	return nil
}

// Storage holds the tables of one metastore under one root.
// It is safe for concurrent use.
type Storage struct {
	tables *credentials.Scope
}

// NewStorage returns a metastore's storage under root. It does no I/O.
func NewStorage(root *credentials.Scope, metastoreID string) (*Storage, error) {
	if err := checkID("metastore", metastoreID); err != nil {
		return nil, err
	}
	tables, err := root.Sub(metastoreID + "/tables")
	if err != nil {
		return nil, fmt.Errorf("managed: %w", err)
	}
	return &Storage{tables: tables}, nil
}

// Scope returns the scope of a table's folder, whether or not the table exists.
func (s *Storage) Scope(tableID string) (*credentials.Scope, error) {
	if err := checkID("table", tableID); err != nil {
		return nil, err
	}
	return s.tables.Sub(tableID)
}

// Create makes a table, as [delta.Create] does. The caller chooses the id with
// [NewID], so that it can record the id before anything is stored.
func (s *Storage) Create(ctx context.Context, tableID string, schema *arrow.Schema, opts *delta.CreateOptions) (*delta.Table, error) {
	scope, err := s.Scope(tableID)
	if err != nil {
		return nil, err
	}
	return delta.Create(ctx, scope, schema, opts)
}

// Open opens a table. The error is [delta.ErrNoTable] if none has that id.
func (s *Storage) Open(ctx context.Context, tableID string, opts *delta.Options) (*delta.Table, error) {
	scope, err := s.Scope(tableID)
	if err != nil {
		return nil, err
	}
	return delta.Open(ctx, scope, opts)
}
