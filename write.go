package levee

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

// A Source is the files that [Session.CopyInto] loads.
type Source = session.Source

// CopyInto is [copyinto.Load]: it loads the files that the table has not loaded
// yet. It takes READ FILES on the source and MODIFY on the table, which may be
// protected, and WRITE FILES on a badRecordsPath. The Lake's logger and hooks take
// the place of opts.Table. A load that commits records lineage from the source's path.
//
// The table in from.Quarantine takes MODIFY too, or CREATE TABLE if it is missing.
//
// A missing table is created as a managed one, which takes CREATE TABLE. Its name
// appears only once it is loaded. If several callers race to create it, the
// others load into the winner's.
func (s *Session) CopyInto(ctx context.Context, table string, from Source, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
	return s.impl().CopyInto(ctx, table, from, opts)
}

// Watch is [copyinto.Watch], whose loads are those of [Session.CopyInto]. Each is authorized
// afresh and is in the audit log. Between them, the source is listed under one grant until that expires.
func (s *Session) Watch(ctx context.Context, table string, from Source, opts *copyinto.WatchOptions) error {
	return s.impl().Watch(ctx, table, from, opts)
}

// Append is [delta.Table.Append], for a protected table too unless it would
// change a column's type. A folder of CSV or Parquet gets a new file, and the
// result's Version is -1. A table over one file is read-only. Rows that a scan of
// the same table has masked are refused.
func (s *Session) Append(ctx context.Context, table string, rows array.RecordReader, opts *delta.WriteOptions) (*delta.WriteResult, error) {
	return s.impl().Append(ctx, table, rows, opts)
}

// AppendRows is [Session.Append] from structs, by the rules of [delta.SchemaOf].
// [delta.RowsOf] yields those of a slice.
func AppendRows[T any](ctx context.Context, s *Session, table string, rows iter.Seq2[T, error], opts *delta.WriteOptions) (*delta.WriteResult, error) {
	return session.AppendRows(ctx, s.impl(), table, rows, opts)
}

// Overwrite is [delta.Table.Overwrite]. Like Delete, Update, Merge and Truncate it
// needs Delta. On a protected table all five act on the rows that the principal sees,
// and their expressions see masked values. Hidden rows, and columns that are not set, keep
// their stored values. Storing what a mask shows is refused, as is an update that could test what it hides.
func (s *Session) Overwrite(ctx context.Context, table string, rows array.RecordReader, opts *delta.OverwriteOptions) (*delta.OverwriteResult, error) {
	return session.Write(ctx, s.impl(), table, "OVERWRITE", func(t *delta.Table) (*delta.OverwriteResult, error) { return t.Overwrite(ctx, rows, opts) })
}

// Delete is [delta.Table.Delete]. It removes rows; Drop removes a table.
func (s *Session) Delete(ctx context.Context, table, where string, args ...any) (*delta.DeleteResult, error) {
	return session.Write(ctx, s.impl(), table, "DELETE", func(t *delta.Table) (*delta.DeleteResult, error) { return t.Delete(ctx, where, args...) })
}

// Erase is [delta.Table.Erase]. It takes MANAGE as well as MODIFY, and tests the stored values of
// all rows, whatever the table's policies. The receipt says what lineage knows, and is in the audit log.
func (s *Session) Erase(ctx context.Context, table, where string, args ...any) (*delta.EraseResult, error) {
	return session.Write(ctx, s.impl(), table, "ERASE", func(t *delta.Table) (*delta.EraseResult, error) { return t.Erase(ctx, where, args...) })
}

// Update is [delta.Table.Update].
func (s *Session) Update(ctx context.Context, table string, set []delta.Assignment, where string, args ...any) (*delta.UpdateResult, error) {
	return session.Write(ctx, s.impl(), table, "UPDATE", func(t *delta.Table) (*delta.UpdateResult, error) { return t.Update(ctx, set, where, args...) })
}

// Merge is [delta.Table.Merge].
func (s *Session) Merge(ctx context.Context, table string, source array.RecordReader, on string, clauses []delta.MergeClause, opts *delta.MergeOptions) (*delta.MergeResult, error) {
	return session.Write(ctx, s.impl(), table, "MERGE", func(t *delta.Table) (*delta.MergeResult, error) { return t.Merge(ctx, source, on, clauses, opts) })
}

// Truncate is [delta.Table.Truncate].
func (s *Session) Truncate(ctx context.Context, table string) (*delta.DeleteResult, error) {
	return session.Write(ctx, s.impl(), table, "TRUNCATE", func(t *delta.Table) (*delta.DeleteResult, error) { return t.Truncate(ctx) })
}
