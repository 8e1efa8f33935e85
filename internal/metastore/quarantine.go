package metastore

import (
	"context"
	"errors"
	"slices"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// A quarantine table holds whole records of the tables that are loaded beside it. No mask fits those, and no
// filter can judge them. So it shows them only to a reader who may read all that those tables store.

// seesQuarantined is true of any other table. The rows of a table that is gone are for its quarantine's managers.
// So are those of one that has become a quarantine table itself, which rules out a cycle, and those of
// a shallow clone whose source has since been given a policy.
func (tx *txn) seesQuarantined(table *node) (bool, error) {
	for _, id := range table.Table.QuarantineOf {
		loaded, err := tx.byID(id)
		if err != nil {
			return false, err
		}
		forManagers := loaded == nil || loaded.state != live || len(loaded.Table.QuarantineOf) > 0
		if !forManagers {
			if forManagers, err = tx.lenderHidesMore(loaded); err != nil {
				return false, err
			}
		}
		if forManagers {
			if tx.firstUnmetBy(tx.reader, needsOf(tx.reader, Manage, table)) != nil {
				return false, nil
			}
			continue
		}
		if tx.firstUnmetBy(tx.reader, needsOf(tx.reader, Select, loaded)) != nil {
			return false, nil
		}
		// A refusal closes that table to the reader, and is not this one's to tell of.
		if exempt, err := tx.isExempt(loaded); errors.As(err, new(*DeniedError)) {
			return false, nil
		} else if !exempt {
			return false, err
		}
	}
	return true, nil
}

// A TableRef is a table's id, or without one a path, which may be that of a table.
type TableRef struct {
	ID       string
	Location storage.Location
}

func (tx *txn) referred(ref TableRef) (n *node, err error) {
	if ref.ID != "" {
		return tx.byID(ref.ID)
	}
	n, _, err = tx.occupant(ref.Location)
	return n, err
}

// TieQuarantine readies a table for the bad rows of another, both of which the caller may write.
// It ties the first to the second's policies if the caller manages it, and
// otherwise refuses if the second has any.
func TieQuarantine(ctx context.Context, writer *Client, quarantine, loaded TableRef, beforeTying func() error) (tied bool, _ error) {
	var holder *node
	judge := func(tx *txn) (from *node, err error) {
		if from, err = tx.referred(loaded); from == nil {
			holder = nil
			return nil, err
		}
		if holder, err = tx.referred(quarantine); err != nil {
			return nil, err
		}
		tx.event.Detail = "for the bad rows of " + from.fullName()
		protected, err := tx.lenderHidesMore(from)
		if err != nil {
			return nil, err
		}
		named, protected := holder != nil && holder.state == live, protected || from.isProtected()
		switch {
		case len(from.Table.QuarantineOf) > 0 || named && holder.id == from.id:
			return nil, Invalidf("%s cannot both be a quarantine table and have one", from.securable())
		case named && slices.Contains(holder.Table.QuarantineOf, from.id):
		case named && tx.may(Manage, holder):
			return from, tx.require(from, tablePrivilege(credentials.Write))
		case protected && named:
			return nil, tx.refuse("%s has a row filter or a column mask, so the first load that sends its bad rows to %s takes MANAGE on that",
				from.securable(), holder.securable())
		case protected:
			return nil, tx.refuse("%s has a row filter or a column mask, which would not protect its bad rows at a path; give the quarantine table a name", from.securable())
		}
		holder = nil
		return nil, nil
	}
	if err := writer.read(ctx, "QUARANTINE", Securable{}, func(tx *txn) error {
		_, err := judge(tx)
		return err
	}); err != nil || holder == nil {
		return false, err
	}
	if err := beforeTying(); err != nil {
		return false, err
	}
	return true, writer.change(ctx, "QUARANTINE", holder.securable(), func(tx *txn) error {
		from, err := judge(tx)
		if from == nil || err != nil {
			return err
		}
		tx.event.ObjectID = holder.id
		holder.Table.QuarantineOf = append(slices.Clip(holder.Table.QuarantineOf), from.id)
		holder.Table.Revision++
		return tx.saveDetail(holder)
	})
}
