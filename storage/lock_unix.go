//go:build linux || darwin

package storage

import (
	"errors"
	"os"
	"syscall"
)

// lock lasts until the file is closed, or its process ends. Where the file system
// has no locks, deleting the file fails its write.
func lock(f *os.File) { _ = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

func isLocked(f *os.File) bool {
	return errors.Is(syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// keepLock has a file's lock outlast its Close.
func keepLock(f *os.File) (unlock func()) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(f.Fd()))
	if err != nil {
		return func() {}
	}
	syscall.CloseOnExec(fd)
	return func() { _ = syscall.Close(fd) }
}
