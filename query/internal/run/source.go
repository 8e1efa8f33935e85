package run

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/table/scan"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/infoschema"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// A source is what a name in FROM stands for. Whoever has one has been authorized.
type source struct {
	// key is its name in Definition.Seen, or "" if its columns cannot change.
	key       string
	temporary bool
	schema    *arrow.Schema
	// table is set if its scans are those of a table, which apply their predicates.
	table *session.Relation
	view  *view
	held  *stmt.HeldRows
	// bind prepares one scan.
	bind func(context.Context, plan.Input) (wire.Input, error)

	// named and scanned are its part of Origin.Sources and Origin.Scanned, and
	// upstream, if set, of Origin.Columns.
	named, scanned []*session.Relation
	upstream       func(column string) []session.Column
	// views names it, if it is a view, and those that it reads, once for each reference.
	views []string
}

func sourceOf(r *plan.Relation) *source { return r.Handle.(*source) }

// rows is a guess, or zero.
func (s *source) rows(ctx context.Context) int64 {
	if s.view != nil {
		return s.view.magnitude(ctx)
	}
	if s.held != nil {
		return max(s.held.Count, 1)
	}
	if s.table != nil {
		if rows, known := s.table.EstimateRows(ctx); known {
			return max(rows, 1)
		}
	}
	return 0
}

// hiddenBulk is the magnitude of the largest table below whose size a row filter hides, or zero.
func (s *source) hiddenBulk(ctx context.Context) (most int64) {
	if s.table != nil {
		return magnitudeOf(s.table.HiddenSize(ctx))
	} else if s.view != nil {
		for _, input := range s.view.whole.Inputs {
			most = max(most, sourceOf(input.Relation).hiddenBulk(ctx))
		}
	}
	return most
}

func (s *source) canFail(ctx context.Context, columns []string) bool {
	return s.view != nil && s.view.whole.CanFail() || s.table != nil && s.table.CanFail(ctx, columns)
}

func (s *scope) open(ctx context.Context, ref session.Ref, temporary *stmt.TempView) (*source, error) {
	travels := ref.Version != nil || ref.AsOf != nil
	name := strings.Split(ref.Table, ".")
	builtIn := temporary == nil && ref.Format == "" && infoschema.IsReserved(name)
	switch {
	case travels && (builtIn || temporary != nil):
		return nil, stmt.Unsupportedf("%s is not a Delta table, so it has no versions", ref.Table)
	case temporary != nil && temporary.Rows != nil:
		return s.heldSource(ref.Table, temporary.Rows), nil
	case temporary != nil:
		return s.openTemporary(ctx, ref.Table, temporary)
	case builtIn:
		return s.openBuiltIn(ctx, name)
	}
	relation, err := s.state.Governed.Open(ctx, ref, s.stored)
	if err != nil {
		return nil, err
	}
	s.borrowed = s.borrowed || relation.Borrowed
	found := tableSource(relation)
	if !travels {
		found.key = ref.Table
	}
	if relation.View != nil {
		err = s.openStored(ctx, relation, found)
	} else {
		found.table = relation
	}
	return found, err
}

func optionsOf(in plan.Input) *scan.Options {
	opts := &scan.Options{Columns: types.ColumnNames(in.Schema()), Limit: in.Limit}
	if in.Where == nil {
		return opts
	}
	return scan.Where(opts, in.Where)
}

func tableSource(table *session.Relation) *source {
	only := []*session.Relation{table}
	return &source{
		schema: table.Schema, named: only, scanned: only,
		upstream: func(column string) []session.Column { return []session.Column{{Relation: table, Name: column}} },
		bind: func(_ context.Context, in plan.Input) (wire.Input, error) {
			open := func(ctx context.Context) (array.RecordReader, error) { return table.Scan(ctx, optionsOf(in)) }
			return wire.Input{Schema: in.Schema(), Open: open}, nil
		},
	}
}

// heldSource reads a program's rows.
func (s *scope) heldSource(name string, held *stmt.HeldRows) *source {
	return &source{
		key: name, temporary: true, held: held, schema: held.Schema, named: held.Sources, scanned: held.Sources, upstream: held.Upstream,
		views: []string{name},
		bind: func(_ context.Context, in plan.Input) (wire.Input, error) {
			s.state.Governed.Reads(held.Given)
			return wire.Input{Schema: in.Schema(), Open: func(ctx context.Context) (array.RecordReader, error) {
				p, err := scan.NewPlan(ctx, held.Schema, optionsOf(in))
				if err != nil {
					return nil, err
				}
				return p.Over(ctx, held.Read(ctx)), nil
			}}, nil
		},
	}
}

// openBuiltIn shows what the reader may see of the metastore, inside a view too.
func (s *scope) openBuiltIn(ctx context.Context, name []string) (*source, error) {
	table, err := infoschema.Find(ctx, s.state.Session, name)
	if err != nil {
		return nil, err
	}
	return &source{
		key: strings.Join(name, "."), schema: table.Schema,
		bind: func(_ context.Context, in plan.Input) (wire.Input, error) {
			open := func(ctx context.Context) (array.RecordReader, error) { return table.Scan(ctx, optionsOf(in)) }
			return wire.Input{Schema: in.Schema(), Open: open}, nil
		},
	}, nil
}
