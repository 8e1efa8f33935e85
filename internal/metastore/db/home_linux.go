package db

import (
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// homeOfFile goes by the device only where there is no time of birth, as its number may change with a mount.
func homeOfFile(path string) (Home, error) {
	var x unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &x) == nil && x.Mask&unix.STATX_BTIME != 0 {
		made := time.Unix(x.Btime.Sec, int64(x.Btime.Nsec))
		return Home{fmt.Sprintf("file %d %d", x.Ino, made.UnixNano()), made}, nil
	}
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return Home{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Home{ID: fmt.Sprintf("file %d on %d", stat.Ino, stat.Dev)}, nil
}
