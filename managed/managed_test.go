package managed_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/managed"
)

var columns = arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)

func newStorage(t *testing.T, root, metastoreID string) *managed.Storage {
	t.Helper()
	s, err := managed.NewStorage(credentials.Local(root), metastoreID)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTablesLieUnderTheirMetastore(t *testing.T) {
	ctx, root, metastore, id := t.Context(), t.TempDir(), managed.NewID(), managed.NewID()
	s := newStorage(t, root, metastore)
	if _, err := s.Create(ctx, id, columns, &delta.CreateOptions{Properties: map[string]string{"k": "v"}}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(root, metastore, "tables", id, "_delta_log", "00000000000000000000.json")); err != nil {
		t.Fatal(err)
	}
	tbl, err := newStorage(t, root, metastore).Open(ctx, id, nil)
	if err != nil {
		t.Fatal(err)
	}
	if snap, err := tbl.Snapshot(ctx); err != nil || snap.Properties()["k"] != "v" {
		t.Errorf("the reopened table is %v, %v", snap, err)
	}

	if _, err := s.Create(ctx, id, columns, nil); !errors.Is(err, delta.ErrTableExists) {
		t.Errorf("creating it again: %v", err)
	}
	if _, err := s.Open(ctx, managed.NewID(), nil); !errors.Is(err, delta.ErrNoTable) {
		t.Errorf("opening another id: %v", err)
	}
	if _, err := newStorage(t, root, managed.NewID()).Open(ctx, id, nil); !errors.Is(err, delta.ErrNoTable) {
		t.Errorf("opening it in another metastore: %v", err)
	}
}

func TestOnlyCanonicalUUIDsAreIDs(t *testing.T) {
	const good = "3f2b8c1e-7a4d-4e9b-b6a1-0c5d9e8f7a21"
	root := t.TempDir()
	s := newStorage(t, root, good)
	for _, id := range []string{
		"", ".", "..", "orders", "../" + good, good + "/", good + "/_delta_log", " " + good, good + "\n",
		strings.ToUpper(good), strings.ReplaceAll(good, "-", ""), "{" + good + "}", "/" + good + "/", "urn:uuid:" + good,
	} {
		_, storageErr := managed.NewStorage(credentials.Local(root), id)
		_, scopeErr := s.Scope(id)
		_, createErr := s.Create(t.Context(), id, columns, nil)
		_, openErr := s.Open(t.Context(), id, nil)
		for _, err := range []error{storageErr, scopeErr, createErr, openErr} {
			if !errors.Is(err, managed.ErrInvalidID) {
				t.Errorf("id %q: %v", id, err)
			}
		}
	}
	if entries, err := os.ReadDir(root); err != nil || len(entries) > 0 {
		t.Errorf("the root holds %v, %v", entries, err)
	}
}
