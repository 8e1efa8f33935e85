package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/levee/levee/server/internal/api"
)

const (
	maxHeaderBytes = 32 << 10
	idleTimeout    = 2 * time.Minute
	// cleanupTimeout is for cancelled calls to remove what they staged, and reply.
	cleanupTimeout = 5 * time.Second
)

var errShutdown = api.Errorf(http.StatusServiceUnavailable, "UNAVAILABLE", "the server is shutting down")

// Serve answers the listener's connections until ctx ends. It then closes the
// listener, lets calls finish for up to Options.ShutdownTimeout, cancels the
// rest, and returns nil. It returns an error only if it cannot serve.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	calls, cancelCalls := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelCalls(errShutdown)
	web := &http.Server{
		Handler:           s,
		TLSConfig:         s.opts.TLS.Clone(),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: s.opts.Timeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.opts.Logger.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return calls },
	}
	defer func() { _, _ = web.Close(), listener.Close() }() // both may be closed already

	failed := make(chan error, 1)
	go func() {
		if web.TLSConfig != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	s.opts.Logger.Info("shutting down")
	if !drain(web, s.opts.ShutdownTimeout) {
		s.opts.Logger.Warn("cancelling the calls that have not finished")
		cancelCalls(errShutdown)
		drain(web, cleanupTimeout)
	}
	return err
}

// drain stops a server, and reports whether its calls finished in time.
func drain(web *http.Server, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return !errors.Is(web.Shutdown(ctx), context.DeadlineExceeded)
}
