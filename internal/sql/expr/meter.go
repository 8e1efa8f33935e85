package expr

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/levee/levee/internal/arrow/arrays"
	"github.com/levee/levee/internal/exec"
)

const (
	// freeBytes is what an evaluation may hold without asking its budget.
	freeBytes = 1 << 20
	// pieceBytes is what it may hold for several rows at once, if it could take fewer.
	pieceBytes = 8 * exec.BatchBytes
	// maxBytes is what it may hold under any budget: the most that the offsets of an array reach.
	maxBytes = math.MaxInt32
	// foldBytes is the budget for the constants of a text that is bound outside any operation.
	foldBytes = 256 << 20
	// maxText bounds a value that a function makes longer than its arguments.
	maxText = 64 << 20
)

var (
	errDivide   = errors.New("too many rows at once")
	errLongText = fmt.Errorf("the result is longer than %d MiB", maxText>>20)
)

// Stopped reports whether an evaluation failed for its budget or its context, and not for a row.
func Stopped(err error) bool {
	return errors.Is(err, exec.ErrOutOfMemory) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// A meter holds one evaluation to its operation's budget and context.
type meter struct {
	ctx       context.Context
	used      int64 // by the vectors of the rows at hand
	kept      int64 // by earlier results
	reserved  int64
	divisible bool
	// stopped is why the evaluation cannot go on. It is no fault of a row, so no TRY hides it.
	stopped error
}

// charge counts bytes that are about to be allocated.
func (m *meter) charge(bytes int64) error {
	m.used += min(bytes, maxBytes+1)
	if m.used+m.kept <= m.reserved+freeBytes && m.used <= pieceBytes {
		return nil
	}
	return m.reserve()
}

func (m *meter) reserve() (err error) {
	switch more := m.used + m.kept - m.reserved; {
	case m.divisible && m.used > pieceBytes:
		err = errDivide
	case m.used+m.kept > maxBytes:
		err = fmt.Errorf("%w: no budget allows them more than 2 GB", exec.ErrOutOfMemory)
	case more > freeBytes:
		if err = exec.BudgetOf(m.ctx).Reserve(more); err == nil {
			m.reserved += more
		}
	}
	if err != nil {
		if m.stopped = errDivide; !m.divisible {
			m.stopped = fmt.Errorf("the results of functions are too large: %w", err)
		}
	}
	return m.stopped
}

// release ends the evaluation. What it returns is its caller's to count.
func (m *meter) release() {
	if m.reserved > 0 {
		exec.BudgetOf(m.ctx).Release(m.reserved)
	}
}

// poll notices the end of the context.
func (m *meter) poll() error {
	if err := m.ctx.Err(); err != nil {
		m.stopped = err
	}
	return m.stopped
}

func extent(arr arrow.Array) int64 { return arrays.Extent(arr, 0, arr.Len()) }

// take is arrays.Take for rows that may repeat.
func (m *meter) take(arr arrow.Array, rows []int32) (arrow.Array, error) {
	if err := m.charge(arrays.TakeExtent(arr, rows)); err != nil {
		return nil, err
	}
	return arrays.Take(arr, rows), nil
}

// broadcast gives a vector a value for each row.
func (m *meter) broadcast(arr arrow.Array, rows int) (arrow.Array, error) {
	if arr.Len() == rows {
		return arr, nil
	}
	return m.take(arr, make([]int32, rows))
}

// concatenate makes one array of several of one type.
func (m *meter) concatenate(parts []arrow.Array) (arrow.Array, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	for _, part := range parts {
		if err := m.charge(extent(part)); err != nil {
			return nil, err
		}
	}
	return array.Concatenate(parts, memory.DefaultAllocator)
}

// takeFrom picks rows of arrays of one type, numbered as if they were one array.
func (m *meter) takeFrom(parts []arrow.Array, rows []int32) (arrow.Array, error) {
	all, err := m.concatenate(parts)
	if err != nil {
		return nil, err
	}
	return m.take(all, rows)
}
