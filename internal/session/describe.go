package session

import (
	"context"
	"iter"

	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// Objects is [metastore.Client.List] over all its pages.
func (s *Session) Objects(ctx context.Context, kind metastore.Kind, parent string) iter.Seq2[*metastore.Object, error] {
	return metastore.All(ctx, func(ctx context.Context, opts *metastore.PageOptions) (*metastore.Page[*metastore.Object], error) {
		return s.List(ctx, kind, parent, opts)
	})
}

// A Description is what lists and DESCRIBE show of the columns of a table or a view.
type Description struct {
	// Columns have their lengths in their types, as in varchar(10).
	Columns     types.Fields
	PartitionBy []string
	Properties  map[string]string
}

// DescriptionOf takes a table's schema with its columns' rules.
func DescriptionOf(table metastore.TableSchema) (*Description, error) {
	fields, err := types.FromDeclared(table.Schema)
	return &Description{syntax.Sized(fields), table.PartitionBy, table.Properties}, err
}

// Describe reads the log of a Delta table. A view has the columns that it was defined with.
func (s *Session) Describe(ctx context.Context, o *metastore.Object) (*Description, error) {
	if o.View != nil {
		fields, err := metastore.FieldsOf(o.View.Columns)
		return &Description{Columns: fields}, err
	}
	table, err := s.TableSchema(ctx, o.Name)
	if err != nil {
		return nil, err
	}
	return DescriptionOf(*table)
}
