package levee

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
)

// A TableSpec is what [Session.DefineTable] and [Session.ReplaceTable] make.
type TableSpec = session.TableSpec

// DefineTable is [catalog.Client.CreateTable] with first rows, and for a path
// too. If the rows fail there is no table. The outcome
// is Committed unless IfNotExists left a table as it was.
//
// The name appears only once the rows are whole. After a crash, the same call by the
// same principal takes the place of what the first one left at its Location.
func (s *Session) DefineTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	return s.impl().DefineTable(ctx, table, spec)
}

// ReplaceTable is [delta.Table.Replace], or [Session.DefineTable] if there is no
// table. It takes MANAGE and MODIFY on the table, and CREATE TABLE, also by the path
// of one that has a name. Rows that a scan of it has masked or filtered are refused.
//
// The table keeps its id, location, history, owner, grants, row filter and masks.
// The spec may add policies, which bind before the new version exists. It may not
// change one, nor leave out a column that one uses: that would show hidden rows,
// in the earlier versions if nowhere else.
//
// If another call creates or redefines the table meanwhile, this one starts again and
// replaces that. It fails with [delta.ErrConflict] instead if it has a ReadVersion, or
// had read more than 64 MiB of Rows, which are too many to keep for another try.
func (s *Session) ReplaceTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	return s.impl().ReplaceTable(ctx, table, spec)
}

// Convert is [delta.Convert] for the folder at a path or URL. The Lake's logger
// and hooks take the place of opts.Options.
func (s *Session) Convert(ctx context.Context, path string, opts *delta.ConvertOptions) (*delta.ConvertResult, error) {
	return s.impl().Convert(ctx, path, opts)
}

// AddColumns is [delta.Table.AddColumns]. A protected table takes top-level
// columns only, as its policies were checked against the types of the others.
func (s *Session) AddColumns(ctx context.Context, table string, columns *arrow.Schema, opts *delta.AddColumnsOptions) (*delta.AlterResult, error) {
	return session.Write(ctx, s.impl(), table, "ALTER", func(t *delta.Table) (*delta.AlterResult, error) { return t.AddColumns(ctx, columns, opts) })
}

// SetColumnComment is [delta.Table.SetColumnComment], for a protected table too.
// For a view or another format, use [catalog.Client.CommentOnColumn].
func (s *Session) SetColumnComment(ctx context.Context, table, column, comment string) (*delta.AlterResult, error) {
	return s.impl().SetColumnComment(ctx, table, column, comment)
}

// SetProperties is [delta.Table.SetProperties], for a protected table too.
func (s *Session) SetProperties(ctx context.Context, table string, properties map[string]string) (*delta.AlterResult, error) {
	return session.Write(ctx, s.impl(), table, "ALTER", func(t *delta.Table) (*delta.AlterResult, error) { return t.SetProperties(ctx, properties) })
}

// UnsetProperties is [delta.Table.UnsetProperties], for a protected table too.
func (s *Session) UnsetProperties(ctx context.Context, table string, keys []string) (*delta.AlterResult, error) {
	return session.Write(ctx, s.impl(), table, "ALTER", func(t *delta.Table) (*delta.AlterResult, error) { return t.UnsetProperties(ctx, keys) })
}

// Optimize is [delta.Table.Optimize]. A protected table takes neither Where nor
// ZOrderBy, which would tell of hidden values, and its result has no counts. It is
// refused if a partition or clustering column has a mask, and takes MANAGE on a
// partitioned table with a row filter.
func (s *Session) Optimize(ctx context.Context, table string, opts *delta.OptimizeOptions) (*delta.OptimizeResult, error) {
	return session.Write(ctx, s.impl(), table, "OPTIMIZE", func(t *delta.Table) (*delta.OptimizeResult, error) { return t.Optimize(ctx, opts) })
}

// Vacuum is [delta.Table.Vacuum]. The names of a protected table's files may hold
// hidden values, so its result lists none, and it has no dry run.
func (s *Session) Vacuum(ctx context.Context, table string, opts *delta.VacuumOptions) (*delta.VacuumResult, error) {
	return session.Write(ctx, s.impl(), table, "VACUUM", func(t *delta.Table) (*delta.VacuumResult, error) { return t.Vacuum(ctx, opts) })
}
