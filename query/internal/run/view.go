package run

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/plan"
	"github.com/levee/levee/query/internal/stmt"
)

// maxTempViewDepth bounds the nesting of temporary views. Package governed bounds
// that of stored ones.
const maxTempViewDepth = 32

// A view is a query that gives the columns that it was declared with.
type view struct {
	*scope
	text   string
	schema *arrow.Schema
	query  *syntax.Query
	whole  *plan.Plan // of all its columns
}

// check plans the whole view, which authorizes all that it names.
func (v *view) check(ctx context.Context) (err error) {
	if v.query, err = syntax.NewParser(v.text).Within(ctx).WholeQuery(); err != nil {
		return err
	}
	if v.whole, err = v.build(ctx, v.text, v.query, &plan.Options{Types: v.types()}); err != nil {
		return err
	}
	if v.schema.NumFields() == 0 { // a Go program may store a view without its columns
		v.schema = v.whole.Schema
	}
	v.schema = types.WithCharLengthsOf(v.schema, v.whole.Schema)
	return checkColumns(v.whole)
}

func (v *view) types() (types []arrow.DataType) {
	for _, f := range v.schema.Fields() {
		types = append(types, f.Type)
	}
	return types
}

// prepare plans the view for one scan.
func (v *view) prepare(ctx context.Context, in plan.Input) (boundQuery, error) {
	opts := &plan.Options{Types: v.types(), Columns: []int{}, Where: in.Where, Names: types.ColumnNames(v.schema), Limit: in.Limit, Sealed: v.stored != nil}
	indexes := byName(v.schema)
	for _, name := range types.ColumnNames(in.Schema()) {
		opts.Columns = append(opts.Columns, indexes[strings.ToLower(name)])
	}
	p, err := v.build(ctx, v.text, v.query, opts)
	if err != nil {
		return boundQuery{}, err
	}
	return v.bind(ctx, p)
}

// input makes the view's query an input of another.
func (v *view) input(query boundQuery, columns *arrow.Schema, explain func(error) error) wire.Input {
	return wire.Input{Schema: columns, Open: func(ctx context.Context) (array.RecordReader, error) {
		rows, err := v.start(ctx, query)
		if err != nil {
			return nil, explain(err)
		}
		return exec.Explained(rows, explain), nil
	}}
}

// start takes a query that only picks columns straight from its scan, so that those stay as they are stored.
func (v *view) start(ctx context.Context, query boundQuery) (rows array.RecordReader, err error) {
	picks := arrays.Sequence(query.Schema.NumFields())
	if p := query.pipeline; p != nil && p.OnlyPicks() {
		for i, slot := range p.Output {
			picks[i] = int32(slot)
		}
		rows, err = query.Inputs[p.Input].Open(ctx)
	} else if rows, err = query.start(ctx); v.stored == nil || p == nil {
		return rows, err
	}
	if err != nil {
		return nil, err
	}
	return exec.ReshapedSealed(rows, query.Schema, func(batch arrow.RecordBatch) arrow.RecordBatch {
		columns := make([]arrow.Array, len(picks))
		for i, pick := range picks {
			if columns[i] = batch.Column(int(pick)); v.stored != nil { // its buffers may hold what the view hides
				columns[i] = arrays.Scrub(columns[i])
			}
		}
		return array.NewRecordBatch(arrays.SchemaOf(query.Schema, columns), columns, batch.NumRows())
	}), nil
}

// magnitude guesses at a view's size by its largest input, or gives 0. The guess
// steers the order of the reader's joins, and so of its rows: it is rounded to a
// power of ten, lest that order tell how many rows the view hides.
func (v *view) magnitude(ctx context.Context) int64 {
	var most int64
	for _, input := range v.whole.Inputs {
		rows := sourceOf(input.Relation).rows(ctx)
		if rows == 0 {
			return 0
		}
		most = max(most, rows)
	}
	return magnitudeOf(most)
}

func magnitudeOf(rows int64) int64 {
	if rows == 0 {
		return 0
	}
	return int64(math.Pow10(int(math.Round(math.Log10(float64(rows))))))
}

// views lists a view's name, and those of the views that it reads.
func (v *view) views(name string) []string {
	return append(viewsOf(v.whole), name)
}

// upstream gives what each of the view's columns is made of.
func (v *view) upstream(origin stmt.Origin) func(column string) []session.Column {
	indexes := byName(v.schema)
	return func(column string) []session.Column {
		if i, ok := indexes[strings.ToLower(column)]; ok {
			return origin.Columns[i]
		}
		return nil
	}
}

func init() { session.PlanView = planView }

// planView is for a job that declares a view as its source, and runs no query.
func planView(ctx context.Context, st *session.Statement, stored *session.Relation) error {
	r := &runner{state: &stmt.State{Conn: &stmt.Conn{Session: st.Session()}, Now: time.Now(), Governed: st, Session: st.Session()}}
	return (&scope{runner: r}).openStored(ctx, stored, &source{})
}

// openStored makes the source of a relation read the view that it is.
func (s *scope) openStored(ctx context.Context, relation *session.Relation, found *source) error {
	stored := relation.View
	v := &view{text: stored.SQL, schema: relation.Schema, scope: &scope{
		runner: s.runner, outer: s, stored: relation, seen: stored.Seen,
		namespace: stmt.Namespace{Catalog: stored.Catalog, Schema: stored.Schema},
	}}
	if err := v.check(ctx); err != nil {
		return v.broken(err)
	}
	origin := s.originOf(v.whole)
	relation.Derive(v.upstream(origin))
	found.view, found.schema, found.scanned, found.views = v, v.schema, origin.Scanned, v.views(relation.Name)
	found.bind = func(ctx context.Context, in plan.Input) (wire.Input, error) {
		query, err := v.prepare(ctx, in)
		if err != nil {
			return wire.Input{}, v.broken(err)
		}
		return v.input(query, in.Schema(), v.failed), nil
	}
	return nil
}

func (s *scope) openTemporary(ctx context.Context, name string, temporary *stmt.TempView) (*source, error) {
	for outer, depth := s, 1; outer != nil; outer, depth = outer.outer, depth+1 {
		if depth > maxTempViewDepth {
			return nil, errTempViewsTooDeep
		}
	}
	v := &view{text: temporary.SQL, schema: temporary.Schema, scope: &scope{
		runner: s.runner, outer: s, temporary: temporary, seen: temporary.Seen, namespace: temporary.Namespace,
	}}
	explain := func(err error) error {
		if isLimit(err) {
			return err
		}
		return fmt.Errorf("in temporary view %s: %w", syntax.QuoteName(name), stmt.Unplaced(err))
	}
	if err := v.check(ctx); err != nil {
		return nil, explain(err)
	}
	origin := s.originOf(v.whole)
	return &source{
		key: name, temporary: true, view: v, schema: v.schema, named: origin.Sources, scanned: origin.Scanned, views: v.views(name),
		upstream: v.upstream(origin),
		bind: func(ctx context.Context, in plan.Input) (wire.Input, error) {
			query, err := v.prepare(ctx, in) // it hides nothing from the reader, whose predicate goes in
			if err != nil {
				return wire.Input{}, explain(err)
			}
			return v.input(query, in.Schema(), explain), nil
		},
	}, nil
}
