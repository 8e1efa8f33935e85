package server_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server"
	"github.com/levee/levee/server/internal/api"
)

const probePath = "/api/probe"

// startProbe serves one more route, a POST to probePath, and gives a token.
func startProbe(t *testing.T, opts *server.Options, probe api.Route) (f *fixture, token string) {
	t.Helper()
	probe.Method, probe.Pattern = http.MethodPost, probePath
	lake := openLake(t, "", nil)
	f = listen(t, lake, server.NewWithRoutes(lake, opts, append(server.AllRoutes(), probe)))
	return f, f.token("admin")
}

var whoCalls = api.Route{Handle: func(c *api.Call) (any, error) { return c.Session.Principal(), nil }}

// A logBook keeps a server's log.
type logBook struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBook) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logBook) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(l, nil)) }

// recordOf finds the record of the call that got a reply.
func (l *logBook) recordOf(r reply) (record fields) {
	r.t.Helper()
	for line := range strings.Lines(l.String()) {
		if strings.Contains(line, r.header.Get("X-Request-Id")) {
			must(r.t, json.Unmarshal([]byte(line), &record))
			return record
		}
	}
	r.t.Fatalf("no record of the call in %s", l)
	return nil
}

func TestWaysToSendAToken(t *testing.T) {
	t.Parallel()
	f, token := startProbe(t, nil, whoCalls)
	for name, c := range map[string]struct {
		sign func(*http.Request)
		want int
	}{
		"bearer":       {func(r *http.Request) { r.Header.Set("Authorization", "bearer  "+token) }, http.StatusOK},
		"basic":        {func(r *http.Request) { r.SetBasicAuth("token", token) }, http.StatusOK},
		"another user": {func(r *http.Request) { r.SetBasicAuth("admin", token) }, http.StatusUnauthorized},
		"no scheme":    {func(r *http.Request) { r.Header.Set("Authorization", token) }, http.StatusUnauthorized},
		"cut short":    {func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token[:len(token)-1]) }, http.StatusUnauthorized},
		"query":        {func(r *http.Request) { r.URL.RawQuery = "access_token=" + token }, http.StatusUnauthorized},
	} {
		request := f.request("", http.MethodPost, probePath, nil)
		c.sign(request)
		got := f.do(request)
		if challenge := got.header.Values("WWW-Authenticate"); got.status != c.want {
			t.Errorf("%s: got %d %s", name, got.status, got.body)
		} else if c.want == http.StatusUnauthorized {
			wantSame(t, challenge, []string{`Bearer realm="levee"`})
		}
	}
}

func TestPathsWithoutARoute(t *testing.T) {
	t.Parallel()
	f := start(t, nil)
	token := f.token("admin")
	wantSame(t, f.call("", http.MethodGet, "/health", nil).ok().body, `{"status":"ok"}`+"\n")
	f.call("", http.MethodPost, "/health", nil).fails(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "GET")
	f.call("", http.MethodGet, "/api/nothing", nil).fails(http.StatusUnauthorized, "UNAUTHENTICATED", "")
	f.call(token, http.MethodGet, "/api/nothing", nil).fails(http.StatusNotFound, "ENDPOINT_NOT_FOUND", "")
	wrong := f.call(token, http.MethodDelete, tableLineagePath, nil)
	wrong.fails(http.StatusMethodNotAllowed, "METHOD_NOT_ALLOWED", "GET")
	wantSame(t, wrong.header.Get("Allow"), "GET, HEAD")
}

func TestOtherSitesGetNothing(t *testing.T) {
	t.Parallel()
	f, token := startProbe(t, nil, whoCalls)
	from := func(header, value string) reply {
		request := f.request("", http.MethodPost, probePath, nil)
		request.SetBasicAuth("token", token) // as a browser adds it unasked
		request.Header.Set(header, value)
		return f.do(request)
	}
	from("Sec-Fetch-Site", "cross-site").fails(http.StatusForbidden, "PERMISSION_DENIED", "another site")
	from("Origin", "https://elsewhere.example").fails(http.StatusForbidden, "PERMISSION_DENIED", "another site")
	from("Origin", f.url).ok()
	header := from("Sec-Fetch-Site", "same-origin").ok().header
	for name, want := range map[string]string{
		"Access-Control-Allow-Origin": "", "Cache-Control": "no-store", "Content-Type": "application/json",
		"Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'", "X-Content-Type-Options": "nosniff",
	} {
		wantSame(t, header.Get(name), want)
	}
}

