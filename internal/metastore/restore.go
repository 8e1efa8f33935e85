package metastore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore/archive"
	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/internal/metastore/private"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

// A restored metastore has a new id. That is in the path of each of its managed tables,
// and a purge checks it, so the two share no folder even under one storage root.

// Restore makes a new metastore from a backup. It comes to exist in one step, after all its files.
func Restore(ctx context.Context, path, address string, opts *Options) (*BackupResult, error) {
	r := &restoration{m: &Metastore{id: managed.NewID()}, backup: credentials.Local(path)}
	if opts != nil {
		r.m.opts = *opts
	}
	if err := r.run(ctx, address); err != nil {
		return nil, fmt.Errorf("catalog: restore: %w", err)
	}
	return resultOf(r.manifest), nil
}

type restoration struct {
	m        *Metastore
	backup   *credentials.Scope
	manifest *archive.Manifest
}

var errRestoredOver = fmt.Errorf("a metastore %w there, and a backup is restored only into a new one", ErrExists)

func (r *restoration) run(ctx context.Context, address string) (err error) {
	m := r.m
	if r.manifest, err = archive.Open(ctx, r.backup); err != nil {
		return err
	} else if address, err = m.placeAt(address); err != nil {
		return err
	}
	if exists, err := db.Exists(ctx, address); err != nil {
		return err
	} else if exists {
		return errRestoredOver
	}
	own, err := r.openStorage(ctx)
	if err != nil {
		return err
	}
	if err = r.copyFiles(ctx, own); err == nil {
		if m.db, err = db.Open(ctx, address); err == nil {
			err = errors.Join(r.load(ctx), m.db.Close())
		}
	}
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if exists, unknown := db.Exists(ctx, address); errors.Is(err, errRestoredOver) || m.db == nil || !exists && unknown == nil { // or the commit may have landed
		err = errors.Join(err, own.DeleteAll(ctx, m.id))
	}
	return err
}

// openStorage gives the storage root, with the metastore's folder in it closed to others.
func (r *restoration) openStorage(ctx context.Context) (_ *credentials.Scope, err error) {
	m := r.m
	if m.root, err = m.wantedRoot(); err != nil {
		return nil, err
	} else if m.root.IsZero() {
		m.root = m.folder
	}
	if m.root.IsZero() {
		return nil, errNeedsRoot
	} else if from := r.backup.Location(); from.Contains(m.root) || from.Contains(m.folder) {
		return nil, Invalidf("the new metastore cannot lie inside the backup")
	}
	if !m.folder.IsZero() {
		if err := private.NewFolder(m.folder.String()); err != nil {
			return nil, err
		}
	}
	credential := m.opts.RootCredential
	if credential == nil {
		credential = ownIdentity(m.root)
	}
	root := credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		req.Location = m.root
		return credential.Grant(ctx, req, m.opts.Providers...)
	}), Admin, m.root)
	own, err := m.root.Join(m.id)
	if err == nil {
		err = closeToOthers(own, credentials.Write)
	}
	if err != nil {
		return nil, err
	}
	return root.Begin(ctx, credentials.Write)
}

// copyFiles checks every file of the backup, and puts those of tables in their folders.
func (r *restoration) copyFiles(ctx context.Context, root *credentials.Scope) error {
	if !slices.ContainsFunc(r.manifest.Files, func(f archive.File) bool { return f.Name == archive.Dump }) {
		return errors.New("the backup is damaged: it lists no metastore")
	}
	return exec.Each(ctx, exec.Items(r.manifest.Files), archive.Workers, func(ctx context.Context, _, _ int, f archive.File) error {
		if !strings.HasPrefix(f.Name, archive.Tables+"/") {
			return f.CopyTo(ctx, r.backup, io.Discard)
		}
		w, err := root.Create(ctx, r.m.id+"/"+f.Name)
		if err != nil {
			return err
		}
		defer w.Abort()
		if err := f.CopyTo(ctx, r.backup, w); err != nil {
			return err
		}
		return w.Close()
	})
}

func (r *restoration) load(ctx context.Context) error {
	m := r.m
	home, err := m.db.Home(ctx)
	if err != nil {
		return err
	}
	dump, err := r.backup.Get(ctx, archive.Dump)
	if err != nil {
		return err
	}
	defer func() { _ = dump.Close() }()
	event := AuditEvent{Action: "RESTORE BACKUP", Object: TheMetastore(), ObjectID: m.id, Allowed: true, Time: time.Now().UTC(),
		Detail: fmt.Sprintf("of metastore %s at %s", r.manifest.MetastoreID, r.manifest.Time.Format(time.RFC3339))}
	err = m.db.Write(ctx, m.unaudited(func(tx *txn) error {
		if top, err := tx.top(); err != nil {
			return err
		} else if top != nil {
			return errRestoredOver
		} else if err := tx.Load(bufio.NewReaderSize(dump, 1<<20), r.manifest.MetastoreID, m.id); err != nil {
			return err
		}
		if err := r.rehouse(tx, home.ID); err != nil {
			return err
		}
		return tx.Exec(insertEvent, event.columns()...)
	}))
	if err == nil {
		m.announce(ctx, event)
	}
	return err
}

// rehouse has the managed tables lie under the new root, and keeps paths out of the original's.
func (r *restoration) rehouse(tx *txn, home string) error {
	m := r.m
	top, err := tx.top()
	if err != nil || top == nil {
		return errors.Join(err, errors.New("the backup holds no metastore"))
	}
	top.Home, top.Root, top.Credential = home, "", m.opts.RootCredential
	if top.FormerRoots = append(top.FormerRoots, r.manifest.Root+"/"+r.manifest.MetastoreID); m.root != m.folder {
		top.Root = m.root.URL()
	}
	tables, err := tx.nodes(`kind = 'TABLE'`)
	if err != nil {
		return err
	}
	for _, n := range tables {
		if _, copied := r.manifest.Tables[n.id]; n.state == staged || n.Table.Managed && !copied {
			n.state, n.expires = purging, 0
		}
		if n.Table.Managed {
			if n.path != "" { // <location>/<metastore id>/tables/<table id>/
				top.FormerRoots = append(top.FormerRoots, strings.TrimSuffix(n.path, "/tables/"+n.id+"/"))
			}
			n.path = ""
		}
		if err := tx.Exec(`UPDATE levee_objects SET state = $2, expires_at = $3, path = $4 WHERE id = $1`, n.id, n.state, n.expires, n.path); err != nil {
			return err
		}
	}
	slices.Sort(top.FormerRoots)
	top.FormerRoots = slices.Compact(top.FormerRoots)
	return errors.Join(r.checkRootIsFree(tx), tx.saveDetail(top))
}

// checkRootIsFree holds the new root to the rule for the old: only an external location may hold it.
func (r *restoration) checkRootIsFree(tx *txn) error {
	for _, own := range r.m.reserved() {
		over, err := tx.claimsOver(own)
		if err != nil {
			return err
		}
		below, err := tx.claimsBelow(own)
		if err != nil {
			return err
		}
		if len(below) > 0 || slices.ContainsFunc(over, func(n *node) bool { return n.kind != KindLocation || n.path == pathKey(own) }) {
			return inUsef("%s overlaps a table, a location or managed storage of the backup; choose another place", own)
		}
	}
	return nil
}

// formerRoots are the folders of the managed tables of the metastores that this one was restored from.
func formerRoots(top *node) (roots []storage.Location, _ error) {
	for _, url := range top.FormerRoots {
		root, err := storage.ParseLiteral(url)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}
