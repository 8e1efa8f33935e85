//go:build cgo

package query_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
)

func TestArgumentsAreValues(t *testing.T) {
	c := newClient(t, nil)
	const text = `x'); DROP TABLE t; -- \ ? :n`
	c.do("CREATE TABLE t (id int, note string)")
	c.do("INSERT INTO t SELECT :id, :note; INSERT INTO t VALUES (:id + 1, 'other')", sql.Named("id", 1), sql.Named("note", text))
	c.want("1,"+text, "SELECT * FROM t WHERE note = ? AND id < ?", text, 5)
	c.want("3,1", "SELECT :n + ?, count(*) FROM t VERSION AS OF ? WHERE id = :n", 2, sql.Named("n", 1), 1)
	c.fails("column 11: there is no argument", "SELECT ?, ?", 1)

	// SQL that a Go program stored cannot reach a reader's arguments.
	_, err := c.lake.As(catalog.Admin).CreateView(t.Context(), "main.default.v", catalog.ViewDefinition{SQL: "SELECT :n AS n"}, nil)
	succeed(t, err)
	c.fails("there is no argument", "SELECT :n, n FROM v", sql.Named("n", 1))
}

func TestScriptStopsAtAnErrorInTheRows(t *testing.T) {
	c := newClient(t, nil)
	var fromRows, last error
	for result, err := range c.conn.Script(t.Context(), "\n SELECT 1 div (5000000 - id) FROM range(6000000); CREATE SCHEMA a") {
		if last = err; err == nil && result.Rows != nil {
			for result.Rows.Next() {
			}
			fromRows = result.Rows.Err()
			result.Rows.Release()
		}
	}
	if placed, ok := errors.AsType[*query.Error](last); !ok || placed.Line != 2 || !errors.Is(last, fromRows) {
		t.Errorf("the rows end with %v, and the script with %v", fromRows, last)
	}
	c.do("CREATE SCHEMA a")
}

