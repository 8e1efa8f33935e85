package transfer

import (
	"context"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/levee/levee/storage"
)

const (
	pageSize = 64 << 10
	// A part has partSize bytes at first, and that much more after each
	// growAfter parts, so that 10,000 of them hold over 400 GiB.
	partSize  = 8 << 20
	growAfter = 1000
	// maxInFlight parts are sent at a time, by all of an Uploader's writers.
	maxInFlight = 8
	// When they hold more than maxHeld unsent bytes, parts go as early as they may.
	maxHeld = 64 << 20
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
	// Abort discards any parts. No other call is running, and ctx may be done.
	Abort(ctx context.Context)
}

// An Uploader bounds the memory of all the writers that it makes.
type Uploader struct {
	minPart int
	slots   chan struct{}
	held    atomic.Int64
}

// NewUploader takes the least size of any part but the last.
func NewUploader(minPart int) *Uploader {
	return &Uploader{minPart: minPart, slots: make(chan struct{}, maxInFlight)}
}

// Create returns a writer that sends parts while its caller writes on. A small
// object is one Put. Errors are *fs.PathError.
func (u *Uploader) Create(ctx context.Context, loc storage.Location, upload Upload) storage.Writer {
	ctx, cancel := context.WithCancelCause(ctx)
	return &writer{uploader: u, upload: upload, loc: loc, ctx: ctx, cancel: cancel}
}

type writer struct {
	uploader *Uploader
	upload   Upload
	loc      storage.Location
	ctx      context.Context // its cause is the first failure
	cancel   context.CancelCauseFunc

	unsent  pages
	parts   int
	sending sync.WaitGroup
	done    bool
}

func (w *writer) fail(err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: "write", Path: w.loc.String(), Err: err}
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && w.ctx.Err() == nil {
		added := w.unsent.add(p[n:])
		n += added
		crowded := w.uploader.held.Add(int64(added)) > maxHeld && w.parts < growAfter
		if size := w.unsent.size; size >= partSize*(1+w.parts/growAfter) || crowded && size >= w.uploader.minPart {
			w.send()
		}
	}
	return n, w.fail(context.Cause(w.ctx))
}

func (w *writer) take() *pages {
	taken := w.unsent
	w.unsent = pages{}
	w.uploader.held.Add(-int64(taken.size))
	return &taken
}

func (w *writer) send() {
	select {
	case w.uploader.slots <- struct{}{}:
	case <-w.ctx.Done():
		return
	}
	part, index := w.take(), w.parts
	w.parts++
	w.sending.Go(func() {
		defer func() { <-w.uploader.slots }()
		if err := part.send(func(body *io.SectionReader) error { return w.upload.Part(w.ctx, index, body) }); err != nil {
			w.cancel(err)
		}
	})
}

func (w *writer) Close() error {
	defer w.Abort()
	err := w.finish()
	w.done = w.done || err == nil
	return w.fail(err)
}

func (w *writer) finish() error {
	if w.parts > 0 && w.unsent.size > 0 {
		w.send()
	}
	w.sending.Wait()
	if err := context.Cause(w.ctx); err != nil {
		return err
	}
	if w.parts > 0 {
		return w.upload.Complete(w.ctx, w.parts)
	}
	return w.take().send(func(body *io.SectionReader) error { return w.upload.Put(w.ctx, body) })
}

func (w *writer) Abort() {
	w.cancel(fs.ErrClosed)
	w.sending.Wait()
	w.take().release()
	if !w.done && w.parts > 0 {
		w.upload.Abort(w.ctx)
	}
	w.done = true
}

var freePages = sync.Pool{New: func() any { return new([pageSize]byte) }}

// pages is a buffer that grows without copying.
type pages struct {
	list []*[pageSize]byte
	size int
}

// add takes what fits in one page.
func (b *pages) add(p []byte) int {
	if b.size == len(b.list)*pageSize {
		b.list = append(b.list, freePages.Get().(*[pageSize]byte))
	}
	n := copy(b.list[len(b.list)-1][b.size%pageSize:], p)
	b.size += n
	return n
}

// ReadAt leaves it to a SectionReader to stay within the size.
func (b *pages) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := int(offset) + n
		n += copy(p[n:], b.list[at/pageSize][at%pageSize:])
	}
	return n, nil
}

// send uses the pages up. After a failure net/http may still be reading them,
// so they are left to the garbage collector.
func (b *pages) send(request func(*io.SectionReader) error) error {
	err := request(io.NewSectionReader(b, 0, int64(b.size)))
	if err == nil {
		b.release()
	}
	return err
}

func (b *pages) release() {
	for _, page := range b.list {
		freePages.Put(page)
	}
}
