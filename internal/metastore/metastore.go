// Package metastore keeps names, principals, grants, policies, lineage and the audit
// log, and judges every access by them.
//
// Package catalog gives users its types under aliases, so every exported method is
// public. The exported functions that catalog leaves out are for package session:
// they give the stored rows of protected tables, read with the rights of a view's
// owner, or record what their caller vouches for.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/storage"
)

// The principals that every metastore has.
const (
	// Admin is a user, at first the only member of Admins.
	Admin credentials.Principal = "admin"
	// Admins is the group that owns the metastore.
	Admins credentials.Principal = "admins"
	// AccountUsers is the group of every user and service principal.
	AccountUsers credentials.Principal = "account users"
)

// ErrNewerSchema means that a later release of Levee has migrated the metastore.
var ErrNewerSchema = db.ErrNewer

// Options configure a Metastore.
type Options struct {
	// StorageRoot is where a new metastore keeps managed tables: a path or URL.
	// For SQLite it defaults to the metastore's own folder; PostgreSQL needs it.
	// An existing metastore must have the same, if it is set.
	StorageRoot string
	// RootCredential reaches the StorageRoot. Nil means the process's own identity.
	RootCredential *credentials.StorageCredential
	// TakeOver says that the metastore of which this one is a copy is gone for good, as
	// after a move to another disk or server. Until then a copy purges none of its files.
	TakeOver bool
	// Providers open cloud storage, such as s3store's and azstore's.
	Providers []storage.Provider
	// Audit is called with every event, after it is stored. Calls may overlap.
	Audit func(context.Context, AuditEvent)
}

// A Metastore is safe for concurrent use, also beside other processes.
//
// It is the host program's handle: whoever holds it can act as anyone. Give
// other code a Client.
type Metastore struct {
	db   *db.DB
	opts Options
	// The ids of the metastore and of AccountUsers, which never change.
	id, everyoneID string
	// folder holds the SQLite file, and is zero if there is none. Like root, no
	// path reaches into it.
	folder, root   storage.Location
	rootCredential *credentials.StorageCredential
	formerRoots    []storage.Location
	// home is the ID of the database's db.Home.
	home string
	// memory is in use only after OpenMemory.
	memory memoryProvider

	mu   sync.Mutex
	memo *memo
	// failedLogins bounds what failed authentications add to the audit log.
	failedLogins quota
	// trimAt is when this process next looks for expired audit events, in Unix seconds.
	trimAt atomic.Int64
}

// Open opens the metastore in a folder, or at a postgres:// URL. If there is
// none it makes one, with a catalog "main" and a schema "main.default".
func Open(ctx context.Context, address string, opts *Options) (*Metastore, error) {
	m := &Metastore{}
	if opts != nil {
		m.opts = *opts
	}
	if err := m.open(ctx, address); err != nil {
		return nil, fmt.Errorf("catalog: open the metastore: %w", err)
	}
	return m, nil
}

func (m *Metastore) open(ctx context.Context, address string) (err error) {
	if address, err = m.placeAt(address); err != nil {
		return err
	}
	wanted, err := m.wantedRoot()
	if err != nil {
		return err
	}
	if m.db, err = db.Open(ctx, address); err != nil {
		return err
	}
	if err := m.loadOrCreate(ctx, wanted); err != nil {
		return errors.Join(err, m.db.Close())
	}
	if tables, err := m.root.Join(m.id); err == nil {
		_ = closeToOthers(tables, credentials.Read) // each use of a table tries again, and says why not
	}
	return nil
}

// placeAt notes the folder that an address names, if any, and gives the address as package db takes it.
func (m *Metastore) placeAt(address string) (_ string, err error) {
	if db.IsPostgres(address) {
		return address, nil
	}
	if m.folder, err = storage.Parse(address); err == nil && m.folder.Scheme() != "file" {
		err = fmt.Errorf("%s is neither a local folder nor a postgres:// URL", m.folder)
	}
	return m.folder.String(), err
}

// Exists reports whether there is a metastore at an address, and makes none.
func Exists(ctx context.Context, address string) (bool, error) {
	address, err := new(Metastore).placeAt(address)
	if err != nil {
		return false, err
	}
	return db.Exists(ctx, address)
}

func (m *Metastore) wantedRoot() (root storage.Location, err error) {
	if m.opts.StorageRoot != "" {
		root, err = m.locate(m.opts.StorageRoot, false)
	} else if m.opts.RootCredential != nil {
		err = errors.New("a root credential needs a storage root")
	}
	if c := m.opts.RootCredential; c != nil && err == nil {
		err = errors.Join(c.Check(m.opts.Providers...), m.checkReaches(*c, root))
	}
	return root, err
}

