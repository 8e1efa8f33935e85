package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/arrow/structs"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
)

// AddColumnsOptions adjust AddColumns.
type AddColumnsOptions struct {
	// Places, if set, has a place for each column. A column may go after one that
	// is added before it.
	Places []ColumnPlace
}

// A ColumnPlace is where a new column goes. By default that is after the last.
type ColumnPlace struct {
	// Parent is the path of a struct that gets it as a field.
	Parent string
	// First puts it before all others, and After behind the one of that name.
	First bool
	After string
}

// AddColumns adds columns, which are null in the rows that exist. So they must
// be nullable, and neither generated nor have a default.
//
// Here and in the other changes of columns, a path is names joined by dots, and
// "element", "key" and "value" lead into arrays and maps. A name with a dot in
// it goes in backticks. None of these changes rewrites a file.
func (t *Table) AddColumns(ctx context.Context, columns *arrow.Schema, opts *AddColumnsOptions) (*AlterResult, error) {
	if opts == nil {
		opts = &AddColumnsOptions{}
	}
	fields, err := types.FromDeclared(columns)
	if err != nil {
		return nil, t.fail("alter", err)
	}
	op := opAddColumns
	if slices.ContainsFunc(opts.Places, func(p ColumnPlace) bool { return p.Parent != "" }) {
		op = redefining("adding a field to a struct")
	}
	return t.alter(ctx, op, "ADD COLUMNS", map[string]string{"columns": jsonText(fields.Names())}, func(d *tabledef.Draft) error {
		if len(opts.Places) == 0 {
			return d.AddColumns(fields, "", false, "")
		} else if len(opts.Places) != len(fields) {
			return fmt.Errorf("there are %d places for %d columns", len(opts.Places), len(fields))
		}
		for i, place := range opts.Places {
			if err := d.AddColumns(fields[i:i+1], place.Parent, place.First, place.After); err != nil {
				return err
			}
		}
		return nil
	})
}

// MoveColumn puts a column behind the sibling named after or, for "", first.
func (t *Table) MoveColumn(ctx context.Context, column, after string) (*AlterResult, error) {
	return t.alter(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "after": after},
		func(d *tabledef.Draft) error { return d.MoveColumn(column, after) })
}

// SetClustering names the columns that Optimize clusters by from now on, or none.
// It reads those columns of the files that have no statistics for them, and adds these.
func (t *Table) SetClustering(ctx context.Context, columns []string) (*AlterResult, error) {
	return t.alterWith(ctx, redefining("CLUSTER BY"), "CLUSTER BY", map[string]string{"newClusteringColumns": strings.Join(columns, ",")}, func(tx *Tx) error {
		if len(columns) == 0 && !tx.def.Supports(tabledef.Clustering) {
			return nil
		}
		if err := tx.edit(func(d *tabledef.Draft) error { return d.EnableFeature(tabledef.Clustering) }); err != nil {
			return err
		}
		clustering, err := defineClustering(tx.def, columns)
		if err != nil {
			return err
		}
		tx.domains = append(tx.domains, clustering)
		return tx.backfillStats(ctx)
	})
}

// RenameColumn gives the column at a path a new name, which is taken as it is.
// It needs column mapping, and is refused while a constraint or a generated
// column uses the column.
func (t *Table) RenameColumn(ctx context.Context, column, name string) (*AlterResult, error) {
	return t.alter(ctx, redefining("renaming a column"), "RENAME COLUMN", map[string]string{"oldColumnPath": column, "newColumnPath": name},
		func(d *tabledef.Draft) error { return d.RenameColumn(column, name) })
}

// DropColumns removes columns, in the order given. It needs column mapping, and
// is refused while a constraint, a generated column, partitioning or clustering
// uses one. Their values stay in the files, and in earlier versions.
func (t *Table) DropColumns(ctx context.Context, columns []string) (*AlterResult, error) {
	return t.alterWith(ctx, redefining("dropping a column"), "DROP COLUMNS", map[string]string{"columns": jsonText(columns)}, func(tx *Tx) error {
		if len(columns) == 0 {
			return errors.New("there is no column to drop")
		}
		return tx.edit(func(d *tabledef.Draft) error {
			for _, column := range columns {
				if err := d.DropColumn(column, tx.base.clusteringColumns()); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// WidenColumn changes a column's type to a wider one, given in Spark SQL. But
// for the length of a varchar, it needs delta.enableTypeWidening to be true.
func (t *Table) WidenColumn(ctx context.Context, column, newType string) (*AlterResult, error) {
	return t.alter(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "type": newType}, func(d *tabledef.Draft) error {
		to, err := syntax.ParseSizedType(newType)
		if err != nil {
			return err
		}
		return d.WidenColumn(column, to)
	})
}

const changeColumn = "CHANGE COLUMN"

// SetColumnComment sets a column's comment. An empty one removes it.
func (t *Table) SetColumnComment(ctx context.Context, column, comment string) (*AlterResult, error) {
	return t.alter(ctx, opComment, changeColumn, map[string]string{"column": column, "comment": comment},
		func(d *tabledef.Draft) error { return d.SetColumnComment(column, comment) })
}

// Schema gives the columns that the transaction's new Writers take: those of its
// snapshot, and what [Tx.MergeSchema] has changed.
func (tx *Tx) Schema() *arrow.Schema { return tx.def.Declared }

// MergeSchema has the commit make room for rows with the given columns, as
// [WriteOptions] describes. Call it before NewWriter, from one goroutine.
func (tx *Tx) MergeSchema(columns *arrow.Schema) error {
	err := structs.CheckTwins(columns, tx.def.Logical)
	if err == nil {
		err = tx.mergeSchema(columns)
	}
	return tx.table.fail("write", err)
}

// evolve is mergeSchema for an operation, whose guard judges any change but of new columns.
func (tx *Tx) evolve(ctx context.Context, columns *arrow.Schema) error {
	err := tx.mergeSchema(columns)
	if t := tx.table; err == nil && t.isProtected() && !types.OnlyAdds(tx.base.def.Logical, tx.def.Logical) {
		_, err = t.guard.Admit(ctx, redefining("a change of its columns' types"))
	}
	return err
}

func (tx *Tx) mergeSchema(columns *arrow.Schema) error {
	def, err := withRoomFor(tx.def, columns)
	if err == nil && def != tx.def {
		tx.redefine(def)
	}
	return err
}

// withRoomFor gives a definition that has some columns, which is def if that has them.
func withRoomFor(def *tabledef.Definition, columns *arrow.Schema) (*tabledef.Definition, error) {
	fields, err := types.FromArrow(columns)
	if err != nil {
		return nil, err
	}
	draft := def.Edit()
	if changed, err := draft.Merge(fields); err != nil || !changed {
		return def, err
	}
	return draft.Define()
}
