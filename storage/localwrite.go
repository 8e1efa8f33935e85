package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync/atomic"
)

// A write goes to a hidden temporary file, which is synced, then given its
// name, and then its folder is synced. A crash leaves the old object or the
// new one, and perhaps the temporary file. Its writer holds a lock on that, by which
// Delete tells the file of a running write from one that was left behind.

var temporaryName = regexp.MustCompile(`^\.[A-Z2-7]{26}\.tmp$`)

// IsTemporary reports whether loc is the temporary file of a local write. Deleting
// one does nothing for as long as its write is running.
func IsTemporary(loc Location) bool {
	return loc.Scheme() == "file" && temporaryName.MatchString(loc.Base())
}

// removeUnlessWritten leaves a temporary file to a writer that is alive.
func removeUnlessWritten(root *os.Root, name string) error {
	f, err := root.Open(name)
	if err != nil {
		return err
	}
	written := isLocked(f)
	if err := f.Close(); err != nil || written {
		return err
	}
	return root.Remove(name)
}

// earlySyncBytes is how much is written before a sync is started beside the writing,
// so that the closing one finds little left to do. Only starting the writeback would
// leave the disk's own cache to be flushed at the end.
const earlySyncBytes = 4 << 20

func (s *localStore) Put(ctx context.Context, loc Location, data []byte) error {
	return s.put(ctx, loc, data, (*os.Root).Rename)
}

func (s *localStore) PutIfAbsent(ctx context.Context, loc Location, data []byte) error {
	// Unlike a rename, a link fails if its name is taken.
	return s.put(ctx, loc, data, (*os.Root).Link)
}

func (s *localStore) put(ctx context.Context, loc Location, data []byte, publish publishFunc) error {
	w, err := s.create(ctx, loc, publish)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return w.Close()
}

func (s *localStore) Create(ctx context.Context, loc Location) (Writer, error) {
	w, err := s.create(ctx, loc, (*os.Root).Rename)
	if err != nil {
		return nil, err
	}
	return w, nil
}

type publishFunc func(folder *os.Root, temporary, final string) error

func (s *localStore) create(ctx context.Context, loc Location, publish publishFunc) (*localWriter, error) {
	if err := s.check(ctx, loc); err != nil {
		return nil, opError("write", loc, err)
	}
	w := &localWriter{ctx: ctx, store: s, loc: loc, temporary: "." + rand.Text() + ".tmp", publish: publish}
	err := w.open()
	// Another writer may prune the folder between our making and our using it.
	for attempt := 0; errors.Is(err, fs.ErrNotExist) && attempt < 10; attempt++ {
		if err = s.makeFolder(loc.Parent()); err == nil {
			err = w.open()
		}
	}
	if err != nil {
		s.prune(loc.Parent())
		return nil, opError("write", loc, err)
	}
	return w, nil
}

