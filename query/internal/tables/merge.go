package tables

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/stmt"
	"github.com/levee/levee/query/internal/tables/ast"
)

type merge struct{ *ast.Merge }

func (m merge) run(ctx context.Context, s *state) (*stmt.Result, error) {
	t, err := openToWrite(ctx, s, m.Table, "MERGE")
	if err != nil {
		return nil, err
	}
	b := &mergeBuilder{own: t.side(), evolve: m.Evolve}
	if b.assigner, err = t.newAssigner(ctx, s); err != nil {
		return nil, err
	}
	takesAll := slices.ContainsFunc(m.Clauses, func(c *ast.MergeClause) bool { return c.All })
	rows, name, err := rowSource{with: m.With, from: m.Source, all: takesAll, usedFrom: m.On.Start}.open(ctx, s)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	b.source, b.origins[1], b.flow.Sources = expr.Input{Name: name, Schema: rows.Schema()}, rows.Columns, rows.Sources
	if err := b.nameSides(); err != nil {
		return nil, stmt.At(m.Source.Place().Start, err)
	}
	on, err := s.rowExpr(ctx, m.On.Node, b.own, b.source)
	clauses := make([]seam.MergeClause, len(m.Clauses))
	for i := 0; i < len(clauses) && err == nil; i++ {
		clauses[i], err = b.clause(ctx, s, m.Clauses[i])
	}
	if err != nil {
		return nil, err
	}
	s.Governed.WillWrite(b.flow)
	done, err := delta.Internal(t.table).Merge(ctx, rows.RecordReader, on, clauses, delta.MergeOptions{
		WriteOptions: delta.WriteOptions{MergeSchema: m.Evolve, ReadVersion: t.readVersion(&rows.Origin)},
		TargetAlias:  b.own.Qualifier, SourceAlias: b.source.Qualifier,
	})
	if err != nil {
		return nil, readErr(rows, err)
	}
	t.wrote(ctx, s, done.Outcome, b.flow)
	return mergeCounts(done), nil
}

func mergeCounts(done *delta.MergeResult) *stmt.Result {
	return counts("num_affected_rows num_updated_rows num_deleted_rows num_inserted_rows",
		done.RowsUpdated+done.RowsDeleted+done.RowsInserted, done.RowsUpdated, done.RowsDeleted, done.RowsInserted)
}

// A rowSource is the relation that a statement takes its changes from.
type rowSource struct {
	with ast.With
	from syntax.Relation
	// Unless all columns are needed, the text from usedFrom on names those that are.
	all      bool
	usedFrom int
}

// open scans a stored table itself, which needs no DuckDB, and leaves all else to a query.
func (r rowSource) open(ctx context.Context, s *state) (_ *stmt.Rows, name []string, _ error) {
	name = aliasNames(syntax.Alias{})
	switch from := r.from.(type) {
	case *syntax.TableRef:
		table := strings.Join(from.Name, ".")
		if full, err := s.TableName(from); err == nil && !r.with.Defines(from.Name) {
			if table = full; len(from.Alias.Columns) == 0 && !isSystemTable(from, table) {
				if rows, err := r.scan(ctx, s, from, table); rows != nil || err != nil {
					return rows, sideOf(from, table, nil).Name, stmt.At(from.Start, err)
				}
			}
		}
		name = sideOf(from, table, nil).Name
	case *syntax.Derived:
		name = aliasNames(from.Alias)
	case *syntax.TableFunction:
		name = aliasNames(from.Alias)
	}
	span := r.from.Place()
	all := &syntax.SelectItem{Span: span, Expr: &syntax.Node{Kind: syntax.Star, Offset: span.Start}}
	rows, err := s.Query(ctx, r.with.Around(&syntax.Select{Span: span, Items: []*syntax.SelectItem{all}, From: r.from}), nil)
	return rows, name, err
}

func aliasNames(alias syntax.Alias) []string { return []string{cmp.Or(alias.Name, "the source")} }

func isSystemTable(ref *syntax.TableRef, table string) bool {
	return !isPath(ref) && (strings.HasPrefix(table, "system.") || strings.Contains(table, ".information_schema."))
}

// scan reads the columns that the statement names. It returns no rows for a view.
func (r rowSource) scan(ctx context.Context, s *state, from *syntax.TableRef, table string) (*stmt.Rows, error) {
	version, asOf, err := s.Travel(from)
	if err != nil {
		return nil, err
	}
	relation, err := s.Governed.Open(ctx, session.Ref{Table: table, Version: version, AsOf: asOf}, nil)
	if err != nil || relation.View != nil {
		return nil, err
	}
	var opts session.ScanOptions
	used := mentioned(s.Text, relation.Schema, syntax.Span{Start: r.usedFrom, End: len(s.Text)})
	if len(used) > 0 && !r.all {
		opts.Columns = types.ColumnNames(plainSchema(used))
	}
	reader, err := relation.Scan(ctx, &opts)
	if err != nil {
		return nil, err
	}
	read := []*session.Relation{relation}
	return stmt.NewRows(reader, stmt.Origin{Sources: read, Scanned: read, Columns: columnsOf(relation, reader.Schema())}), nil
}
