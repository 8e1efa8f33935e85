package run

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/plan"
)

const (
	// maxHeldBytes bounds the rows that a statement reads ahead. So does an eighth of its budget.
	maxHeldBytes = 128 << 20
	// assumedRows is the size of a table that gives no estimate.
	assumedRows = 100_000
	// predicateShare is the share of rows that a predicate is taken to keep.
	predicateShare = 0.2
	// usefulShare is the most that keys may keep, to be worth their test.
	usefulShare = 0.75
	// fewKeys are worth their test in a column of which nothing is known.
	fewKeys = 1024
	// maxLinkedInputs bounds the work of choosing, which is quadratic.
	maxLinkedInputs = 256
)

// A narrowing reads the small inputs of a plan ahead of the engine, smallest first. Their join
// keys narrow the scans of the others, and the engine orders its joins by their true sizes.
//
// The keys are those of rows that the reader may see, and reach a scan as any predicate
// does, under its row filter and masks.
type narrowing struct {
	*runner
	inputs []*narrowedInput
}

// room is how many more bytes of rows the statement may hold.
func (r *runner) room(ctx context.Context) int64 {
	return min(maxHeldBytes, exec.BudgetOf(ctx).Limit()/8) - r.held
}

type narrowedInput struct {
	plan.Input
	table  *session.Relation // nil unless it is one
	stored float64           // rows, before any predicate
	// targets are the columns that this input has keys for.
	targets []*target
	links   []*target
	tried   bool

	// These are set once it has been read.
	held *wire.Input
	rows []arrow.RecordBatch
	keys map[int][]any // by column, as they are asked for
}

// A target is a link of an input, with what is known of its column.
type target struct {
	plan.Link
	of        *narrowedInput
	low, high int64
	// domain is how many values lie from low to high, or 0 if that tells nothing.
	domain float64

	// values are those that matter, if the inputs that were read tell. share of its rows have them.
	values []any
	share  float64 // or 0
	stale  bool    // since another of its inputs was read
}

