package metastore

import (
	"context"
	"fmt"
	"time"

	"github.com/levee/levee/credentials"
)

// alter changes an object that the caller may manage.
func (c *Client) alter(ctx context.Context, action, detail string, s Securable, edit func(*txn, *node) error) error {
	return c.change(ctx, action, s, func(tx *txn) error {
		tx.event.Detail = detail
		n, err := tx.find(s, Manage)
		if err != nil {
			return err
		}
		if err := edit(tx, n); err != nil {
			return err
		}
		return tx.update(n)
	})
}

// Rename gives an object another full name, and moves no file. It takes MANAGE,
// and the right to create such an object. A table, view or function may move to
// another schema of its catalog; that takes its owner.
func (c *Client) Rename(ctx context.Context, s Securable, newName string) error {
	return c.alter(ctx, "RENAME", newName, s, func(tx *txn, n *node) error {
		if n.kind == KindMetastore {
			return Invalidf("the metastore has no name")
		}
		if err := tx.requireToRemove(n, "rename"); err != nil {
			return err
		}
		place, err := tx.placeFor(Securable{n.kind, newName})
		switch {
		case err != nil:
			return err
		case place.exists() && place.id != n.id:
			return exists(place.securable())
		case place.parent.id == n.parentID:
		case place.parent.kind != KindSchema || place.parent.parentID != n.parent.parentID:
			return Invalidf("%s cannot move to another catalog", n.securable())
		case !tx.me.is(n.ownerID): // it would inherit the grants of its new schema
			return tx.refuse("only its owner may move %s to another schema", n.securable())
		}
		if err := tx.requireToMove(n, place.parent); err != nil {
			return err
		}
		n.name, n.parentID = place.name, place.parent.id
		return nil
	})
}

// SetOwner gives an object another owner. It takes MANAGE. A view or function runs
// with its owner's rights, so only the metastore's owner may give one to
// any principal but the caller and its groups.
func (c *Client) SetOwner(ctx context.Context, s Securable, owner credentials.Principal) error {
	return c.alter(ctx, "SET OWNER", string(owner), s, func(tx *txn, n *node) error {
		who, err := tx.findPrincipal(owner)
		if err != nil {
			return err
		}
		if (n.kind == KindView || n.kind == KindFunction) && !tx.me.is(who.id) {
			if err := tx.requireAdmin(fmt.Sprintf("give %s to %q", n.securable(), who.name)); err != nil {
				return err
			}
		}
		if n.ownerID = who.id; n.kind != KindMetastore {
			return nil
		}
		if err := tx.update(n); err != nil {
			return err
		}
		return tx.checkSomeoneIsAdmin()
	})
}

// SetComment describes an object. It takes MANAGE, or MODIFY for a table.
func (c *Client) SetComment(ctx context.Context, s Securable, comment string) error {
	return c.change(ctx, "COMMENT", s, func(tx *txn) error {
		n, err := tx.findToComment(s)
		if err != nil {
			return err
		}
		n.Comment = comment
		return tx.update(n)
	})
}

func (tx *txn) findToComment(s Securable) (*node, error) {
	n, err := tx.lookUp(s)
	if err != nil {
		return nil, err
	} else if n.kind == KindTable && tx.may(Modify, n) {
		return tx.find(s, Modify)
	}
	return tx.find(s, Manage)
}

// SetReadOnly makes an external location or a credential refuse all writes,
// whoever makes them, or take them again. It takes MANAGE. A remote caller cannot
// open a credential for writes, nor a location whose credential it could not use for one.
func (c *Client) SetReadOnly(ctx context.Context, s Securable, readOnly bool) error {
	return c.alter(ctx, "SET READ ONLY", fmt.Sprint(readOnly), s, func(tx *txn, n *node) error {
		if n.kind != KindLocation && n.kind != KindCredential {
			return Invalidf("%s cannot be read-only", n.kind.withArticle())
		}
		if n.ReadOnly && !readOnly {
			if err := tx.checkMayOpenForWrites(n); err != nil {
				return err
			}
		}
		n.ReadOnly = readOnly
		return nil
	})
}

const defaultRecoveryPeriod = 7 * 24 * time.Hour

// SetRecoveryPeriod says how long tables that are dropped from now on can be
// brought back, in the metastore, a catalog or a schema; the nearest setting
// holds. It is 7 days at first, and zero deletes a managed table's files at once.
// It takes MANAGE.
func (c *Client) SetRecoveryPeriod(ctx context.Context, s Securable, period time.Duration) error {
	return c.alter(ctx, "SET RECOVERY PERIOD", period.String(), s, func(_ *txn, n *node) error {
		if _, container := usePrivilege[n.kind]; period < 0 || !container && n.kind != KindMetastore {
			return Invalidf("%s cannot have a recovery period of %s", n.kind.withArticle(), period)
		}
		n.RecoveryMillis = new(period.Milliseconds())
		return nil
	})
}

func (n *node) recoveryMillis() int64 {
	for ; n != nil; n = n.parent {
		if n.RecoveryMillis != nil {
			return *n.RecoveryMillis
		}
	}
	return defaultRecoveryPeriod.Milliseconds()
}
