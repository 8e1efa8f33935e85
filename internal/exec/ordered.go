package exec

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

const (
	// tasksAhead bounds, for each worker, the tasks that are listed and unread.
	tasksAhead = 8
	// readAheadPerWorker is the default for results that wait for their turn.
	readAheadPerWorker = 16 << 20
	// orderedWorkerBytes is a worker's share of the budget: its task's buffers, and its waiting results.
	orderedWorkerBytes = 4 * readAheadPerWorker
)

// Ordered converts a source's batches on workers, and yields the results in row order. Convert
// also gives a result's size, and workers that are ahead wait while readAhead bytes are unread.
// Zero means 16 MiB for each worker. An error is the last thing yielded.
func Ordered[T any](ctx context.Context, src Source, form Form, readAhead int64, convert func(arrow.RecordBatch) (T, int64, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { startSource(ctx, src, form, readAhead, convert).drain(yield) }
}

// Work makes the results of an item, and gives them to emit with their sizes. Workers are numbered from 0.
type Work[I, T any] func(ctx context.Context, worker int, item I, emit func(result T, bytes int64)) error

// Results is [Ordered] for any items, which are listed on a goroutine of its own.
func Results[I, T any](ctx context.Context, items func(context.Context) iter.Seq2[I, error], workers int, readAhead int64, work Work[I, T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { start(ctx, items, workers, readAhead, work).drain(yield) }
}

// Pipe is [Results] the other way round: the items are listed on the caller's goroutine,
// and another gives the results to use.
func Pipe[I, T any](ctx context.Context, items func(context.Context) iter.Seq2[I, error], workers int, readAhead int64, work Work[I, T], use func(T) error) (err error) {
	s := newStream[T](ctx, workers, readAhead)
	defer s.close()
	s.done.Go(func() {
		defer s.cancel()
		for more := true; more && err == nil; {
			var result T
			if result, more, err = s.next(); more {
				err = use(result)
			}
		}
	})
	produce(s, items, workers, work)
	s.done.Wait()
	return err
}

// AsIs is the conversion that keeps a batch.
func AsIs(batch arrow.RecordBatch) (arrow.RecordBatch, int64, error) {
	return batch, arrays.Size(batch), nil
}

// A stream is the results of all tasks, for one goroutine to read.
type stream[T any] struct {
	ctx       context.Context
	cancel    context.CancelFunc
	done      sync.WaitGroup
	slots     chan *slot[T]
	readAhead int64

	mu       sync.Mutex
	changed  sync.Cond
	buffered int64
	head     *slot[T] // the one being read
}

// A slot holds what one task has produced and the reader has not yet taken.
type slot[T any] struct {
	results []sized[T]
	ended   bool
	err     error
}

type sized[T any] struct {
	result T
	bytes  int64
}

func newStream[T any](ctx context.Context, workers int, readAhead int64) *stream[T] {
	s := &stream[T]{slots: make(chan *slot[T], workers*tasksAhead), readAhead: cmp.Or(readAhead, readAheadPerWorker*int64(workers))}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.changed.L = &s.mu
	context.AfterFunc(s.ctx, func() { s.update(func() {}) })
	return s
}

func start[I, T any](ctx context.Context, items func(context.Context) iter.Seq2[I, error], workers int, readAhead int64, work Work[I, T]) *stream[T] {
	s := newStream[T](ctx, workers, readAhead)
	s.done.Go(func() { produce(s, items, workers, work) })
	return s
}

func startSource[T any](ctx context.Context, src Source, form Form, readAhead int64, convert func(arrow.RecordBatch) (T, int64, error)) *stream[T] {
	return start(withHeld(ctx, true), src.Tasks, src.Workers(ctx, orderedWorkerBytes), readAhead, func(ctx context.Context, _ int, task Task, emit func(T, int64)) error {
		return task.Run(ctx, form, func(batch arrow.RecordBatch) error {
			result, bytes, err := convert(batch)
			if err == nil {
				emit(result, bytes)
			}
			return err
		})
	})
}

// produce gives each item its place in the order, and an error of the list a place after
// them. Workers take items in order, so the one being read always has a worker.
func produce[I, T any](s *stream[T], items func(context.Context) iter.Seq2[I, error], workers int, work Work[I, T]) {
	defer close(s.slots)
	type job struct {
		item I
		slot *slot[T]
	}
	jobs := func(yield func(job, error) bool) {
		for item, err := range items(s.ctx) {
			next := &slot[T]{ended: err != nil, err: err}
			select {
			case s.slots <- next:
			case <-s.ctx.Done():
				return
			}
			if !yield(job{item, next}, err) {
				return
			}
		}
	}
	_ = Each(s.ctx, jobs, workers, func(ctx context.Context, worker, _ int, j job) error {
		err := work(ctx, worker, j.item, func(result T, bytes int64) { s.put(j.slot, sized[T]{result, bytes}) })
		s.update(func() { j.slot.ended, j.slot.err = true, err })
		return err // the reader finds it in the slot
	})
}

func (s *stream[T]) drain(yield func(T, error) bool) {
	defer s.close()
	for {
		if result, more, err := s.next(); !more && err == nil || !yield(result, err) || !more {
			return
		}
	}
}

func (s *stream[T]) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *stream[T]) put(slot *slot[T], made sized[T]) {
	// With a worker on every core, the reader would not run until one is preempted. By then
	// many results would wait in memory, and none in the cache.
	defer runtime.Gosched()
	s.update(func() {
		for s.buffered >= s.readAhead && (slot != s.head || len(slot.results) > 1) && s.ctx.Err() == nil {
			s.changed.Wait()
		}
		slot.results = append(slot.results, made)
		s.buffered += made.bytes
	})
}

func (s *stream[T]) next() (result T, more bool, err error) {
	for s.ctx.Err() == nil {
		if s.head == nil {
			next, ok := <-s.slots
			if !ok {
				break
			}
			s.update(func() { s.head = next })
		}
		if result, more, err = s.take(); more || err != nil {
			return result, more, err
		}
	}
	return result, false, s.ctx.Err()
}

// take returns nothing when the head is used up.
func (s *stream[T]) take() (result T, found bool, err error) {
	s.update(func() {
		head := s.head
		for len(head.results) == 0 && !head.ended && s.ctx.Err() == nil {
			s.changed.Wait()
		}
		switch {
		case len(head.results) > 0:
			result, found = head.results[0].result, true
			s.buffered -= head.results[0].bytes
			head.results[0], head.results = sized[T]{}, head.results[1:]
		case head.ended && head.err == nil:
			s.head = nil
		default:
			err = head.err
		}
	})
	return result, found, err
}

// close stops the tasks and waits for them.
func (s *stream[T]) close() {
	s.cancel()
	s.done.Wait()
}
