package server_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/server"
	"github.com/levee/levee/server/internal/api"
)

func TestMetricsAreForTheOwner(t *testing.T) {
	t.Parallel()
	lake, entered, leave := openLake(t, "", nil), make(chan struct{}), make(chan struct{})
	f := listen(t, lake, server.NewWithRoutes(lake, nil, []api.Route{{Method: "GET", Pattern: "/api/slow/{name}", ReadsRows: true, Handle: func(*api.Call) (any, error) {
		close(entered)
		<-leave
		return "done", nil
	}}}))
	f.sql("CREATE USER stranger")
	admin := f.token("admin")
	wantLines := func(lines ...string) {
		t.Helper()
		got := f.call(admin, "GET", "/metrics", nil).ok()
		if !strings.HasPrefix(got.header.Get("Content-Type"), "text/plain; version=0.0.4") || strings.Contains(got.body, "hush") {
			t.Errorf("the reply is %v %s", got.header, got.body)
		}
		for _, line := range lines {
			if !slices.Contains(strings.Split(got.body, "\n"), line) {
				t.Errorf("no line %s in\n%s", line, got.body)
			}
		}
	}
	f.call("", "GET", "/metrics", nil).fails(http.StatusUnauthorized, "UNAUTHENTICATED", "")
	f.call(f.token("stranger"), "GET", "/metrics", nil).fails(http.StatusForbidden, "PERMISSION_DENIED", "owner")
	f.call(admin, "HUSH", "/api/hush", nil)
	var slow sync.WaitGroup
	slow.Go(func() { f.call(admin, "GET", "/api/slow/hush", nil) })
	<-entered
	wantLines("levee_statements_running 1", "levee_statements_queued 0", "# TYPE levee_http_requests_total counter",
		`levee_http_requests_total{method="GET",route="/metrics",status="403"} 1`,
		`levee_http_requests_total{method="",route="/api/",status="404"} 1`)
	close(leave)
	slow.Wait()
	wantLines("levee_statements_running 0",
		`levee_http_request_duration_seconds_bucket{method="GET",route="/api/slow/{name}",status="200",le="300"} 1`,
		`levee_http_request_duration_seconds_count{method="GET",route="/api/slow/{name}",status="200"} 1`)
}

func TestAnObserverCountsNothingHidden(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var heard []string
	open := 0
	f := serve(t, openLake(t, "", &levee.Options{Observer: func(ctx context.Context, operation, table string) (context.Context, func(delta.Observation)) {
		mu.Lock()
		defer mu.Unlock()
		open++
		return ctx, func(seen delta.Observation) {
			mu.Lock()
			defer mu.Unlock()
			if open--; operation != "snapshot" && operation != "files" && operation != "begin" {
				heard = append(heard, fmt.Sprint(operation, " ", strings.TrimPrefix(table, "main.default."), " ", seen.Outcome, " ", seen.Rows, " ", seen.Bytes > 0))
			}
		}
	}}), nil)
	f.sql(`CREATE TABLE pay AS SELECT * FROM VALUES (1, 10), (2, 20), (3, 30), (4, 40), (5, 50) AS v(id, amount);
		CREATE TABLE allowed AS SELECT * FROM VALUES (1), (2), (9) AS v(who);
		CREATE FUNCTION listed(n INT) RETURN n IN (SELECT who FROM allowed);
		ALTER TABLE pay SET ROW FILTER listed ON (id);
		CREATE VIEW total AS SELECT sum(who) AS n FROM allowed;
		CREATE USER ana;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO ana;
		GRANT SELECT, MODIFY ON TABLE pay TO ana;
		GRANT SELECT ON TABLE total TO ana`)
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "pay.csv"), []byte("id,amount\n1,11\n"), 0o600))
	f.sql(strings.ReplaceAll(`CREATE STORAGE CREDENTIAL disk TYPE LOCAL OPTIONS ('root' = 'FOLDER');
		CREATE EXTERNAL LOCATION inbox URL 'FOLDER' WITH (STORAGE CREDENTIAL disk);
		GRANT READ FILES ON EXTERNAL LOCATION inbox TO ana`, "FOLDER", folder))
	ana := f.token("ana")
	for _, c := range []struct {
		statement string
		want      []string
	}{
		{"/* all */ SELECT * FROM pay", []string{"scan pay ok 2 false", "sql select  ok 2 false"}},
		{"SELECT sum(amount) FROM pay", []string{"scan pay ok 2 false", "sql select  ok 1 false"}},
		{"SELECT * FROM total", []string{"sql select  ok 1 false"}},
		{"UPDATE pay SET amount = 0 WHERE id = 1", []string{"commit pay ok 0 false", "sql update  ok 1 false", "update pay ok 0 false"}},
		{"INSERT INTO pay VALUES (2, 21)", []string{"append pay ok 0 false", "commit pay ok 1 true", "sql insert  ok 1 false"}},
		{"COPY INTO pay FROM '" + folder + "' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')", []string{"commit pay ok 0 false", "load pay ok 1 true", "sql copy  ok 1 false"}},
		{"SELECT * FROM allowed", []string{"sql select  denied 0 false"}},
		{"hush", []string{"sql  error 0 false"}},
	} {
		mu.Lock()
		heard = nil
		mu.Unlock()
		f.call(ana, "POST", "/api/2.0/sql/statements", map[string]string{"statement": c.statement})
		mu.Lock()
		if slices.Sort(heard); !slices.Equal(heard, c.want) || open != 0 {
			t.Errorf("%s: heard %q with %d still open, want %q", c.statement, heard, open, c.want)
		}
		mu.Unlock()
	}
}
