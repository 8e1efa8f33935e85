package delta

import (
	"cmp"
	"context"
	"errors"

	"github.com/levee/levee/internal/errkind"
)

// An error may quote a row, or name a file in the folder of a partition. So an erasure
// shows only the kind of each, unless it is marked as shown.

// A shownError is about what the caller gave, or is the caller's own.
type shownError struct{ error }

func (e shownError) Unwrap() error { return e.error }

func shown(err error) error {
	if err == nil {
		return nil
	}
	return shownError{err}
}

// A predicateError comes of evaluating a predicate, and not of reading a file.
type predicateError struct{ error }

func (e predicateError) Unwrap() error { return e.error }

var errPredicateFailed = errors.New("the predicate fails on a row, which is not quoted; guard it with try_cast or the like")

// A withheldError matches what its cause does, and does not give the cause away.
type withheldError struct{ cause error }

func (e withheldError) Is(target error) bool { return errors.Is(e.cause, target) }

func (e withheldError) Error() string {
	kind := cmp.Or(errkind.Of(e.cause, ErrOutcomeUnknown, ErrCorrupt, ErrNoTable, ErrPartlyReplayed), errors.New("a file could not be read or written"))
	return kind.Error() + " (the details may quote a value, and are withheld); run the erasure again to finish it"
}

func withhold(err error) error {
	if own, ok := errors.AsType[shownError](err); ok {
		return own.error
	} else if errors.As(err, new(predicateError)) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		return errPredicateFailed
	} else if err != nil {
		return withheldError{err}
	}
	return nil
}

// discreet gives the handle that an erasure commits through.
func (t *Table) discreet() *Table {
	plain := *t
	plain.apps, plain.note, plain.withholds = nil, "", true
	if hook := t.opts.BeforeCommit; hook != nil {
		plain.opts.BeforeCommit = func(ctx context.Context, commit CommitEvent) error { return shown(hook(ctx, commit)) }
	}
	return &plain
}
