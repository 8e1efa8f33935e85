package catalog

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog/internal/db"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/managed"
	"github.com/levee/levee/storage"
)

const (
	formatDelta = "delta"
	// stagingLife is how long a creation may take before a purge takes it for crashed.
	stagingLife = 24 * time.Hour
)

// A TableDefinition describes a new table.
type TableDefinition struct {
	// Schema may be nil for files that exist: a Delta log has its own, and other
	// formats are inferred. Given for an existing log, it must agree with it, and
	// so must PartitionBy and Properties.
	Schema      *arrow.Schema
	PartitionBy []string
	Properties  map[string]string
	Comment     string
	// IfNotExists is as in CreateOptions.
	IfNotExists bool

	// Location makes the table external: a path or URL in an external location on
	// which the caller has CREATE EXTERNAL TABLE. Without it, the table is managed.
	Location string
	// Credential is as in PathOptions.
	Credential string
	// Format defaults to "delta", which a managed table must be. Options are
	// those of another format's reader.
	Format  string
	Options map[string]string

	// Fill, if set, makes the Delta table in place of Schema, PartitionBy and
	// Properties, and may load it. The name appears only if it succeeds.
	Fill func(ctx context.Context, scope *credentials.Scope) error
}

// CreateTable makes a managed table or registers an external one. It takes
// CREATE TABLE on the schema. No table overlaps another, or managed storage.
func (c *Client) CreateTable(ctx context.Context, name string, def TableDefinition) (*Object, error) {
	def.Format = strings.ToLower(cmp.Or(def.Format, formatDelta))
	var table *node
	o, err := c.changeObject(ctx, "STAGE", Table(name), func(v *view) (n *node, err error) {
		if n, err = v.stageTable(name, def); err == nil && n != nil && n.state == staged {
			table = n
		}
		return n, err
	})
	if table == nil || err != nil {
		return o, err
	}
	scope := c.m.internalScope(c.principal, table.id, staged, o.Location)
	if err = prepareFiles(ctx, scope, table.Table, def); err == nil {
		o, err = c.changeObject(ctx, "CREATE", Table(name), func(v *view) (*node, error) { return v.publishTable(table, name, def) })
	}
	if err == nil {
		return o, nil
	}
	err = errors.Join(err, c.abandon(context.WithoutCancel(ctx), table.id))
	if def.IfNotExists && errors.Is(err, ErrExists) { // a racer won
		return c.readObject(ctx, "DESCRIBE", Table(name), func(v *view) (*node, error) {
			n, err := v.lookUp(Table(name))
			if err != nil || !n.exists() {
				return nil, cmp.Or(err, notFound(Table(name)))
			}
			return v.ifSeen(n), nil
		})
	}
	return nil, err
}

// stageTable claims a new table's storage, before anything is written there.
func (v *view) stageTable(name string, def TableDefinition) (*node, error) {
	place, err := v.placeFor(Table(name))
	switch {
	case err != nil:
		return nil, err
	case place.exists() && def.IfNotExists:
		return v.ifSeen(place), nil
	case place.exists():
		return nil, exists(place.securable())
	}
	n := v.newNode(KindTable, place.parent, place.name)
	n.state, n.expires, n.Comment = staged, time.Now().Add(stagingLife).UnixMilli(), def.Comment
	n.Table = &tableDetail{Managed: def.Location == "", Format: def.Format, Options: def.Options}
	if n.Table.Managed {
		err = v.placeManaged(n)
	} else {
		err = v.placeExternal(n, def)
	}
	if err != nil {
		return nil, err
	}
	return n, v.insert(n)
}

// placeManaged takes the schema's storage, else the catalog's, else the metastore's.
func (v *view) placeManaged(n *node) error {
	if n.Table.Format != formatDelta {
		return invalidf("a managed table is always Delta; give a %s table a location", n.Table.Format)
	}
	for at := n.parent; at.kind != KindMetastore; at = at.parent {
		if at.path != "" {
			folder, err := managed.Folder(v.locationOf(at), v.m.id, n.id)
			n.path = pathKey(folder)
			return err
		}
	}
	return nil
}

func (v *view) placeExternal(n *node, def TableDefinition) error {
	v.event.Detail = def.Location
	loc, err := v.m.Locate(def.Location)
	if err != nil {
		return err
	}
	_, governor, err := v.pathCredential(loc, CreateExternalTable, credentials.Read, def.Credential)
	if err != nil {
		return err
	}
	if n.path, n.Table.Ambient = pathKey(loc), governor == nil; governor != nil && governor.kind == KindCredential {
		n.CredentialID = governor.id
	}
	// The same principal trying again, after a crash, takes over its own claim.
	err = v.tx.Exec(`DELETE FROM levee_objects WHERE state = 'staged' AND path = $1 AND owner_id = $2 AND parent_id = $3 AND name = $4`,
		n.path, n.ownerID, n.parentID, n.name)
	if err != nil {
		return err
	}
	return v.checkFree(n, loc)
}

// publishTable checks everything again, as it may have changed meanwhile.
func (v *view) publishTable(table *node, name string, def TableDefinition) (*node, error) {
	place, err := v.placeFor(Table(name))
	if err != nil {
		return nil, err
	} else if place.exists() {
		return nil, exists(place.securable())
	}
	stored, err := v.byID(table.id)
	if err != nil {
		return nil, err
	} else if stored == nil || stored.state != staged || stored.parentID != place.parent.id {
		return nil, inUsef("the creation of %s was overtaken by another change", place.securable())
	}
	if !table.Table.Managed {
		if _, _, err := v.pathCredential(v.locationOf(table), CreateExternalTable, credentials.Read, def.Credential); err != nil {
			return nil, err
		}
	}
	stored.Table, stored.state, stored.expires = table.Table, live, 0
	return stored, v.update(stored)
}

// abandon gives up a staged table. If it became live after all, it stays.
func (c *Client) abandon(ctx context.Context, id string) error {
	err := c.m.db.Write(ctx, func(tx *db.Tx) error {
		return tx.Exec(`UPDATE levee_objects SET state = 'purging', expires_at = 0 WHERE id = $1 AND state = 'staged'`, id)
	})
	if err != nil {
		return err
	}
	_, err = c.purgeTable(ctx, id)
	return err
}

// internalScope reaches a table's files for the metastore's own work on them,
// which was decided on before, while the table stays in one state.
func (m *Metastore) internalScope(principal credentials.Principal, id, state string, loc storage.Location) *credentials.Scope {
	return credentials.NewScope(credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
		return m.decide(ctx, req, func(v *view) (permit, error) {
			n, err := v.byID(id)
			if v.event.ObjectID = id; err != nil {
				return permit{}, err
			} else if n == nil || n.state != state {
				return permit{}, v.refuse("the table is no longer %s", state)
			}
			return v.permitTable(n, req)
		})
	}), principal, loc)
}
