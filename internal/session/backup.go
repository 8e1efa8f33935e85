package session

import (
	"cmp"
	"context"

	"github.com/levee/levee/internal/metastore"
)

func (s *Session) Backup(ctx context.Context, folder string) (*metastore.BackupResult, error) {
	return metastore.BackUp(ctx, s.client, folder)
}

func Restore(ctx context.Context, folder, address string, opts *Options) (*metastore.BackupResult, error) {
	return metastore.Restore(ctx, folder, address, cmp.Or(opts, &Options{}).ofMetastore())
}
