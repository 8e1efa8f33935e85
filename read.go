package levee

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

// ScanOptions narrow a scan to some columns, some rows or an earlier version. Where
// may use current_user() and is_account_group_member('name').
type ScanOptions = delta.ScanOptions

// Scan streams the rows of a table of any format. Release the reader when done,
// and check its Err. Its batches stay valid, and need not be released.
//
// The row filter and the masks apply first, to everyone. So Where and Limit see
// only the rows and values that the principal may. An earlier version is under the present ones.
func (s *Session) Scan(ctx context.Context, table string, opts *ScanOptions) (array.RecordReader, error) {
	return s.impl().Scan(ctx, table, opts)
}

// ScanRows is [Session.Scan] into structs, by the rules of [delta.SchemaOf]. It
// reads only the columns that T has fields for, so opts must not list any.
//
// Each loop over the result is a scan of its own, which ends with the loop or
// with its first error. The rows are the caller's to keep.
func ScanRows[T any](ctx context.Context, s *Session, table string, opts *ScanOptions) iter.Seq2[T, error] {
	return session.ScanRows[T](ctx, s.impl(), table, opts)
}

// Columns gives a table's schema. It takes SELECT.
func (s *Session) Columns(ctx context.Context, table string) (*arrow.Schema, error) {
	return s.impl().Columns(ctx, table)
}

// A TableDetail is a table's definition, which says nothing of its rows.
type TableDetail = session.TableDetail

// Detail describes the latest version of a table, protected or not. It takes SELECT.
func (s *Session) Detail(ctx context.Context, table string) (*TableDetail, error) {
	return s.impl().Detail(ctx, table)
}

// History is [delta.Table.History]. For a protected table it leaves out each
// commit's Parameters, Metrics and Metadata, which may quote or count hidden rows.
func (s *Session) History(ctx context.Context, table string) iter.Seq2[delta.Commit, error] {
	return s.impl().History(ctx, table)
}

// Changes is [delta.Table.Changes]. On a protected table they are the changes of what the principal sees.
func (s *Session) Changes(ctx context.Context, table string, from, to int64, opts *delta.ScanOptions) (*delta.Scan, error) {
	return s.impl().Changes(ctx, table, from, to, opts)
}
