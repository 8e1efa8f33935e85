package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// DropOptions adjust Drop.
type DropOptions struct {
	// IfExists passes over a missing object.
	IfExists bool
	// Cascade drops all that a catalog or schema holds.
	Cascade bool
	// Force drops a location or credential that is in use. What used it cannot be
	// reached until another location covers it. It also drops a table whose files a shallow clone reads.
	Force bool
}

// Drop removes an object and its grants. It takes MANAGE.
//
// A table can be brought back by Undrop during its recovery period, whatever
// becomes of its schema, and its path stays closed meanwhile. After that a managed
// table's files are deleted; an external table's always stay. Drop
// also purges what has expired, and reports only a failure with its own tables.
func (c *Client) Drop(ctx context.Context, s Securable, opts *DropOptions) error {
	opts = cmp.Or(opts, &DropOptions{})
	var tables []string
	err := c.change(ctx, "DROP", s, func(tx *txn) error {
		n, err := tx.find(s, Manage)
		if opts.IfExists && errors.Is(err, ErrNotFound) {
			tx.event.Detail = "it does not exist"
			return nil
		} else if err != nil {
			return err
		}
		tables, err = tx.drop(n, *opts)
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
func (tx *txn) drop(n *node, opts DropOptions) (tables []string, err error) {
	switch {
	case n.kind == KindMetastore:
		return nil, Invalidf("the metastore cannot be dropped")
	case (n.kind == KindLocation || n.kind == KindCredential) && !opts.Force:
		if err := tx.checkUnused(n); err != nil {
			return nil, err
		}
	}
	all, err := tx.withContents(n, opts)
	if err != nil {
		return nil, err
	}
	for _, n := range all {
		if err := tx.requireToRemove(n, "drop"); err != nil {
			return nil, err
		}
	}
	if !opts.Force {
		if err := tx.checkLendsToNone(all); err != nil {
			return nil, err
		}
	}
	// The tables go first, as it is they that decide what else is retained.
	now := time.Now().UnixMilli()
	for _, n := range all {
		if n.kind != KindTable {
			continue
		}
		n.state, n.expires, n.Table.DroppedAs, n.Table.DroppedAt = dropped, now+n.recoveryMillis(), n.fullName(), now
		if tables, err = append(tables, n.id), tx.update(n); err != nil {
			return nil, err
		}
	}
	for _, n := range all {
		if n.kind == KindTable {
			continue
		}
		if err := tx.retainOrErase(n); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// withContents lists all that goes with an object, each after what it holds.
func (tx *txn) withContents(n *node, opts DropOptions) (all []*node, err error) {
	if _, container := usePrivilege[n.kind]; !container {
		return []*node{n}, nil
	}
	children, err := tx.nodes(`parent_id = $1 AND state = 'live'`, n.id)
	if err != nil {
		return nil, err
	}
	if len(children) > 0 && !opts.Cascade {
		return nil, inUsef("%s is not empty; drop what it holds, or use CASCADE", n.securable())
	}
	for _, child := range children {
		child.parent = n
		more, err := tx.withContents(child, opts)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return append(all, n), nil
}

func (tx *txn) checkUnused(n *node) error {
	where, args := `path >= $1 AND path < $2 AND id <> $3`, []any{n.path, strings.TrimSuffix(n.path, "/") + "0", n.id}
	if n.kind == KindCredential {
		where, args = `path > '' AND detail LIKE $1`, []any{"%" + n.id + "%"}
	}
	users, err := tx.claiming(where, args...)
	users = slices.DeleteFunc(users, func(user *node) bool {
		return user.isDroppedExternal() || n.kind == KindCredential && user.CredentialID != n.id
	})
	if err != nil || len(users) == 0 {
		return err
	}
	what := users[0].kind.withArticle()
	if users[0].state != live {
		what += " whose files are not purged yet"
	}
	return inUsef("%s is in use by %s; drop that first, or use FORCE", n.securable(), what)
}
