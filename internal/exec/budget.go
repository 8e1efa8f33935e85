// Package exec spreads an operation's work over the cores, within one memory budget.
//
// Rows come from a [Source], as independent tasks. A worker pulls a task through every
// step to its end, so no batch waits in a queue unless the consumer asks for row order.
package exec

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
)

// BatchBytes is the size that a batch stays under, unless one row is larger.
const BatchBytes = 4 << 20

// ErrOutOfMemory says that an operation needs more memory than its limit.
var ErrOutOfMemory = errors.New("out of memory")

// A Budget is the memory that one operation may hold. It is safe for concurrent use,
// and nil has no limit.
type Budget struct {
	limit int64
	held  atomic.Int64
}

// NewBudget gives a budget of so many bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

type budgetKey struct{}

// WithBudget puts the work that is done with the context under a budget.
func WithBudget(ctx context.Context, b *Budget) context.Context {
	return context.WithValue(ctx, budgetKey{}, b)
}

// BudgetOf gives the context's budget, or nil.
func BudgetOf(ctx context.Context) *Budget {
	b, _ := ctx.Value(budgetKey{}).(*Budget)
	return b
}

// Limit is the most bytes that can be reserved at a time.
func (b *Budget) Limit() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return b.limit
}

// Free is the bytes that can be reserved at this moment.
func (b *Budget) Free() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return b.limit - b.held.Load()
}

// Reserve takes bytes until they are released, or fails with [ErrOutOfMemory]. It never waits.
func (b *Budget) Reserve(bytes int64) error {
	for b != nil {
		held := b.held.Load()
		if bytes > b.limit-held {
			return fmt.Errorf("%w: %d more bytes are needed, and %d of %d are in use", ErrOutOfMemory, bytes, held, b.limit)
		}
		if b.held.CompareAndSwap(held, held+bytes) {
			break
		}
	}
	return nil
}

// Release gives back reserved bytes.
func (b *Budget) Release(bytes int64) {
	if b != nil {
		b.held.Add(-bytes)
	}
}

// Workers gives one for each core, or as many as fit in what is free of the context's budget, and at least one.
func Workers(ctx context.Context, bytesEach int64) int {
	return fitWorkers(ctx, runtime.GOMAXPROCS(0), bytesEach)
}

func fitWorkers(ctx context.Context, wanted int, bytesEach int64) int {
	return int(max(1, min(int64(wanted), BudgetOf(ctx).Free()/max(1, bytesEach))))
}
