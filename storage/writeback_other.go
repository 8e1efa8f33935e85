//go:build !linux

package storage

import "os"

// startWriteback has nothing to call outside Linux.
func startWriteback(*os.File, int64, int64) {}
