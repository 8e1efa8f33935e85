package delta

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/levee/levee/delta/internal/datafile"
	"github.com/levee/levee/delta/internal/rules"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/internal/sql/expr"
)

// ErrConstraint matches every *ConstraintError.
var ErrConstraint = errors.New("a row breaks a rule of the table")

// A ConstraintError reports a row that breaks a rule of the table, or a rule
// that was to be added. Nothing was committed. For a row that the caller gave, it
// is inside a [*RowError].
type ConstraintError struct {
	// Rule is "NOT NULL", "CHECK" (for an invariant too), "GENERATED" or "LENGTH".
	Rule string
	// Name is a CHECK constraint's. Any other rule has the path of its Column.
	Name, Column string
	// Expression is the condition, the generating expression, or the type that
	// has the length.
	Expression string
	// Values are the row's in the columns that the rule uses, spelled for people.
	Values map[string]string
}

func (e *ConstraintError) Error() string { return (*rules.Violation)(e).Error() }

func (e *ConstraintError) Unwrap() error { return ErrConstraint }

// AddConstraint adds a CHECK constraint: a condition in Spark SQL that must be
// true, not false or null, for every row. It reads the rows that exist, and
// conflicts with any concurrent write.
func (t *Table) AddConstraint(ctx context.Context, name, condition string) (*AlterResult, error) {
	return t.alterWith(ctx, redefining("a new constraint"), "ADD CONSTRAINT", map[string]string{"name": name, "expr": condition}, func(tx *Tx) error {
		if err := tx.edit(func(d *tabledef.Draft) error { return d.AddConstraint(name, condition) }); err != nil {
			return err
		}
		check, err := rules.NewCheck(tx.def, tabledef.Condition{Name: strings.ToLower(name), Text: condition}, &expr.Options{Context: ctx})
		if err != nil {
			return err
		}
		return tx.verifyRows(ctx, check.Columns(), check.Verify)
	})
}

// DropConstraint removes a CHECK constraint, even one that Levee cannot evaluate.
func (t *Table) DropConstraint(ctx context.Context, name string) (*AlterResult, error) {
	return t.alter(ctx, redefining("dropping a constraint"), "DROP CONSTRAINT", map[string]string{"name": name},
		func(d *tabledef.Draft) error { return d.DropConstraint(name) })
}

// SetNotNull forbids nulls in a column, or in a field and so in the structs around
// it. It reads the rows that exist, and conflicts with any concurrent write.
func (t *Table) SetNotNull(ctx context.Context, column string) (*AlterResult, error) {
	return t.alterWith(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "nullable": "false"}, func(tx *Tx) error {
		var top int
		err := tx.edit(func(d *tabledef.Draft) (err error) {
			top, err = d.SetNullable(column, false)
			return err
		})
		if err != nil {
			return err
		}
		return tx.verifyRows(ctx, []int{top}, func(columns []arrow.Array, _ int) error {
			return rules.VerifyNotNull(tx.def.Fields[top], columns[top])
		})
	})
}

// DropNotNull allows nulls in a column.
func (t *Table) DropNotNull(ctx context.Context, column string) (*AlterResult, error) {
	return t.alter(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "nullable": "true"}, func(d *tabledef.Draft) error {
		_, err := d.SetNullable(column, true)
		return err
	})
}

// SetDefault gives a column the value, an expression in Spark SQL, that it takes
// in later rows that come without it.
func (t *Table) SetDefault(ctx context.Context, column, value string) (*AlterResult, error) {
	return t.alterWith(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "default": value}, func(tx *Tx) error {
		var index int
		err := tx.edit(func(d *tabledef.Draft) (err error) {
			index, err = d.SetDefault(column, value)
			return err
		})
		if err != nil {
			return err
		}
		return rules.ValidateDefault(tx.def, index)
	})
}

// DropDefault removes a column's default.
func (t *Table) DropDefault(ctx context.Context, column string) (*AlterResult, error) {
	return t.alter(ctx, opChangeColumn, changeColumn, map[string]string{"column": column, "default": ""}, func(d *tabledef.Draft) error {
		_, err := d.SetDefault(column, "")
		return err
	})
}

// verifyRows passes some columns of every row of the base to verify, each at its
// index in the table. It is called concurrently.
func (tx *Tx) verifyRows(ctx context.Context, wanted []int, verify func(columns []arrow.Array, rows int) error) error {
	files, err := tx.candidates(ctx, nil)
	if err != nil {
		return err
	}
	projection := datafile.Project(tx.base.def, wanted)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readWorkers(tx.scope))
	for _, add := range files {
		group.Go(func() error {
			file, err := datafile.Open(ctx, tx.scope, add)
			if err != nil {
				return err
			}
			columns := make([]arrow.Array, len(tx.base.def.Fields))
			for batch, err := range file.Batches(ctx, projection, file.RowGroups()) {
				if err != nil {
					return err
				}
				for i, column := range wanted {
					columns[column] = batch.Column(i)
				}
				if err := verify(columns, int(batch.NumRows())); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
