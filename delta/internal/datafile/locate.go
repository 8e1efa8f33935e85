package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/dv"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// Locate turns a path from the log into a location, and a scope that reaches
// it if the authorizer agrees.
func Locate(table *credentials.Scope, uri string) (*credentials.Scope, storage.Location, error) {
	root := table.Location()
	if !action.IsAbsolute(uri) {
		name, err := action.DecodePath(uri)
		if err != nil {
			return nil, storage.Location{}, err
		}
		loc, err := root.Join(strings.TrimPrefix(name, "./"))
		return table, loc, err
	}
	if strings.HasPrefix(uri, "/") { // on the table's own file system
		uri = root.Scheme() + "://" + root.Host() + uri
	}
	parse := storage.Parse
	if root.Scheme() != "file" { // whoever writes to a bucket must not learn of this machine's links
		parse = storage.ParseLiteral
	}
	loc, err := parse(uri)
	if err != nil || root.Contains(loc) {
		return table, loc, err
	}
	return table.At(loc), loc, nil
}

// ExplainMissing says why a file outside a table's folder may be gone.
func ExplainMissing(table *credentials.Scope, file storage.Location, err error) error {
	if !errors.Is(err, fs.ErrNotExist) || table.Location().Contains(file) {
		return err
	}
	return fmt.Errorf("%w: %w", seam.ErrSourceGone, err)
}

// ReadVector loads a deletion vector. A nil one is empty.
func ReadVector(ctx context.Context, table *credentials.Scope, v *action.DeletionVector) (*dv.Rows, error) {
	if v == nil {
		return new(dv.Rows), nil
	}
	uri, err := dv.Path(v)
	if err != nil {
		return nil, fmt.Errorf("deletion vector: %w", err)
	}
	var file io.ReaderAt
	name := "in the log"
	if uri != "" {
		scope, loc, err := Locate(table, uri)
		if err != nil {
			return nil, fmt.Errorf("deletion vector %s: %w", uri, err)
		}
		file, name = scope.ReaderAt(ctx, storage.Object{Location: loc}), loc.String()
	}
	rows, err := dv.Read(v, file)
	if err != nil {
		return nil, fmt.Errorf("deletion vector %s: %w", name, err)
	}
	return rows, nil
}
