package tables

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type apply struct{ *ast.Apply }

func (a apply) run(ctx context.Context, s *state) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, a.Table, "APPLY")
	if err != nil && !errors.Is(err, catalog.ErrNotFound) && !errors.Is(err, delta.ErrNoTable) {
		return nil, err
	}
	isNew := err != nil
	rows, name, err := rowSource{with: a.With, from: a.Source, all: true}.open(ctx, s)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	source := expr.Input{Name: name, Schema: rows.Schema()}
	opts, err := a.options(source.Schema)
	if err != nil {
		return nil, err
	}
	deleteWhen, err := s.predicate(ctx, a.DeleteWhen.Node, source)
	if err == nil {
		_, err = seam.BindPredicate(ctx, deleteWhen, source) // before a table is made
	}
	if err != nil {
		return nil, err
	}
	columns, err := delta.Internal(nil).ApplyColumns(plainSchema(source.Schema.Fields()), opts)
	if err != nil {
		return nil, stmt.At(a.Keys[0].At, stmt.Invalidf("%v", err))
	}
	if isNew {
		if t, err = a.create(ctx, s, columns); err != nil {
			return nil, err
		}
	}
	opts.MergeSchema, opts.ReadVersion = a.Evolve || t.Schema.NumFields() == 0, t.readVersion(&rows.Origin)
	flow := session.Flow{Sources: rows.Sources, Columns: map[string][]session.Column{}}
	for _, column := range types.ColumnNames(columns) {
		from := []string{column}
		if a.History && (column == seam.StartAt || column == seam.EndAt) {
			from = opts.SequenceBy
		}
		if i := types.ColumnIndex(t.Schema, column); i >= 0 {
			column = t.Schema.Field(i).Name
		} else if !opts.MergeSchema {
			continue
		}
		for _, name := range from {
			flow.Columns[column] = slices.Concat(flow.Columns[column], rows.Columns[types.ColumnIndex(source.Schema, name)])
		}
	}
	s.Governed.WillWrite(flow)
	done, err := delta.Internal(t.table).ApplyChanges(ctx, rows.RecordReader, deleteWhen, name[len(name)-1], opts)
	if err != nil {
		return nil, readErr(rows, err)
	}
	t.wrote(ctx, s, done.Outcome, flow)
	return mergeCounts(done), nil
}

// options points at a name that the source lacks.
func (a apply) options(source *arrow.Schema) (delta.ApplyOptions, error) {
	for _, n := range slices.Concat(a.Keys, a.SequenceBy, a.Columns, a.Except) {
		if types.ColumnIndex(source, n.Last()) < 0 {
			return delta.ApplyOptions{}, (&target{TableDetail: &session.TableDetail{Name: "the source", Schema: source}}).noColumn(n)
		}
	}
	return delta.ApplyOptions{
		Keys: ast.LastParts(a.Keys), SequenceBy: ast.LastParts(a.SequenceBy),
		Columns: ast.LastParts(a.Columns), Except: ast.LastParts(a.Except), History: a.History,
	}, nil
}

// create makes an empty table, unless another statement has just done so, and opens it.
func (a apply) create(ctx context.Context, s *state, columns *arrow.Schema) (*target, error) {
	table, err := s.TableName(a.Table)
	if err != nil {
		return nil, err
	}
	var spec session.TableSpec
	spec.Format, spec.IfNotExists = "delta", true
	if spec.Schema, err = storable(columns); err != nil {
		return nil, stmt.At(a.Source.Place().Start, err)
	}
	if _, err := s.Session.DefineTable(ctx, table, spec); err != nil {
		return nil, stmt.At(a.Table.Start, err)
	}
	return openToWrite(ctx, s, a.Table, "APPLY")
}
