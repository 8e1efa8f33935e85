package compat_test

import (
	"os"
	"path/filepath"
	"testing"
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
