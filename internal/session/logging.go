package session

import (
	"context"
	"errors"
	"log/slog"
	"syscall"
)

// A discreetHandler logs only the kind of each error. The text of one from the files
// of a protected table, or of one behind a view, may quote a row or a partition value.
type discreetHandler struct{ slog.Handler }

func (h discreetHandler) Handle(ctx context.Context, given slog.Record) error {
	record := slog.NewRecord(given.Time, given.Level, given.Message, given.PC)
	given.Attrs(func(attr slog.Attr) bool {
		if err, ok := attr.Value.Any().(error); ok {
			attr = slog.Any(attr.Key, loggable(err))
		}
		record.AddAttrs(attr)
		return true
	})
	return h.Handler.Handle(ctx, record)
}

func (h discreetHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return discreetHandler{h.Handler.WithAttrs(attrs)}
}

func (h discreetHandler) WithGroup(name string) slog.Handler {
	return discreetHandler{h.Handler.WithGroup(name)}
}

func loggable(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return kindOf(err, "its text is withheld, as it may quote a row")
}
