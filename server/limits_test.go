package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/server"
	"github.com/levee/levee/server/internal/api"
)

// shortTimeout is one that tests wait out, and that a busy machine's own steps still meet.
const shortTimeout = time.Second

// A gate is a route whose calls wait until it opens, or they are cancelled.
type gate struct{ entered, open chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 8), make(chan struct{})} }

func (g gate) route() api.Route {
	return api.Route{ReadsRows: true, Handle: func(c *api.Call) (any, error) {
		g.entered <- struct{}{}
		select {
		case <-g.open:
			return "passed", nil
		case <-c.Context().Done():
			return nil, c.Context().Err()
		}
	}}
}

// enter returns once a call waits at the gate.
func (g gate) enter(f *fixture, token string) <-chan reply {
	request, done := f.request(token, http.MethodPost, probePath, "{}"), make(chan reply, 1)
	go func() { done <- f.do(request) }()
	<-g.entered
	return done
}

// dial sends the start of a request to the fixture's server.
func (f *fixture) dial(text string) net.Conn {
	f.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	must(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	must(f.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(conn, text)
	must(f.t, err)
	return conn
}

func postHeader(token string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: levee\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", probePath, token, length)
}

func TestSizeLimits(t *testing.T) {
	t.Parallel()
	f, token := startProbe(t, &server.Options{MaxBodyBytes: 100}, whoCalls)
	for _, chunked := range []bool{false, true} {
		post := func(size int) reply {
			request := f.request(token, http.MethodPost, probePath, strings.Repeat(" ", size))
			if chunked {
				request.ContentLength = -1
			}
			return f.do(request)
		}
		post(100).ok()
		post(101).fails(http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", "100 bytes")
	}
	request := f.request(token, http.MethodPost, probePath, nil)
	request.Header.Set("X-Padding", strings.Repeat("x", 48<<10))
	wantSame(t, f.do(request).status, http.StatusRequestHeaderFieldsTooLarge)
}

func TestSlowSendersAreDropped(t *testing.T) {
	t.Parallel()
	f, token := startProbe(t, &server.Options{Timeout: shortTimeout}, whoCalls)
	for want, conn := range map[string]net.Conn{
		"":             f.dial("POST " + probePath + " HTTP/1.1\r\n"),
		"HTTP/1.1 408": f.dial(postHeader(token, 10) + "{"),
		"HTTP/1.1 401": f.dial(postHeader("", 10) + "{"),
	} {
		got, err := io.ReadAll(conn) // until the server hangs up
		if err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

// anotherToken is that of a new user.
func (f *fixture) anotherToken(name credentials.Principal) string {
	f.t.Helper()
	must(f.t, f.admin.CreatePrincipal(f.t.Context(), catalog.User, name))
	return f.token(name)
}

func TestStalledReadersHoldNoTurnAndBoundedMemory(t *testing.T) {
	t.Parallel()
	const size = 16 << 20 // more than the sockets hold
	f, token := startProbe(t, &server.Options{Timeout: time.Hour, MaxStatements: 1}, api.Route{ReadsRows: true, Handle: func(c *api.Call) (any, error) {
		return strings.Repeat("x", size*len(c.Body)), nil
	}})
	var stalled []*http.Response
	for range 3 { // each gets its header only once the one before has given up the turn
		response, err := http.ReadResponse(bufio.NewReader(f.dial(postHeader(token, 1)+"x")), nil)
		must(t, err)
		stalled = append(stalled, response)
	}
	f.call(token, http.MethodPost, probePath, nil).ok()
	for i, response := range stalled {
		if n, _ := io.Copy(io.Discard, response.Body); n >= size != (i == 0) {
			t.Errorf("reader %d got %d bytes, and there is room for the first reply alone", i, n)
		}
	}
}

func TestStalledSendersHoldNoTurnAndBoundedMemory(t *testing.T) {
	t.Parallel()
	const size = 64 << 10
	route := whoCalls
	route.ReadsRows = true
	f, token := startProbe(t, &server.Options{Timeout: time.Hour, MaxStatements: 1, MaxBodyBytes: size}, route)
	for range 70 {
		f.dial(postHeader(token, size) + strings.Repeat(" ", size-1))
	}
	f.call(token, http.MethodPost, probePath, "{}").ok()
	f.call(f.anotherToken("other"), http.MethodPost, probePath, strings.Repeat(" ", size)).ok()
}

func TestStatementsTakeTurns(t *testing.T) {
	t.Parallel()
	g := newGate()
	f, token := startProbe(t, &server.Options{Timeout: shortTimeout, MaxStatements: 3}, g.route())
	first, second := g.enter(f, token), g.enter(f, token)
	third := f.call(token, http.MethodPost, statementsPath, fields{"statement": "SELECT 1"})
	third.fails(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "try again")
	wantSame(t, third.header.Get("Retry-After"), "1")
	f.statement(f.anotherToken("other"), fields{"statement": "SELECT 1"})                                     // the last turn is kept for others
	f.call(token, http.MethodGet, tableLineagePath, nil).fails(http.StatusBadRequest, "INVALID_ARGUMENT", "") // takes no statement's turn

	close(g.open) // both have outlasted Timeout, which is not a statement's
	(<-first).ok()
	(<-second).ok()
	f.statement(token, fields{"statement": "SELECT 1"})
}

func TestTheOnlyTurnGoesToTheNextPrincipal(t *testing.T) {
	t.Parallel()
	g := newGate()
	f, token := startProbe(t, &server.Options{Timeout: shortTimeout, MaxStatements: 1}, g.route())
	running := g.enter(f, token)
	request, other := f.request(f.anotherToken("other"), http.MethodPost, probePath, nil), make(chan reply, 1)
	go func() { other <- f.do(request) }()
	for range 2 { // by when the other's Timeout has passed too
		f.call(token, http.MethodPost, probePath, nil).fails(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "try again")
	}
	close(g.open)
	(<-running).ok()
	(<-other).ok()
}

func TestACallHasATimeLimit(t *testing.T) {
	t.Parallel()
	route := newGate().route()
	route.ReadsRows = false
	f, token := startProbe(t, &server.Options{Timeout: shortTimeout}, route)
	f.call(token, http.MethodPost, probePath, nil).fails(http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "time limit")
}

func TestShutdownLetsCallsFinish(t *testing.T) {
	t.Parallel()
	var log logBook
	g := newGate()
	f, token := startProbe(t, &server.Options{Logger: log.logger()}, g.route())
	running, stopped := g.enter(f, token), make(chan struct{})
	go func() {
		f.stop()
		close(stopped)
	}()
	for !strings.Contains(log.String(), "shutting down") {
		time.Sleep(time.Millisecond)
	}
	select {
	case <-stopped:
		t.Fatal("Serve returned during a call")
	case <-time.After(50 * time.Millisecond):
	}
	close(g.open)
	(<-running).ok()
	<-stopped
}

func TestShutdownCancelsWhatDoesNotFinish(t *testing.T) {
	t.Parallel()
	g := newGate()
	f, token := startProbe(t, &server.Options{ShutdownTimeout: time.Millisecond}, g.route())
	running := g.enter(f, token)
	f.stop()
	(<-running).fails(http.StatusServiceUnavailable, "UNAVAILABLE", "shutting down")
}
