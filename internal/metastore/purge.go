package metastore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/levee/levee/internal/metastore/db"
	"github.com/levee/levee/managed"
)

// A PurgeResult counts what a purge removed.
type PurgeResult struct {
	Tables int64
}

// Purge deletes the files of managed tables whose recovery period is over, and
// what crashed creations left. It is for the metastore's owner; every Drop runs
// it too. A table that fails is tried again next time, and the others go on.
func (c *Client) Purge(ctx context.Context) (*PurgeResult, error) {
	if err := c.read(ctx, "PURGE", TheMetastore(), func(tx *txn) error { return tx.requireAdmin("purge dropped tables") }); err != nil {
		return nil, err
	}
	result, failures, err := c.m.purgeExpired(ctx)
	return &result, errors.Join(append(slices.Collect(maps.Values(failures)), err)...)
}

// purgeExpired returns failures by table id.
func (m *Metastore) purgeExpired(ctx context.Context) (total PurgeResult, failures map[string]error, err error) {
	var ids []string
	// From here on, neither Undrop nor a slow creator can bring these to life.
	err = m.db.Write(ctx, func(tx *db.Tx) (err error) {
		ids, err = db.All(tx, func(id *string) []any { return []any{id} },
			`UPDATE levee_objects SET state = 'purging' WHERE state <> 'live' AND kind = 'TABLE' AND expires_at <= $1 RETURNING id`, time.Now().UnixMilli())
		return err
	})
	if err != nil {
		return total, nil, err
	}
	failures = map[string]error{}
	for _, id := range ids {
		if purged, err := m.purgeTable(ctx, id); err != nil {
			failures[id] = err
		} else if purged {
			total.Tables++
		}
	}
	return total, failures, nil
}

// purgeTable deletes a purging table's files, and only then its row. It reports
// false if the table is not purging, as when another process finishes first.
//
// It acts for no principal: whoever set it off may not know of the table.
func (m *Metastore) purgeTable(ctx context.Context, id string) (purged bool, err error) {
	own := &Client{m: m, unnamed: true}
	var table *node
	var failure error
	err = m.db.Read(ctx, m.unaudited(func(tx *txn) (err error) {
		if table, err = tx.byID(id); table != nil && table.Table.Managed {
			failure = tx.checkOwnFiles(table)
		}
		return err
	}))
	if err != nil || table == nil || table.state != purging {
		return false, err
	}
	if failure == nil {
		failure = own.deleteFiles(ctx, table)
	}
	err = own.change(ctx, "PURGE", Table(table.Table.DroppedAs), func(tx *txn) error {
		tx.event.ObjectID = id
		left, err := tx.byID(id)
		if err != nil || left == nil {
			tx.event.Detail = "it is gone already"
			return err
		}
		if purged = failure == nil; !purged {
			return failure
		}
		if err := tx.erase(table); err != nil {
			return err
		}
		return tx.release(table, table.parentID)
	})
	return purged && err == nil, err
}

func (c *Client) deleteFiles(ctx context.Context, table *node) error {
	if !table.Table.Managed {
		return nil
	}
	folder, err := c.m.locationOf(table)
	if err != nil {
		return err
	}
	return managed.Purge(ctx, c.scopeWhile(table.id, purging, folder), c.m.id, table.id)
}
