package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
)

// DropOptions adjust Drop.
type DropOptions struct {
	// IfExists passes over a missing object.
	IfExists bool
	// Cascade drops all that a catalog or schema holds.
	Cascade bool
	// Force drops a location or credential that is in use. What used it cannot be
	// reached until another location covers it.
	Force bool
}

// Drop removes an object and its grants. It takes MANAGE.
//
// A table can be brought back by Undrop during its recovery period. After that
// a managed table's files are deleted; an external table's always stay. Drop
// also purges what has expired, and reports only a failure with its own tables.
func (c *Client) Drop(ctx context.Context, s Securable, opts *DropOptions) error {
	opts = cmp.Or(opts, &DropOptions{})
	var tables []string
	err := c.change(ctx, "DROP", s, func(v *view) error {
		n, err := v.find(s, Manage)
		if opts.IfExists && errors.Is(err, ErrNotFound) {
			v.event.Detail = "it does not exist"
			return nil
		} else if err != nil {
			return err
		}
		tables, err = v.drop(n, *opts)
		return err
	})
	if err != nil {
		return err
	}
	_, failures, err := c.m.purgeExpired(ctx)
	for _, id := range tables {
		err = errors.Join(err, failures[id])
	}
	if err != nil {
		return fmt.Errorf("%s is dropped, but files are left for a later purge: %w", s, err)
	}
	return nil
}

// drop returns the ids of the tables that it dropped.
func (v *view) drop(n *node, opts DropOptions) (tables []string, err error) {
	switch n.kind {
	case KindMetastore:
		return nil, invalidf("the metastore cannot be dropped")
	case KindTable:
		now := time.Now().UnixMilli()
		n.state, n.expires, n.Table.DroppedAs, n.Table.DroppedAt = dropped, now+n.recoveryMillis(), n.fullName(), now
		return []string{n.id}, v.update(n)
	case KindCatalog, KindSchema:
		tables, err = v.dropChildren(n, opts)
	case KindLocation, KindCredential:
		if !opts.Force {
			err = v.checkUnused(n)
		}
	}
	if err != nil {
		return nil, err
	}
	return tables, v.erase(n)
}

func (v *view) dropChildren(n *node, opts DropOptions) (tables []string, err error) {
	children, err := v.nodes(`parent_id = $1 AND state = 'live'`, n.id)
	if err != nil {
		return nil, err
	}
	if len(children) > 0 && !opts.Cascade {
		return nil, inUsef("%s is not empty; drop what it holds, or use CASCADE", n.securable())
	}
	for _, child := range children {
		child.parent = n
		more, err := v.drop(child, opts)
		if err != nil {
			return nil, err
		}
		tables = append(tables, more...)
	}
	return tables, nil
}

func (v *view) checkUnused(n *node) error {
	where, args := `path >= $1 AND path < $2 AND id <> $3`, []any{n.path, strings.TrimSuffix(n.path, "/") + "0", n.id}
	if n.kind == KindCredential {
		where, args = `path > '' AND detail LIKE $1`, []any{"%" + n.id + "%"}
	}
	users, err := v.claiming(where, args...)
	users = slices.DeleteFunc(users, func(user *node) bool { return n.kind == KindCredential && user.CredentialID != n.id })
	if err != nil || len(users) == 0 {
		return err
	}
	what := users[0].kind.withArticle()
	if users[0].state != live {
		what += " whose files are not purged yet"
	}
	return inUsef("%s is in use by %s; drop that first, or use FORCE", n.securable(), what)
}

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

// droppedIn lists the tables of a schema that can be brought back, latest first.
func (v *view) droppedIn(schema *node) ([]*node, error) {
	tables, err := v.nodes(`state <> 'live' AND state = 'dropped' AND parent_id = $1`, schema.id)
	tables = slices.DeleteFunc(tables, func(n *node) bool {
		n.parent = schema
		return n.expires <= time.Now().UnixMilli() || !v.may(Manage, n)
	})
	slices.SortFunc(tables, func(a, b *node) int {
		return cmp.Or(cmp.Compare(b.Table.DroppedAt, a.Table.DroppedAt), cmp.Compare(b.CreatedAt, a.CreatedAt))
	})
	return tables, err
}

// DroppedTables lists a schema's dropped tables that the caller may manage, latest first.
func (c *Client) DroppedTables(ctx context.Context, schema string) (tables []DroppedTable, err error) {
	err = c.read(ctx, "LIST DROPPED", Schema(schema), func(v *view) error {
		parent, err := v.find(Schema(schema))
		if err != nil {
			return err
		}
		nodes, err := v.droppedIn(parent)
		for _, n := range nodes {
			tables = append(tables, DroppedTable{
				n.id, n.fullName(), v.nameOf(n.ownerID), n.Table.Managed, time.UnixMilli(n.Table.DroppedAt).UTC(), time.UnixMilli(n.expires).UTC(),
				time.UnixMilli(n.CreatedAt).UTC(), n.CreatedBy, n.Comment,
			})
		}
		return err
	})
	return tables, err
}

// UndropOptions adjust Undrop.
type UndropOptions struct {
	// ID picks one of several dropped tables of the name. The default is the latest.
	ID string
}

// Undrop brings back a dropped table with its grants and policies. Its schema
// must still exist, and its name be free. It takes MANAGE on the table, and
// CREATE TABLE on the schema.
func (c *Client) Undrop(ctx context.Context, name string, opts *UndropOptions) (*Object, error) {
	id := cmp.Or(opts, &UndropOptions{}).ID
	return c.changeObject(ctx, "UNDROP", Table(name), func(v *view) (*node, error) {
		place, err := v.placeFor(Table(name))
		if err != nil {
			return nil, err
		} else if place.exists() {
			return nil, exists(place.securable())
		}
		tables, err := v.droppedIn(place.parent)
		i := slices.IndexFunc(tables, func(n *node) bool { return n.name == place.name && (id == "" || n.id == id) })
		if err != nil || i < 0 {
			return nil, cmp.Or(err, notFound(fmt.Sprintf("a dropped %s that %q may manage, within its recovery period,", place.securable(), v.me.name)))
		}
		n := tables[i]
		if err := v.reclaim(n); err != nil {
			return nil, err
		}
		n.state, n.expires, n.Table.DroppedAs, n.Table.DroppedAt = live, 0, "", 0
		return n, v.update(n)
	})
}

// reclaim asks of an external table what registering it would, since other
// files may lie at its path by now.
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
