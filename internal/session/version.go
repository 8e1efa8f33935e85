package session

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/scan"
	"github.com/levee/levee/internal/seam"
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
	opts = scan.Copy(opts)
	switch travels := opts.Version != nil || opts.AsOf != nil; {
	case opts.Version != nil && opts.AsOf != nil:
		return nil, errors.New("levee: give a scan Version or AsOf, not both")
	case !travels && t.files != nil:
		return &version{target: t, columns: t.files.Schema}, t.followColumns(ctx, nil, nil)
	case !travels:
		return t.openAt(ctx, (*delta.Table).Snapshot)
	case t.rules != nil:
		if err := (guard{target: *t}).judge(ctx, seam.Op{Name: "time travel", Does: seam.ReadsPast}); err != nil {
			return nil, err
		}
	case t.files != nil:
		return nil, t.needsDelta("time travel")
	}
	return t.openAt(ctx, func(table *delta.Table, ctx context.Context) (*delta.Snapshot, error) {
		return delta.Internal(table).At(ctx, opts, nil)
	})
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

func (s *Session) History(ctx context.Context, table string) iter.Seq2[delta.Commit, error] {
	return func(yield func(delta.Commit, error) bool) {
		if handle, err := s.open(ctx, table, credentials.Read, "a history"); err != nil {
			yield(delta.Commit{}, err)
		} else {
			handle.History(ctx)(yield)
		}
	}
}

func (s *Session) Changes(ctx context.Context, table string, from, to int64, opts *ScanOptions) (*delta.Scan, error) {
	handle, err := s.open(ctx, table, credentials.Read, "the change feed")
	if err != nil {
		return nil, err
	}
	return handle.Changes(ctx, from, to, opts)
}
