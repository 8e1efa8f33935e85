package levee

import (
	"context"

	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/session"
)

// A BackupResult says what a backup holds.
type BackupResult = metastore.BackupResult

// Backup copies the metastore, and each managed table at one version, into a new or empty local
// folder, which it closes to other users. Writers need not stop. The files of external tables are
// not copied. It is for the metastore's owner, in an embedded Session: no filter or mask applies.
func (s *Session) Backup(ctx context.Context, folder string) (*BackupResult, error) {
	return s.impl().Backup(ctx, folder)
}

// Restore makes a new metastore from a backup, at an address and with options as for [Open]. It refuses a
// backup that is cut off or damaged, and with [catalog.ErrExists] an address that has a metastore.
//
// The new one has an id of its own, and its own copy of each managed table under its storage root.
func Restore(ctx context.Context, folder, address string, opts *Options) (*BackupResult, error) {
	return session.Restore(ctx, folder, address, opts)
}
