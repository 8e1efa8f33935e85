package pipeline

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

// A vector has a value for each row, or else a code for each that picks one of its values.
type vector struct {
	values arrow.Array
	codes  []int32
}

func (v vector) slice(start, end int) vector {
	switch {
	case v.codes != nil:
		v.codes = v.codes[start:end]
	case end-start < v.values.Len():
		v.values = array.NewSlice(v.values, int64(start), int64(end))
	}
	return v
}

// A piece is some rows of a batch on their way through a stage.
type piece struct {
	*cursor
	slots []slot
	// kept are the rows that have passed the tests so far, or nil for all. There are so many.
	kept []int32
	rows int

	bytes     int64 // of the values that it has made
	reserved  int64 // of those
	divisible bool
}

type slot struct {
	vector
	// narrowed says that the vector has only the rows that are kept, as one that is computed does.
	narrowed bool
	flat     arrow.Array // of those rows, once it is needed
}

// errTooLarge asks for a piece of fewer rows.
var errTooLarge = errors.New("too many rows for one batch")

// charge counts values against the size of a batch. One row may pass that, at the budget's cost.
func (p *piece) charge(bytes int64) error {
	p.bytes += bytes
	more := p.bytes - exec.BatchBytes - p.reserved
	if more <= 0 {
		return nil
	}
	if p.divisible {
		return errTooLarge
	}
	if err := exec.BudgetOf(p.ctx).Reserve(more); err != nil {
		return fmt.Errorf("the values of a row are too large: %w", err)
	}
	p.reserved += more
	return nil
}

func (p *piece) run() (arrow.RecordBatch, error) {
	defer func() { exec.BudgetOf(p.ctx).Release(p.reserved) }()
	for i := range p.plan.Tests {
		if err := p.keep(&p.plan.Tests[i]); err != nil || p.rows == 0 {
			return nil, err
		}
	}
	for i := range p.plan.Computed {
		values, err := p.eval(&p.plan.Computed[i])
		if err != nil {
			return nil, err
		}
		p.slots = append(p.slots, slot{vector: values, narrowed: true})
	}
	output, err := p.columns(p.plan.Output)
	if err != nil {
		return nil, err
	}
	given := make([]bool, len(p.slots))
	for i, values := range output {
		if n := p.plan.Output[i]; !given[n] {
			given[n] = true
		} else if err := p.charge(arrays.Extent(values, 0, p.rows)); err != nil { // its reader will copy it again
			return nil, err
		}
		output[i] = arrays.Relabel(values, p.out.Field(i).Type)
	}
	return array.NewRecordBatch(p.out, output, int64(p.rows)), nil
}

// codes gives those of the rows that are kept.
func (p *piece) codes(s *slot) []int32 {
	if s.narrowed || p.kept == nil {
		return s.codes
	}
	return pick(s.codes, p.kept)
}

func pick(values, places []int32) []int32 {
	picked := make([]int32, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

// columns gives the values of the rows that are kept.
func (p *piece) columns(slots []int) ([]arrow.Array, error) {
	columns := make([]arrow.Array, len(slots))
	for i, n := range slots {
		switch s := &p.slots[n]; {
		case s.flat != nil:
		case s.codes != nil:
			codes := p.codes(s)
			if err := p.charge(arrays.TakeExtent(s.values, codes)); err != nil {
				return nil, err
			}
			s.flat = arrays.Take(s.values, codes)
		case s.narrowed || p.kept == nil:
			s.flat = s.values
		default:
			s.flat = arrays.Take(s.values, p.kept)
		}
		columns[i] = p.slots[n].flat
	}
	return columns, nil
}

func (p *piece) eval(step *Step) (vector, error) {
	if len(step.Slots) == 1 {
		if s := &p.slots[step.Slots[0]]; s.codes != nil {
			if values := p.recall(step, s.values); values != nil {
				return vector{values, p.codes(s)}, nil
			}
		}
	}
	inputs, err := p.columns(step.Slots)
	if err != nil {
		return vector{}, err
	}
	ctx := p.ctx
	if p.divisible {
		ctx = p.bounded
	}
	values, err := step.Part.WithContext(ctx).Eval(inputs, p.rows)
	if err == nil {
		err = p.charge(arrays.Extent(values, 0, p.rows))
	} else if p.divisible && errors.Is(err, exec.ErrOutOfMemory) {
		err = errTooLarge
	}
	return vector{values: values}, err
}

// A memo is a step's result for each value of a dictionary.
type memo struct {
	of, results arrow.Array
	// wait is how many more rows must come before those are worth computing.
	wait  int
	tried bool
}

// recall gives nil while it is cheaper to compute the rows, and if any value fails: no row may have it.
func (p *piece) recall(step *Step, values arrow.Array) arrow.Array {
	m := p.memos[step]
	if m == nil || m.of != values {
		m = &memo{of: values, wait: values.Len()}
		p.memos[step] = m
	}
	if m.wait -= p.rows; m.wait <= 0 && !m.tried {
		m.tried = true
		m.results, _ = step.Part.WithContext(p.bounded).Eval([]arrow.Array{values}, values.Len())
	}
	return m.results
}

func (p *piece) keep(test *Step) error {
	result, err := p.eval(test)
	if err != nil {
		return err
	}
	truth := result.values.(*array.Boolean)
	if result.codes != nil {
		truth = arrays.Take(truth, result.codes).(*array.Boolean)
	}
	bits, offset := truth.Data().Buffers()[1].Bytes(), truth.Data().Offset()
	if truth.NullN() == 0 && bitutil.CountSetBits(bits, offset, p.rows) == p.rows {
		return nil
	}
	passed, count := make([]int32, p.rows), 0
	for row := range p.rows {
		if passed[count] = int32(row); truth.IsValid(row) {
			count += int(bits[uint(offset+row)/8] >> (uint(offset+row) % 8) & 1)
		}
	}
	if passed = passed[:count]; p.kept != nil {
		passed = pick(p.kept, passed)
	}
	p.kept, p.rows, p.bytes = passed, count, 0
	for i := range p.slots {
		p.slots[i].flat = nil
	}
	return nil
}
