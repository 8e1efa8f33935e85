package session

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta"
)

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
