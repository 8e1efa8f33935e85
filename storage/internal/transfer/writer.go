package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/levee/levee/storage"
)

const (
	// partSize is the least that S3 takes. R2 wants all parts alike.
	partSize      = 5 << 20
	partsInFlight = 4
	// wholeParts is the most that one request sends as a whole object. An upload in
	// parts takes two more, one after the other.
	wholeParts = partsInFlight
)

// An Upload is the requests that write one object: either Put, or some calls of
// Part and then Complete.
type Upload interface {
	// Put writes the whole object.
	Put(ctx context.Context, body *io.SectionReader) error
	// Part sends a part, counted from 0. Calls overlap and come in any order.
	Part(ctx context.Context, index int, body *io.SectionReader) error
	// Complete makes the object of that many parts.
	Complete(ctx context.Context, parts int) error
	// Abort discards the parts. No other call is running, and ctx has ended.
	Abort(ctx context.Context)
}

// Create returns a writer that sends an object of up to 20 MiB in a single
// request at Close. A longer one goes part by part, while the caller produces the
// next. Errors are *fs.PathError.
func Create(ctx context.Context, loc storage.Location, upload Upload, maxParts int) storage.Writer {
	w := &writer{upload: upload, loc: loc, maxParts: maxParts, caller: ctx, filling: &part{}, slots: make(chan struct{}, partsInFlight)}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	return w
}

type writer struct {
	upload   Upload
	loc      storage.Location
	maxParts int
	caller   context.Context
	// The first failure ends ctx, and is its cause: a file with a hole is never completed.
	ctx  context.Context
	fail context.CancelCauseFunc

	filling *part  // nil after Close or Abort
	full    joined // those before it that are not sent yet
	parts   int    // those sent and not yet made into the object
	slots   chan struct{}
	sending sync.WaitGroup
}

func (w *writer) pathError(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: w.loc.String(), Err: err}
}

func (w *writer) failure() error { return cmp.Or(w.caller.Err(), context.Cause(w.ctx)) }

func (w *writer) Write(data []byte) (n int, err error) {
	if w.filling == nil {
		return 0, w.pathError(fs.ErrClosed)
	}
	for n < len(data) && w.ctx.Err() == nil {
		if w.filling.size == partSize {
			w.full, w.filling = append(w.full, w.filling), &part{}
			if w.parts > 0 || len(w.full) == wholeParts {
				w.sendFull()
			}
			continue
		}
		piece := data[n:min(len(data), n+int(partSize-w.filling.size))]
		if err := w.filling.append(piece); err != nil {
			w.fail(err)
			break
		}
		n += len(piece)
	}
	return n, w.pathError(w.failure())
}

func (w *writer) sendFull() {
	for _, p := range w.full {
		w.send(p)
	}
	w.full = nil
}

// send starts on a part, once there is room for another request.
func (w *writer) send(p *part) {
	if w.parts == w.maxParts {
		p.release()
		w.fail(fmt.Errorf("a file in this store can be at most %d GiB long", int64(w.maxParts)*partSize>>30))
		return
	}
	w.slots <- struct{}{}
	index := w.parts
	w.parts++
	w.sending.Go(func() {
		if err := w.upload.Part(w.ctx, index, joined{p}.body()); err != nil {
			w.fail(err)
		}
		p.release()
		<-w.slots
	})
}

func (w *writer) Close() error {
	if w.filling == nil {
		return w.pathError(fs.ErrClosed)
	}
	defer w.Abort()
	return w.pathError(w.finish())
}

func (w *writer) finish() error {
	if err := w.failure(); err != nil {
		return err
	}
	if w.full, w.filling = append(w.full, w.filling), (&part{}); w.parts == 0 {
		return w.upload.Put(w.ctx, w.full.body())
	}
	w.sendFull()
	w.sending.Wait()
	err := w.failure()
	if err == nil {
		err = w.upload.Complete(w.ctx, w.parts)
	}
	if err == nil {
		w.parts = 0
	}
	return err
}

func (w *writer) Abort() {
	if w.filling == nil {
		return
	}
	w.fail(fs.ErrClosed)
	for _, p := range append(w.full, w.filling) {
		p.release()
	}
	w.full, w.filling = nil, nil
	if w.sending.Wait(); w.parts > 0 {
		w.upload.Abort(w.ctx)
	}
}
