package session

import (
	"context"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/storage"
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

// A TableDetail is a table's definition, which says nothing of its rows.
type TableDetail struct {
	// Name is the full name, or the path.
	Name     string
	Location storage.Location
	Format   string
	// Protected is set if the table has a row filter or a mask, and Exempt if they
	// hide nothing from the caller. Neither is known of a path.
	Protected, Exempt bool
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
	d := &TableDetail{Name: t.name, Location: t.scope.Location(), Format: "delta", Protected: t.protected, Exempt: t.protected && t.rules == nil}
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
