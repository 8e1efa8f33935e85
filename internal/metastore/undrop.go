package metastore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/levee/levee/credentials"
)

// A DroppedTable can still be brought back.
type DroppedTable struct {
	ID, Name           string
	Owner              credentials.Principal
	Managed            bool
	DroppedAt, PurgeAt time.Time
	CreatedAt          time.Time
	CreatedBy          credentials.Principal
	Comment            string
}

func (n *node) isRecoverable() bool { return n.state == dropped && n.expires > time.Now().UnixMilli() }

// recoveryName is the full name under which a dropped table comes back.
func (n *node) recoveryName() string {
	if n.parent == nil {
		return n.Table.DroppedAs
	}
	return n.fullName()
}

// managesDropped takes a dropped table with its parents, if it has any.
func (tx *txn) managesDropped(table *node) bool { return tx.may(Manage, table) || tx.isAdmin() }

// droppedIn lists the tables that the caller can bring back into a schema, latest
// first: its own, and those of dropped schemas of its name. It need not exist.
func (tx *txn) droppedIn(schema *node) (tables []*node, err error) {
	candidates, err := tx.nodes(`state <> 'live' AND state = 'dropped' AND (parent_id = $1 OR
		NOT EXISTS (SELECT 1 FROM levee_objects p WHERE p.id = levee_objects.parent_id AND p.state = 'live'))`, schema.id)
	if err != nil {
		return nil, err
	}
	for _, n := range candidates {
		if err := tx.attach(n); err != nil {
			return nil, err
		}
		if n.isRecoverable() && strings.HasPrefix(n.recoveryName(), schema.fullName()+".") && tx.managesDropped(n) {
			tables = append(tables, n)
		}
	}
	slices.SortFunc(tables, latestDroppedFirst)
	return tables, nil
}

func latestDroppedFirst(a, b *node) int {
	return cmp.Or(cmp.Compare(b.Table.DroppedAt, a.Table.DroppedAt), cmp.Compare(b.CreatedAt, a.CreatedAt))
}

// DroppedTables lists a schema's dropped tables that the caller may manage, latest
// first. They include those of dropped schemas of that name.
func (c *Client) DroppedTables(ctx context.Context, schema string) (tables []DroppedTable, err error) {
	err = c.read(ctx, "LIST DROPPED", Schema(schema), func(tx *txn) error {
		parent, err := tx.lookUp(Schema(schema))
		if err != nil {
			return err
		}
		nodes, err := tx.droppedIn(parent)
		if err == nil && len(nodes) == 0 {
			_, err = tx.find(Schema(schema))
		}
		for _, n := range nodes {
			tables = append(tables, DroppedTable{
				n.id, n.recoveryName(), tx.nameOf(n.ownerID), n.Table.Managed, time.UnixMilli(n.Table.DroppedAt).UTC(), time.UnixMilli(n.expires).UTC(),
				time.UnixMilli(n.CreatedAt).UTC(), n.CreatedBy, n.Comment,
			})
		}
		return err
	})
	return tables, err
}

// UndropOptions adjust Undrop.
type UndropOptions struct {
	// ID picks one of several dropped tables of the name, which may then be empty.
	// The default is the latest.
	ID string
}

// Undrop brings back a dropped table with its grants, its policies and their
// functions. Its name must be free. If its schema was dropped, one of that name must
// be created first. It takes MANAGE on the table, and CREATE TABLE on the schema.
func (c *Client) Undrop(ctx context.Context, name string, opts *UndropOptions) (*Object, error) {
	id := cmp.Or(opts, &UndropOptions{}).ID
	return c.changeObject(ctx, "UNDROP", Table(name), func(tx *txn) (*node, error) {
		n, err := tx.findDropped(name, id)
		if err != nil {
			return nil, err
		}
		tx.event.Object = Table(n.recoveryName())
		place, err := tx.placeToReturn(n)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(tx.reclaim(n), tx.bringPoliciesBack(n, place.parent), tx.reviveFunctions(n, place.parent)); err != nil {
			return nil, err
		}
		oldSchemaID := n.parentID
		n.parent, n.parentID = place.parent, place.parent.id
		n.state, n.expires, n.Table.DroppedAs, n.Table.DroppedAt = live, 0, "", 0
		if err := tx.update(n); err != nil {
			return nil, err
		}
		return n, tx.release(n, oldSchemaID)
	})
}

func (tx *txn) findDropped(name, id string) (n *node, err error) {
	if name == "" && id != "" {
		if uuid.Validate(id) == nil {
			n, err = tx.byID(id)
		}
		if n == nil || !n.isRecoverable() || !tx.managesDropped(n) {
			return nil, cmp.Or(err, notFound(fmt.Sprintf("a dropped table with the id %.60q that %q may manage", id, tx.me.name)))
		}
		return n, err
	}
	place, err := tx.lookUp(Table(name))
	if err != nil {
		return nil, err
	}
	tables, err := tx.droppedIn(place.parent)
	if i := slices.IndexFunc(tables, func(n *node) bool { return n.name == place.name && (id == "" || n.id == id) }); err != nil {
		return nil, err
	} else if i >= 0 {
		return tables[i], nil
	}
	if _, err := tx.freePlaceFor(place.securable()); err != nil {
		return nil, err
	}
	return nil, notFound(fmt.Sprintf("a dropped %s that %q may manage, within its recovery period,", place.securable(), tx.me.name))
}

func (tx *txn) freePlaceFor(s Securable) (*node, error) {
	place, err := tx.placeFor(s)
	if err == nil && place.exists() {
		return nil, exists(place.securable())
	}
	return place, err
}

// placeToReturn refuses a schema or catalog whose owner would gain the table merely
// by having taken a freed name.
func (tx *txn) placeToReturn(table *node) (*node, error) {
	name := Table(table.recoveryName())
	if place, err := tx.lookUp(name); err != nil {
		return nil, err
	} else if missing := firstMissing(place); missing != place && tx.mayKnowOf(missing) {
		return nil, fmt.Errorf("%w; create it again, and %s can be brought back into it", notFound(missing.securable()), name)
	}
	place, err := tx.freePlaceFor(name)
	if err != nil || place.parent.id == table.parentID {
		return place, err
	}
	for _, holder := range []*node{place.parent, place.parent.parent} {
		owner, err := tx.findIdentity(tx.nameOf(holder.ownerID))
		if err != nil {
			return nil, err
		}
		if !tx.me.is(owner.id) && tx.basisFor(owner, Manage, table) == nil {
			return nil, inUsef("%s belongs to %q, who could not manage the dropped table and would come to; rename it, or change its owner", holder.securable(), owner.name)
		}
	}
	return place, nil
}

// reclaim asks of an external table what registering it would, since another table
// may have had its path meanwhile.
func (tx *txn) reclaim(n *node) error {
	if n.Table.Managed {
		return nil
	}
	loc, err := tx.m.locationOf(n)
	if err != nil {
		return err
	}
	return tx.claimExternal(n, loc, tx.nameByID(n.CredentialID, n))
}
