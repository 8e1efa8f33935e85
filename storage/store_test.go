package storage_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/levee/levee/storage"
	"github.com/levee/levee/storage/storagetest"
)

func parse(t *testing.T, s string) storage.Location {
	t.Helper()
	loc, err := storage.Parse(s)
	must(t, err)
	return loc
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLocal(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		root := parse(t, filepath.Join(t.TempDir(), "not", "made"))
		return storage.NewLocal(root), root
	})
}

func TestMemory(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		return storage.NewMemory(), parse(t, "memory://test/root")
	})
}

func TestProbeIsAStore(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) (storage.Store, storage.Location) {
		return storagetest.NewProbe(storage.NewMemory()), parse(t, "memory://test")
	})
}

func TestLocalStaysInsideItsRoot(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "root"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "secret"), []byte("x"), 0o600))
	must(t, os.Symlink("..", filepath.Join(dir, "root", "up")))
	root := parse(t, filepath.Join(dir, "root"))
	store := storage.NewLocal(root)
	linked, err := root.Join("up/secret")
	must(t, err)
	for _, loc := range []storage.Location{linked, parse(t, filepath.Join(dir, "secret"))} {
		_, getErr := store.Get(t.Context(), storage.Object{Location: loc}, 0, -1)
		if putErr, deleteErr := store.Put(t.Context(), loc, nil), store.Delete(t.Context(), loc); getErr == nil || putErr == nil || deleteErr == nil {
			t.Errorf("%s: Get %v, Put %v, Delete %v; want three refusals", loc, getErr, putErr, deleteErr)
		}
	}
}

func TestLocalRemovesOnlyTheFoldersItMade(t *testing.T) {
	dir := t.TempDir()
	root := parse(t, filepath.Join(dir, "lake", "t"))
	store := storage.NewLocal(root)
	file, err := root.Join("p=1/file")
	must(t, err)
	must(t, store.Put(t.Context(), file, nil))
	must(t, store.Delete(t.Context(), file))
	if left, err := os.ReadDir(dir); err != nil || len(left) != 0 {
		t.Errorf("left %v, %v; want the user's own folder, empty", left, err)
	}
}

func TestLocalNoticesARewriteDuringARead(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(name, []byte("old"), 0o600))
	loc := parse(t, name)
	store := storage.NewLocal(loc)
	obj, err := store.Stat(t.Context(), loc)
	must(t, err)
	r, err := store.Get(t.Context(), obj, 0, -1)
	must(t, err)
	must(t, os.WriteFile(name, []byte("newer"), 0o600))
	if data, err := io.ReadAll(r); !errors.Is(err, storage.ErrChanged) || len(data) > 0 {
		t.Errorf("read %q, %v; want ErrChanged", data, err)
	}
	must(t, r.Close())
}

func TestProbeFaults(t *testing.T) {
	probe, loc := storagetest.NewProbe(storage.NewMemory()), parse(t, "memory://test/file")
	for _, c := range []struct {
		fault storagetest.Fault
		stat  error
	}{{storagetest.FailBefore, fs.ErrNotExist}, {storagetest.FailAfter, nil}} {
		probe.FailAt(0, c.fault)
		putErr := probe.Put(t.Context(), loc, nil)
		if _, err := probe.Stat(t.Context(), loc); !errors.Is(putErr, storagetest.ErrInjected) || !errors.Is(err, c.stat) {
			t.Errorf("fault %d: Put %v, Stat %v", c.fault, putErr, err)
		}
	}
}

func TestLocalReportsABrokenLink(t *testing.T) {
	for name, wantErrors := range map[string]int{"b.csv": 1, ".#lock": 0} {
		dir := t.TempDir()
		must(t, os.Symlink("nowhere", filepath.Join(dir, name)))
		var errs []error
		for _, err := range storage.NewLocal(parse(t, dir)).List(t.Context(), parse(t, dir), storage.ListOptions{}) {
			errs = append(errs, err)
		}
		if len(errs) != wantErrors || wantErrors > 0 && errs[0] == nil {
			t.Errorf("%s: listed %v", name, errs)
		}
	}
}
