package tables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
)

// valuesBatchRows bounds how many single values are held before they are joined.
const valuesBatchRows = 4096

// bareValues gives the VALUES list that a query is no more than, or nil.
func bareValues(q *syntax.Query) *syntax.Values {
	if len(q.With) > 0 || len(q.OrderBy) > 0 || q.Limit != nil || q.Offset != nil {
		return nil
	}
	if inner, ok := q.Body.(*syntax.Query); ok {
		return bareValues(inner)
	}
	values, _ := q.Body.(*syntax.Values)
	return values
}

// withoutDefaults writes out each DEFAULT. A generated column or an identity that
// has it in every row is left out, for the table to fill.
func withoutDefaults(values *syntax.Values, columns []arrow.Field) (*syntax.Values, []arrow.Field, error) {
	out := &syntax.Values{Span: values.Span, Rows: make([][]*syntax.Node, len(values.Rows))}
	var kept []arrow.Field
	for i, column := range columns {
		if types.IsComputed(column) && !slices.ContainsFunc(values.Rows, func(row []*syntax.Node) bool { return !isDefault(row[i]) }) {
			continue
		}
		kept = append(kept, column)
		for r, row := range values.Rows {
			value := row[i]
			if isDefault(value) {
				var err error
				if value, err = defaultOf(column, value.Offset); err != nil {
					return nil, nil, stmt.At(row[i].Offset, err)
				}
			}
			out.Rows[r] = append(out.Rows[r], value)
		}
	}
	return out, kept, nil
}

func defaultOf(column arrow.Field, offset int) (*syntax.Node, error) {
	if types.IsComputed(column) {
		return nil, stmt.Unsupportedf("the table computes %s, so it must be DEFAULT in every row or in none", column.Name)
	}
	text, ok := column.Metadata.GetValue(types.DefaultKey)
	if !ok {
		text = "NULL"
	}
	value, err := syntax.Parse(text)
	if err != nil {
		return nil, stmt.Unplaced(err)
	}
	value.Walk(func(n *syntax.Node) { n.Offset = offset })
	return value, nil
}

// valueRows gives the rows of a VALUES list, stored as the columns. Only a value
// that needs a query, such as a subquery, runs one.
func valueRows(ctx context.Context, s *state, values *syntax.Values, columns []arrow.Field) (*stmt.Rows, error) {
	out := plainSchema(columns)
	origin := stmt.Origin{Columns: make([][]session.Column, len(columns))}
	var batches []arrow.RecordBatch
	for rows := range slices.Chunk(values.Rows, valuesBatchRows) {
		joined := make([]arrow.Array, len(columns))
		for i, column := range columns {
			cells := make([]arrow.Array, len(rows))
			for j, row := range rows {
				cell, err := s.constant(ctx, row[i], column.Type)
				if needsQuery(err) {
					cell, err = queriedValue(ctx, s, row[i], column.Type, &origin, i)
				}
				if err != nil {
					return nil, inColumn(column.Name, err)
				}
				for _, result := range s.resultsIn(row[i]) {
					if !slices.Contains(origin.Columns[i], result) {
						origin.Columns[i] = append(origin.Columns[i], result)
					}
				}
				cells[j] = arrays.Relabel(cell, column.Type)
			}
			var err error
			if joined[i], err = array.Concatenate(cells, memory.DefaultAllocator); err != nil {
				return nil, err
			}
		}
		batches = append(batches, array.NewRecordBatch(out, joined, int64(len(rows))))
	}
	reader, err := array.NewRecordReader(out, batches)
	return stmt.NewRows(reader, origin), err
}

func inColumn(column string, err error) error {
	if _, placed := errors.AsType[*stmt.PlacedError](err); placed {
		return fmt.Errorf("column %s: %w", column, err)
	}
	return err
}

// queriedValue selects one value, and adds where it comes from to a column of origin.
func queriedValue(ctx context.Context, s *state, n *syntax.Node, storedAs arrow.DataType, origin *stmt.Origin, column int) (arrow.Array, error) {
	span := syntax.Span{Start: n.Offset, End: n.Offset}
	selection := &syntax.Select{Span: span, Items: []*syntax.SelectItem{{Span: span, Expr: n, Alias: "value"}}}
	if found := manyRows(selection); found != nil {
		return nil, needsManyRows(found)
	}
	rows, err := s.Query(ctx, &syntax.Query{Span: span, Body: selection}, &stmt.QueryOptions{Types: []arrow.DataType{storedAs}})
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	origin.Sources, origin.Scanned = append(origin.Sources, rows.Sources...), append(origin.Scanned, rows.Scanned...)
	origin.Columns[column] = append(origin.Columns[column], rows.Columns[0]...)
	for rows.Next() {
		if batch := rows.RecordBatch(); batch.NumRows() > 0 {
			return arrays.Take(batch.Column(0), []int32{0}), nil
		}
	}
	return nil, cmp.Or(rows.Err(), stmt.At(n.Offset, stmt.Invalidf("this gives no value")))
}

// plainSchema has the columns' names and types, and none of their rules.
func plainSchema(columns []arrow.Field) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: column.Name, Type: column.Type, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

// reshaped gives a reader's columns other names, and follows them with a column
// for each constant. Its batches last as long as those of rows.
func reshaped(rows array.RecordReader, names []string, constants []arrow.Array) array.RecordReader {
	fields := rows.Schema().Fields()
	for _, constant := range constants {
		fields = append(fields, arrow.Field{Type: constant.DataType()})
	}
	for i := range fields {
		fields[i].Name = names[i]
	}
	out := plainSchema(fields)
	rows.Retain()
	return exec.Reshaped(rows, out, func(batch arrow.RecordBatch) arrow.RecordBatch {
		columns := slices.Clone(batch.Columns())
		for i, column := range columns {
			columns[i] = arrays.Borrow(column)
		}
		for _, constant := range constants {
			columns = append(columns, arrays.Take(constant, make([]int32, batch.NumRows())))
		}
		return array.NewRecordBatch(out, columns, batch.NumRows())
	})
}

// readErr prefers the failure of a write's rows to the write's account of it.
func readErr(rows *stmt.Rows, err error) error {
	failure := rows.FailureIn(err)
	if fault, ok := failure.(*syntax.Error); ok { //nolint:errorlint // only a bare one counts in the statement
		return stmt.At(fault.Offset, stmt.Unplaced(fault))
	}
	return cmp.Or(failure, err)
}
