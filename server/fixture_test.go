package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/query"
	"github.com/levee/levee/server"
)

// A fixture is a lake, and a server for it on loopback.
type fixture struct {
	t    *testing.T
	url  string
	lake *levee.Lake
	// admin is an embedded session.
	admin  *levee.Session
	client *http.Client
	// stop shuts the server down and waits for it, as the end of the test does.
	stop func()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openLake opens a metastore until the test ends. An empty address is a new folder.
func openLake(t *testing.T, address string, opts *levee.Options) *levee.Lake {
	t.Helper()
	if address == "" {
		address = filepath.Join(t.TempDir(), "metastore")
	}
	lake, err := levee.Open(t.Context(), address, opts)
	must(t, err)
	t.Cleanup(func() { must(t, lake.Close()) })
	return lake
}

// start serves a new lake.
func start(t *testing.T, opts *server.Options) *fixture {
	t.Helper()
	return serve(t, openLake(t, "", nil), opts)
}

func serve(t *testing.T, lake *levee.Lake, opts *server.Options) *fixture {
	t.Helper()
	return listen(t, lake, server.New(lake, opts))
}

func listen(t *testing.T, lake *levee.Lake, s *server.Server) *fixture {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	f := &fixture{t: t, url: "http://" + listener.Addr().String(), lake: lake, admin: lake.As(catalog.Admin), client: &http.Client{Transport: &http.Transport{}}}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, listener) }()
	f.stop = sync.OnceFunc(func() {
		f.client.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})
	t.Cleanup(f.stop)
	return f
}

// sql runs a script as the embedded admin, and reads all its rows.
func (f *fixture) sql(script string, args ...any) {
	f.t.Helper()
	for result, err := range query.New(f.admin, nil).Script(f.t.Context(), script, args...) {
		must(f.t, err)
		for result.Rows != nil && result.Rows.Next() {
		}
	}
}

// token makes a token for a principal that exists.
func (f *fixture) token(principal credentials.Principal) string {
	f.t.Helper()
	secret, _, err := f.admin.CreateToken(f.t.Context(), principal, nil)
	must(f.t, err)
	return secret
}

// request has no token if that is empty. The body is nil, a string that is sent
// as it is, or a value that is sent as JSON.
func (f *fixture) request(token, method, path string, body any) *http.Request {
	f.t.Helper()
	var content io.Reader
	if text, ok := body.(string); ok {
		content = strings.NewReader(text)
	} else if body != nil {
		encoded, err := json.Marshal(body)
		must(f.t, err)
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(f.t.Context(), method, f.url+path, content)
	must(f.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request
}

// call sends a request.
func (f *fixture) call(token, method, path string, body any) reply {
	f.t.Helper()
	return f.do(f.request(token, method, path, body))
}

// do may be called from any goroutine. A call that gets no reply has status 0.
func (f *fixture) do(request *http.Request) reply {
	f.t.Helper()
	response, err := f.client.Do(request)
	if err != nil {
		f.t.Error(err)
		return reply{t: f.t}
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		f.t.Error(err)
	}
	return reply{t: f.t, status: response.StatusCode, header: response.Header, body: string(body)}
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// decode reads the body, whatever the status.
func (r reply) decode(into any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), into); err != nil {
		r.t.Fatalf("status %d, %v: %s", r.status, err, r.body)
	}
}

// ok ends the test unless the call succeeded.
func (r reply) ok() reply {
	r.t.Helper()
	if r.status != http.StatusOK {
		r.t.Fatalf("status %d: %s", r.status, r.body)
	}
	return r
}

// fails checks the status and the error body, whose message must hold a text.
func (r reply) fails(status int, code, text string) {
	r.t.Helper()
	var failure struct {
		Code    string `json:"error_code"`
		Message string `json:"message"`
	}
	r.decode(&failure)
	if r.status != status || failure.Code != code || !strings.Contains(failure.Message, text) {
		r.t.Errorf("got %d %s, want %d %s with %q", r.status, r.body, status, code, text)
	}
}
