package compat_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachStored checks a copy of what each version of the formats has stored under a
// name, and then what this one stores. If LEVEE_STORE names a new folder, that is kept there.
func eachStored(t *testing.T, name string, store, check func(t *testing.T, folder string)) {
	kept, err := filepath.Glob(filepath.Join("testdata", "*", name))
	if err != nil || len(kept) == 0 {
		t.Errorf("no %s is kept: %v", name, err)
	}
	for _, folder := range kept {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) { check(t, copyOf(t, folder)) })
	}
	t.Run("now", func(t *testing.T) {
		folder := filepath.Join(t.TempDir(), name)
		store(t, folder)
		if check(t, copyOf(t, folder)); os.Getenv("LEVEE_STORE") != "" && !t.Failed() {
			must(t, os.CopyFS(filepath.Join(os.Getenv("LEVEE_STORE"), name), os.DirFS(folder)))
		}
	})
}

func copyOf(t *testing.T, folder string) string {
	to := t.TempDir()
	must(t, os.CopyFS(to, os.DirFS(folder)))
	return to
}

// inMemory has a folder's files lie at a URL while use runs, and then writes back
// what lies there. So what is stored can name its place, and still no path of one machine.
func inMemory(t *testing.T, folder, url string, use func(storage.Store, *credentials.Scope)) {
	location, err := storage.Parse(url)
	must(t, err)
	store := storage.NewMemory()
	scope := credentials.Allow(store, location)
	must(t, os.MkdirAll(folder, 0o750))
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(folder, name))
		must(t, err)
		return scope.Put(t.Context(), name, content)
	}))
	use(store, scope)
	for object, err := range scope.List(t.Context(), "", &storage.ListOptions{Recursive: true}) {
		must(t, err)
		name, _ := location.Rel(object.Location)
		content, err := scope.ReadFile(t.Context(), name)
		must(t, err)
		must(t, credentials.Local(folder).Put(t.Context(), name, content))
	}
}
