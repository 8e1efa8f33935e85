package metastore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/storage"
)

const memoryRoot = "memory://levee-managed"

// OpenMemory makes a metastore whose database and managed tables are in memory until it is closed.
func OpenMemory(ctx context.Context, opts *Options) (*Metastore, error) {
	m := &Metastore{opts: *opts}
	if err := m.openMemory(ctx); err != nil {
		return nil, fmt.Errorf("catalog: open a metastore in memory: %w", err)
	}
	return m, nil
}

func (m *Metastore) openMemory(ctx context.Context) error {
	if m.opts.StorageRoot != "" || m.opts.RootCredential != nil {
		return Invalidf("its tables are in memory, so it takes no StorageRoot or RootCredential")
	}
	store := storage.NewMemory()
	m.memory.store.Store(&store)
	m.opts.Providers = append(slices.Clone(m.opts.Providers), &m.memory)
	root, err := storage.Parse(memoryRoot)
	if err != nil {
		return err
	}
	if m.db, err = db.OpenMemory(ctx); err != nil {
		return err
	}
	if err := m.loadOrCreate(ctx, root); err != nil {
		return errors.Join(err, m.Close())
	}
	return nil
}

// A memoryProvider has the files at memory:// URLs, and stands in for the clouds.
type memoryProvider struct {
	store atomic.Pointer[storage.Store] // nil once the metastore is closed
}

func (*memoryProvider) Canonical(loc storage.Location) (storage.Location, error) {
	if credentialTypes[loc.Scheme()] == "" || loc.Scheme() == "file" {
		return loc, errors.ErrUnsupported
	}
	return loc, nil
}

func (*memoryProvider) Check(map[string]string) error { return nil }

func (p *memoryProvider) Open(context.Context, storage.Access) (storage.Store, error) {
	if store := p.store.Load(); store != nil {
		return *store, nil
	}
	return nil, fs.ErrClosed
}

func (*memoryProvider) Vend(context.Context, storage.Access) (*storage.TemporaryCredential, error) {
	return nil, fmt.Errorf("files in memory have no temporary credentials: %w", errors.ErrUnsupported)
}
