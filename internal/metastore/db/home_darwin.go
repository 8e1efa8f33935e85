package db

import (
	"fmt"
	"io/fs"
	"syscall"
	"time"
)

func homeOfFile(path string) (Home, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return Home{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	made := time.Unix(stat.Birthtimespec.Unix())
	return Home{fmt.Sprintf("file %d %d", stat.Ino, made.UnixNano()), made}, nil
}
