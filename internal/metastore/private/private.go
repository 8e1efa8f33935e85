// Package private keeps local files and folders from other operating-system users.
// Each is open to its owner, and to its group only if it lies in a folder that was
// set up for one: a setgid folder, or one that its group alone may write to.
// The umask applies as well.
package private

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
)

// allowedIn gives the widest permissions of what lies in a folder.
func allowedIn(folder string) (fs.FileMode, error) {
	info, err := os.Stat(folder)
	if err != nil {
		return 0, err
	}
	if mode := info.Mode(); mode&fs.ModeSetgid != 0 || mode&0o022 == 0o020 {
		return 0o700 | mode&0o070, nil
	}
	return 0o700, nil
}

// Folder makes a folder, or restricts the one that is there. Those above it are made
// as the umask says.
func Folder(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return NewFolder(path)
	}
	return Restrict(path)
}

// NewFolder is Folder, but leaves one that is there as it is.
func NewFolder(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	parent := filepath.Dir(path)
	info, err := os.Stat(parent)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		if err = os.MkdirAll(parent, 0o777); err == nil {
			info, err = os.Stat(parent)
		}
	}
	if err != nil {
		return err
	}
	mode, err := allowedIn(parent)
	if err != nil {
		return err
	}
	if isNew && info.Mode()&fs.ModeSetgid == 0 { // the umask is nobody's setup
		mode = 0o700
	}
	if err := os.Mkdir(path, mode); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncNames(parent, isNew)
}

// syncNames makes the names in a folder durable and, if it is new, those above it. A
// store syncs only the folders that it makes itself.
func syncNames(folder string, isNew bool) error {
	if runtime.GOOS == "windows" { // NTFS journals names itself
		return nil
	}
	f, err := os.Open(folder)
	if errors.Is(err, fs.ErrPermission) { // not ours to sync
		return nil
	} else if err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil || !isNew || filepath.Dir(folder) == folder {
		return err
	}
	_ = syncNames(filepath.Dir(folder), true) // these may lie on any file system
	return nil
}

// creating keeps File from closing a file that another goroutine has opened since,
// which would drop the locks that the process holds on it.
var creating sync.Mutex

// File makes an empty file, or restricts the one that is there.
func File(path string) error {
	mode, err := allowedIn(filepath.Dir(path))
	if err != nil {
		return err
	}
	creating.Lock()
	defer creating.Unlock()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&^0o111)
	if errors.Is(err, fs.ErrExist) {
		return Restrict(path)
	} else if err != nil {
		return err
	}
	return f.Close()
}

// Restrict takes away the permissions that a file or folder should not have, and gives
// none. It passes over one that is missing, a link, another user's or on a read-only disk.
func Restrict(path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink == 0 && info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
		var allowed fs.FileMode
		if allowed, err = allowedIn(filepath.Dir(path)); err == nil && info.Mode().Perm()&^allowed != 0 {
			err = os.Chmod(path, info.Mode()&^(fs.ModePerm&^allowed))
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
