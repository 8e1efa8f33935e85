package explorer

import (
	"slices"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/server/internal/api"
)

type column struct {
	catalog.Column
	NotNull   bool `json:"notNull,omitempty"`
	Partition bool `json:"partition,omitempty"`
}

func columns(c *api.Call) (any, error) {
	o, err := c.Session.Get(c.Context(), catalog.Table(c.Query("name")))
	if err != nil {
		return nil, err
	}
	d, err := c.Session.Describe(c.Context(), o)
	if err != nil {
		return nil, err
	}
	return page[column]{Items: each(d.Columns, func(f types.Field) column {
		comment, _ := f.Metadata.Text(types.CommentKey)
		return column{
			Column:  catalog.Column{Name: f.Name, Type: f.Type.String(), Comment: comment},
			NotNull: !f.Nullable, Partition: slices.Contains(d.PartitionBy, f.Name),
		}
	})}, nil
}

func commentOnColumn(c *api.Call) (any, error) {
	var change catalog.Column
	if err := c.Decode(&change); err != nil {
		return nil, err
	}
	o, err := c.Session.Get(c.Context(), catalog.Table(c.Query("name")))
	if err != nil {
		return nil, err
	} else if o.View != nil || o.Table.Format != "delta" {
		return nil, c.Session.CommentOnColumn(c.Context(), o.Name, change.Name, change.Comment)
	}
	_, err = c.Session.SetColumnComment(c.Context(), o.Name, syntax.QuoteName(change.Name), change.Comment)
	return nil, api.Shown(err)
}

// createTable makes an empty managed table.
func createTable(c *api.Call) (any, error) {
	var table struct {
		Name    string           `json:"name"`
		Comment string           `json:"comment"`
		Columns []catalog.Column `json:"columns"`
	}
	if err := c.Decode(&table); err != nil {
		return nil, err
	}
	fields, err := metastore.FieldsOf(table.Columns)
	if err != nil {
		return nil, err
	}
	_, err = c.Session.CreateTable(c.Context(), table.Name, catalog.TableDefinition{Schema: fields.Unsized().Declared(), Comment: table.Comment})
	return nil, api.Shown(err)
}
