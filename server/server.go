// Package server serves a lake over HTTP: the Unity Catalog API, lineage, SQL
// statements and the Explorer.
//
// The server is Levee's security boundary. A caller holds a token and nothing
// else, and each call is judged by the catalog as that token's principal. The
// server keeps no state, so several can share one metastore.
//
// [New] gives a [Server]. Run it with [Server.Serve], or mount it as an
// [http.Handler]. docs/server.md describes the routes.
package server

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/server/internal/api"
	"github.com/levee/levee/server/internal/explorer"
	"github.com/levee/levee/server/internal/lineage"
	"github.com/levee/levee/server/internal/statements"
	"github.com/levee/levee/server/internal/unity"
)

// A Server answers calls for one lake. It is safe for concurrent use.
type Server struct {
	lake    *session.Lake
	opts    Options
	mux     *http.ServeMux
	origins http.CrossOriginProtection
	// A call works in a turn: one of the statements' if it reads rows, and else one of the others'.
	statements, others pool
	// bodies and replies are the bytes that are held for calls outside their turns.
	bodies, replies pool
	calls           callMetrics
}

const (
	// otherTurns is how many calls that are not statements may work at once.
	otherTurns = 64
	// The pools of bytes have room for so many of the largest bodies, and of the
	// largest replies for each statement's turn.
	bodiesHeld, repliesHeld = 64, 2
)

// allRoutes lists all that needs a token, but for the metrics of a Server.
func allRoutes() []api.Route {
	return slices.Concat(unity.Routes(), lineage.Routes(), statements.Routes(), explorer.Routes())
}

// New returns a Server for a lake, which must stay open while it serves.
func New(lake *levee.Lake, opts *Options) *Server { return newServer(lake, opts, allRoutes()) }

const apiPrefix = "/api/"

func newServer(lake *levee.Lake, opts *Options, routes []api.Route) *Server {
	if opts == nil {
		opts = &Options{}
	}
	s := &Server{lake: (*session.Lake)(lake), opts: opts.withDefaults(), mux: http.NewServeMux()}
	s.statements.size, s.others.size = int64(s.opts.MaxStatements), otherTurns
	s.bodies.size = times(s.opts.MaxBodyBytes, bodiesHeld)
	s.replies.size = times(times(s.opts.MaxResultBytes, repliesHeld), s.statements.size)
	s.calls.tallies = map[callKind]callTally{}
	for _, route := range append(slices.Clip(routes), s.metricsRoute()) {
		s.mux.HandleFunc(route.Method+" "+route.Pattern, func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, route) })
	}
	s.mux.HandleFunc(apiPrefix, func(w http.ResponseWriter, r *http.Request) {
		s.answer(w, r, api.Route{Pattern: apiPrefix, Handle: func(*api.Call) (any, error) { return nil, s.unrouted(w, r) }})
	})
	s.mux.Handle("/health", public(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, []byte(`{"status":"ok"}`+"\n"))
	})))
	s.mux.Handle("/", public(explorer.Files()))
	return s
}

// times multiplies limits, which may be as high as they go.
func times(a, b int64) int64 { return min(a, math.MaxInt64/b) * b }

// ServeHTTP answers one request. The limits on headers and on idle connections
// are those of the [http.Server] that calls it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")

	// net/http waits for a body even if no handler reads it. A writer that takes no
	// deadlines belongs to a host program, which then sets its own.
	control, deadline := http.NewResponseController(w), time.Now().Add(s.opts.Timeout)
	if r.ContentLength != 0 {
		_ = control.SetReadDeadline(deadline)
	}
	_ = control.SetWriteDeadline(deadline)
	s.mux.ServeHTTP(w, r)
}

// public serves what needs no token, and so holds no data and changes nothing.
func public(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || r.Method == http.MethodHead {
			handler.ServeHTTP(w, r)
			return
		}
		failure := wrongMethod(w, http.MethodGet, http.MethodHead)
		send(w, failure.Status, errorReply(w, failure))
	})
}

// unrouted tells a path that has no route from one that has other methods.
func (s *Server) unrouted(w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != apiPrefix {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return api.Errorf(http.StatusNotFound, "ENDPOINT_NOT_FOUND", "the API has no such path")
	}
	return wrongMethod(w, allowed...)
}

func wrongMethod(w http.ResponseWriter, allowed ...string) *api.Error {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	return api.Errorf(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "this path takes %s", list)
}
