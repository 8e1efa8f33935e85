package query_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

func needQueries(t *testing.T) {
	t.Helper()
	if !duck.Available {
		t.Skip("queries need cgo")
	}
}

// hookedClient is newClient on a lake with hooks.
func hookedClient(t *testing.T, hooks *levee.Options) *client {
	t.Helper()
	t.Parallel()
	root := filepath.ToSlash(t.TempDir())
	site := &site{lake: openLake(t, root+"/lake", hooks), files: credentials.Local(root + "/files"), url: root + "/files"}
	return &client{t, site, query.New(site.lake.As(catalog.Admin), nil)}
}

func (c *client) as(principal credentials.Principal) *client {
	return &client{c.T, c.site, query.New(c.lake.As(principal), nil)}
}

func TestLikeLeavesOutPropertiesOfOtherEngines(t *testing.T) {
	c := newClient(t, nil)
	succeed(t, c.files.Put(t.Context(), "t/_delta_log/00000000000000000000.json", []byte(`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"partitionColumns":[],`+
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}",`+
		`"configuration":{"delta.layoutHint":"x","delta.logRetentionDuration":"interval 6 months","team":"red"}}}
`)))
	like := "CREATE TABLE alike LIKE delta.`" + c.url + "/t`"
	c.fails("delta.logRetentionDuration", like)
	c.do(like + " TBLPROPERTIES ('delta.logRetentionDuration' = '180 days')")
	c.want("team,red", "SHOW TBLPROPERTIES alike ('team')")
	c.fails("has no property", "ALTER TABLE alike UNSET TBLPROPERTIES ('delta.layoutHint')")
	c.fails("not one that Levee can set", "ALTER TABLE alike SET TBLPROPERTIES ('delta.layoutHint' = 'x')")
}

func TestArgumentsInChanges(t *testing.T) {
	c := newClient(t, nil)
	const odd = "'); DROP TABLE t; --\\"
	day := time.Date(2024, 2, 29, 1, 2, 3, 4000, time.UTC)
	c.do("CREATE TABLE t (id INT, text STRING, at TIMESTAMP); CREATE FUNCTION twice(n INT) RETURNS INT RETURN n + n")
	c.want("2,2", "INSERT INTO t VALUES (?, ?, ?), (twice(?), ?, NULL)", 1, odd, day, 2, nil)
	c.want("1", "UPDATE t SET id = twice(?) + ? WHERE text = ? AND at = ?", 3, 1, odd, day)
	c.want("1,1,0,0", "MERGE INTO t USING t s ON t.id = s.id AND s.id = :id WHEN MATCHED THEN UPDATE SET id = :id + :id", sql.Named("id", 7))
	c.want("1,1", "INSERT INTO t REPLACE WHERE id = ? VALUES (?, ?, NULL)", 4, 4, "new")
	c.want("2", "DELETE FROM t WHERE id = ? AND text = ? OR text = ?", 14, odd, "new")
	c.fails("line 1, column 37: there is no argument for this ?", "DELETE FROM t WHERE id = ? AND id < ?", 1)
	c.fails("line 1, column 26: ", "DELETE FROM t WHERE id = ?", struct{}{})
	c.fails("line 1, column 31: a table's definition cannot hold a parameter", "CREATE TABLE u (n INT DEFAULT ?)", 1)

	succeed(t, c.files.Put(t.Context(), "a.csv", []byte("5\n")))
	c.want("1,1,0", "COPY INTO t FROM (SELECT _c0 AS id, ? AS text FROM ?) FILEFORMAT = CSV", odd, c.url+"/a.csv")
	if duck.Available {
		c.want("1", "UPDATE t SET id = ?, text = (SELECT ?) WHERE text IN (SELECT ?)", 6, "plain", odd)
		c.want("6,plain", "SELECT id, text FROM t")
	}
}