func TestInternalErrorsStayInTheLog(t *testing.T) {
	t.Parallel()
	checkInternalErrors(t, false, map[string]string{"disk": "/private/folder", "encoding": "unsupported type", "other": "a private cause"})
}

func TestErrorsFromRowsAreNotEvenInTheLog(t *testing.T) {
	t.Parallel()
	log := checkInternalErrors(t, true, map[string]string{"disk": "permission denied", "other": "withheld"})
	if strings.Contains(log, "/private/folder") || strings.Contains(log, "a private cause") {
		t.Errorf("the log is %s", log)
	}
}

// checkInternalErrors takes what the log should say of some faults, and returns the log.
func checkInternalErrors(t *testing.T, readsRows bool, want map[string]string) string {
	want["panic"], want["bounds"] = "call_test.go", "index out of range"
	var log logBook
	f, token := startProbe(t, &server.Options{Logger: log.logger(), MaxStatements: 1}, api.Route{ReadsRows: readsRows, Handle: func(c *api.Call) (any, error) {
		switch c.Query("fault") {
		case "panic":
			panic("a private row")
		case "bounds":
			return c.Body[3], nil
		case "disk":
			return nil, &fs.PathError{Op: "open", Path: "/private/folder", Err: syscall.EACCES}
		case "encoding":
			return func() {}, nil
		case "other":
			return nil, errors.New("a private cause")
		}
		return nil, nil //nolint:nilnil // an empty reply
	}})
	for fault, logged := range want {
		got := f.call(token, http.MethodPost, probePath+"?fault="+fault, nil)
		wantSame(t, got.body, `{"error_code":"INTERNAL","message":"the server failed; its log has the cause"}`+"\n")
		if record := log.recordOf(got); got.status != http.StatusInternalServerError || record["level"] != "ERROR" || !strings.Contains(fmt.Sprint(record["error"]), logged) {
			t.Errorf("%s: status %d, and logged %v", fault, got.status, record)
		}
	}
	if strings.Contains(log.String(), "a private row") {
		t.Error("a panic's value is in the log")
	}
	wantSame(t, f.call(token, http.MethodPost, probePath, nil).ok().body, "{}\n") // and the one turn is free
	return log.String()
}

func TestCallsAreLoggedAndAuditedWithoutSecrets(t *testing.T) {
	t.Parallel()
	var log logBook
	f := start(t, &server.Options{Logger: log.logger()})
	f.sql("CREATE USER analyst")
	token := f.token("analyst")
	const secret = "swordfish"
	post := func(statement string) reply {
		return f.call(token, http.MethodPost, statementsPath+"?note="+secret, fields{"statement": statement})
	}
	calls := []struct {
		reply
		allowed bool
		outcome string
	}{
		{post("SELECT '" + secret + "'"), true, ""},
		{post("SELECT CAST('" + secret + "' AS int)"), true, "400 "},
		{post("CREATE CATALOG mine COMMENT '" + secret + "'"), false, "403 PERMISSION_DENIED"},
		{f.call(token, http.MethodGet, "/api/"+token, nil), true, "404 ENDPOINT_NOT_FOUND"},
	}
	refused := f.call(token+secret, http.MethodGet, tableLineagePath, nil)
	wantSame(t, log.recordOf(refused)["code"], "UNAUTHENTICATED")

	audit, err := f.admin.AuditLog(t.Context(), nil)
	must(t, err)
	for _, c := range calls {
		record := log.recordOf(c.reply)
		wantSame(t, []any{record["principal"], record["status"]}, []any{"analyst", float64(c.status)})
		i := slices.IndexFunc(audit.Items, func(e catalog.AuditEvent) bool { return strings.Contains(e.Detail, c.header.Get("X-Request-Id")) })
		if i < 0 {
			t.Fatalf("no audit event for %v", record)
		}
		if e := audit.Items[i]; e.Principal != "analyst" || e.Action != "CALL" || e.Allowed != c.allowed || !strings.HasPrefix(e.Error, c.outcome) {
			t.Errorf("%v was audited as %+v", record, e)
		}
	}
	if !slices.ContainsFunc(audit.Items, func(e catalog.AuditEvent) bool { return e.Principal == "" && !e.Allowed }) {
		t.Error("the refused token left no audit event")
	}
	if all := fmt.Sprint(log.String(), audit.Items); strings.Contains(all, secret) || strings.Contains(all, token) {
		t.Errorf("a secret is in %s", all)
	}
}
