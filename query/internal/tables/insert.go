package tables

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type insert struct{ *ast.Insert }

func (in insert) run(ctx context.Context, s *state) (*stmt.Result, error) {
	t, err := openTarget(ctx, s, in.Table)
	if err != nil {
		return nil, err
	}
	if t.Schema.NumFields() == 0 {
		return nil, stmt.At(in.Table.Start, stmt.Invalidf("%s has no columns yet; add some, or load it with COPY_OPTIONS ('mergeSchema' = 'true')", t.Name))
	}
	static, err := t.staticPartition(in.Partition)
	if err != nil {
		return nil, err
	}
	var fixed []string
	var constants []arrow.Array
	for _, a := range static {
		value, err := s.constant(ctx, a.Value.Node, a.Value.Type)
		if err != nil {
			return nil, err
		}
		fixed, constants = append(fixed, a.Column.Last()), append(constants, value)
	}
	rows, names, err := in.rows(ctx, s, t, fixed)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	named := reshaped(rows.RecordReader, slices.Concat(names, fixed), constants)
	defer named.Release()

	flow := rows.Flow(names)
	for _, a := range static {
		flow.Columns[a.Column.Last()] = s.resultsIn(a.Value.Node)
	}
	s.Governed.WillWrite(flow)
	done, err := in.write(ctx, s, t, named, delta.WriteOptions{ReadVersion: t.readVersion(&rows.Origin)})
	if err != nil {
		return nil, readErr(rows, err)
	}
	t.wrote(ctx, s, done.Outcome, flow)
	return counts("num_affected_rows num_inserted_rows", done.Rows, done.Rows), nil
}

func (in insert) write(ctx context.Context, s *state, t *target, rows array.RecordReader, opts delta.WriteOptions) (*delta.WriteResult, error) {
	var where seam.Expression
	var err error
	switch {
	case in.Overwrite:
		where, err = t.partitionPredicate(ctx, s, in.Partition)
	case in.Replace.Node != nil:
		where, err = s.rowExpr(ctx, in.Replace.Node, t.side())
	default:
		return s.Session.Append(ctx, t.Name, rows, &opts)
	}
	if err != nil {
		return nil, err
	}
	done, err := session.Write(ctx, s.Session, t.Name, "OVERWRITE", func(table *delta.Table) (*delta.OverwriteResult, error) {
		return delta.Internal(table).Overwrite(ctx, rows, where, &opts)
	})
	if err != nil {
		return nil, err
	}
	return &delta.WriteResult{Outcome: done.Outcome, Rows: done.RowsWritten}, nil
}

// rows starts the query, and names the table's column for each of its own.
// PARTITION has given the fixed columns their values.
func (in insert) rows(ctx context.Context, s *state, t *target, fixed []string) (*stmt.Rows, []string, error) {
	values, listed, width := bareValues(in.Query), in.Columns, 0
	var positional []arrow.Field
	if values != nil && !in.ByName {
		width = len(values.Rows[0])
	} else {
		given, err := s.Describe(ctx, in.Query)
		if err != nil {
			return nil, nil, err
		}
		for i := 0; in.ByName && i < given.NumFields(); i++ {
			listed = append(listed, ast.Name{Parts: []string{given.Field(i).Name}, At: in.Query.Start})
		}
		if width = given.NumFields(); !in.ByName {
			positional = given.Fields()
		}
	}
	columns, err := t.filled(listed, fixed)
	if err != nil {
		return nil, nil, err
	}
	if width != len(columns) {
		return nil, nil, stmt.At(in.Query.Start, stmt.Invalidf("the number of values in a row is %d, but that of the columns is %d: %.300s",
			width, len(columns), ast.QuoteNames(types.ColumnNames(plainSchema(columns)))))
	}
	for i, f := range positional {
		if err := checkFieldOrder(f.Type, columns[i].Type); err != nil {
			return nil, nil, stmt.At(in.Query.Start, err)
		}
	}
	var rows *stmt.Rows
	if values == nil {
		rows, err = s.Query(ctx, in.Query, &stmt.QueryOptions{Types: in.storedAs(columns)})
	} else if values, columns, err = withoutDefaults(values, columns); err == nil {
		rows, err = in.valueRows(ctx, s, values, columns)
	}
	return rows, types.ColumnNames(plainSchema(columns)), err
}

// valueRows leaves structs that go BY NAME to a query, which keeps their fields' names.
func (in insert) valueRows(ctx context.Context, s *state, values *syntax.Values, columns []arrow.Field) (*stmt.Rows, error) {
	if stored := in.storedAs(columns); slices.Contains(stored, nil) {
		return s.Query(ctx, in.Query, &stmt.QueryOptions{Types: stored})
	}
	return valueRows(ctx, s, values, columns)
}

// storedAs leaves out what holds structs that go BY NAME: a cast would match their
// fields by position, and the table's writer matches them by name.
func (in insert) storedAs(columns []arrow.Field) []arrow.DataType {
	stored := make([]arrow.DataType, len(columns))
	for i, column := range columns {
		if !in.ByName || !types.Holds(column.Type, arrow.STRUCT) {
			stored[i] = column.Type
		}
	}
	return stored
}

// filled gives the listed columns or, without a list, all but the fixed ones.
func (t *target) filled(listed []ast.Name, fixed []string) ([]arrow.Field, error) {
	if listed == nil {
		return slices.DeleteFunc(t.Schema.Fields(), func(f arrow.Field) bool { return slices.Contains(fixed, f.Name) }), nil
	}
	var columns []arrow.Field
	taken := slices.Clone(fixed)
	for _, n := range listed {
		column, err := t.column(n)
		if err != nil {
			return nil, err
		}
		if slices.Contains(taken, column.Name) {
			return nil, stmt.At(n.At, stmt.Invalidf("the column %s is given a value twice", column.Name))
		}
		columns, taken = append(columns, column), append(taken, column.Name)
	}
	return columns, nil
}
