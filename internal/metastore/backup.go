package metastore

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore/archive"
	"github.com/levee/levee/internal/metastore/private"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// A backup copies the tables first and the metastore last, so no row is newer than what protects it.
// A table that is made meanwhile, or whose policies change, is copied in another round.

const (
	// maxRounds lets a backup end beside a program that never stops making tables.
	maxRounds    = 8
	tablesAtOnce = 4
)

// A BackupResult says what a backup holds.
type BackupResult struct {
	// Time is that of the metastore's state. No table's version is later.
	Time time.Time
	// Tables counts the managed ones, with those that were dropped and can be brought back.
	Tables, Files, Bytes int64
	// External names the tables whose files are not in it.
	External []string
	// Incomplete names the shallow clones that lack a file, as their source has deleted it.
	Incomplete []string
}

func resultOf(m *archive.Manifest) *BackupResult {
	r := &BackupResult{Time: m.Time, Tables: int64(len(m.Tables)), Files: int64(len(m.Files)), External: m.External, Incomplete: m.Incomplete}
	for _, f := range m.Files {
		r.Bytes += f.Size
	}
	return r
}

type backup struct {
	caller   *Client
	folder   *credentials.Scope
	manifest archive.Manifest

	mu     sync.Mutex
	copies map[string]tableCopy // by id
}

type tableCopy struct {
	// of is the table as it was before its version was chosen.
	of         *node
	version    int64
	incomplete bool
}