// bindInputs gives each input of a plan its scan.
func (r *runner) bindInputs(ctx context.Context, inputs []plan.Input) ([]wire.Input, error) {
	n := newNarrowing(ctx, r, inputs)
	for in := n.next(ctx); in != nil; in = n.next(ctx) {
		in.tried = true
		scan, err := n.bind(ctx, in)
		if err != nil {
			return nil, err
		}
		n.hold(ctx, in, scan)
	}
	bound := make([]wire.Input, len(inputs))
	for i, in := range n.inputs {
		var err error
		if bound[i], err = n.bind(ctx, in); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func newNarrowing(ctx context.Context, r *runner, inputs []plan.Input) *narrowing {
	n := &narrowing{runner: r}
	for _, input := range inputs {
		source := sourceOf(input.Relation)
		n.inputs = append(n.inputs, &narrowedInput{Input: input, table: source.table, stored: float64(cmp.Or(source.rows(ctx), assumedRows))})
	}
	for _, in := range n.inputs[:min(len(inputs), maxLinkedInputs)] {
		for _, link := range in.Links {
			t := &target{Link: link, of: in}
			if column, ok := byName(in.table.Schema)[strings.ToLower(t.field().Name)]; ok {
				var known bool
				t.low, t.high, known = in.table.EstimateRange(ctx, column)
				if span := float64(t.high) - float64(t.low) + 1; known && span <= 4*in.stored {
					t.domain = span
				}
			}
			in.links = append(in.links, t)
			for _, key := range slices.Concat(link.Readers...) {
				n.inputs[key.Input].targets = append(n.inputs[key.Input].targets, t)
			}
		}
	}
	return n
}

func (t *target) field() arrow.Field { return t.of.Relation.Schema.Field(t.Column) }

// isSparse reports whether so many keys likely miss much of the column, whatever they came from.
func (t *target) isSparse(keys float64) bool { return keys <= cmp.Or(t.domain/2, fewKeys) }

// next gives the smallest input that is worth reading ahead, or nil.
func (n *narrowing) next(ctx context.Context) (smallest *narrowedInput) {
	for _, in := range n.inputs {
		if !in.tried && in.table != nil && (smallest == nil || in.stored < smallest.stored) && n.isWorthHolding(ctx, in) {
			smallest = in
		}
	}
	return smallest
}

func (n *narrowing) isWorthHolding(ctx context.Context, in *narrowedInput) bool {
	targets := slices.DeleteFunc(slices.Clone(in.targets), func(t *target) bool { return t.of.held != nil || 4*t.of.stored < in.stored })
	if len(targets) == 0 {
		return false
	}
	sets, share := n.sets(in)
	gains := in.Where != nil || sets != nil ||
		slices.ContainsFunc(targets, func(t *target) bool { return t.of.stored >= 16*in.stored && t.isSparse(in.stored) })
	return gains && in.stored*share*rowBytes(in.Schema()) <= float64(n.room(ctx))
}

func rowBytes(columns *arrow.Schema) (bytes float64) {
	for _, f := range columns.Fields() {
		if fixed, ok := f.Type.(arrow.FixedWidthDataType); ok {
			bytes += float64(fixed.Bytes())
		} else {
			bytes += 24
		}
	}
	return bytes
}

// sets gives the keys that narrow an input, the most selective first, and the share of its rows
// that those and its predicate are expected to keep.
func (n *narrowing) sets(in *narrowedInput) (sets []expr.Set, share float64) {
	shares := map[string]float64{}
	if share = 1; in.Where != nil && in.Relation.Filters { // or else DuckDB makes its own guess
		share = predicateShare
	}
	for _, t := range in.links {
		if t.stale {
			t.values, t.share = n.keysFor(t)
			t.stale = false
		}
		if name := t.field().Name; t.share > 0 && shares[name] == 0 && (t.share <= usefulShare || t.isSparse(float64(len(t.values)))) {
			sets, shares[name], share = append(sets, expr.Set{Column: name, Values: t.values}), t.share, share*t.share
		}
	}
	slices.SortStableFunc(sets, func(a, b expr.Set) int { return cmp.Compare(shares[a.Column], shares[b.Column]) })
	return sets, share
}

func (n *narrowing) keysFor(t *target) (values []any, share float64) {
	spread := t.of.stored // over how many values its rows are taken to be spread
	for _, keys := range t.Readers {
		var fewest []any
		found := false
		for _, key := range keys {
			if source := n.inputs[key.Input]; source.held != nil {
				if its := source.keysIn(key.Column); !found || len(its) < len(fewest) {
					fewest, found = its, true
				}
				spread = min(spread, source.stored)
			}
		}
		if !found {
			return nil, 0
		}
		values = union(values, fitting(fewest, t.field().Type))
	}
	present := len(values)
	if t.domain > 0 {
		present, spread = len(between(values, t.low, t.high)), min(spread, t.domain)
	}
	return values, min(float64(max(present, 1))/spread, 1)
}

func (in *narrowedInput) keysIn(column int) []any {
	if in.keys[column] == nil {
		in.keys[column] = distinctValues(in.rows, column)
	}
	return in.keys[column]
}

// bind gives an input's rows if they are held, and otherwise its scan with the keys known so far.
func (n *narrowing) bind(ctx context.Context, in *narrowedInput) (wire.Input, error) {
	if in.held != nil {
		return *in.held, nil
	}
	narrowed := in.Input
	sets, share := n.sets(in)
	if sets != nil {
		narrowed.Where = in.Where.Among(sets)
	}
	bound, err := bindNarrowed(ctx, narrowed)
	bound.Rows, bound.Bulk = int64(math.Ceil(in.stored*share)), int64(float64(sourceOf(in.Relation).hiddenBulk(ctx))*share)
	if err == nil && in.Leaders != nil && in.table != nil && in.table.IsFixed() && bound.Rows >= minThinnedRows {
		return thinned(ctx, narrowed, bound)
	}
	return bound, err
}

// hold reads a scan, unless its rows do not fit. It also gives up on one that fails: if the
// engine needs the rows, it will meet the error itself.
func (n *narrowing) hold(ctx context.Context, in *narrowedInput, scan wire.Input) {
	reader, err := scan.Open(ctx)
	if err != nil {
		return
	}
	defer reader.Release()
	var batches []arrow.RecordBatch
	var rows, bytes int64
	for reader.Next() {
		batch := reader.RecordBatch()
		if rows, bytes = rows+batch.NumRows(), bytes+arrays.Size(batch); bytes > n.room(ctx) {
			return
		}
		batch.Retain()
		batches = append(batches, batch)
	}
	if reader.Err() != nil || exec.BudgetOf(ctx).Reserve(bytes) != nil {
		return
	}
	n.held += bytes
	for _, t := range in.targets {
		t.stale = true
	}
	in.rows, in.keys = batches, map[int][]any{}
	schema := reader.Schema()
	in.held = &wire.Input{Schema: scan.Schema, Rows: max(rows, 1), Open: func(context.Context) (array.RecordReader, error) {
		return array.NewRecordReader(schema, batches)
	}}
}
