package pipeline

import (
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// These are the most rows that a stage works on at a time.
const (
	anyRows = math.MaxInt
	// cutRows keeps a test from failing on a row far past a limit.
	cutRows = 2048
)

// A stage applies a plan's tests, and computes its output.
type stage struct {
	*Plan
	ctx    context.Context
	schema *arrow.Schema
	most   int
}

func newStage(ctx context.Context, p *Plan, schema *arrow.Schema, most int) *stage {
	return &stage{p, ctx, schema, most}
}

func (s *stage) over(src exec.Source) exec.Source {
	return exec.Wrap(src, s.schema, func(task exec.Task, form exec.Form) (exec.Cursor, error) {
		input, err := task(exec.Form{Transient: form.Transient})
		if err != nil {
			return nil, err
		}
		// A function may use a batch's worth for its result, and as much on the way there.
		return &cursor{stage: s, Cursor: input, size: s.most, bounded: exec.WithBudget(s.ctx, exec.NewBudget(2*exec.BatchBytes))}, nil
	})
}

// A cursor takes its input in pieces whose computed columns fit a batch.
type cursor struct {
	*stage
	exec.Cursor
	bounded context.Context
	batch   arrow.RecordBatch
	done    int // of its rows
	size    int // of the next piece
}

func (c *cursor) Next() (result arrow.RecordBatch, err error) {
	for result == nil && err == nil {
		if c.batch == nil || c.done == int(c.batch.NumRows()) {
			if c.batch, err = c.Cursor.Next(); c.batch == nil {
				break
			}
			c.done = 0
		}
		if err = c.ctx.Err(); err == nil {
			result, err = c.nextPiece()
		}
	}
	return result, err
}

// nextPiece gives nil if no row is left of it, or if it must be tried again with fewer.
func (c *cursor) nextPiece() (arrow.RecordBatch, error) {
	rows := min(c.size, int(c.batch.NumRows())-c.done)
	p := &piece{ctx: c.ctx, rows: rows, source: c.batch.Columns(), slots: make([]arrow.Array, c.Width, c.Width+len(c.Computed))}
	if rows < int(c.batch.NumRows()) {
		p.source = c.batch.NewSlice(int64(c.done), int64(c.done+rows)).Columns()
	}
	for _, test := range c.Tests {
		if err := p.keep(test); err != nil || p.rows == 0 {
			c.done += rows
			return nil, err
		}
	}
	if rows > 1 {
		p.ctx = c.bounded
	}
	var bytes int64
	for _, step := range c.Computed {
		values, err := step.Part.Eval(p.columns(step.Slots), p.rows)
		if err == nil {
			p.slots, bytes = append(p.slots, values), bytes+int64(values.Data().SizeInBytes())
		}
		if rows > 1 && (bytes > exec.BatchBytes || errors.Is(err, exec.ErrOutOfMemory)) {
			c.size = max(1, rows/4)
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
	}
	if c.done += rows; rows == c.size && bytes < exec.BatchBytes/4 {
		c.size = min(c.most, 2*rows)
	}
	output := p.columns(c.Output)
	for i, values := range output {
		output[i] = arrays.Relabel(values, c.schema.Field(i).Type)
	}
	return array.NewRecordBatch(c.schema, output, int64(p.rows)), nil
}

// A piece is some rows of a batch on their way through a stage.
type piece struct {
	ctx    context.Context
	source []arrow.Array
	kept   []int32 // of the source's rows; nil is all
	rows   int
	// slots have the rows that are kept. Those of the source are filled when first read.
	slots []arrow.Array
}

func (p *piece) columns(slots []int) []arrow.Array {
	columns := make([]arrow.Array, len(slots))
	for i, slot := range slots {
		if p.slots[slot] == nil {
			if p.slots[slot] = p.source[slot]; p.kept != nil {
				p.slots[slot] = arrays.Take(p.source[slot], p.kept)
			}
		}
		columns[i] = p.slots[slot]
	}
	return columns
}

func (p *piece) keep(test Step) error {
	truth, err := test.Part.Eval(p.columns(test.Slots), p.rows)
	if err != nil {
		return err
	}
	passed := make([]int32, 0, p.rows)
	for row := range p.rows {
		if truth.IsValid(row) && truth.(*array.Boolean).Value(row) {
			passed = append(passed, int32(row))
		}
	}
	if len(passed) == p.rows {
		return nil
	}
	for i := 0; p.kept != nil && i < len(passed); i++ {
		passed[i] = p.kept[passed[i]]
	}
	p.kept, p.rows = passed, len(passed)
	clear(p.slots)
	return nil
}
