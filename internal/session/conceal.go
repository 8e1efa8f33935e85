package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/errkind"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
)

// An error from the files of a protected table, or of one behind a view, may quote a row,
// a statistic, or the partition values in a file's name. This file decides what is shown of it.

// revealable are Levee's own kinds of failure that say nothing of any row.
var revealable = []error{seam.ErrSourceGone, metastore.ErrNotFound, delta.ErrOutcomeUnknown, delta.ErrNoTable, delta.ErrCorrupt, copyinto.ErrCorruptLedger}

// KindOf gives the sentinel that may be shown in place of an error, or nil. limits are
// the errors of the caller's own bounds on work, which may be shown too.
func KindOf(err error, limits ...error) error {
	return errkind.Of(err, slices.Concat(limits, revealable)...)
}

func kindOr(err error, otherwise string) error { return cmp.Or(KindOf(err), errors.New(otherwise)) }

// conceal replaces an error of a protected table. Nothing of it stays in the chain but
// its kind, which is also all that the host's logger gets.
func (t *target) conceal(ctx context.Context, err error) error {
	if err == nil || t.rules == nil {
		return err
	}
	if denied, ok := errors.AsType[*metastore.DeniedError](err); ok && denied.Privilege != "" {
		return denied
	} else if done, ok := errors.AsType[shown](err); ok {
		return done
	} else if harmless, ok := errors.AsType[seam.Harmless](err); ok {
		return t.scanFailed(harmless.Err)
	} else if missing, ok := errors.AsType[*delta.VersionError](err); ok {
		return t.scanFailed(missing)
	}
	t.lake.discreet.WarnContext(ctx, "the files of a protected table failed", "table", t.name, "principal", t.scope.Principal(), "error", err)
	return shown{fmt.Errorf("levee: %s: %w (the table has a row filter or a column mask, so the details are withheld)", t.name, kindOr(err, "its files cannot be read"))}
}

// A shown error is fit for the caller, and concealing it again changes nothing.
type shown struct{ error }

func (s shown) Unwrap() error { return s.error }

// scanFailed is for a fault in what a scan was asked for, or in its policies.
func (t *target) scanFailed(err error) error {
	return shown{fmt.Errorf("levee: scan %s: %w", t.name, err)}
}

// concealAfter is conceal for an operation whose effect makes more of its errors harmless.
func (t *target) concealAfter(ctx context.Context, effect seam.Effect, err error) error {
	switch effect {
	case seam.Erases:
		return err
	case seam.AddsRows, seam.AddsColumns, seam.Comments, seam.SetsProperties:
		// These read no stored row, so they fail on what the caller gave unless the log is damaged.
		if !errors.Is(err, delta.ErrCorrupt) && !errors.Is(err, copyinto.ErrCorruptLedger) {
			return err
		}
	case seam.ChangesVisibleRows:
		if errors.As(err, new(seam.Harmless)) || errors.Is(err, delta.ErrPartlyReplayed) {
			return err
		}
		fallthrough
	case seam.Compacts, seam.Sweeps, seam.ChangesRows:
		// None that a protected table allows, a replacement too, holds a hidden value to a constraint.
		if conflict, ok := errors.AsType[*delta.ConflictError](err); ok && t.rules != nil {
			return &delta.ConflictError{Kind: conflict.Kind, Version: conflict.Version, Operation: conflict.Operation}
		} else if errors.Is(err, delta.ErrAppendOnly) || errors.Is(err, delta.ErrConstraint) || errors.Is(err, delta.ErrShortRetention) {
			return err
		}
	}
	return t.conceal(ctx, err)
}

// conceal replaces an error of a borrowed relation, which may also name it.
func (r *Relation) conceal(ctx context.Context, err error) error {
	if err == nil || !r.Borrowed {
		return err
	}
	view := r.through[0].Name
	r.session.lake.discreet.WarnContext(ctx, "a table behind a view failed", "view", view, "principal", r.session.Principal(), "error", err)
	return fmt.Errorf("levee: view %s: %w (it reads with the rights of its owner, so the details are withheld)", view, kindOr(err, "a table behind it cannot be read"))
}

// A discreetHandler logs only the kind of each error. It leaves out work that was stopped, as by
// a LIMIT: nothing has gone wrong, and whether any was left goes by the hidden rows.
type discreetHandler struct{ slog.Handler }

func (h discreetHandler) Handle(ctx context.Context, given slog.Record) error {
	record := slog.NewRecord(given.Time, given.Level, given.Message, given.PC)
	stopped := false
	given.Attrs(func(attr slog.Attr) bool {
		if err, ok := attr.Value.Any().(error); ok {
			attr, stopped = slog.Any(attr.Key, loggable(err)), errors.Is(err, context.Canceled)
		}
		record.AddAttrs(attr)
		return !stopped
	})
	if stopped {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h discreetHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return discreetHandler{h.Handler.WithAttrs(attrs)}
}

func (h discreetHandler) WithGroup(name string) slog.Handler {
	return discreetHandler{h.Handler.WithGroup(name)}
}

func loggable(err error) error { return kindOr(err, "its text is withheld, as it may quote a row") }
