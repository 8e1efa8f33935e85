// Package ordered runs tasks in parallel and hands on their batches in the
// order of the tasks, within a memory budget.
package ordered

import (
	"context"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/arrow/arrays"
)

// A Task produces batches. It must return when emit fails or ctx ends.
type Task func(ctx context.Context, emit func(arrow.RecordBatch) error) error

// tasksAhead bounds, for each worker, the tasks that are planned and unread.
const tasksAhead = 8

// A Stream is the batches of all tasks, for one goroutine to read.
type Stream struct {
	ctx    context.Context
	cancel context.CancelFunc
	done   sync.WaitGroup
	slots  chan *slot
	budget int64

	mu       sync.Mutex
	changed  sync.Cond
	buffered int64
	head     *slot // the one being read
}

// A slot holds what one task has produced and the reader has not yet taken.
type slot struct {
	task    Task
	batches []arrow.RecordBatch
	ended   bool
	err     error
}

// Start runs the tasks that plan yields. Those ahead of the reader wait while
// budget bytes are unread. The Stream must be closed.
func Start(ctx context.Context, plan func(context.Context) iter.Seq2[Task, error], workers int, budget int64) *Stream {
	s := &Stream{slots: make(chan *slot, workers*tasksAhead), budget: budget}
	s.ctx, s.cancel = context.WithCancel(ctx)
	s.changed.L = &s.mu
	context.AfterFunc(s.ctx, func() { s.update(func() {}) })

	// Workers take tasks in order, so the one being read always has a worker.
	work := make(chan *slot)
	for range workers {
		s.done.Go(func() {
			for slot := range work {
				s.run(slot)
			}
		})
	}
	s.done.Go(func() {
		defer close(work)
		defer close(s.slots)
		for task, err := range plan(s.ctx) {
			next := &slot{task: task, ended: err != nil, err: err}
			if !s.send(s.slots, next) || err != nil || !s.send(work, next) {
				return
			}
		}
	})
	return s
}

func (s *Stream) send(to chan<- *slot, slot *slot) bool {
	select {
	case to <- slot:
		return true
	case <-s.ctx.Done():
		return false
	}
}

func (s *Stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *Stream) run(slot *slot) {
	err := slot.task(s.ctx, func(batch arrow.RecordBatch) error {
		s.update(func() {
			for s.buffered >= s.budget && (slot != s.head || len(slot.batches) > 1) && s.ctx.Err() == nil {
				s.changed.Wait()
			}
			slot.batches = append(slot.batches, batch)
			s.buffered += arrays.Size(batch)
		})
		return s.ctx.Err()
	})
	s.update(func() { slot.ended, slot.err = true, err })
}

// Next returns the next batch, or nil and no error after the last.
func (s *Stream) Next() (arrow.RecordBatch, error) {
	for s.ctx.Err() == nil {
		if s.head == nil {
			next, ok := <-s.slots
			if !ok {
				break
			}
			s.update(func() { s.head = next })
		}
		if batch, err := s.take(); batch != nil || err != nil {
			return batch, err
		}
	}
	return nil, s.ctx.Err()
}

// take returns nothing when the head is used up.
func (s *Stream) take() (batch arrow.RecordBatch, err error) {
	s.update(func() {
		head := s.head
		for len(head.batches) == 0 && !head.ended && s.ctx.Err() == nil {
			s.changed.Wait()
		}
		switch {
		case len(head.batches) > 0:
			batch, head.batches[0] = head.batches[0], nil
			head.batches = head.batches[1:]
			s.buffered -= arrays.Size(batch)
		case head.ended && head.err == nil:
			s.head = nil
		default:
			err = head.err
		}
	})
	return batch, err
}

// Close stops the tasks and waits for them.
func (s *Stream) Close() {
	s.cancel()
	s.done.Wait()
}
