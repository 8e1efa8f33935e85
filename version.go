package levee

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

func (t *target) openVersion(ctx context.Context, opts *ScanOptions) (_ *version, err error) {
	var snapshot *delta.Snapshot
	switch {
	case opts.Version != nil && opts.AsOf != nil:
		return nil, errors.New("levee: give a scan Version or AsOf, not both")
	case opts.Version != nil || opts.AsOf != nil:
		snapshot, err = t.travel(ctx, opts)
	case t.files != nil:
		return &version{target: t, columns: t.files.Schema}, nil
	default:
		snapshot, err = t.latest(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &version{t, snapshot.Schema(), snapshot}, nil
}

func (t *target) latest(ctx context.Context) (*delta.Snapshot, error) {
	table, err := t.openDelta(ctx, &t.lake.tables)
	if err != nil {
		return nil, err
	}
	snapshot, err := table.Snapshot(ctx)
	return snapshot, t.conceal(ctx, err)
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

// History is [delta.Table.History]. For a protected table it leaves out each
// commit's Parameters, Metrics and Metadata, which may quote or count hidden rows.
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

// Changes is [delta.Table.Changes]. It is refused for a protected table.
func (s *Session) Changes(ctx context.Context, table string, from, to int64, opts *delta.ScanOptions) (*delta.Scan, error) {
	raw, err := s.openRaw(ctx, table, credentials.Read, "the change feed")
	if err != nil {
		return nil, err
	}
	return raw.Changes(ctx, from, to, opts)
}
