package tables

import (
	"context"
	"errors"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

const cloneColumns = "source_table_size source_num_of_files num_removed_files num_copied_files removed_files_size copied_files_size"

func (c create) clone(ctx context.Context, s *state, table string) (*stmt.Result, error) {
	spec := session.CloneSpec{
		Shallow: c.Shallow, Properties: ast.OptionMap(c.Properties), Replace: c.Replace, IfNotExists: c.IfNotExists, Location: c.Location, Credential: c.Credential,
	}
	if c.Comment != nil {
		spec.Comment = *c.Comment
	}
	source, err := s.TableName(c.Clone)
	if err == nil {
		spec.Version, spec.AsOf, err = s.Travel(c.Clone)
	}
	if err != nil {
		return nil, err
	}
	if _, err := openDelta(ctx, s, c.Clone, "CLONE"); err != nil {
		return nil, err
	}
	done, err := s.Session.CloneTable(ctx, table, source, spec)
	if errors.Is(err, catalog.ErrExists) {
		return nil, stmt.At(c.Table.Start, err)
	} else if err != nil || !done.Committed {
		return nil, err
	}
	return counts(cloneColumns, done.SourceBytes, done.SourceFiles, done.FilesRemoved, done.FilesCopied, done.BytesRemoved, done.BytesCopied), nil
}
