package plan

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/dialect"
)

// Build plans a query that was parsed from text. Its error is a
// [*syntax.Error], an [*Error], or the cause of the context's end.
func Build(ctx context.Context, text string, q *syntax.Query, env *Env, opts *Options) (plan *Plan, err error) {
	if opts == nil {
		opts = &Options{}
	}
	w, err := dialect.NewWriter(text, &env.Options)
	if err != nil {
		return nil, err
	}
	p := &planner{
		ctx: ctx, text: text, w: w, names: &env.Names, resolved: map[*syntax.Node]*subquery{},
		marker: "subquery" + rand.Text(), budget: baseBudget + 4*len(text), starred: map[*syntax.Node]reference{}, senses: map[*syntax.Node]sense{},
	}
	defer func() { exec.BudgetOf(ctx).Release(p.held) }()
	s := &scope{planner: p}
	err = attempt(func() { plan = s.build(q, opts) })
	return plan, err
}

func (s *scope) build(q *syntax.Query, opts *Options) *Plan {
	t, hint := s.result(q, opts)
	fields := make([]arrow.Field, len(t.fields))
	for i, f := range t.fields {
		if !dialect.IsResult(f.column.typ) {
			s.fail(q.Start, "column %s is of type %s, which a query cannot return%s", quote(f.name), expr.TypeName(f.column.typ), expr.Advice(f.column.typ))
		}
		fields[i] = arrow.Field{Name: f.name, Type: f.column.typ, Nullable: true}
	}

	t.op.require()
	requireAll(t.columns())
	if hint.predicates != nil && s.failsOnHiddenRows(t.op) {
		hint = request{}
	}
	s.pushDown(t.op, hint)
	out := &output{planner: s.planner, at: q.Start}
	out.query(t.op, t.columns())

	for i, c := range t.columns() {
		fields[i] = types.WithCharLength(fields[i], c.chars)
	}
	plan := &Plan{SQL: out.String(), Args: s.w.Args(), Kernels: s.w.Kernels(), Schema: arrow.NewSchema(fields, nil)}
	plan.Pipeline, plan.CanFail = s.pipelineOf(t), sync.OnceValue(func() bool { return failures{}.in(t.op) })
	for _, scan := range s.scans {
		plan.Inputs = append(plan.Inputs, scan.input())
	}
	for _, c := range t.columns() {
		plan.Sources = append(plan.Sources, s.lineage(c, q.Start))
	}
	return plan
}

// result resolves the outermost query, and shapes it as the options ask. The hint is for a sealed one.
func (s *scope) result(q *syntax.Query, opts *Options) (_ *table, hint request) {
	if rows, ok := q.Body.(*syntax.Values); ok && len(rows.Rows[0]) == len(opts.Types) {
		s.stored = map[*syntax.Values][]arrow.DataType{rows: opts.Types}
	}
	t := s.query(q)
	if opts.Limit > 0 && opts.Where == nil {
		t.op = limited(t.op, opts.Limit, 0)
	}
	if opts.Types != nil {
		if len(opts.Types) != len(t.fields) {
			s.fail(q.Start, "the query has %s, and should have %d", count(len(t.fields), "column"), len(opts.Types))
		}
		t = s.convert(t, opts.Types, func(f field, to arrow.DataType) dialect.Expr {
			return s.store("column "+quote(f.name), f.column.value().Expr, to, q.Start)
		})
	}
	if opts.Where != nil && opts.Sealed {
		hint = sealedRequest(t, opts.Names, opts.Where)
	} else if opts.Where != nil { // it is about the declared types
		var exact bool
		if t.op, exact = s.filtered(t, opts.Names, opts.Where); exact && opts.Limit > 0 {
			t.op = limited(t.op, opts.Limit, 0)
		}
	}
	if opts.Columns == nil {
		return t, hint
	}
	picked := &table{op: t.op}
	for _, i := range opts.Columns {
		if i < 0 || i >= len(t.fields) {
			s.fail(q.Start, "the query has no column %d", i+1)
		}
		picked.fields = append(picked.fields, t.fields[i])
	}
	if len(picked.fields) == 0 {
		null := s.define(s.translate(&syntax.Node{Kind: syntax.Null}))
		picked.op, picked.fields = computed(t.op, null), []field{{name: "NULL", column: null}}
	}
	return picked, hint
}

// store converts a value for a column of a table. Text goes into any plain type.
func (s *planner) store(what string, e dialect.Expr, to arrow.DataType, at int) dialect.Expr {
	stored, err := s.w.Store(e, to, at)
	if placed, ok := errors.AsType[*syntax.Error](err); ok {
		s.fail(at, "%s: %s", what, placed.Message)
	}
	return must(stored, err)
}
