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
func (v *view) managesDropped(table *node) bool { return v.may(Manage, table) || v.isAdmin() }

// droppedIn lists the tables that the caller can bring back into a schema, latest
// first: its own, and those of dropped schemas of its name. It need not exist.
func (v *view) droppedIn(schema *node) (tables []*node, err error) {
	candidates, err := v.nodes(`state <> 'live' AND state = 'dropped' AND (parent_id = $1 OR
		NOT EXISTS (SELECT 1 FROM levee_objects p WHERE p.id = levee_objects.parent_id AND p.state = 'live'))`, schema.id)
	if err != nil {
		return nil, err
	}
	for _, n := range candidates {
		if err := v.attach(n); err != nil {
			return nil, err
		}
		if n.isRecoverable() && strings.HasPrefix(n.recoveryName(), schema.fullName()+".") && v.managesDropped(n) {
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
	err = c.read(ctx, "LIST DROPPED", Schema(schema), func(v *view) error {
		parent, err := v.lookUp(Schema(schema))
		if err != nil {
			return err
		}
		nodes, err := v.droppedIn(parent)
		if err == nil && len(nodes) == 0 {
			_, err = v.find(Schema(schema))
		}
		for _, n := range nodes {
			tables = append(tables, DroppedTable{
				n.id, n.recoveryName(), v.nameOf(n.ownerID), n.Table.Managed, time.UnixMilli(n.Table.DroppedAt).UTC(), time.UnixMilli(n.expires).UTC(),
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
	return c.changeObject(ctx, "UNDROP", Table(name), func(v *view) (*node, error) {
		n, err := v.findDropped(name, id)
		if err != nil {
			return nil, err
		}
		v.event.Object = Table(n.recoveryName())
		place, err := v.placeToReturn(n)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(v.reclaim(n), v.reviveFunctions(n, place.parent)); err != nil {
			return nil, err
		}
		oldSchemaID := n.parentID
		n.parent, n.parentID = place.parent, place.parent.id
		n.state, n.expires, n.Table.DroppedAs, n.Table.DroppedAt = live, 0, "", 0
		if err := v.update(n); err != nil {
			return nil, err
		}
		return n, v.release(n, oldSchemaID)
	})
}

func (v *view) findDropped(name, id string) (n *node, err error) {
	if name == "" && id != "" {
		if uuid.Validate(id) == nil {
			n, err = v.byID(id)
		}
		if n == nil || !n.isRecoverable() || !v.managesDropped(n) {
			return nil, cmp.Or(err, notFound(fmt.Sprintf("a dropped table with the id %.60q that %q may manage", id, v.me.name)))
		}
		return n, err
	}
	place, err := v.lookUp(Table(name))
	if err != nil {
		return nil, err
	}
	tables, err := v.droppedIn(place.parent)
	if i := slices.IndexFunc(tables, func(n *node) bool { return n.name == place.name && (id == "" || n.id == id) }); err != nil {
		return nil, err
	} else if i >= 0 {
		return tables[i], nil
	}
	if _, err := v.freePlaceFor(place.securable()); err != nil {
		return nil, err
	}
	return nil, notFound(fmt.Sprintf("a dropped %s that %q may manage, within its recovery period,", place.securable(), v.me.name))
}

func (v *view) freePlaceFor(s Securable) (*node, error) {
	place, err := v.placeFor(s)
	if err == nil && place.exists() {
		return nil, exists(place.securable())
	}
	return place, err
}

// placeToReturn refuses a schema or catalog whose owner would gain the table merely
// by having taken a freed name.
func (v *view) placeToReturn(table *node) (*node, error) {
	name := Table(table.recoveryName())
	if place, err := v.lookUp(name); err != nil {
		return nil, err
	} else if missing := firstMissing(place); missing != place && v.mayKnowOf(missing) {
		return nil, fmt.Errorf("%w; create it again, and %s can be brought back into it", notFound(missing.securable()), name)
	}
	place, err := v.freePlaceFor(name)
	if err != nil || place.parent.id == table.parentID {
		return place, err
	}
	for _, holder := range []*node{place.parent, place.parent.parent} {
		owner, err := v.findIdentity(v.nameOf(holder.ownerID))
		if err != nil {
			return nil, err
		}
		if !v.me.is(owner.id) && v.basisFor(owner, Manage, table) == nil {
			return nil, inUsef("%s belongs to %q, who could not manage the dropped table and would come to; rename it, or change its owner", holder.securable(), owner.name)
		}
	}
	return place, nil
}

// reclaim asks of an external table what registering it would, since another table
// may have had its path meanwhile.
func (v *view) reclaim(n *node) error {
	if n.Table.Managed {
		return nil
	}
	loc, err := v.m.locationOf(n)
	if err != nil {
		return err
	}
	return v.claimExternal(n, loc, v.nameByID(n.CredentialID, n))
}