func TestLimitsOfACaller(t *testing.T) {
	c := newClient(t, &query.Options{MemoryLimit: 16 << 20})
	c.do("CREATE VIEW endless AS SELECT id FROM range(1000000000000)")

	result, err := c.conn.Exec(t.Context(), "SELECT id + 1 FROM endless")
	succeed(t, err)
	if !result.Rows.Next() || result.Rows.RecordBatch().Column(0).(*array.Int64).Value(0) != 1 {
		t.Errorf("no first row: %v", result.Rows.Err())
	}
	result.Close()
	result.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := c.conn.Exec(ctx, "SELECT max(id) FROM endless"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}

	c.do("CREATE VIEW greedy AS SELECT collect_list(id) AS ids FROM range(100000000)")
	if _, err := c.conn.Exec(t.Context(), "SELECT size(ids) FROM greedy"); !errors.Is(err, query.ErrOutOfMemory) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestAStatementSeesOneVersion(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE TABLE t AS SELECT 1L AS n; CREATE VIEW v AS SELECT n FROM t")
	// The scans of t cannot start until the rows before them have been taken.
	result, err := c.conn.Exec(t.Context(), "SELECT 0L FROM range(5000000) UNION ALL SELECT n FROM t UNION ALL SELECT n FROM v")
	succeed(t, err)
	defer result.Close()
	c.do("INSERT INTO t VALUES (100)")
	var sum int64
	for result.Rows.Next() {
		for _, n := range result.Rows.RecordBatch().Column(0).(*array.Int64).Int64Values() {
			sum += n
		}
	}
	if succeed(t, result.Rows.Err()); sum != 2 {
		t.Errorf("the sum is %d", sum)
	}
}

func TestPredicatesSkipFiles(t *testing.T) {
	c := newClient(t, nil)
	table := "delta.`" + c.url + "/t`"
	c.do("CREATE TABLE " + table + " PARTITIONED BY (day) AS SELECT * FROM VALUES (1, 'kept'), (2, 'lost') t(day, note)")
	c.do("CREATE TEMPORARY VIEW mine (d, n) AS SELECT day, note FROM " + table)
	c.do("CREATE VIEW first AS SELECT note FROM " + table + " WHERE day = 1")
	succeed(t, c.files.DeleteAll(t.Context(), "t/day=2"))
	c.want("kept", "SELECT note FROM "+table+" WHERE day = ?", 1)
	c.want("kept", "SELECT n FROM mine WHERE d < 2")
	c.want("kept", "SELECT note FROM first")
	if _, err := c.rows("SELECT n FROM mine"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with the lost file: %v", err)
	}
}

func TestViewsAreBounded(t *testing.T) {
	c := newClient(t, nil)
	store := func(name, query string) {
		_, err := c.lake.As(catalog.Admin).CreateView(t.Context(), "main.default."+name, catalog.ViewDefinition{SQL: query}, nil)
		succeed(t, err)
	}
	store("deep0", "SELECT 1 AS n")
	c.do("CREATE TEMP VIEW temp0 AS SELECT 1 AS n; CREATE TEMP VIEW wide0 AS SELECT 1 AS n")
	for i := range 32 {
		store(fmt.Sprint("deep", i+1), fmt.Sprint("SELECT n FROM deep", i))
		c.do(fmt.Sprintf("CREATE TEMP VIEW temp%d AS SELECT n FROM temp%d", i+1, i))
	}
	for _, name := range []string{"deep", "temp"} {
		c.want("n,int,", "DESCRIBE SELECT n FROM "+name+"31")
		c.fails("nested more than 32 deep", "SELECT n FROM "+name+"32")
	}
	c.want("1", "SELECT n FROM deep2")

	for i := range 6 {
		c.do(fmt.Sprintf("CREATE TEMP VIEW wide%d AS SELECT a.n FROM wide%d a, wide%[2]d b", i+1, i))
	}
	c.fails("more than 200 times", "CREATE TEMP VIEW wide7 AS SELECT a.n FROM wide6 a, wide6 b")
	c.fails("more than 200 times", "SELECT 1 FROM deep20"+strings.Repeat(", deep20", 10))
}

// The scripts show the messages; this looks at all that errors.Unwrap reaches.
func TestAViewsErrorHoldsNothingHidden(t *testing.T) {
	c := newClient(t, nil)
	c.do(`CREATE USER analyst; GRANT USE CATALOG, USE SCHEMA ON CATALOG main TO analyst;
		CREATE TABLE hidden_table AS SELECT 'hidden_value' AS hidden_column, 2147483647 AS big, 1 AS id;
		CREATE VIEW hidden_view AS SELECT CAST(hidden_column AS int) AS a, big + id AS b, id FROM hidden_table;
		CREATE VIEW v AS SELECT * FROM hidden_view; GRANT SELECT ON VIEW v TO analyst`)
	reader := &client{t, c.site, query.New(c.lake.As("analyst"), nil)}
	for _, change := range []string{
		"",
		"CREATE OR REPLACE TABLE hidden_table AS SELECT array(1) AS hidden_column, 1 AS big, 1 AS id",
		"CREATE OR REPLACE TABLE hidden_table AS SELECT 1 AS hidden_other",
		"DROP TABLE hidden_table",
		"DROP VIEW hidden_view",
	} {
		c.do(change)
		for _, column := range []string{"a", "b"} {
			_, err := reader.rows("SELECT " + column + " FROM v")
			if err == nil {
				t.Errorf("after %q, column %s can be read", change, column)
			}
			for ; err != nil; err = errors.Unwrap(err) {
				if text := fmt.Sprintf("%v %#v", err, err); strings.Contains(text, "hidden_") || strings.Contains(text, "2147483647") {
					t.Errorf("after %q: %s", change, text)
				}
			}
		}
	}
}

func TestViewsAndReadsHaveLineage(t *testing.T) {
	c := newClient(t, &query.Options{Job: "report"})
	c.do(`CREATE TABLE t (a int, b int, c int);
		CREATE VIEW v (total) AS SELECT a FROM t;
		ALTER VIEW v AS WITH w AS (SELECT * FROM t) SELECT b + 1 AS total FROM w WHERE c > 0;
		CREATE TEMPORARY VIEW mine (x) AS SELECT total FROM v;
		CREATE TABLE copied AS SELECT x AS y FROM mine;
		SELECT x FROM mine`)
	lineage, err := c.lake.As(catalog.Admin).Lineage(t.Context(), "main.default.v", "total")
	succeed(t, err)
	var got []string
	for _, link := range slices.Concat(lineage.Upstreams, lineage.Downstreams) {
		run := link.Runs[0]
		got = append(got, fmt.Sprintf("%s %s > %s %s: %s, %.6s", link.Source.Name, link.Source.Column, link.Target.Name, link.Target.Column, run.Job, run.Statement))
	}
	slices.Sort(got)
	if want := []string{
		"main.default.t b > main.default.v total: report, ALTER ",
		"main.default.v total >  : report, SELECT",
		"main.default.v total > main.default.copied y: report, CREATE",
	}; !slices.Equal(got, want) {
		t.Errorf("the links are %q", got)
	}
}

func TestAPatternThatJavaMightMatchOtherwiseFails(t *testing.T) {
	c := newClient(t, nil)
	for _, test := range []struct{ pattern, plain, doubtful, message string }{
		{`\bb`, "a b", "éb", "beyond ASCII"},
		{`(?i)é|b`, "B", "É", "lower(text)"},
		{`(?m)a$`, "a\nb", "a\r\nb", "lines must end"},
		{`(?m)^$`, "a\n\nb", "a\n", "cannot reach the end"},
	} {
		for _, query := range []string{"SELECT ? RLIKE ?", "SELECT regexp_count(?, ?) > 0"} {
			c.want("true", query, test.plain, test.pattern)
			c.fails(test.message, query, test.doubtful, test.pattern)
		}
	}
}

func TestAChangeWithASubqueryTellsTheZerosApart(t *testing.T) {
	c := newClient(t, nil)
	c.do("CREATE TABLE t AS SELECT CAST(x AS double) AS x FROM VALUES ('0.0'), ('-0.0') AS v(x)")
	c.want("1", "DELETE FROM t WHERE CAST(x AS string) IN (SELECT '-0.0')")
	c.want("0.0", "SELECT CAST(x AS string) FROM t")
}

func TestALongValuesListInAQuery(t *testing.T) {
	rows := strings.Repeat("(1, 'a'), (2, NULL), ", 50)
	newClient(t, nil).want("101,150,51,b", "SELECT count(*), sum(n), count(text), max(text) FROM VALUES "+rows+"(NULL, 'b') AS v(n, text)")
}
