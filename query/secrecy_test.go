//go:build cgo

package query_test

import (
	"context"
	"database/sql"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
)

func TestARevokeBindsTheNextStatementOfAConn(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE USER analyst; CREATE USER etl; CREATE GROUP readers WITH USER analyst;
		GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO ` + "`account users`" + `;
		CREATE TABLE t AS SELECT 1 AS n; GRANT SELECT ON t TO etl;
		CREATE VIEW v AS SELECT n FROM t; ALTER VIEW v OWNER TO etl; GRANT SELECT ON v TO readers;
		CREATE FUNCTION f(n int) RETURN n; GRANT EXECUTE ON FUNCTION f TO analyst`)
	reader := &client{t, c.site, query.New(c.lake.As("analyst"), nil)}
	reader.do("CREATE TEMPORARY VIEW mine AS SELECT f(n) AS n FROM v")
	for take, give := range map[string]string{
		"REVOKE SELECT ON t FROM etl":               "GRANT SELECT ON t TO etl",
		"REVOKE SELECT ON v FROM readers":           "GRANT SELECT ON v TO readers",
		"REVOKE EXECUTE ON FUNCTION f FROM analyst": "GRANT EXECUTE ON FUNCTION f TO analyst",
		"ALTER GROUP readers DROP USER analyst":     "ALTER GROUP readers ADD USER analyst",
	} {
		reader.want("1", "SELECT * FROM mine")
		c.do(take)
		reader.fails("permission denied", "SELECT * FROM mine LIMIT 0")
		c.do(give)
	}
}

func TestTextFromTheReaderStaysTextInAView(t *testing.T) {
	const odd = `x\' OR "1"<>'`
	c := newClient(t, nil)
	c.do("CREATE USER `" + odd + "`; GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO `account users`; CREATE TABLE t (who string, n int)")
	c.do("INSERT INTO t VALUES (:odd, 1), ('x', 2)", sql.Named("odd", odd))
	c.do("CREATE VIEW v AS SELECT n FROM t WHERE who = current_user() OR who = current_schema(); GRANT SELECT ON v TO `account users`")
	reader := &client{t, c.site, query.New(c.lake.As(odd), &query.Options{Schema: odd + "\x00`"})}
	reader.want("1", "SELECT * FROM main.default.v")
}

func TestAWriteByACredentialHasLineage(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE USER etl; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO etl;
		CREATE STORAGE CREDENTIAL disk TYPE LOCAL; GRANT READ FILES, WRITE FILES ON STORAGE CREDENTIAL disk TO etl;
		CREATE TABLE t (a int, b int)`)
	etl := &client{t, c.site, query.New(c.lake.As("etl"), nil)}
	etl.do("CREATE TABLE delta.`" + c.url + "/out` WITH (CREDENTIAL disk) AS SELECT a AS n FROM t")
	etl.do("CREATE OR REPLACE TABLE delta.`" + c.url + "/out` WITH (CREDENTIAL disk) AS SELECT b AS n FROM t")
	c.want("a,n\nb,n", "SELECT source_column_name, target_column_name FROM system.access.column_lineage WHERE target_path = ? ORDER BY 1", c.url+"/out")
}

func TestAQueryReadsOnlyTheAuditPagesThatItNeeds(t *testing.T) {
	t.Parallel()
	var pages atomic.Int64
	admin := openLake(t, t.TempDir(), &levee.Options{Audit: func(_ context.Context, e catalog.AuditEvent) {
		if e.Action == "READ AUDIT LOG" {
			pages.Add(1)
		}
	}}).As(catalog.Admin)
	var since time.Time
	for range 2100 {
		since = time.Now()
		_, _ = admin.Get(t.Context(), catalog.Catalog("main"))
	}
	c := &client{T: t, conn: query.New(admin, nil)}
	for _, statement := range []string{
		"SELECT * FROM system.access.audit LIMIT 5",
		"SELECT * FROM system.access.audit WHERE allowed AND principal = 'admin' LIMIT 5",
		"SELECT count(*) FROM system.access.audit WHERE event_time >= :since",
		"SELECT count(*) FROM system.access.audit WHERE event_time < current_timestamp() - INTERVAL 1 HOUR",
		"SELECT count(*) FROM system.access.audit WHERE event_date > current_date()",
	} {
		pages.Store(0)
		var args []any
		if strings.Contains(statement, ":since") {
			args = append(args, sql.Named("since", since))
		}
		if _, err := c.rows(statement, args...); err != nil || pages.Load() != 1 {
			t.Errorf("%s read %d pages: %v", statement, pages.Load(), err)
		}
	}
}
