//go:build !linux && !darwin

package storage

import "os"

// Without locks, deleting a temporary file fails its write.

func lock(*os.File) {}

func isLocked(*os.File) bool { return false }

func keepLock(*os.File) (unlock func()) { return func() {} }
