package copyinto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/storage"
)

// WatchOptions adjust [Watch]. A nil *WatchOptions means the defaults.
type WatchOptions struct {
	// LoadOptions are those of each load. Force, Files and Validate are refused.
	LoadOptions
	// Interval is the pause between two looks at the source. Zero means 2 seconds.
	Interval time.Duration
	// Settle is how long a file must be seen to keep its size and ETag before it is
	// loaded. Zero means 5 seconds, and a negative one loads a file at first sight.
	Settle time.Duration

	// OnLoad gets the result of each load. If it returns an error, Watch returns that.
	OnLoad func(*Result) error
	// OnError gets each failure that Watch outlives, with the file that it has set aside
	// for now, or else the zero Location. If it returns an error, Watch returns that.
	// If OnError is nil, failures go to Table.Logger, or else to slog's default.
	OnError func(file storage.Location, err error) error
}

// Watch is [Load] for files as they arrive in a source, which may be empty or missing.
// It runs until ctx ends, and then returns nil. Its callbacks run on the caller's goroutine.
//
// A file that fails is reported and set aside, so that the others load. It is tried again
// when it changes, and otherwise after ever longer pauses, as is a store that fails.
// Watch returns the errors that no waiting cures: a refusal, a wrong option or a damaged table.
func Watch(ctx context.Context, table *credentials.Scope, src *external.Source, opts *WatchOptions) error {
	w := &watcher{WatchOptions: *cmp.Or(opts, &WatchOptions{})}
	switch {
	case w.Interval < 0:
		return fmt.Errorf("the interval of a watch is %v and cannot be negative", w.Interval)
	case w.Force || w.Files != nil || w.Validate != nil:
		return errors.New("a watch cannot be combined with force, a list of files or validation")
	}
	w.Interval, w.Settle = cmp.Or(w.Interval, 2*time.Second), cmp.Or(w.Settle, 5*time.Second)
	if w.internal.Load == nil {
		w.internal.Load = func(ctx context.Context, opts *LoadOptions) (*Result, error) { return Load(ctx, table, src, opts) }
	}
	err := w.run(ctx)
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && !errors.Is(err, delta.ErrOutcomeUnknown) {
		return nil
	}
	return err
}

const (
	// The longest pauses before a failing store, and a failing file, are tried again.
	maxRoundPause = time.Minute
	maxFilePause  = 5 * time.Minute
	// After this many files in a row have failed alone, in no place of theirs, the store is the likelier cause.
	maxBlindFailures = 3
)

// A round is what a watch and one of its loads tell each other.
type round struct {
	// files take the place of the load's own listing. With none, it only checks its options and its rights.
	files []storage.Object
	// listed has every file of the source, and loaded those that the watch is done with.
	listed, loaded []storage.Object
	// list is set by a load of no files. It lists the source under that load's grant.
	list func(context.Context) ([]storage.Object, error)
}

// A lasting error is no fault of a file, and will not pass.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

type watcher struct {
	WatchOptions
	list    func(context.Context) ([]storage.Object, error)
	landing landing
	// Of the present round: the files that have failed as maxBlindFailures says, and a failure that is not reported yet.
	blind      int
	unreported error
}

// errLookAgain ends a round early.
var errLookAgain = errors.New("the source must be listed again")

