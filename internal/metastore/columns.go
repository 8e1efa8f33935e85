package metastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/errkind"
	"github.com/levee/levee/internal/types"
)

// A TableSchema is the columns and the settings of a table, which say nothing of its rows.
type TableSchema struct {
	// Schema has the columns' rules, as [delta.Snapshot.Schema] has.
	Schema *arrow.Schema
	// PartitionBy and Properties are from a Delta log. Properties takes SELECT, and
	// is nil without it.
	PartitionBy []string
	Properties  map[string]string
}

// TableSchema gives the columns of a table that the caller may see, even one that it may
// not read. A view's are in its [ViewDefinition].
func (c *Client) TableSchema(ctx context.Context, table string) (*TableSchema, error) {
	var readable, protected bool
	o, err := c.readObject(ctx, "DESCRIBE", Table(table), func(tx *txn) (*node, error) {
		tx.event.Detail = "its columns"
		n, err := tx.find(Table(table))
		if err != nil {
			return nil, err
		} else if n.kind != KindTable {
			return nil, Invalidf("%s is not a table", n.securable())
		}
		readable, protected = tx.may(Select, n), n.isProtected()
		return n, nil
	})
	if err != nil {
		return nil, err
	} else if o.Table.Format != formatDelta {
		return &TableSchema{Schema: o.Table.Schema}, nil
	}
	snapshot, err := c.readLog(ctx, o)
	if err != nil && (protected || !readable) {
		return nil, fmt.Errorf("catalog: the log of %s cannot be read: %w", o.Securable, kindOf(err))
	} else if err != nil {
		return nil, err
	}
	schema := &TableSchema{Schema: snapshot.Schema(), PartitionBy: snapshot.PartitionColumns()}
	if readable {
		schema.Properties = snapshot.Properties()
	}
	return schema, nil
}

// readLog serves a caller who may not have SELECT, so the snapshot must not reach it.
func (c *Client) readLog(ctx context.Context, o *Object) (*delta.Snapshot, error) {
	table, err := delta.Open(ctx, c.definitionScope(o), nil)
	if err != nil {
		return nil, err
	}
	return table.Snapshot(ctx)
}

// definitionScope reaches the files of a table that the caller may see, whatever its policies.
func (c *Client) definitionScope(o *Object) *credentials.Scope {
	scope := c.scope(o.Location, func(tx *txn, req credentials.Request) (permit, error) {
		tx.event.Action, tx.event.ObjectID = "READ LOG", o.ID
		n, err := tx.find(o.Securable)
		if err != nil {
			return permit{}, err
		} else if n.id != o.ID || req.Action != credentials.Read {
			return permit{}, tx.refuse("%s has been dropped or renamed", o.Securable)
		}
		return tx.permitTable(n, req)
	})
	return scope.ForTable(o.Name)
}

// kindOf keeps nothing of an error that could quote a file's name or statistics.
func kindOf(err error) error {
	return cmp.Or(errkind.Of(err, delta.ErrNoTable, delta.ErrCorrupt), errors.New("the details are withheld"))
}

// CommentOnColumn describes a column that the metastore keeps: that of a view, or
// of a table that is not Delta. It takes what SetComment does.
func (c *Client) CommentOnColumn(ctx context.Context, table, column, comment string) error {
	return c.change(ctx, "COMMENT", Table(table), func(tx *txn) error {
		tx.event.Detail = column
		n, err := tx.findToComment(Table(table))
		if err != nil {
			return err
		}
		missing := notFound(fmt.Sprintf("the column %q of %s", column, n.securable()))
		switch {
		case n.View != nil:
			i := slices.IndexFunc(n.View.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
			if i < 0 {
				return missing
			}
			n.View.Columns[i].Comment = comment
		case n.Table.Format == formatDelta:
			return Invalidf("the columns of %s are in its Delta log", n.securable())
		default:
			fields, err := types.ParseJSON(n.Table.Schema)
			i := fields.Index(column)
			if err != nil || i < 0 {
				return cmp.Or(err, missing)
			}
			if fields[i].Metadata = fields[i].Metadata.With(types.CommentKey, comment); comment == "" {
				delete(fields[i].Metadata, types.CommentKey)
			}
			n.Table.Schema = fields.JSON()
		}
		return tx.update(n)
	})
}
