package session

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

func (s *Session) Scan(ctx context.Context, table string, opts *ScanOptions) (array.RecordReader, error) {
	v, err := s.openVersion(ctx, table, opts)
	if err != nil {
		return nil, err
	}
	return v.scanAndRecord(ctx, opts)
}

func ScanRows[T any](ctx context.Context, s *Session, table string, opts *ScanOptions) iter.Seq2[T, error] {
	opts = scan.Copy(opts)
	return func(yield func(T, error) bool) {
		v, rows, err := scanFields[T](ctx, s, table, opts)
		if err != nil {
			yield(*new(T), err)
			return
		}
		defer rows.Release()
		decoder, err := structs.NewDecoder[T](rows.Schema())
		if err != nil {
			yield(*new(T), err)
			return
		}
		seam.DecodeScan(ctx, decoder, rows, opts.ReadAhead, v.noteFirst(rows))(yield)
	}
}

func scanFields[T any](ctx context.Context, s *Session, table string, opts *ScanOptions) (*version, array.RecordReader, error) {
	v, err := s.openVersion(ctx, table, opts)
	if err != nil {
		return nil, nil, err
	}
	if opts, err = scan.ForStruct[T](opts, v.columns); err != nil {
		return nil, nil, v.scanFailed(err)
	}
	rows, err := v.scanAndRecord(ctx, opts)
	return v, rows, err
}

// scanAndRecord records the principal as a consumer of the columns that it asked for.
func (v *version) scanAndRecord(ctx context.Context, opts *ScanOptions) (array.RecordReader, error) {
	rows, err := v.scan(ctx, opts)
	if err != nil {
		return nil, err
	}
	e := &lineage.Event{Sources: []*lineage.Dataset{v.dataset()}}
	for _, name := range types.ColumnNames(rows.Schema()) {
		e.Columns = append(e.Columns, lineage.Derivation{Source: e.Sources[0], From: name})
	}
	v.lake.record(ctx, v.scope.Principal(), v.run, e)
	return rows, nil
}

func (s *Session) Columns(ctx context.Context, table string) (*arrow.Schema, error) {
	v, err := s.openVersion(ctx, table, &ScanOptions{})
	if err != nil {
		return nil, err
	}
	return v.columns, nil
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
	case t.files != nil:
		return nil, t.needsDelta("time travel")
	}
	return t.openAt(ctx, func(table *delta.Table, ctx context.Context) (*delta.Snapshot, error) {
		return delta.Internal(table).At(ctx, opts, nil)
	})
}

func (s *Session) History(ctx context.Context, table string) iter.Seq2[delta.Commit, error] {
	return func(yield func(delta.Commit, error) bool) {
		if handle, err := s.open(ctx, table, "a history"); err != nil {
			yield(delta.Commit{}, err)
		} else {
			handle.History(ctx)(yield)
		}
	}
}

func (s *Session) Changes(ctx context.Context, table string, from, to int64, opts *ScanOptions) (*delta.Scan, error) {
	handle, err := s.open(ctx, table, "the change feed")
	if err != nil {
		return nil, err
	}
	return handle.Changes(ctx, from, to, opts)
}