func (m *Metastore) loadOrCreate(ctx context.Context, wanted storage.Location) error {
	var top *node
	load := func(tx *txn) (err error) {
		if top, err = tx.top(); top == nil {
			return err
		}
		everyone, err := tx.findPrincipal(AccountUsers)
		if err == nil {
			m.everyoneID = everyone.id
		}
		return err
	}
	home, err := m.db.Home(ctx)
	if m.home = home.ID; err == nil {
		err = m.db.Read(ctx, m.unaudited(load))
	}
	if err == nil && top == nil {
		err = m.db.Write(ctx, m.unaudited(func(tx *txn) error {
			if err := load(tx); err != nil || top != nil {
				return err
			}
			if err := tx.bootstrap(wanted); err != nil {
				return err
			}
			return load(tx)
		}))
	}
	if err != nil {
		return err
	}
	if err := m.pinOldViews(ctx); err != nil {
		return err
	}
	if top.AuditMillis == 0 {
		m.trimAt.Store(time.Now().Add(trimInterval).Unix())
	}
	m.id, m.root, m.rootCredential = top.id, m.folder, top.Credential
	if top.Root != "" {
		if m.root, err = storage.Parse(top.Root); err != nil {
			return err
		}
	}
	if !wanted.IsZero() && wanted != m.root {
		return fmt.Errorf("it exists with the storage root %s, which cannot change to %s", m.root, wanted)
	}
	if c, have := m.opts.RootCredential, m.rootCredential; c != nil && (have == nil || c.Type != have.Type || !maps.Equal(c.Options, have.Options)) {
		return errors.New("it exists with another credential for its storage root, which cannot change")
	}
	if m.formerRoots, err = formerRoots(top); err != nil {
		return err
	}
	return m.settle(ctx, top, home)
}

var errNeedsRoot = errors.New("a new metastore in PostgreSQL needs a storage root")

func (tx *txn) bootstrap(root storage.Location) error {
	if root.IsZero() && tx.m.folder.IsZero() {
		return errNeedsRoot
	}
	var made []*principal
	for _, p := range []Principal{{Name: Admin, Kind: User}, {Name: Admins, Kind: Group}, {Name: AccountUsers, Kind: Group}} {
		created, err := tx.insertPrincipal(p.Name, p.Kind)
		if err != nil {
			return err
		}
		made = append(made, created)
	}
	if err := tx.insertMember(made[1], made[0]); err != nil {
		return err
	}
	tx.me = &identity{principal: made[1]}
	top := tx.newNode(KindMetastore, nil, "")
	if top.Home, top.Credential = tx.m.home, tx.m.opts.RootCredential; root != tx.m.folder { // else the folder can be moved
		top.Root = root.URL()
	}
	main := tx.newNode(KindCatalog, top, "main")
	return errors.Join(tx.insert(top), tx.insert(main), tx.insert(tx.newNode(KindSchema, main, "default")))
}

// Close closes the database. Tables that were opened through it stop working.
func (m *Metastore) Close() error {
	defer m.memory.store.Store(nil)
	return m.db.Close()
}

// ID is the metastore's id, which is part of the path of every managed table.
func (m *Metastore) ID() string { return m.id }

// As returns an embedded Client for a user or service principal. One that does not
// exist is refused everything.
func (m *Metastore) As(principal credentials.Principal) *Client {
	return &Client{m: m, principal: principal}
}

// A Client acts for one principal. It is safe for concurrent use.
//
// Names are dotted, such as "main.sales.orders", and ignore case. A refusal is a
// [*DeniedError]; other errors match [ErrNotFound], [ErrExists], [ErrInUse] or
// [ErrInvalid] where those apply.
type Client struct {
	m         *Metastore
	principal credentials.Principal
	// tokenID is that of the token by which a remote caller came, and empty for an
	// embedded one. A Client that is derived from another must keep it.
	tokenID string
	// unnamed marks the metastore's own work, which holds no privilege and is in
	// no principal's audit log.
	unnamed bool
	// views are the views, outermost first, in which the principal reads. Such a
	// Client never leaves this package.
	views []*Object
}

// Principal is who the Client acts for.
func (c *Client) Principal() credentials.Principal { return c.principal }

func (c *Client) locate(path string) (storage.Location, error) {
	return c.m.locate(path, c.tokenID != "")
}
