package session

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

// A version is the state of a table that a scan reads.
type version struct {
	*target
	columns  *arrow.Schema
	snapshot *delta.Snapshot // nil unless it is Delta
}

func (s *Session) openVersion(ctx context.Context, table string, opts *ScanOptions) (*version, error) {
	t, err := s.resolve(ctx, table, credentials.Read)
	if err != nil {
		return nil, err
	}
	return t.openVersion(ctx, opts)
}

func (t *target) openVersion(ctx context.Context, opts *ScanOptions) (*version, error) {
	switch {
	case opts.Version != nil && opts.AsOf != nil:
		return nil, errors.New("levee: give a scan Version or AsOf, not both")
	case opts.Version != nil || opts.AsOf != nil:
		snapshot, err := t.travel(ctx, opts)
		if err != nil {
			return nil, err
		}
		return &version{t, snapshot.Schema(), snapshot}, nil
	case t.files != nil:
		return &version{target: t, columns: t.files.Schema}, t.followColumns(ctx, nil, nil)
	}
	return t.openAt(ctx, (*delta.Table).Snapshot)
}

// openAt opens the version of a Delta table that pick gives.
func (t *target) openAt(ctx context.Context, pick func(*delta.Table, context.Context) (*delta.Snapshot, error)) (*version, error) {
	table, err := t.openDelta(ctx, &t.lake.tables)
	if err != nil {
		return nil, err
	}
	snapshot, err := pick(table, ctx)
	if err != nil {
		return nil, t.conceal(ctx, err)
	}
	return &version{t, snapshot.Schema(), snapshot}, t.followColumns(ctx, table, snapshot)
}

// followColumns has the rules name the columns as one version does.
func (t *target) followColumns(ctx context.Context, table *delta.Table, snapshot *delta.Snapshot) (err error) {
	if t.rules != nil {
		t.rules, err = t.follow(ctx, table, snapshot)
	}
	return t.conceal(ctx, err)
}

func (t *target) latest(ctx context.Context) (*delta.Snapshot, error) {
	v, err := t.openAt(ctx, (*delta.Table).Snapshot)
	if err != nil {
		return nil, err
	}
	return v.snapshot, nil
}

// bindNewColumns binds the policies to the columns of a commit that has just been made,
// before another engine can change them. If it fails, the next read does that.
func (t *target) bindNewColumns(ctx context.Context) {
	if t.rules != nil {
		_, _ = t.latest(ctx)
	}
}

func (t *target) travel(ctx context.Context, opts *ScanOptions) (*delta.Snapshot, error) {
	table, err := t.openRaw(ctx, credentials.Read, "time travel")
	if err != nil {
		return nil, err
	}
	if opts.Version != nil {
		return table.SnapshotAt(ctx, *opts.Version)
	}
	return table.SnapshotAsOf(ctx, *opts.AsOf)
}

func (s *Session) History(ctx context.Context, table string) iter.Seq2[delta.Commit, error] {
	return func(yield func(delta.Commit, error) bool) {
		if err := s.history(ctx, table, yield); err != nil {
			yield(delta.Commit{}, err)
		}
	}
}

func (s *Session) history(ctx context.Context, table string, yield func(delta.Commit, error) bool) error {
	t, err := s.resolve(ctx, table, credentials.Read)
	if err != nil {
		return err
	}
	if t.files != nil {
		return t.needsDelta("a history")
	}
	log, err := t.openDelta(ctx, &t.lake.tables)
	if err != nil {
		return err
	}
	for c, err := range log.History(ctx) {
		if t.rules != nil {
			c = delta.Commit{Version: c.Version, Timestamp: c.Timestamp, Operation: c.Operation, User: c.User, Engine: c.Engine}
		}
		if err != nil || !yield(c, nil) {
			return t.conceal(ctx, err)
		}
	}
	return nil
}

func (s *Session) Changes(ctx context.Context, table string, from, to int64, opts *delta.ScanOptions) (*delta.Scan, error) {
	raw, err := s.openRaw(ctx, table, credentials.Read, "the change feed")
	if err != nil {
		return nil, err
	}
	return raw.Changes(ctx, from, to, opts)
}
