package spill

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const folderPrefix = "levee-spill-"

// A Folder is a private folder under os.TempDir, for a library that names its scratch
// files itself. It is locked while it exists, which tells it from one that a killed
// process has left behind.
type Folder struct {
	Path string

	mu   sync.Mutex
	lock *os.File // nil unless the folder exists
}

// NameFolder chooses a folder's path, and creates nothing.
func NameFolder() *Folder {
	return &Folder{Path: filepath.Join(os.TempDir(), folderPrefix+rand.Text())}
}

var sweepOnce sync.Once

// Create makes the folder, also after Remove. It fails if anything has taken its path.
func (f *Folder) Create() (err error) {
	sweepOnce.Do(func() { go sweep(filepath.Dir(f.Path)) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := os.Mkdir(f.Path, 0o700); err != nil {
		return err
	}
	if f.lock, err = os.Open(f.Path); err != nil {
		_ = os.Remove(f.Path)
		return err
	}
	tryLock(f.lock) // where that fails, so does a sweep's attempt
	return nil
}

// Remove deletes the folder with its files, if Create has made it.
func (f *Folder) Remove() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lock != nil {
		_ = f.lock.Close() // first, for Windows
		_ = os.RemoveAll(f.Path)
		f.lock = nil
	}
}

// lockedWithin is ample time for the owner of a new folder to lock it.
const lockedWithin = time.Minute

// sweep removes the folders that no process has locked.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < lockedWithin {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if folder, err := os.Open(path); err == nil {
			if tryLock(folder) {
				_ = os.RemoveAll(path)
			}
			_ = folder.Close()
		}
	}
}
