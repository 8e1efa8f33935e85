//go:build linux || darwin

package spill

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAFolderIsPrivateAndItsOwn(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	f := NameFolder()
	if err := f.Create(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(f.Path); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
	f.Remove()
	if err := os.Mkdir(f.Path, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := f.Create(); !errors.Is(err, fs.ErrExist) {
		t.Errorf("in the place of another's folder: %v", err)
	}
	f.Remove()
	if _, err := os.Stat(f.Path); err != nil {
		t.Errorf("the other's folder: %v", err)
	}
}

func TestSweepTakesOnlyWhatWasLeftBehind(t *testing.T) {
	parent := t.TempDir()
	t.Setenv("TMPDIR", parent)
	inUse := NameFolder()
	if err := inUse.Create(); err != nil {
		t.Fatal(err)
	}
	defer inUse.Remove()
	left, fresh, foreign := NameFolder().Path, NameFolder().Path, filepath.Join(parent, "levee-other")
	stays := map[string]bool{inUse.Path: true, left: false, fresh: true, foreign: true}
	for path := range stays {
		if err := os.MkdirAll(filepath.Join(path, "blocks"), 0o700); err != nil {
			t.Fatal(err)
		}
		if old := time.Now().Add(-time.Hour); path != fresh {
			if err := os.Chtimes(path, old, old); err != nil {
				t.Fatal(err)
			}
		}
	}
	sweep(parent)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s should stay: %v, but: %v", path, want, err)
		}
	}
}
