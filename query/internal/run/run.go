// Package run carries out queries: it finds what their names mean, has them
// planned, and gives the engine a governed scan for each table.
//
// A view is always a query of its own, and the query that names it gets only its
// output. An optimizer that saw both could try the reader's failing cast on a row
// that the view filters out, and quote that row in the error. So only
// predicates that cannot fail go in, and only to its scans.
package run

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/pipeline"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// A runner has the queries of one statement.
type runner struct {
	state   *stmt.State
	engine  Engine
	engines *int          // counts those that the query being bound needs, with its views
	reader  *policy.Rules // nil until a query is planned
	top     *scope
	held    int64 // bytes of rows that were read ahead
}

// An Engine is package duck, which this one must not link.
type Engine struct {
	Run wire.Runner
	// Warm has the engine get ready while a query is planned.
	Warm         func()
	ScratchLimit int64
}

// New returns the Queries of a statement.
func New(state *stmt.State, engine Engine) stmt.Queries {
	r := &runner{state: state, engine: engine}
	r.top = &scope{runner: r, namespace: state.Namespace, args: state.Args}
	return r
}

func (r *runner) Query(ctx context.Context, q *syntax.Query, opts *stmt.QueryOptions) (*stmt.Rows, error) {
	var options plan.Options
	if opts != nil {
		options.Types = opts.Types
	}
	if surelyNeedsEngine(q) {
		r.engine.Warm()
	}
	p, err := r.top.build(ctx, r.state.Text, q, &options)
	if err != nil {
		return nil, err
	}
	r.engines = new(int)
	query, err := r.bind(ctx, p)
	if err != nil {
		return nil, err
	}
	rows, err := query.start(ctx)
	if err != nil {
		return nil, err
	}
	return stmt.NewRows(rows, r.originOf(p)), nil
}

// surelyNeedsEngine reports whether a query shows on its face that it sorts, groups or joins.
func surelyNeedsEngine(q *syntax.Query) bool {
	s, ok := q.Body.(*syntax.Select)
	if !ok || len(q.OrderBy) > 0 {
		return len(q.OrderBy) > 0
	}
	_, joins := s.From.(*syntax.Join)
	return joins || s.Distinct || s.GroupBy != nil || s.Qualify != nil
}

func (r *runner) Describe(ctx context.Context, q *syntax.Query) (*arrow.Schema, error) {
	p, err := r.top.build(ctx, r.state.Text, q, nil)
	if err != nil {
		return nil, err
	}
	return p.Schema, nil
}

func (r *runner) Define(ctx context.Context, q *syntax.Query) (*stmt.Definition, error) {
	p, err := r.top.build(ctx, r.state.Text, q, nil)
	if err != nil {
		return nil, err
	}
	d := &stmt.Definition{
		Schema: p.Schema, Origin: r.originOf(p), Unstorable: r.top.unstorable,
		Seen: map[string]*arrow.Schema{}, TempViews: map[string]bool{}, Views: viewsOf(p),
		Functions: slices.Sorted(maps.Keys(r.top.functions)),
	}
	for _, input := range p.Inputs {
		source := sourceOf(input.Relation)
		if source.key != "" {
			d.Seen[source.key] = source.schema
		}
		if source.temporary {
			d.TempViews[source.key] = true
		}
	}
	return d, nil
}

// A boundQuery is ready to run.
type boundQuery struct {
	wire.Query
	engine   wire.Runner
	engines  *int
	pipeline *pipeline.Plan // nil if the engine is DuckDB
}

func (q boundQuery) start(ctx context.Context) (array.RecordReader, error) {
	q.Engines = *q.engines
	return q.engine(ctx, q.Query)
}

// bind gives each input of a plan its scan. All planning is done when it returns,
// so nothing that the engine calls touches a scope or the connection.
func (r *runner) bind(ctx context.Context, p *plan.Plan) (boundQuery, error) {
	query := boundQuery{engine: r.engine.Run, engines: r.engines}
	query.Query = wire.Query{SQL: p.SQL, Args: p.Args, Kernels: p.Kernels, Schema: p.Schema, ScratchLimit: r.engine.ScratchLimit}
	if p.Pipeline != nil && !r.state.OnlyDuckDB {
		query.engine, query.pipeline = p.Pipeline.Run, p.Pipeline
	} else {
		*r.engines++
		r.engine.Warm()
	}
	var err error
	query.Inputs, err = r.bindInputs(ctx, p.Inputs)
	return query, err
}

// viewsOf names the views that a plan reads at any depth, once for each reference.
func viewsOf(p *plan.Plan) (names []string) {
	for _, input := range p.Inputs {
		names = append(names, sourceOf(input.Relation).views...)
	}
	return names
}

func (r *runner) originOf(p *plan.Plan) stmt.Origin {
	origin := stmt.Origin{Columns: make([][]session.Column, len(p.Sources))}
	for _, input := range p.Inputs {
		source := sourceOf(input.Relation)
		origin.Sources = append(origin.Sources, source.named...)
		origin.Scanned = append(origin.Scanned, source.scanned...)
	}
	for i, columns := range p.Sources {
		for _, column := range columns {
			if column.Function != nil {
				origin.Columns[i] = append(origin.Columns[i], r.state.Governed.ResultOf(column.Function)...)
			} else if upstream := sourceOf(column.Relation).upstream; upstream != nil {
				origin.Columns[i] = append(origin.Columns[i], upstream(column.Column)...)
			}
		}
	}
	return origin
}