func TestNestedFunctionsTakeLinearTime(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (1); CREATE FUNCTION twice(n BIGINT) RETURNS BIGINT RETURN n + n")
	c.do("UPDATE t SET n = " + strings.Repeat("twice(", 60) + "n" + strings.Repeat(")", 60))
	c.want("1", "DELETE FROM t WHERE n = shiftleft(1L, 60)")
}

func TestLongValuesList(t *testing.T) {
	c := newClient(t, nil)
	rows := make([]string, 9000)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 'row %[1]d')", i)
	}
	c.do("CREATE TABLE t (n INT, text STRING)")
	c.want("9000,9000", "INSERT INTO t VALUES "+strings.Join(rows, ",\n"))
	c.want("9000", "DELETE FROM t WHERE text = concat('row ', n)")
	c.fails("line 9001, column 2: column n: ", "INSERT INTO t VALUES "+strings.Join(rows, ",\n")+",\n('x', '')")
}

// Another writer adds a row after the statement has read, and before it commits.
func TestAWriteThatReadsItsTargetConflicts(t *testing.T) {
	needQueries(t)
	var rival atomic.Pointer[client]
	c := hookedClient(t, &levee.Options{BeforeCommit: func(context.Context, delta.CommitEvent) error {
		if other := rival.Swap(nil); other != nil {
			return other.script("INSERT INTO t VALUES (1000)")
		}
		return nil
	}})
	path := "delta.`" + c.url + "/t`"
	c.do("CREATE TABLE t (n INT) LOCATION '" + c.url + `/t'; INSERT INTO t VALUES (1);
		CREATE VIEW v AS SELECT * FROM t; CREATE TEMPORARY VIEW w AS SELECT * FROM v; CREATE TABLE other AS SELECT 2 AS n`)
	conflicts := map[string]bool{
		"INSERT INTO t SELECT max(n) + 1 FROM t":                                 true,
		"INSERT INTO t SELECT max(n) + 1 FROM w":                                 true,
		"INSERT INTO t SELECT max(n) + 1 FROM " + path:                           true,
		"INSERT INTO " + path + " SELECT n FROM t":                               true,
		"INSERT INTO t VALUES ((SELECT count(*) FROM t))":                        true,
		"INSERT OVERWRITE t SELECT * FROM t":                                     true,
		"CREATE OR REPLACE TABLE t AS SELECT * FROM t":                           true,
		"DELETE FROM t WHERE n = (SELECT min(n) FROM t)":                         true,
		"INSERT INTO t SELECT * FROM other":                                      false,
		"INSERT INTO " + path + " SELECT * FROM other":                           false,
		"INSERT INTO t VALUES (3)":                                               false,
		"MERGE INTO t USING t s ON t.n = 1 AND s.n = 1 WHEN MATCHED THEN DELETE": true,
	}
	var added, kept int
	for statement, conflict := range conflicts {
		rival.Store(c.as(catalog.Admin))
		if err := c.script(statement); errors.Is(err, delta.ErrConflict) != conflict || err != nil && !conflict {
			t.Errorf("%s: got %v, want conflict %t", statement, err, conflict)
		}
		if added++; !conflict {
			kept++
		}
	}
	c.want(fmt.Sprintf("%d,%d", added, 1+added+kept), "SELECT count_if(n = 1000), count(*) FROM t")
}

