package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/levee/levee/catalog/internal/db"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

// A PurgeResult counts what a purge removed.
type PurgeResult struct {
	Tables int64
}

// Purge deletes the files of managed tables whose recovery period is over, and
// what crashed creations left. It is for the metastore's owner; every Drop runs
// it too. A table that fails is tried again next time, and the others go on.
func (c *Client) Purge(ctx context.Context) (*PurgeResult, error) {
	if err := c.read(ctx, "PURGE", TheMetastore(), func(v *view) error { return v.requireAdmin("purge dropped tables") }); err != nil {
		return nil, err
	}
	result, failures, err := c.purgeExpired(ctx)
	return &result, errors.Join(append(slices.Collect(maps.Values(failures)), err)...)
}

// purgeExpired returns failures by table id.
func (c *Client) purgeExpired(ctx context.Context) (total PurgeResult, failures map[string]error, err error) {
	var ids []string
	// From here on, neither Undrop nor a slow creator can bring these to life.
	err = c.m.db.Write(ctx, func(tx *db.Tx) (err error) {
		ids, err = db.All(tx, func(id *string) []any { return []any{id} },
			`UPDATE levee_objects SET state = 'purging' WHERE state <> 'live' AND expires_at <= $1 RETURNING id`, time.Now().UnixMilli())
		return err
	})
	failures = map[string]error{}
	for _, id := range ids {
		result, err := c.purgeTable(ctx, id)
		if total.Tables += result.Tables; err != nil {
			failures[id] = err
		}
	}
	return total, failures, err
}

// purgeTable deletes a purging table's files, and only then its row.
func (c *Client) purgeTable(ctx context.Context, id string) (result PurgeResult, err error) {
	var table *node
	var folder storage.Location
	err = c.m.db.Read(ctx, func(tx *db.Tx) (err error) {
		v := &view{m: c.m, tx: tx, me: &identity{principal: &principal{name: c.principal}}}
		if table, err = v.byID(id); table != nil && table.Table.Managed {
			folder = v.locationOf(table)
		}
		return errors.Join(err, v.err)
	})
	if err != nil || table == nil || table.state != purging {
		return result, err
	}
	if table.Table.Managed {
		if err := managed.Purge(ctx, c.m.internalScope(c.principal, id, purging, folder), c.m.id, id); err != nil {
			return result, c.ignoreIfGone(ctx, id, err)
		}
	}
	err = c.change(ctx, "PURGE", Table(table.Table.DroppedAs), func(v *view) error {
		v.event.ObjectID = id
		return v.erase(table)
	})
	if err == nil {
		result.Tables = 1
	}
	return result, err
}

// ignoreIfGone drops the error of a purge that another process finished first.
func (c *Client) ignoreIfGone(ctx context.Context, id string, cause error) error {
	return c.m.db.Read(ctx, func(tx *db.Tx) error {
		if left, err := tx.One(`SELECT id FROM levee_objects WHERE id = $1`, []any{id}, new(string)); left || err != nil {
			return cause
		}
		return nil
	})
}
