package copyinto

import (
	"errors"
	"slices"
	"time"

	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/storage"
)

// A landing is what a watch has seen of its source. It only spares work: the ledger decides what
// is loaded. All its times are the watcher's own, as the store's clock may differ.
type landing struct {
	listed   []storage.Object
	arrivals map[storage.Location]*arrival
}

// An arrival is one state of a file. When the file changes, another takes its place.
type arrival struct {
	storage.Object
	since time.Time
	done  bool

	failure string // the text of the last, if any
	pause   time.Duration
	retryAt time.Time
}

func (a *arrival) is(f storage.Object) bool {
	return a != nil && a.Size == f.Size && a.ETag == f.ETag && a.ChangeTime.Equal(f.ChangeTime) && a.Target == f.Target
}

// see takes in a listing that ended at a time.
func (l *landing) see(files []storage.Object, at time.Time) {
	arrivals := make(map[storage.Location]*arrival, len(files))
	for _, f := range files {
		a := l.arrivals[f.Location]
		if !a.is(f) {
			a = &arrival{Object: f, since: at}
		}
		arrivals[f.Location] = a
	}
	l.listed, l.arrivals = files, arrivals
}

// due gives the files to load, if the last listing began at a time: those that were never tried, and the others.
func (l *landing) due(at time.Time, settle time.Duration) (fresh, failed []storage.Object) {
	for _, f := range l.listed {
		switch a := l.arrivals[f.Location]; {
		case a.done || settle > 0 && at.Sub(a.since) < settle:
		case a.failure == "":
			fresh = append(fresh, f)
		case !at.Before(a.retryAt):
			failed = append(failed, f)
		}
	}
	return fresh, failed
}

// holds reports whether files are still as they were listed.
func (l *landing) holds(files []storage.Object) bool {
	return !slices.ContainsFunc(files, func(f storage.Object) bool { return !l.arrivals[f.Location].is(f) })
}

func (l *landing) loaded() []storage.Object {
	return slices.DeleteFunc(slices.Clone(l.listed), func(f storage.Object) bool { return !l.arrivals[f.Location].done })
}

func (l *landing) done(files []storage.Object) {
	for _, f := range files {
		if a := l.arrivals[f.Location]; a.is(f) {
			a.done = true
		}
	}
}

// fail sets a file aside. It reports whether that is news: another failure than the last, or the same after the longest pause.
func (l *landing) fail(f storage.Object, err error, at time.Time, least time.Duration) (news bool) {
	a := l.arrivals[f.Location]
	if !a.is(f) {
		return true
	}
	news = a.failure != err.Error() || a.pause >= maxFilePause
	a.failure, a.pause = err.Error(), longer(a.pause, least, maxFilePause)
	a.retryAt = at.Add(a.pause)
	return news
}

// A rowFault is a row of a file that fails an expression or a rule of the table.
type rowFault struct {
	file storage.Location
	err  error
}

func (f rowFault) Error() string { return f.file.String() + ": " + f.err.Error() }
func (f rowFault) Unwrap() error { return f.err }

// culpritOf finds the file that an error lies in, or gives -1 if it does not say.
func culpritOf(err error, files []storage.Object) int {
	named := driver.FileAtFault(err)
	if changed, ok := errors.AsType[*ChangedError](err); ok {
		named = changed.Files[0]
	} else if fault, ok := errors.AsType[rowFault](err); ok {
		named = fault.file
	}
	return slices.IndexFunc(files, func(f storage.Object) bool { return f.Location == named })
}
