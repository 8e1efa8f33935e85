package session

import (
	"cmp"
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage"
)

// A TableDetail is a table's definition, which says nothing of its rows.
type TableDetail struct {
	// Name is the full name, or the path.
	Name     string
	Location storage.Location
	Format   string
	// Protected is set if the table has a row filter or a mask.
	Protected bool
	// Schema has the columns' rules, as [delta.Snapshot.Schema] has.
	Schema *arrow.Schema

	// The rest is from the log, and zero for another format than Delta.
	Version                int64
	ID, Comment            string
	CreatedAt              time.Time
	PartitionBy, ClusterBy []string
	Properties             map[string]string
	Protocol               delta.Protocol
}

func (s *Session) Detail(ctx context.Context, table string) (*TableDetail, error) {
	t, err := s.resolve(ctx, table, credentials.Read)
	if err != nil {
		return nil, err
	}
	d := &TableDetail{Name: t.name, Location: t.scope.Location(), Format: "delta", Protected: t.rules != nil}
	if t.files != nil {
		d.Format, d.Schema = t.files.Format, t.files.Schema
		return d, nil
	}
	log, err := t.latest(ctx)
	if err != nil {
		return nil, err
	}
	d.Schema, d.Version, d.ID, d.Comment, d.CreatedAt = log.Schema(), log.Version(), log.ID(), log.Comment(), log.CreatedAt()
	d.PartitionBy, d.ClusterBy, d.Properties, d.Protocol = log.PartitionColumns(), log.ClusteringColumns(), log.Properties(), log.Protocol()
	return d, nil
}

func (s *Session) AddColumns(ctx context.Context, table string, columns *arrow.Schema, opts *delta.AddColumnsOptions) (*delta.AlterResult, error) {
	return Write(ctx, s, table, "adding a column", func(t *delta.Table) (*delta.AlterResult, error) { return t.AddColumns(ctx, columns, opts) })
}

func (s *Session) SetColumnComment(ctx context.Context, table, column, comment string) (*delta.AlterResult, error) {
	return Write(ctx, s, table, "changing a column", func(t *delta.Table) (*delta.AlterResult, error) { return t.SetColumnComment(ctx, column, comment) })
}

func (s *Session) SetProperties(ctx context.Context, table string, properties map[string]string) (*delta.AlterResult, error) {
	return Write(ctx, s, table, "a property", func(t *delta.Table) (*delta.AlterResult, error) { return t.SetProperties(ctx, properties) })
}

func (s *Session) UnsetProperties(ctx context.Context, table string, keys []string) (*delta.AlterResult, error) {
	return Write(ctx, s, table, "a property", func(t *delta.Table) (*delta.AlterResult, error) { return t.UnsetProperties(ctx, keys) })
}

func (s *Session) Optimize(ctx context.Context, table string, opts *delta.OptimizeOptions) (*delta.OptimizeResult, error) {
	return Write(ctx, s, table, "OPTIMIZE", func(t *delta.Table) (*delta.OptimizeResult, error) { return t.Optimize(ctx, opts) })
}

func (s *Session) Vacuum(ctx context.Context, table string, opts *delta.VacuumOptions) (*delta.VacuumResult, error) {
	return Write(ctx, s, table, "VACUUM", func(t *delta.Table) (*delta.VacuumResult, error) { return t.Vacuum(ctx, opts) })
}

func (s *Session) Convert(ctx context.Context, path string, opts *delta.ConvertOptions) (*delta.ConvertResult, error) {
	scope, err := s.client.Path(path, nil)
	if err != nil {
		return nil, err
	}
	convert := *cmp.Or(opts, &delta.ConvertOptions{})
	convert.Options = s.lake.tables
	return delta.Convert(ctx, scope, &convert)
}
