package metastore

import (
	"sync"
	"sync/atomic"

	"github.com/levee/levee/internal/metastore/db"
)

// A view is one principal's look at the metastore, for one transaction.
type view struct {
	m    *Metastore
	tx   *db.Tx
	memo *memo // nil while changing
	// me is whose privileges count. It is the reader, but inside a SQL view its owner.
	me, reader *identity
	tokenID    string // as in a Client
	// inRemoteView is set inside a SQL view that a remote caller defined, at any depth.
	inRemoteView bool
	event        AuditEvent
	// earlier are the events of a change's steps before the last.
	earlier []AuditEvent
	// err is the first failure to read during a check. Such a check says no, and
	// run reports the failure in place of the refusal.
	err error
}

func (v *view) run(tx *db.Tx, do func(*view) error) (err error) {
	if v.tx = tx; v.me == nil {
		if err := v.checkToken(); err != nil {
			return err
		}
		if v.me, err = v.identify(v.event.Principal); err != nil {
			return err
		}
		if v.me == nil || v.me.kind == Group {
			return &DeniedError{Principal: v.event.Principal, Reason: "there is no such user or service principal"}
		}
		v.event.Principal, v.reader = v.me.name, v.me
	}
	if err = do(v); v.err != nil {
		return v.err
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

// remember returns what load gives, which nobody may change.
func remember[T any](v *view, key string, load func() (T, error)) (T, error) {
	if v.memo == nil {
		return load()
	}
	if value, ok := v.memo.entries.Load(key); ok {
		return value.(T), nil
	}
	value, err := load()
	if err == nil {
		v.memo.entries.Store(key, value)
		v.memo.size.Add(1)
	}
	return value, err
}
