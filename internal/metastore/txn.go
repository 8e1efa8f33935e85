package metastore

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/levee/levee/internal/metastore/db"
)

// A txn is one transaction for one principal, and the audit event that it ends in.
type txn struct {
	*db.Tx
	m    *Metastore
	memo *memo // nil while changing
	// me is whose privileges count. It is the reader, but inside a view its owner.
	me, reader *identity
	tokenID    string // as in a Client
	// inRemoteView is set inside a view that a remote caller defined, at any depth.
	inRemoteView bool
	event        AuditEvent
	// earlier are the events of a change's steps before the last.
	earlier []AuditEvent
	// err is the first failure to read during a check. Such a check says no, and
	// run reports the failure in place of the refusal.
	err error
}

// A reading is [Metastore.snapshot] or [Metastore.recall].
type reading func(*Metastore, context.Context, question, func(*db.Tx, *memo) error) error

// read runs one audited decision on a snapshot.
func (c *Client) read(ctx context.Context, action string, target Securable, do func(*txn) error) error {
	return c.readBy(ctx, (*Metastore).snapshot, action, target, do)
}

// check is read for a do that can run twice, and that mostly needs only the memo.
func (c *Client) check(ctx context.Context, action string, target Securable, do func(*txn) error) error {
	return c.readBy(ctx, (*Metastore).recall, action, target, do)
}

func (c *Client) readBy(ctx context.Context, by reading, action string, target Securable, do func(*txn) error) error {
	tx := c.newTxn(action, target)
	fresh := *tx
	err := by(c.m, ctx, question{c.principal, target}, func(sql *db.Tx, known *memo) error {
		*tx = fresh
		if tx.memo = known; len(c.views) > 0 {
			return tx.run(sql, func(tx *txn) error { return tx.asViewOwner(c.views, do) })
		}
		return tx.run(sql, do)
	})
	return c.m.record(ctx, tx.event, err)
}

// change runs one audited change. Its event is committed with it.
func (c *Client) change(ctx context.Context, action string, target Securable, do func(*txn) error) error {
	tx := c.newTxn(action, target)
	err := c.m.db.Write(ctx, func(sql *db.Tx) error {
		if err := tx.run(sql, do); err != nil {
			return err
		}
		for _, event := range append(tx.earlier, tx.event) {
			if err := sql.Exec(insertEvent, event.columns()...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return c.m.record(ctx, tx.event, err)
	}
	for _, event := range append(tx.earlier, tx.event) {
		c.m.announce(ctx, event)
	}
	return nil
}

func (c *Client) newTxn(action string, target Securable) *txn {
	tx := &txn{m: c.m, tokenID: c.tokenID, event: AuditEvent{Time: time.Now().UTC(), Principal: c.principal, Action: action, Object: target, Allowed: true}}
	if len(c.views) > 0 && c.views[0].Kind == KindFunction {
		tx.event.Function = c.views[0].Name
	} else if len(c.views) > 0 {
		tx.event.View = c.views[0].Name
	}
	if c.unnamed {
		tx.me = &identity{principal: &principal{}}
	}
	return tx
}

// unaudited adapts work that the metastore does for no principal, and does not log.
func (m *Metastore) unaudited(do func(*txn) error) func(*db.Tx) error {
	return func(sql *db.Tx) error { return do(&txn{Tx: sql, m: m}) }
}

func (tx *txn) run(sql *db.Tx, do func(*txn) error) (err error) {
	if tx.Tx = sql; tx.me == nil {
		if err := tx.checkToken(); err != nil {
			return err
		}
		if tx.me, err = tx.identify(tx.event.Principal); err != nil {
			return err
		}
		if tx.me == nil || tx.me.kind == Group {
			return &DeniedError{Principal: tx.event.Principal, Reason: "there is no such user or service principal"}
		}
		tx.event.Principal, tx.reader = tx.me.name, tx.me
	}
	if err = do(tx); tx.err != nil {
		return tx.err
	}
	return err
}

// maxMemoEntries bounds the memory of a memo. A full one is dropped.
const maxMemoEntries = 50_000

// A memo holds what was read at one generation of the metastore. Any change, by
// any process, starts a new generation, so it is never stale.
type memo struct {
	generation int64
	entries    sync.Map
	size       atomic.Int64
}

func (m *Metastore) memoOf(generation int64) *memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.memo == nil || m.memo.generation != generation || m.memo.size.Load() > maxMemoEntries {
		m.memo = &memo{generation: generation}
	}
	return m.memo
}

// lastMemo may be nil, or of an earlier generation.
func (m *Metastore) lastMemo() *memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.memo
}

func (m *memo) has(key string) (ok bool) {
	if m != nil {
		_, ok = m.entries.Load(key)
	}
	return ok
}

func (m *memo) store(key string, value any) {
	if _, known := m.entries.LoadOrStore(key, value); !known {
		m.size.Add(1)
	}
}

// remember returns what load gives, which nobody may change.
func remember[T any](tx *txn, key string, load func() (T, error)) (T, error) {
	if tx.memo == nil {
		return load()
	}
	if value, ok := tx.memo.entries.Load(key); ok {
		return value.(T), nil
	}
	value, err := load()
	if err == nil {
		tx.memo.store(key, value)
	}
	return value, err
}
