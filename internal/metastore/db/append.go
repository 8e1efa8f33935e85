package db

import (
	"context"
	"sync"
	"time"
)

const appendTimeout = time.Minute

// A backlog holds the Appends that wait for their turn.
type backlog struct {
	mu      sync.Mutex
	entries []*entry
}

type entry struct {
	statement string
	args      []any
	done      chan error // with room for the answer
}

func (b *backlog) add(e *entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries = append(b.entries, e)
}

func (b *backlog) take() (entries []*entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	entries, b.entries = b.entries, nil
	return entries
}

// Append runs one statement that adds to a log, and starts no generation. Whoever gets
// a turn commits all that are waiting, so one that ctx ended may still be stored.
func (d *DB) Append(ctx context.Context, statement string, args ...any) error {
	mine := &entry{statement, args, make(chan error, 1)}
	d.backlog.add(mine)
	for turn := d.appending; ; turn = nil { // after one turn, mine is taken
		select {
		case err := <-mine.done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case turn <- struct{}{}:
			entries := d.backlog.take()
			err := d.appendAll(ctx, entries)
			<-d.appending
			for _, e := range entries {
				e.done <- err
			}
		}
	}
}

// appendAll outlasts ctx, which is that of only one of the entries.
func (d *DB) appendAll(ctx context.Context, entries []*entry) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendTimeout)
	defer cancel()
	switch len(entries) {
	case 0:
		return nil
	case 1:
		_, err := d.relaxed.ExecContext(ctx, entries[0].statement, entries[0].args...)
		return err
	}
	return d.transact(ctx, d.relaxed, nil, func(tx *Tx) error {
		for _, e := range entries {
			if err := tx.Often(e.statement, e.args...); err != nil {
				return err
			}
		}
		return nil
	})
}
