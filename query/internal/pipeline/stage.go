package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/types"
	"github.com/levee/levee/query/internal/duck/wire"
)

// These are the most rows that a stage works on at a time.
const (
	anyRows = math.MaxInt
	// cutRows keeps a test from failing on a row far past a limit.
	cutRows = 2048
)

// stage applies a plan's tests to a source, and computes its output.
func (p *Plan) stage(ctx context.Context, src exec.Source, schema *arrow.Schema, most int) exec.Source {
	return exec.Wrap(src, schema, func(task exec.Task, form exec.Form) (exec.Cursor, error) {
		input, err := task(exec.Form{Transient: form.Transient, AsStored: true, Probes: true})
		if err != nil {
			return nil, err
		}
		return &cursor{
			Cursor: input, plan: p, in: src.Schema, out: schema, ctx: ctx, size: most, most: most,
			// A function may use a batch's worth for its result, and as much on the way there.
			bounded: exec.WithBudget(ctx, exec.NewBudget(2*exec.BatchBytes)),
			source:  make([]vector, p.Width), dictionaries: make([]dictionary, p.Width), memos: map[*Step]*memo{},
		}, nil
	})
}

// A cursor takes its input in pieces, so that what it makes of each fits a batch.
type cursor struct {
	exec.Cursor
	plan         *Plan
	in, out      *arrow.Schema
	ctx, bounded context.Context
	size, most   int // rows in the next piece, and in any

	source     []vector
	rows, done int // of those
	// Batch after batch has the same dictionaries.
	dictionaries []dictionary
	memos        map[*Step]*memo
}

// A dictionary is a column's, with a null after its values once a row needs that. They are nil if one is not UTF-8.
type dictionary struct {
	of      arrow.ArrayData
	values  arrow.Array
	hasNull bool
}

func (c *cursor) Next() (result arrow.RecordBatch, err error) {
	err = wire.Guard(func() (err error) {
		result, err = c.next()
		return err
	})
	return result, err
}

func (c *cursor) next() (result arrow.RecordBatch, err error) {
	for result == nil && err == nil {
		if c.done == c.rows {
			batch, err := c.Cursor.Next()
			if batch == nil {
				return nil, err
			}
			if err := c.load(batch); err != nil {
				return nil, err
			}
		}
		if err = c.ctx.Err(); err == nil {
			result, err = c.nextPiece()
		}
	}
	return result, err
}

func (c *cursor) load(batch arrow.RecordBatch) error {
	c.rows, c.done = int(batch.NumRows()), 0
	for i, f := range c.in.Fields() {
		if coded, ok := batch.Column(i).(*array.Dictionary); ok {
			if values := c.dictionaries[i].load(coded, f); values != nil {
				c.source[i] = vector{values, codesOf(coded.Indices().(*array.Int32), int32(values.Len()-1))}
				continue
			}
		}
		c.source[i] = vector{values: arrays.Expand(batch.Column(i), f.Type)}
		if err := checkText(c.source[i].values, f); err != nil {
			return err
		}
	}
	return nil
}

func (d *dictionary) load(column *array.Dictionary, f arrow.Field) arrow.Array {
	if data := column.Data().Dictionary(); data != d.of || column.NullN() > 0 && !d.hasNull {
		d.of, d.values, d.hasNull = data, column.Dictionary(), column.NullN() > 0
		if d.hasNull {
			d.values = arrays.Take(d.values, append(arrays.Sequence(data.Len()), -1))
		}
		d.values = arrays.Expand(d.values, f.Type)
		if checkText(d.values, f) != nil { // which matters only if a row has that value
			d.values = nil
		}
	}
	return d.values
}

func codesOf(indexes *array.Int32, null int32) []int32 {
	if indexes.NullN() == 0 {
		return indexes.Values()
	}
	codes := make([]int32, indexes.Len())
	for row, code := range indexes.Values() {
		if codes[row] = code; indexes.IsNull(row) {
			codes[row] = null
		}
	}
	return codes
}

// checkText refuses text that another writer stored and that is not UTF-8, as every query does.
func checkText(values arrow.Array, f arrow.Field) error {
	if types.Holds(f.Type, arrow.STRING) {
		if _, err := arrays.ConformArray(arrays.Borrow(values), f.Type); err != nil {
			return fmt.Errorf("column %s: %w", types.QuoteName(f.Name), err)
		}
	}
	return nil
}

// nextPiece gives nil if no row is left of it, or if it must be tried again with fewer.
func (c *cursor) nextPiece() (arrow.RecordBatch, error) {
	rows := min(c.size, c.rows-c.done)
	p := &piece{cursor: c, rows: rows, divisible: rows > 1, slots: make([]slot, c.plan.Width, c.plan.Width+len(c.plan.Computed))}
	for i, v := range c.source {
		p.slots[i].vector = v.slice(c.done, c.done+rows)
	}
	batch, err := p.run()
	if errors.Is(err, errTooLarge) {
		c.size = max(1, rows/4)
		return nil, nil
	}
	if c.done += rows; rows == c.size && p.bytes < exec.BatchBytes/4 {
		c.size = min(c.most, 2*rows)
	}
	return batch, err
}
