//go:build !linux && !darwin

package spill

import "os"

// tryLock never succeeds, so no folder is taken to be left behind.
func tryLock(*os.File) bool { return false }
