package db

import (
	"errors"
	"path/filepath"

	"github.com/levee/levee/internal/metastore/private"
)

// makePrivate makes the folder and the empty file of a new SQLite database, or closes
// those of an old one to other users. SQLite gives new WAL files the database's mode.
func makePrivate(folder string) error {
	if err := private.NewFolder(folder); err != nil {
		return err
	}
	file := filepath.Join(folder, fileName)
	return errors.Join(private.File(file), private.Restrict(file+"-wal"), private.Restrict(file+"-shm"))
}
