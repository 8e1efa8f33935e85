// Package pipeline runs a query that only scans, filters, computes and limits, without DuckDB.
//
// Its steps wrap the tasks of the scan, so whoever pulls a task, such as a writer's
// worker, reads and computes its rows too. They stay in the order of the scan.
package pipeline

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/query/internal/duck/wire"
)

// A Plan numbers columns by slots: those of its source, and then those that it computes.
type Plan struct {
	// The source is the Range, or else that Input of the query. It has Width columns.
	Range        *Range
	Input, Width int
	// Rows pass the Cuts in turn, and then the Tests.
	Cuts     []Cut
	Tests    []Step
	Computed []Step
	Output   []int
}

// A Step is an expression, with the slot of each of its inputs. A test reads only the
// source's columns, and sees only the rows that passed the tests before it.
type Step struct {
	Part  *expr.Part
	Slots []int
}

// A Cut keeps some of the rows that pass its tests. A negative Limit is none.
type Cut struct {
	Tests         []Step
	Offset, Limit int64
}

// A Range is the numbers from Start up or down to End, without that.
type Range struct{ Start, End, Step int64 }

// OnlyPicks reports whether the output is some columns of all the input's rows.
func (p *Plan) OnlyPicks() bool {
	return p.Range == nil && len(p.Cuts)+len(p.Tests)+len(p.Computed) == 0
}

// Run is a [wire.Runner] for the query that the plan was made with.
func (p *Plan) Run(ctx context.Context, q wire.Query) (array.RecordReader, error) {
	src, release, err := p.open(ctx, q)
	if err != nil {
		return nil, err
	}
	whole := make([]int, p.Width)
	for i := range whole {
		whole[i] = i
	}
	for _, c := range p.Cuts {
		if c.Tests != nil {
			src = (&Plan{Width: p.Width, Tests: c.Tests, Output: whole}).stage(ctx, src, src.Schema, cutRows)
		}
		src = c.over(src)
	}
	r := &reader{Reader: exec.NewReader(ctx, p.stage(ctx, src, q.Schema, anyRows), 0), release: release}
	r.Handover = exec.NewHandover(r, func() (exec.Source, bool) { return exec.TakeSource(r.Reader) })
	r.refs.Store(1)
	return r, nil
}

func (p *Plan) open(ctx context.Context, q wire.Query) (_ exec.Source, release func(), _ error) {
	if ctx.Err() != nil {
		return exec.Source{}, nil, context.Cause(ctx)
	}
	if p.Range != nil {
		return exec.Source{Schema: rangeSchema, Tasks: p.Range.tasks}, func() {}, nil
	}
	input := q.Inputs[p.Input]
	rows, err := input.Open(ctx)
	if err != nil {
		return exec.Source{}, nil, err
	}
	src := exec.SourceOf(rows)
	src.Schema = input.Schema // a scan for no columns may give some
	return src, rows.Release, nil
}

// A reader releases the plan's input when it ends or is released.
type reader struct {
	*exec.Reader
	exec.Handover
	release func()
	refs    atomic.Int64
}

func (r *reader) Next() bool {
	more := r.Reader.Next()
	if !more {
		r.releaseInput()
	}
	return more
}

func (r *reader) Retain() { r.refs.Add(1) }

func (r *reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.Reader.Release()
		r.releaseInput()
	}
}

func (r *reader) releaseInput() {
	r.release()
	r.release = func() {}
}

// over counts rows in order, and stops its source when it has enough.
func (c Cut) over(src exec.Source) exec.Source {
	return exec.Source{Schema: src.Schema, Tasks: func(ctx context.Context) iter.Seq2[exec.Task, error] {
		return func(yield func(exec.Task, error) bool) {
			skip, left := c.Offset, c.Limit
			if left == 0 {
				return
			}
			rows := exec.NewReader(ctx, src, exec.BatchBytes)
			defer rows.Release()
			for left != 0 && rows.Next() {
				batch := rows.RecordBatch()
				start, end := min(skip, batch.NumRows()), batch.NumRows()
				if skip -= start; left > 0 {
					end = min(end, start+left)
					left -= end - start
				}
				if start < end && !yield(exec.TaskOf(batch.NewSlice(start, end)), nil) {
					return
				}
			}
			if err := rows.Err(); err != nil {
				yield(nil, err)
			}
		}
	}}
}

var rangeSchema = arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)

const rangeRows = 16 << 10 // in a batch

func (r *Range) tasks(ctx context.Context) iter.Seq2[exec.Task, error] {
	var left uint64
	if r.Step > 0 && r.Start < r.End {
		left = (uint64(r.End-r.Start)-1)/uint64(r.Step) + 1
	} else if r.Step < 0 && r.Start > r.End {
		left = (uint64(r.Start-r.End)-1)/uint64(-r.Step) + 1
	}
	return func(yield func(exec.Task, error) bool) {
		for next := r.Start; left > 0; {
			if err := ctx.Err(); err != nil {
				yield(nil, err)
				return
			}
			ids := make([]int64, min(left, rangeRows))
			for i := range ids {
				ids[i], next = next, next+r.Step
			}
			left -= uint64(len(ids))
			data := array.NewData(arrow.PrimitiveTypes.Int64, len(ids), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(ids))}, nil, 0, 0)
			if !yield(exec.TaskOf(array.NewRecordBatch(rangeSchema, []arrow.Array{array.MakeFromData(data)}, int64(len(ids)))), nil) {
				return
			}
		}
	}
}
