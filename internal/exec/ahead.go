package exec

import (
	"context"
	"sync"
)

// Ahead starts work that mostly waits for storage, beside the caller's own. Result waits
// for it. Stop, which must be called, cancels it and waits until it has returned.
func Ahead[T any](ctx context.Context, work func(context.Context) (T, error)) (result func() (T, error), stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	var value T
	var err error
	done.Go(func() { value, err = work(ctx) })
	result = func() (T, error) {
		done.Wait()
		return value, err
	}
	return result, func() {
		cancel()
		done.Wait()
	}
}
