package session

import (
	"cmp"
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/table/seam"
)

func (s *Session) Append(ctx context.Context, table string, rows array.RecordReader, opts *delta.WriteOptions) (*delta.WriteResult, error) {
	t, err := s.resolveFor(ctx, table, "", "APPEND")
	if err != nil {
		return nil, err
	}
	if t.files != nil {
		return s.insert(ctx, t, s.checkedRows(t, rows), opts)
	}
	handle, err := s.handle(ctx, t, "an append")
	if err != nil {
		return nil, err
	}
	return handle.Append(ctx, rows, opts)
}

func AppendRows[T any](ctx context.Context, s *Session, table string, rows iter.Seq2[T, error], opts *delta.WriteOptions) (*delta.WriteResult, error) {
	t, err := s.resolveFor(ctx, table, "", "APPEND")
	if err != nil {
		return nil, err
	}
	if t.files == nil {
		handle, err := s.handle(ctx, t, "an append")
		if err != nil {
			return nil, err
		}
		return delta.AppendRows(ctx, handle, rows, opts)
	}
	batches, err := delta.EncodeRows(seam.OnFirst(rows, t.checkFirst()), t.files.Schema)
	if err != nil {
		return nil, err
	}
	defer batches.Release()
	return s.insert(ctx, t, batches, opts)
}

func (s *Session) insert(ctx context.Context, t *target, rows array.RecordReader, opts *delta.WriteOptions) (*delta.WriteResult, error) {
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
	t, err := s.beforeInsert(ctx, t, seam.Origins{Rows: rows})
	if err != nil {
		return nil, err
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

func (s *Session) SetColumnComment(ctx context.Context, table, column, comment string) (*delta.AlterResult, error) {
	return Write(ctx, s, table, "ALTER", func(t *delta.Table) (*delta.AlterResult, error) { return t.SetColumnComment(ctx, column, comment) })
}

func (s *Session) Convert(ctx context.Context, path string, opts *delta.ConvertOptions) (*delta.ConvertResult, error) {
	scope, err := s.Path(path, nil)
	if err != nil {
		return nil, err
	}
	convert := *cmp.Or(opts, &delta.ConvertOptions{})
	convert.Options = s.lake.tables
	return delta.Convert(ctx, scope, &convert)
}
