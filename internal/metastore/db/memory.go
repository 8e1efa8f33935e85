package db

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// A database in memory is a SQLite file system of our own. The driver's memdb makes readers
// and a writer wait for each other, which they do not on disk, and links package testing.

const (
	memoryVFSName = "levee-memory"
	pageSize      = 4096
)

var (
	registerMemoryVFS = sync.OnceFunc(func() { vfs.Register(memoryVFSName, memoryVFS{}) })
	memories          sync.Map // of *memory, by name
)

// OpenMemory makes an empty database that lasts until it is closed.
func OpenMemory(ctx context.Context) (*DB, error) {
	registerMemoryVFS()
	name := rand.Text()
	memories.Store(name, &memory{})
	dial := dialURI("file:"+name+"?vfs="+memoryVFSName, fmt.Sprintf(`PRAGMA page_size = %d; PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY`, pageSize))
	d := newSQLite(dial, dial)
	d.memory = name
	return d.start(ctx)
}

// A memory is the committed state of a database. Its pages, and the list of them, never change.
type memory struct {
	mu      sync.Mutex
	pages   [][]byte
	commits int64
	writing bool
}

type memoryVFS struct{}

func (memoryVFS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	found, ok := memories.Load(name)
	if !ok || flags&vfs.OPEN_MAIN_DB == 0 {
		return nil, flags, sqlite3.CANTOPEN
	}
	return &memoryFile{shared: found.(*memory)}, flags | vfs.OPEN_MEMORY, nil
}

func (memoryVFS) Delete(string, bool) error                   { return sqlite3.IOERR_DELETE_NOENT }
func (memoryVFS) Access(string, vfs.AccessFlag) (bool, error) { return false, nil }
func (memoryVFS) FullPathname(name string) (string, error)    { return name, nil }

// A memoryFile is one connection's view: the pages as they were when its transaction
// began, and its own changes, which others see once it gives up the write lock.
type memoryFile struct {
	shared  *memory
	pages   [][]byte
	commits int64
	lock    vfs.LockLevel
}

func (f *memoryFile) Lock(level vfs.LockLevel) error {
	m := f.shared
	m.mu.Lock()
	defer m.mu.Unlock()
	if f.lock == vfs.LOCK_NONE {
		f.pages, f.commits = m.pages, m.commits
	}
	if f.lock < vfs.LOCK_RESERVED && level >= vfs.LOCK_RESERVED {
		if m.writing || m.commits != f.commits {
			return sqlite3.BUSY
		}
		m.writing, f.pages = true, slices.Clone(f.pages)
	}
	f.lock = max(f.lock, level)
	return nil
}

func (f *memoryFile) Unlock(level vfs.LockLevel) error {
	m := f.shared
	m.mu.Lock()
	defer m.mu.Unlock()
	if f.lock >= vfs.LOCK_RESERVED { // after a rollback, SQLite has put the old pages back
		f.commits++
		m.pages, m.commits, m.writing = f.pages, f.commits, false
	}
	if f.lock = min(f.lock, level); f.lock == vfs.LOCK_NONE {
		f.pages = nil
	}
	return nil
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset/pageSize >= int64(len(f.pages)) {
		return 0, io.EOF
	}
	page := f.pages[offset/pageSize]
	if page == nil {
		clear(p)
		return len(p), nil
	}
	return copy(p, page[offset%pageSize:]), nil
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	if len(p) != pageSize || offset%pageSize != 0 {
		return 0, sqlite3.IOERR_WRITE
	}
	for int64(len(f.pages)) <= offset/pageSize {
		f.pages = append(f.pages, nil)
	}
	f.pages[offset/pageSize] = slices.Clone(p)
	return len(p), nil
}

func (f *memoryFile) Truncate(size int64) error {
	f.pages = f.pages[:min(size/pageSize, int64(len(f.pages)))]
	return nil
}

func (f *memoryFile) Size() (int64, error)             { return int64(len(f.pages)) * pageSize, nil }
func (f *memoryFile) Close() error                     { return f.Unlock(vfs.LOCK_NONE) }
func (f *memoryFile) Sync(vfs.SyncFlag) error          { return nil }
func (f *memoryFile) CheckReservedLock() (bool, error) { return false, nil } // asked only about a journal file
func (f *memoryFile) SectorSize() int                  { return pageSize }

func (f *memoryFile) DeviceCharacteristics() vfs.DeviceCharacteristic {
	return vfs.IOCAP_POWERSAFE_OVERWRITE
}
