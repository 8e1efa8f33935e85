package exec

import (
	"cmp"
	"context"
	"iter"
	"math"
	"sync"
)

// Each works through items on at most so many goroutines, which take them in order and are
// numbered from 0. The items are listed on the caller's goroutine.
//
// A failure ends the context of the later items only, so the error is that of the earliest
// item that fails, however the workers are scheduled. An item's context also ends with its work.
func Each[T any](ctx context.Context, items iter.Seq2[T, error], workers int, work func(ctx context.Context, worker, index int, item T) error) error {
	type job struct {
		index int
		item  T
	}
	jobs, failures := make(chan job), &failures{at: math.MaxInt, running: map[int]context.CancelFunc{}}
	var done sync.WaitGroup
	func() {
		defer done.Wait()
		defer close(jobs)
		index := 0
		for item, err := range items {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				failures.end(index, err)
			}
			if failures.any() {
				return
			}
			if worker := index; worker < max(workers, 1) {
				done.Go(func() {
					for j := range jobs {
						if ctx, ok := failures.begin(ctx, j.index); ok {
							failures.end(j.index, work(ctx, worker, j.index, j.item))
						}
					}
				})
			}
			jobs <- job{index, item}
			index++
		}
	}()
	return failures.err
}

// Items lists a slice for [Each].
func Items[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// failures keeps the error of the earliest item, and stops those after it.
type failures struct {
	mu      sync.Mutex
	running map[int]context.CancelFunc
	at      int
	err     error
}

func (f *failures) begin(ctx context.Context, index int) (_ context.Context, wanted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if wanted = index < f.at; wanted {
		ctx, f.running[index] = context.WithCancel(ctx)
	}
	return ctx, wanted
}

func (f *failures) end(index int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if cancel := f.running[index]; cancel != nil {
		cancel()
		delete(f.running, index)
	}
	if err == nil || index > f.at {
		return
	}
	f.at, f.err = index, err
	for later, cancel := range f.running {
		if later > index {
			cancel()
		}
	}
}

func (f *failures) any() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err != nil
}
