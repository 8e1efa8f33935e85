package session

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
)

func (s *Session) Append(ctx context.Context, table string, rows array.RecordReader, opts *delta.WriteOptions) (*delta.WriteResult, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if err != nil {
		return nil, err
	}
	if rows = s.checkedRows(t, rows); t.files != nil {
		return t.insert(ctx, rows, opts)
	}
	return t.appendWith(ctx, func(table *delta.Table) (*delta.WriteResult, error) { return table.Append(ctx, rows, opts) })
}

func AppendRows[T any](ctx context.Context, s *Session, table string, rows iter.Seq2[T, error], opts *delta.WriteOptions) (*delta.WriteResult, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if err != nil {
		return nil, err
	}
	if rows = checkedStructs(s, t, rows); t.files == nil {
		return t.appendWith(ctx, func(table *delta.Table) (*delta.WriteResult, error) { return delta.AppendRows(ctx, table, rows, opts) })
	}
	batches, err := delta.EncodeRows(rows, t.files.Schema)
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	return t.insert(ctx, batches, opts)
}

func (t *target) appendWith(ctx context.Context, add func(*delta.Table) (*delta.WriteResult, error)) (*delta.WriteResult, error) {
	opts, err := t.appendOptions(ctx)
	if err != nil {
		return nil, err
	}
	table, err := t.openDelta(ctx, opts)
	if err != nil {
		return nil, err
	}
	result, err := add(table)
	return result, t.concealDamage(ctx, err)
}

func (t *target) insert(ctx context.Context, rows array.RecordReader, opts *delta.WriteOptions) (*delta.WriteResult, error) {
	if opts != nil && opts.MergeSchema {
		return nil, t.needsDelta("MergeSchema")
	}
	written := t.dataset(t.files.Schema, nil)
	if err := t.run.checkColumns(written); err != nil {
		return nil, err
	}
	if _, err := t.scope.Begin(ctx, credentials.Write); err != nil {
		return nil, err // before any file is read, so there is nothing to conceal
	}
	folder, err := t.openFiles()
	if err != nil {
		return nil, err
	}
	added, err := folder.Insert(ctx, t.files.Schema, rows)
	if err != nil && rows.Err() == nil {
		err = t.conceal(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	if added.Files > 0 {
		t.lake.recordJobWrite(ctx, t.scope.Principal(), t.run, written)
	}
	return &delta.WriteResult{Outcome: delta.Outcome{Version: -1, Committed: added.Files > 0}, Rows: added.Rows, Files: added.Files, Bytes: added.Bytes}, nil
}

// openRawFor is openRaw for a write of rows, which it gives back checked.
func (s *Session) openRawFor(ctx context.Context, table string, rows array.RecordReader, feature string) (*delta.Table, array.RecordReader, error) {
	t, err := s.resolve(ctx, table, credentials.Write)
	if err != nil {
		return nil, nil, err
	}
	raw, err := t.openRaw(ctx, credentials.Write, feature)
	return raw, s.checkedRows(t, rows), err
}

func (s *Session) Overwrite(ctx context.Context, table string, rows array.RecordReader, opts *delta.OverwriteOptions) (*delta.OverwriteResult, error) {
	raw, rows, err := s.openRawFor(ctx, table, rows, "an overwrite")
	if err != nil {
		return nil, err
	}
	return raw.Overwrite(ctx, rows, opts)
}

func (s *Session) Delete(ctx context.Context, table, where string, args ...any) (*delta.DeleteResult, error) {
	raw, err := s.openRaw(ctx, table, credentials.Write, "DELETE")
	if err != nil {
		return nil, err
	}
	return raw.Delete(ctx, where, args...)
}

func (s *Session) Update(ctx context.Context, table string, set []delta.Assignment, where string, args ...any) (*delta.UpdateResult, error) {
	raw, err := s.openRaw(ctx, table, credentials.Write, "UPDATE")
	if err != nil {
		return nil, err
	}
	return raw.Update(ctx, set, where, args...)
}

func (s *Session) Merge(ctx context.Context, table string, source array.RecordReader, on string, clauses []delta.MergeClause, opts *delta.MergeOptions) (*delta.MergeResult, error) {
	raw, source, err := s.openRawFor(ctx, table, source, "MERGE")
	if err != nil {
		return nil, err
	}
	return raw.Merge(ctx, source, on, clauses, opts)
}

func (s *Session) Truncate(ctx context.Context, table string) (*delta.DeleteResult, error) {
	raw, err := s.openRaw(ctx, table, credentials.Write, "TRUNCATE")
	if err != nil {
		return nil, err
	}
	return raw.Truncate(ctx)
}