// openFolder opens a folder inside the store, or one on the way to its root.
func (s *localStore) openFolder(folder Location) (*os.Root, error) {
	name, inside := s.root.Rel(folder)
	if !inside || name == "" {
		return os.OpenRoot(folder.osPath())
	}
	root, err := os.OpenRoot(s.root.osPath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return root.OpenRoot(filepath.FromSlash(name))
}

// makeFolder creates a folder and those above it.
func (s *localStore) makeFolder(folder Location) error {
	parent, err := s.openFolder(folder.Parent())
	if errors.Is(err, fs.ErrNotExist) && folder.Parent() != folder {
		if err = s.makeFolder(folder.Parent()); err == nil {
			parent, err = s.openFolder(folder.Parent())
		}
	}
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	s.anchored.Delete(folder)
	if err := parent.Mkdir(folder.Base(), 0o777); err == nil {
		s.made.Store(folder, true)
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// anchor makes the names of folder and of those above it durable. That one
// exists is not enough: whoever made it may have been killed before its sync.
func (s *localStore) anchor(folder Location) error {
	_, ours := s.made.Load(folder)
	if _, done := s.anchored.Load(folder); done || folder.Parent() == folder || !ours && !s.root.Contains(folder) {
		return nil
	}
	parent, err := s.openFolder(folder.Parent())
	if err == nil {
		err = errors.Join(syncFolder(parent), parent.Close(), s.anchor(folder.Parent()))
	} else if errors.Is(err, fs.ErrPermission) { // above the root, and not ours to sync
		err = nil
	}
	if err == nil {
		s.anchored.Store(folder, true)
	}
	return err
}

// prune removes folder and those above it while they are empty and ours.
func (s *localStore) prune(folder Location) {
	for ; ; folder = folder.Parent() {
		if _, ours := s.made.Load(folder); !ours {
			return
		}
		parent, err := s.openFolder(folder.Parent())
		if err == nil {
			err = parent.Remove(folder.Base())
			_ = parent.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
		s.made.Delete(folder)
	}
}

func syncFolder(folder *os.Root) error {
	if runtime.GOOS == "windows" { // has no such call; NTFS journals names itself
		return nil
	}
	f, err := folder.Open(".")
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

type localWriter struct {
	ctx       context.Context
	store     *localStore
	loc       Location
	temporary string
	publish   publishFunc

	folder   *os.Root
	file     *os.File     // nil after Close or Abort
	unsynced atomic.Int64 // bytes
	syncing  chan error   // gives the end of the early syncs, if any are running
	err      error        // the first failure: a file with a hole is never published
}

func (w *localWriter) open() error {
	folder, err := w.store.openFolder(w.loc.Parent())
	if err != nil {
		return err
	}
	if w.file, err = folder.OpenFile(w.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
		_ = folder.Close()
		return err
	}
	lock(w.file)
	w.folder = folder
	return nil
}

func (w *localWriter) usable() error {
	if w.file == nil {
		return fs.ErrClosed
	}
	if w.err != nil {
		return w.err
	}
	return w.ctx.Err()
}

func (w *localWriter) Write(p []byte) (n int, err error) {
	if err = w.usable(); err == nil {
		n, err = w.file.Write(p)
	}
	if err == nil && w.unsynced.Add(int64(n)) >= earlySyncBytes {
		err = w.syncEarly()
	}
	if err != nil {
		w.err = err
		return n, opError("write", w.loc, err)
	}
	return n, nil
}

// syncEarly keeps a goroutine syncing while there is enough to sync. The kernel reports
// a failed writeback only once, so its error must not be lost.
func (w *localWriter) syncEarly() error {
	if w.syncing != nil && len(w.syncing) == 0 {
		return nil
	}
	if err := w.awaitSyncs(); err != nil {
		return err
	}
	file, done := w.file, make(chan error, 1)
	w.syncing = done
	go func() {
		var err error
		for err == nil && w.unsynced.Load() >= earlySyncBytes {
			w.unsynced.Store(0)
			err = file.Sync()
		}
		done <- err
	}()
	return nil
}

func (w *localWriter) awaitSyncs() (err error) {
	if w.syncing != nil {
		err, w.syncing = <-w.syncing, nil
	}
	return err
}

func (w *localWriter) Close() error {
	err := w.finish()
	if err != nil {
		w.Abort()
		return opError("write", w.loc, err)
	}
	w.release()
	return nil
}

func (w *localWriter) finish() error {
	if err := w.usable(); err != nil {
		return err
	}
	w.unsynced.Store(0)
	if err := errors.Join(w.file.Sync(), w.awaitSyncs()); err != nil {
		return err
	}
	defer keepLock(w.file)()
	if err := w.file.Close(); err != nil {
		return err
	}
	if err := w.store.anchor(w.loc.Parent()); err != nil {
		return err
	}
	if err := w.publish(w.folder, w.temporary, w.loc.Base()); err != nil {
		return err
	}
	return syncFolder(w.folder)
}

func (w *localWriter) Abort() {
	if w.file != nil {
		_, _ = w.file.Close(), w.awaitSyncs()
		w.release()
		w.store.prune(w.loc.Parent())
	}
}

func (w *localWriter) release() {
	_ = w.folder.Remove(w.temporary) // already gone after a rename
	_ = w.folder.Close()
	w.file = nil
}
