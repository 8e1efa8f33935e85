package metastore

import (
	"context"

	"github.com/levee/levee/internal/metastore/db"
)

// A copy of a metastore's database names the same folders as the original, and would purge them
// once it had dropped their tables. So the metastore records its home, which no copy shares.

// unknownHome is recorded by a copy that was made before the original had recorded any.
const unknownHome = "unknown"

// settle records the home of a metastore of format 1, or of one that is to take over.
func (m *Metastore) settle(ctx context.Context, top *node, home db.Home) error {
	if top.Home != home.ID && m.opts.TakeOver {
		return (&Client{m: m, unnamed: true}).change(ctx, "TAKE OVER", TheMetastore(), func(tx *txn) error { return tx.setHome(home.ID, true) })
	} else if top.Home != "" {
		return nil
	}
	if home.Made.UnixMilli() > top.CreatedAt { // the original's file is older than its first row
		home.ID = unknownHome
	}
	return m.db.Write(ctx, m.unaudited(func(tx *txn) error { return tx.setHome(home.ID, false) }))
}

func (tx *txn) setHome(home string, replace bool) error {
	top, err := tx.top()
	if err != nil || top.Home != "" && !replace {
		return err
	}
	top.Home = home
	return tx.saveDetail(top)
}

// markOwn lets a copy purge the managed tables that it makes itself, of which the original knows nothing.
func (tx *txn) markOwn(table *node) error {
	top, err := tx.top()
	if err == nil && top.Home != tx.m.home {
		table.Table.Home = tx.m.home
	}
	return err
}

// checkOwnFiles refuses to purge a managed table that may be another metastore's too.
func (tx *txn) checkOwnFiles(table *node) error {
	top, err := tx.top()
	inOwnFolder := table.path == "" && tx.m.root == tx.m.folder // which was copied or moved with it
	if err != nil || inOwnFolder || top.Home == tx.m.home || table.Table.Home == tx.m.home {
		return err
	}
	return inUsef("this metastore is a copy, or was moved to another disk or server, so it deletes no file that the original may need; " +
		"if that is gone for good, run levee init --take-over, or open it with Options.TakeOver")
}
