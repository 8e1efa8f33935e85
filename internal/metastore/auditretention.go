package metastore

import (
	"context"
	"time"

	"github.com/levee/levee/internal/metastore/db"
)

const (
	// trimBatch bounds how long other writers wait for a trim, and so does the call that sets it off.
	trimBatch    = 2000
	trimInterval = time.Hour
)

// SetAuditRetention has the audit log forget its events after a period, the earlier ones
// too. Zero, as at first, keeps them for ever. It is for the metastore's owner.
func (c *Client) SetAuditRetention(ctx context.Context, period time.Duration) error {
	err := c.change(ctx, "SET AUDIT RETENTION", TheMetastore(), func(tx *txn) error {
		tx.event.Detail = period.String()
		if err := tx.requireAdmin("set the audit log's retention"); err != nil {
			return err
		} else if period != 0 && period < time.Millisecond {
			return Invalidf("the audit log cannot have a retention of %s", period)
		}
		top, err := tx.top()
		if err != nil {
			return err
		}
		top.AuditMillis = period.Milliseconds()
		return tx.update(top)
	})
	for more := true; more && err == nil; {
		more, err = c.m.trimAudit(ctx)
	}
	return err
}

// auditHorizon is the time, in microseconds, before which events have expired.
func (tx *txn) auditHorizon() (int64, error) {
	top, err := tx.top()
	if err != nil || top.AuditMillis == 0 {
		return 0, err
	}
	return time.Now().UnixMicro() - top.AuditMillis*1000, nil
}

// trimAudit deletes the expired ones among the oldest events, and reports whether more may follow.
func (m *Metastore) trimAudit(ctx context.Context) (more bool, err error) {
	err = m.db.Note(ctx, m.unaudited(func(tx *txn) error {
		horizon, err := tx.auditHorizon()
		if horizon <= 0 {
			return err
		}
		deleted, err := db.All(tx.Tx, func(id *int64) []any { return []any{id} },
			`DELETE FROM levee_audit WHERE id IN (SELECT id FROM levee_audit ORDER BY id LIMIT $1) AND at < $2 RETURNING id`, trimBatch, horizon)
		more = len(deleted) > trimBatch/2 // ids are only roughly in the order of time
		return err
	}))
	return more && err == nil, err
}

// trimIfDue lets those who add to the log take from it, so that nothing runs in the
// background. A trim that fails waits for the next: no reader gets an expired event.
func (m *Metastore) trimIfDue(ctx context.Context) {
	due, now := m.trimAt.Load(), time.Now()
	if now.Unix() < due || !m.trimAt.CompareAndSwap(due, now.Add(trimInterval).Unix()) {
		return
	}
	if more, _ := m.trimAudit(ctx); more {
		m.trimAt.Store(0)
	}
}
