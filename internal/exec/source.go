package exec

import (
	"context"
	"iter"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Source is rows that several threads can read at once.
type Source struct {
	Schema *arrow.Schema
	// Tasks yields independent pieces of the rows, in row order, and an error only as the last.
	// It is called once. Its tasks work while ctx lasts, and the caller must end that.
	Tasks func(ctx context.Context) iter.Seq2[Task, error]
	// Overlap is how many tasks it takes to hide the latency of their storage, or zero.
	Overlap int
}

// Workers is how many of the tasks should run at once, if each holds so many bytes.
func (s Source) Workers(ctx context.Context, bytesEach int64) int {
	return fitWorkers(ctx, max(runtime.GOMAXPROCS(0), s.Overlap), bytesEach)
}

type heldKey struct{}

func withHeld(ctx context.Context, held bool) context.Context {
	return context.WithValue(ctx, heldKey{}, held)
}

// Held reports whether the tasks that are listed with a context have their batches held until
// the earlier ones are read. A task that outgrows the read-ahead then leaves its core idle.
func Held(ctx context.Context) bool { return ctx.Value(heldKey{}) == true }

// A Form says what a consumer accepts beside plain batches that it may keep.
type Form struct {
	// Transient: it is done with a batch when it asks for the next or closes the cursor,
	// so buffers may be reused.
	Transient bool
	// AsStored: in any batch, a top-level column may be a dictionary of its type in the
	// source's schema, and a decimal may be 32 or 64 bits wide.
	AsStored bool
	// Probes: it may compute on the values of a dictionary that no row has.
	Probes bool
}

// Sealed is the form to ask for on the consumer's behalf, where rows are left out that it must not see.
func (f Form) Sealed() Form { return Form{Transient: f.Transient, AsStored: f.AsStored && !f.Probes} }

// A Task is opened at most once, and holds nothing that needs closing until then.
type Task func(Form) (Cursor, error)

// A Cursor gives a task's batches to one goroutine at a time. That may be locked to a
// different thread at each call, so a Cursor must not be built on iter.Pull.
type Cursor interface {
	// Next gives a batch that has rows, or nil and no error after the last.
	Next() (arrow.RecordBatch, error)
	Close()
}

// NewCursor makes a Cursor of its two methods.
func NewCursor(next func() (arrow.RecordBatch, error), close func()) Cursor {
	return &cursor{next, close}
}

type cursor struct {
	next  func() (arrow.RecordBatch, error)
	close func()
}

func (c *cursor) Next() (arrow.RecordBatch, error) { return c.next() }
func (c *cursor) Close()                           { c.close() }

// Run passes each of the task's batches to a function, until that fails or ctx ends.
func (t Task) Run(ctx context.Context, form Form, use func(arrow.RecordBatch) error) error {
	batches, err := t(form)
	if err != nil {
		return err
	}
	defer batches.Close()
	for ctx.Err() == nil {
		batch, err := batches.Next()
		if batch == nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Wrap gives a source whose tasks are made from those of another.
func Wrap(src Source, schema *arrow.Schema, wrap func(Task, Form) (Cursor, error)) Source {
	return Source{Schema: schema, Overlap: src.Overlap, Tasks: func(ctx context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			for task, err := range src.Tasks(ctx) {
				if !yield(func(form Form) (Cursor, error) { return wrap(task, form) }, err) {
					return
				}
			}
		}
	}}
}

// Map adds a step, which runs on the threads that pull the tasks and so must be safe for
// concurrent use. Its result may share memory with its input, and may have no rows.
func Map(src Source, schema *arrow.Schema, step func(arrow.RecordBatch) (arrow.RecordBatch, error)) Source {
	return mapTasks(src, schema, Form.plain, step)
}

func (f Form) plain() Form { return Form{Transient: f.Transient} }

func mapTasks(src Source, schema *arrow.Schema, ask func(Form) Form, step func(arrow.RecordBatch) (arrow.RecordBatch, error)) Source {
	return Wrap(src, schema, func(task Task, form Form) (Cursor, error) {
		input, err := task(ask(form))
		if err != nil {
			return nil, err
		}
		return NewCursor(func() (arrow.RecordBatch, error) {
			for {
				batch, err := input.Next()
				if batch == nil {
					return nil, err
				}
				if batch, err = step(batch); err != nil {
					return nil, err
				}
				if batch.NumRows() > 0 {
					return batch, nil
				}
			}
		}, input.Close), nil
	})
}

// Watch shows a function, concurrently, each batch and each error of a source, and nil for
// each end of a task or of the list. What it returns takes the place of the error.
func Watch(src Source, see func(arrow.RecordBatch, error) error) Source {
	watched := Wrap(src, src.Schema, func(task Task, form Form) (Cursor, error) {
		input, err := task(form)
		if err != nil {
			return nil, see(nil, err)
		}
		return NewCursor(func() (arrow.RecordBatch, error) {
			batch, err := input.Next()
			if err = see(batch, err); err != nil {
				return nil, err
			}
			return batch, nil
		}, input.Close), nil
	})
	tasks := watched.Tasks
	watched.Tasks = func(ctx context.Context) iter.Seq2[Task, error] {
		return func(yield func(Task, error) bool) {
			var task Task
			var err error
			for task, err = range tasks(ctx) {
				if err == nil && !yield(task, nil) {
					return
				}
			}
			if err = see(nil, err); err != nil {
				yield(nil, err)
			}
		}
	}
	return watched
}

// Pull makes a Cursor of a sequence, which runs on a goroutine of its own and only while Next waits.
func Pull(batches iter.Seq2[arrow.RecordBatch, error]) Cursor {
	var batch arrow.RecordBatch
	var err error
	wanted, made := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(made)
		if _, open := <-wanted; !open {
			return
		}
		for batch, err = range batches {
			if err != nil {
				return
			}
			made <- struct{}{}
			if _, open := <-wanted; !open {
				return
			}
		}
	}()
	more := true
	return NewCursor(func() (arrow.RecordBatch, error) {
		for more {
			wanted <- struct{}{}
			if _, more = <-made; more && batch.NumRows() > 0 {
				return batch, nil
			}
		}
		return nil, err
	}, func() {
		close(wanted)
		<-made
	})
}
