package managed_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/managed"
)

func TestPurgeDeletesOneTablesFolder(t *testing.T) {
	ctx, root, metastore, doomed, kept := t.Context(), t.TempDir(), managed.NewID(), managed.NewID(), managed.NewID()
	s, whole := newStorage(t, root, metastore), credentials.Local(root)
	_, err1 := s.Create(ctx, doomed, columns, nil)
	neighbour, err2 := s.Create(ctx, kept, columns, nil)
	folder, err3 := managed.Folder(whole.Location(), metastore, doomed)
	if err := errors.Join(err1, err2, err3); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(neighbour.Scope().Location().String(), filepath.Join(folder.String(), "link")); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []*credentials.Scope{whole, whole.At(folder.Parent()), neighbour.Scope()} {
		if managed.Purge(ctx, wrong, metastore, doomed) == nil {
			t.Errorf("it purged %s", wrong.Location())
		}
	}
	if err := managed.Purge(ctx, whole.At(folder.Parent()), metastore, ""); !errors.Is(err, managed.ErrInvalidID) {
		t.Errorf("with no id: %v", err)
	}
	for range 2 {
		if err := managed.Purge(ctx, whole.At(folder), metastore, doomed); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Lstat(folder.String()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
	if _, err := s.Open(ctx, kept, nil); err != nil {
		t.Errorf("the neighbour: %v", err)
	}
}
