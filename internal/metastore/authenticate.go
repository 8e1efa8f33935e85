package metastore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/levee/levee/internal/metastore/db"
)

// Authenticate returns a remote Client for the bearer of a token, or fails with
// [ErrUnauthenticated]. So does every call of that Client once the token has expired
// or been revoked.
//
// A remote Client, even an admin's, borrows the process's files, variables and cloud
// identity only through the storage root and the credentials that an embedded Client,
// one from [Metastore.As], has registered. docs/governance.md has the rules.
func (m *Metastore) Authenticate(ctx context.Context, token string) (*Client, error) {
	var client *Client
	err := ErrUnauthenticated
	if strings.HasPrefix(token, secretPrefix) && len(token) == len(secretPrefix)+2*secretBytes {
		err = m.recall(ctx, question{}, func(sql *db.Tx, known *memo) error {
			tx := &txn{Tx: sql, m: m, memo: known}
			t, err := tx.liveToken("hash", hashOf(token))
			if err != nil {
				return err
			} else if t == nil {
				return ErrUnauthenticated
			}
			client = &Client{m: m, principal: tx.nameOf(t.principalID), tokenID: t.id}
			return tx.err
		})
	}
	if errors.Is(err, ErrUnauthenticated) {
		m.logFailedLogin(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("catalog: %w", err)
	}
	return client, nil
}

// liveToken returns nil for a token that is unknown or has expired.
func (tx *txn) liveToken(column, value string) (*tokenRow, error) {
	t, err := remember(tx, "token "+column+" "+value, func() (*tokenRow, error) {
		t := &tokenRow{}
		found, err := tx.One(selectTokens+column+` = $1`, []any{value}, t.fields()...)
		if err == nil && !found {
			err = ErrNotFound // an error is not remembered, so guesses cannot fill the memo
		}
		return t, err
	})
	if errors.Is(err, ErrNotFound) || err == nil && t.expires <= time.Now().UnixMilli() {
		return nil, nil
	}
	return orNil(t, err)
}

// checkToken precedes every decision. A token goes with its principal, so it also
// keeps a Client from acting for a later principal of the same name.
func (tx *txn) checkToken() error {
	if !tx.isRemote() {
		return nil
	}
	t, err := tx.liveToken("id", tx.tokenID)
	if err == nil && t == nil {
		return ErrUnauthenticated
	}
	return err
}

// logFailedLogin audits a failed authentication, if the quota has room.
func (m *Metastore) logFailedLogin(ctx context.Context) {
	now := time.Now()
	failures := m.failedLogins.take(now)
	if failures == 0 {
		return
	}
	event := AuditEvent{Time: now.UTC(), Action: "AUTHENTICATE", Object: TheMetastore()}
	if failures > 1 {
		event.Detail = fmt.Sprintf("%d failures since the last that was logged", failures)
	}
	_ = m.log(ctx, event.endedBy(ErrUnauthenticated)) // the caller is refused either way
}

// A quota admits a burst of events, and after it one for each interval.
type quota struct {
	mu      sync.Mutex
	spent   time.Time // until when the events so far have used it up
	pending int64
}

const (
	quotaBurst    = 10
	quotaInterval = 10 * time.Minute
)

// take counts an event. It returns 0 if there is no room, and otherwise how many
// events this one stands for.
func (q *quota) take(now time.Time) (events int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.pending++; q.spent.Before(now) {
		q.spent = now
	}
	if q.spent.Sub(now) > (quotaBurst-1)*quotaInterval {
		return 0
	}
	events, q.pending, q.spent = q.pending, 0, q.spent.Add(quotaInterval)
	return events
}