func (w *watcher) run(ctx context.Context) error {
	if err := w.authorize(ctx); err != nil {
		return err
	}
	for pause := w.Interval; ; {
		w.blind, w.unreported = 0, nil
		err := w.round(ctx)
		if errors.Is(err, errLookAgain) {
			err = nil
		}
		if err == nil && w.unreported != nil {
			err = w.report(ctx, storage.Location{}, w.unreported)
		}
		if err != nil {
			return err
		}
		if pause = longer(pause, w.Interval, maxRoundPause); w.unreported == nil && w.blind < maxBlindFailures {
			pause = w.Interval
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// longer doubles a pause, within bounds of which the least prevails.
func longer(pause, least, most time.Duration) time.Duration { return max(least, min(2*pause, most)) }

// authorize asks for all that a load does, and touches no store.
func (w *watcher) authorize(ctx context.Context) error {
	r := &round{}
	_, err := w.load(ctx, r)
	if err == nil {
		w.list = r.list
	}
	return err
}

func (w *watcher) load(ctx context.Context, r *round) (*Result, error) {
	opts := w.LoadOptions
	opts.internal.round = r
	return w.internal.Load(ctx, &opts)
}

// round loads the files that have settled, and then those that have failed before, each alone.
func (w *watcher) round(ctx context.Context) error {
	began := time.Now()
	if err := w.look(ctx); err != nil {
		w.unreported = err
		return w.fatal(ctx, err)
	}
	fresh, failed := w.landing.due(began, w.Settle)
	err := w.loadApart(ctx, fresh)
	for i := 0; i < len(failed) && err == nil; i++ {
		err = w.loadApart(ctx, failed[i:i+1])
	}
	return err
}

func (w *watcher) look(ctx context.Context) error {
	files, err := w.list(ctx)
	if err != nil && !errors.Is(err, external.ErrNoFiles) {
		return err
	}
	w.landing.see(files, time.Now())
	return nil
}

// loadApart loads files in one commit if it can. If not, it divides them until each that fails is alone.
func (w *watcher) loadApart(ctx context.Context, files []storage.Object) error {
	if len(files) == 0 {
		return nil
	}
	res, err := w.load(ctx, &round{files: files, listed: w.landing.listed, loaded: w.landing.loaded()})
	if err == nil {
		w.landing.done(files)
		if w.blind = 0; w.OnLoad != nil {
			return w.OnLoad(res)
		}
		return nil
	}
	if fatal := w.fatal(ctx, err); fatal != nil {
		return fatal
	}
	if (errors.Is(err, storage.ErrChanged) || errors.Is(err, fs.ErrNotExist)) && w.look(ctx) == nil && !w.landing.holds(files) {
		return errLookAgain // a file had not settled after all
	}
	culprit := culpritOf(err, files)
	if len(files) == 1 {
		return w.setAside(ctx, files[0], err, culprit == 0)
	}
	w.unreported = err
	parts := [][]storage.Object{files[:len(files)/2], files[len(files)/2:]}
	if culprit >= 0 {
		parts = [][]storage.Object{files[:culprit], files[culprit : culprit+1], files[culprit+1:]}
	}
	for _, part := range parts {
		if err := w.loadApart(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) setAside(ctx context.Context, file storage.Object, cause error, isAtFault bool) error {
	if w.unreported = nil; w.landing.fail(file, cause, time.Now(), w.Interval) {
		if err := w.report(ctx, file.Location, cause); err != nil {
			return err
		}
	}
	if !isAtFault {
		w.blind++
	}
	if w.blind == maxBlindFailures {
		return errLookAgain
	}
	return nil
}

// fatal gives the error that ends the watch after a failure, or nil if it goes on.
func (w *watcher) fatal(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil && !errors.Is(err, delta.ErrOutcomeUnknown):
		return ctx.Err()
	case ctx.Err() != nil, errors.As(err, new(lasting)),
		errors.Is(err, ErrCorruptLedger), errors.Is(err, ErrNewerLedger), errors.Is(err, delta.ErrCorrupt):
		return err
	case errors.Is(err, fs.ErrPermission): // it may be one file's, or come of a policy that is newer than the load
		if err := w.authorize(ctx); errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (w *watcher) report(ctx context.Context, file storage.Location, err error) error {
	if w.OnError != nil {
		return w.OnError(file, err)
	}
	cmp.Or(w.Table.Logger, slog.Default()).WarnContext(ctx, "a load failed, and will be tried again", "file", file.String(), "error", err)
	return nil
}