// BackUp copies the metastore and its managed tables into a new or empty local folder.
func BackUp(ctx context.Context, caller *Client, path string) (_ *BackupResult, err error) {
	var folder storage.Location
	err = caller.change(ctx, "BACKUP", TheMetastore(), func(tx *txn) (err error) {
		folder, err = tx.permitBackup(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := makeBackupFolder(folder.String()); err != nil {
		return nil, fmt.Errorf("catalog: back up: %w", err)
	}
	b := &backup{caller: caller, folder: credentials.Local(folder.String()), copies: map[string]tableCopy{}}
	if err := b.run(ctx); err != nil {
		ctx := context.WithoutCancel(ctx)
		return nil, errors.Join(fmt.Errorf("catalog: back up: %w", err), b.folder.DeleteAll(ctx, archive.Tables), b.folder.Delete(ctx, archive.Dump))
	}
	return resultOf(&b.manifest), nil
}

// permitBackup keeps the stored rows of all tables from remote callers, and from any place that a grant may open.
func (tx *txn) permitBackup(path string) (folder storage.Location, err error) {
	if err := tx.requireAdmin("make a backup"); err != nil {
		return folder, err
	} else if tx.isRemote() {
		return folder, tx.refuse("only an embedded session makes a backup")
	} else if folder, err = tx.locate(path); err != nil {
		return folder, err
	} else if folder.Scheme() != "file" {
		return folder, Invalidf("a backup goes to a local folder, and %s is none", folder)
	}
	over, err := tx.claimsOver(folder)
	if len(over) > 0 || slices.ContainsFunc(tx.m.reserved(), func(own storage.Location) bool { return own.Contains(folder) }) {
		return folder, Invalidf("%s lies in the metastore's storage, a table or an external location; keep a backup where no grant reaches it", folder)
	}
	return folder, err
}

func makeBackupFolder(path string) error {
	if err := private.NewFolder(path); err != nil {
		return err
	}
	if entries, err := os.ReadDir(path); err != nil {
		return err
	} else if len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and each backup needs a folder of its own: %w", path, ErrExists)
	}
	return os.Chmod(path, 0o700) //nolint:gosec // it is a folder
}

func (b *backup) run(ctx context.Context) error {
	m := b.caller.m
	b.manifest = archive.Manifest{MetastoreID: m.id, Root: m.root.URL(), Tables: map[string]int64{}}
	for round := 1; b.manifest.Time.IsZero(); round++ {
		var due []*node
		err := m.db.Read(ctx, m.unaudited(func(tx *txn) error {
			tables, err := tx.tablesToKeep()
			if due = slices.DeleteFunc(slices.Clone(tables), b.isCurrent); err != nil || len(due) > 0 && round <= maxRounds {
				return err
			}
			due = nil
			return b.dump(ctx, tx, tables)
		}))
		if err == nil {
			err = exec.Each(ctx, exec.Items(due), tablesAtOnce, func(ctx context.Context, _, _ int, n *node) error { return b.copyTable(ctx, n) })
		}
		if err != nil {
			return err
		}
	}
	for id := range b.copies {
		if _, kept := b.manifest.Tables[id]; !kept {
			if err := b.folder.DeleteAll(ctx, archive.Tables+"/"+id); err != nil {
				return err
			}
		}
	}
	return b.manifest.Seal(ctx, b.folder)
}

func (tx *txn) tablesToKeep() ([]*node, error) {
	tables, err := tx.nodes(`kind = 'TABLE' AND state IN ('live', 'dropped')`)
	tables = slices.DeleteFunc(tables, func(n *node) bool { return n.state != live && !n.isRecoverable() })
	for i := 0; err == nil && i < len(tables); i++ {
		err = tx.attach(tables[i])
	}
	return tables, err
}

// isCurrent reports whether a table has no files to copy, or was copied under the policies and columns that it has now.
func (b *backup) isCurrent(n *node) bool {
	copied, ok := b.copies[n.id]
	return !n.Table.Managed || ok && reflect.DeepEqual(copied.of.Table, n.Table) && reflect.DeepEqual(copied.of.Policies, n.Policies)
}

func (b *backup) dump(ctx context.Context, tx *txn, tables []*node) error {
	for _, n := range tables {
		if copied, ok := b.copies[n.id]; ok {
			if b.manifest.Tables[n.id] = copied.version; copied.incomplete && n.state == live {
				b.manifest.Incomplete = append(b.manifest.Incomplete, n.fullName())
			}
		} else if !n.Table.Managed && n.state == live {
			b.manifest.External = append(b.manifest.External, n.fullName())
		}
	}
	slices.Sort(b.manifest.External)
	slices.Sort(b.manifest.Incomplete)
	b.manifest.Time = time.Now().UTC()
	file, err := b.folder.Create(ctx, archive.Dump)
	if err != nil {
		return err
	}
	defer file.Abort()
	buffered := bufio.NewWriterSize(file, 1<<20)
	if err := cmp.Or(tx.Dump(buffered), buffered.Flush()); err != nil {
		return err
	}
	return file.Close()
}

func (b *backup) copyTable(ctx context.Context, n *node) error {
	copied := tableCopy{of: n}
	into, err := b.folder.Sub(archive.Tables + "/" + n.id)
	if err != nil {
		return err
	}
	copied.version, err = b.copyFiles(ctx, n, into)
	if copied.incomplete = errors.Is(err, seam.ErrSourceGone); err != nil && !copied.incomplete {
		if b.isKept(ctx, n.id) {
			if n.isProtected() {
				err = kindOf(err)
			}
			return fmt.Errorf("%s: %w", Table(n.recoveryName()), err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies[n.id] = copied // one that was purged meanwhile is in no later round
	return nil
}

func (b *backup) copyFiles(ctx context.Context, n *node, into *credentials.Scope) (int64, error) {
	folder, err := b.caller.m.locationOf(n)
	if err != nil {
		return 0, err
	}
	scope := b.caller.scope(folder, func(tx *txn, req credentials.Request) (permit, error) {
		tx.event.Action, tx.event.ObjectID = "BACKUP", n.id
		now, err := tx.byID(n.id)
		if err = cmp.Or(err, tx.requireAdmin("make a backup")); err != nil || now == nil {
			return permit{}, cmp.Or(err, errOvertaken)
		}
		return tx.permitWithLoans(now, req, live, dropped)
	})
	table, err := delta.Open(ctx, scope.ForTable(n.recoveryName()), nil)
	if err != nil {
		return 0, err
	}
	return delta.Internal(table).BackUp(ctx, into)
}

// isKept is false only for a table that is known to be past bringing back.
func (b *backup) isKept(ctx context.Context, id string) bool {
	kept := true
	_ = b.caller.m.db.Read(ctx, b.caller.m.unaudited(func(tx *txn) error {
		n, err := tx.byID(id)
		kept = err != nil || n != nil && (n.state == live || n.isRecoverable())
		return err
	}))
	return kept
}
