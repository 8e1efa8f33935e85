package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/table/seam"
)

// A Plan takes stored rows through the policy, the predicate and the limit. Its
// columns are numbered as the table's, and its own errors are [seam.Harmless].
type Plan struct {
	// Read lists, ascending, the columns that Finish needs, and Kept those that Show does.
	Read, Kept []int
	// Pushed is what may be tested on stored rows, of the predicate and of the row filter, or nil.
	Pushed *expr.Expr
	// Schema is that of the batches that come out.
	Schema *arrow.Schema
	// Trace is for their reader.
	Trace seam.Trace

	ctx       context.Context
	policy    Policy     // may be nil
	screen    Screen     // what is left of the policy after Pushed
	late      *expr.Expr // what of the predicate must wait for that
	predicate *expr.Expr // the caller's, in full
	output    []int
	shown     []int // the output, and what late needs
	metadata  *arrow.Metadata

	limit, readAhead int64
}

// NewPlan binds options, which may be nil, to a table's columns. The version is the caller's to find.
func NewPlan(ctx context.Context, columns *arrow.Schema, opts *Options) (*Plan, error) {
	opts = Copy(opts)
	p := &Plan{Trace: opts.trace, ctx: ctx, policy: opts.policy, limit: opts.Limit, readAhead: opts.ReadAhead}
	if p.limit > 0 && p.readAhead == 0 {
		p.readAhead = 1 // most of it would be thrown away
	}
	if err := p.bind(columns, opts); err != nil {
		return nil, seam.Harmless{Err: err}
	}
	if p.Kept = p.shown; p.policy != nil {
		p.Kept, p.metadata = p.screen.Needs(p.shown), p.policy.Start(p.shown)
	}
	if p.Read = p.Kept; p.Pushed != nil {
		p.Read = slices.Concat(p.Read, p.Pushed.Columns())
	}
	ascending := func(columns []int) []int { return slices.Compact(slices.Sorted(slices.Values(columns))) }
	p.Read, p.Kept = ascending(p.Read), ascending(p.Kept)
	p.describe(columns)
	return p, nil
}

func (p *Plan) bind(columns *arrow.Schema, opts *Options) (err error) {
	if opts.Limit < 0 || opts.ReadAhead < 0 {
		return errors.New("neither Limit nor ReadAhead can be negative")
	}
	if p.output, err = findColumns(columns, opts.Columns); err != nil {
		return err
	}
	if p.shown = p.output; opts.parsed == nil {
		opts.parsed = seam.Where(opts.Where, opts.Args)
	}
	if p.Pushed, err = seam.BindPredicate(p.ctx, opts.parsed, expr.Input{Schema: columns}); err != nil || p.policy == nil {
		return err
	}
	p.predicate = p.Pushed
	p.Pushed, p.late = p.policy.Split(p.predicate)
	if p.Pushed, p.screen = p.Pushed.WithContext(p.ctx), p.policy.Remainder(); p.late != nil {
		p.shown = slices.Concat(p.output, p.late.Columns())
	}
	return nil
}

// findColumns resolves names, ignoring case. Nil stands for all.
func findColumns(schema *arrow.Schema, names []string) ([]int, error) {
	have, places := make([]string, schema.NumFields()), map[string]int{}
	for i, f := range schema.Fields() {
		have[i], places[strings.ToLower(f.Name)] = f.Name, i
	}
	if names == nil {
		names = have
	}
	columns, taken := make([]int, len(names)), make([]bool, len(have))
	for i, name := range names {
		place, known := places[strings.ToLower(name)]
		if !known {
			return nil, fmt.Errorf("there is no column %q; the columns are %s", name, strings.Join(have, ", "))
		}
		if taken[place] {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		columns[i], taken[place] = place, true
	}
	return columns, nil
}

func (p *Plan) describe(stored *arrow.Schema) {
	fields := make([]arrow.Field, len(p.output))
	for i, column := range p.output {
		fields[i] = stored.Field(column)
		fields[i].Nullable = fields[i].Nullable || p.policy != nil && p.policy.IsMasked(column)
	}
	p.Schema = arrow.NewSchema(fields, p.metadata)
}

// Finish makes a batch of the table's columns, of which those in Read are set. It is
// safe for concurrent use.
func (p *Plan) Finish(columns []arrow.Array, rows int) (arrow.RecordBatch, error) {
	columns, rows, err := keep(p.Pushed, columns, rows, p.Kept)
	if err != nil {
		return nil, seam.Harmless{Err: err}
	}
	return p.Show(columns, rows)
}

// Show is Finish for rows that have passed Pushed. With TakesStored, their columns may be as they are stored.
func (p *Plan) Show(columns []arrow.Array, rows int) (_ arrow.RecordBatch, err error) {
	if p.policy != nil {
		if columns, rows, err = p.screen.Apply(p.ctx, columns, rows, p.shown); err == nil {
			columns, rows, err = keep(p.late, columns, rows, p.output)
		}
	}
	if err != nil {
		return nil, seam.Harmless{Err: err}
	}
	return p.batchOf(columns, rows), nil
}

func (p *Plan) batchOf(columns []arrow.Array, rows int) arrow.RecordBatch {
	output := make([]arrow.Array, len(p.output))
	for i, column := range p.output {
		output[i] = columns[column]
	}
	return array.NewRecordBatch(arrays.SchemaOf(p.Schema, output), output, int64(rows))
}

// keep gives the wanted columns of the rows that pass a predicate, which may be nil.
func keep(predicate *expr.Expr, columns []arrow.Array, rows int, wanted []int) ([]arrow.Array, int, error) {
	if predicate == nil {
		return columns, rows, nil
	}
	matching, err := predicate.Select(columns, rows)
	if err != nil || len(matching) == rows {
		return columns, rows, err
	}
	kept := make([]arrow.Array, len(columns))
	for _, column := range wanted {
		kept[column] = arrays.Take(columns[column], matching)
	}
	return kept, len(matching), nil
}

// TakesStored reports whether Show takes the columns of [exec.Form.AsStored].
func (p *Plan) TakesStored() bool { return p.late == nil }

// HasPolicy reports whether the counts of what was read must stay hidden.
func (p *Plan) HasPolicy() bool { return p.policy != nil }
