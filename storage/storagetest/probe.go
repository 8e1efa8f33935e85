package storagetest

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/levee/levee/storage"
)

// ErrInjected is the failure that a Probe makes up.
var ErrInjected = errors.New("injected storage failure")

// A Call is one use of a store.
type Call struct {
	// Index counts from 0, since the Probe was made or last Reset.
	Index int
	// Op is the name of a Store method, or "Close" for the end of a Create.
	Op string
	// Location is the first one, for a Delete of several.
	Location storage.Location
}

// A Fault says what becomes of a call.
type Fault int

const (
	// Pass leaves the call alone.
	Pass Fault = iota
	// FailBefore returns ErrInjected and leaves the store untouched.
	FailBefore
	// FailAfter carries the call out, then returns ErrInjected: a lost reply.
	FailAfter
)

// A Probe is a Store that records the calls it passes on, and fails chosen ones.
type Probe struct {
	store storage.Store

	mu     sync.Mutex
	calls  []Call
	decide func(Call) Fault
}

// NewProbe wraps store.
func NewProbe(store storage.Store) *Probe { return &Probe{store: store} }

// Calls returns the calls so far, in order.
func (p *Probe) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// Reset forgets the calls so far, and the faults.
func (p *Probe) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.decide = nil, nil
}

// Inject has decide judge each later call before it runs. It may be called
// concurrently, and may itself use the store, to stage a race.
func (p *Probe) Inject(decide func(Call) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decide = decide
}

// FailAt is a Reset, after which the call with that index meets the fault.
func (p *Probe) FailAt(index int, fault Fault) {
	p.Reset()
	p.Inject(func(c Call) Fault {
		if c.Index == index {
			return fault
		}
		return Pass
	})
}

func (p *Probe) run(op string, loc storage.Location, do func() error) error {
	p.mu.Lock()
	call, decide := Call{len(p.calls), op, loc}, p.decide
	p.calls = append(p.calls, call)
	p.mu.Unlock()

	fault := Pass
	if decide != nil {
		fault = decide(call)
	}
	if fault == FailBefore {
		return ErrInjected
	}
	if err := do(); fault == Pass {
		return err
	}
	return ErrInjected
}

// Stat implements storage.Store.
func (p *Probe) Stat(ctx context.Context, loc storage.Location) (obj storage.Object, err error) {
	err = p.run("Stat", loc, func() (err error) {
		obj, err = p.store.Stat(ctx, loc)
		return err
	})
	return obj, err
}

// Get implements storage.Store.
func (p *Probe) Get(ctx context.Context, obj storage.Object, offset, length int64) (r io.ReadCloser, err error) {
	err = p.run("Get", obj.Location, func() (err error) {
		r, err = p.store.Get(ctx, obj, offset, length)
		return err
	})
	if err != nil && r != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, err
}

// Put implements storage.Store.
func (p *Probe) Put(ctx context.Context, loc storage.Location, data []byte) error {
	return p.run("Put", loc, func() error { return p.store.Put(ctx, loc, data) })
}

// PutIfAbsent implements storage.Store.
func (p *Probe) PutIfAbsent(ctx context.Context, loc storage.Location, data []byte) error {
	return p.run("PutIfAbsent", loc, func() error { return p.store.PutIfAbsent(ctx, loc, data) })
}

// Create implements storage.Store.
func (p *Probe) Create(ctx context.Context, loc storage.Location) (storage.Writer, error) {
	w := &probeWriter{probe: p, loc: loc}
	err := p.run("Create", loc, func() (err error) {
		w.Writer, err = p.store.Create(ctx, loc)
		return err
	})
	if err != nil {
		if w.Writer != nil {
			w.Abort()
		}
		return nil, err
	}
	return w, nil
}

type probeWriter struct {
	storage.Writer
	probe *Probe
	loc   storage.Location
}

func (w *probeWriter) Close() error {
	defer w.Abort()
	return w.probe.run("Close", w.loc, w.Writer.Close)
}

// List implements storage.Store. FailAfter lets every entry through first.
func (p *Probe) List(ctx context.Context, folder storage.Location, opts storage.ListOptions) iter.Seq2[storage.Object, error] {
	return func(yield func(storage.Object, error) bool) {
		stopped := false
		err := p.run("List", folder, func() error {
			for obj, err := range p.store.List(ctx, folder, opts) {
				if err != nil {
					return err
				}
				if stopped = !yield(obj, nil); stopped {
					break
				}
			}
			return nil
		})
		if err != nil && !stopped {
			yield(storage.Object{}, err)
		}
	}
}

// Delete implements storage.Store.
func (p *Probe) Delete(ctx context.Context, locs ...storage.Location) error {
	if len(locs) == 0 {
		return nil
	}
	return p.run("Delete", locs[0], func() error { return p.store.Delete(ctx, locs...) })
}