// A reader tries the table whenever the metastore decides anything or a version lands.
func TestANewPolicyBindsFromTheFirstMoment(t *testing.T) {
	needQueries(t)
	var reader atomic.Pointer[client]
	var tries atomic.Int32
	try := func() {
		if r := reader.Swap(nil); r != nil {
			tries.Add(1)
			if rows, err := r.rows("SELECT * FROM t"); strings.Contains(rows, "secret") {
				t.Errorf("the reader got %q, %v", rows, err)
			}
			reader.Store(r)
		}
	}
	c := hookedClient(t, &levee.Options{
		Audit:       func(context.Context, catalog.AuditEvent) { try() },
		AfterCommit: func(context.Context, delta.CommitEvent) { try() },
	})
	c.do(`CREATE USER guest; GRANT ALL PRIVILEGES ON CATALOG main TO guest;
		CREATE FUNCTION open(kind STRING) RETURNS BOOLEAN RETURN kind = 'open'`)
	guest := c.as("guest")
	for _, before := range []string{"", "DROP TABLE t; CREATE TABLE t (n INT); INSERT INTO t VALUES (1)"} {
		c.do(before)
		reader.Store(guest)
		c.do("CREATE OR REPLACE TABLE t WITH ROW FILTER open ON (kind) AS SELECT * FROM VALUES ('open'), ('secret') v(kind)")
		reader.Store(nil)
		guest.want("open", "SELECT * FROM t")
		if tries.Swap(0) < 3 {
			t.Error("the reader hardly tried")
		}
	}
	if _, err := guest.rows("SELECT * FROM t VERSION AS OF 1"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("time travel gives %v", err)
	}
}

func TestShowCreateTableMakesTheTableAgain(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE FUNCTION `all`(s STRING, n INT) RETURNS STRING RETURN s; CREATE FUNCTION yes() RETURNS BOOLEAN RETURN true")
	show := func() string {
		text, err := c.rows("SHOW CREATE TABLE `odd-name`")
		succeed(t, err)
		return strings.ReplaceAll(strings.Trim(text, `"`), `""`, `"`)
	}
	c.do("CREATE TABLE `odd-name` (`select` INT NOT NULL DEFAULT -1 COMMENT 'a\\'b\\\\\\n\"', `a b``c` CHAR(2) MASK `all` USING COLUMNS (`select`)," +
		"id BIGINT GENERATED BY DEFAULT AS IDENTITY (INCREMENT BY -2), s MAP<STRING, ARRAY<STRUCT<`x y`: VARCHAR(3) COMMENT 'it\\'s'>>>," +
		"CONSTRAINT `not` CHECK (id <> 0 /* ) */)) PARTITIONED BY (`select`) COMMENT '); --' WITH ROW FILTER yes ON () TBLPROPERTIES ('k\\'' = '\\t', delta.enableRowTracking true)")
	first := show()
	c.do("DROP TABLE `odd-name`;" + first)
	if again := show(); again != first || !strings.Contains(first, "MAP<STRING, ARRAY<STRUCT<`x y` VARCHAR(3) COMMENT 'it\\'s'>>>") {
		t.Errorf("the table was\n%s\nand is now\n%s", first, again)
	}
}

// A change with subqueries must touch the rows that a query with its condition finds.
func TestSubqueriesInChangesAgreeWithQueries(t *testing.T) {
	needQueries(t)
	c := newClient(t, nil)
	random := rand.New(rand.NewPCG(8, 1))
	values := func(rows int) string {
		list := make([]string, rows)
		for i := range list {
			list[i] = strings.ReplaceAll(fmt.Sprintf("(%d, %d)", random.IntN(5), random.IntN(5)), "4", "NULL")
		}
		return strings.Join(list, ", ")
	}
	c.do("CREATE TABLE t (a INT, b INT, mark INT); CREATE TABLE s (a INT, c INT); INSERT INTO t (a, b) VALUES " + values(40) + "; INSERT INTO s VALUES " + values(6))
	for i, condition := range []string{
		"a NOT IN (SELECT a FROM s WHERE c = b)",
		"(a IN (SELECT c FROM s)) IS NULL OR b = 0",
		"NOT EXISTS (SELECT 1 FROM s WHERE s.a < t.a AND c <=> b)",
		"b > (SELECT avg(b) FROM t u WHERE u.a = t.a)",
	} {
		want, err := c.rows("SELECT a, b FROM t WHERE " + condition + " ORDER BY ALL")
		succeed(t, err)
		count := fmt.Sprint(strings.Count(want, "\n") + 1)
		c.want(count, "UPDATE t SET mark = ? WHERE "+condition, i)
		c.want(want, "SELECT a, b FROM t WHERE mark = ? ORDER BY ALL", i)
	}
}
