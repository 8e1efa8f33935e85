package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/query"
	"github.com/levee/levee/query/internal/duck"
)

// newDays makes t, whose second day has one row, of zeros, in a file that cannot be read.
// So a query succeeds only if it skips that file.
func newDays(t *testing.T, format string) (admin func(script string), reader *query.Conn) {
	if !duck.Available {
		t.Skip("it needs DuckDB")
	}
	site := localSite(t)
	admin = func(script string) {
		t.Helper()
		for _, err := range query.New(site.lake.As(catalog.Admin), nil).Script(t.Context(), script) {
			succeed(t, err)
		}
	}
	admin(fmt.Sprintf(`CREATE USER ann; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO ann;
		CREATE TABLE delta.%s (day int, id int, site string) PARTITIONED BY (day);
		INSERT INTO delta.%[1]s VALUES (1, 1, 'a'), (1, 2, 'b'), (2, 0, '0');
		CREATE TABLE sites AS SELECT 'a' AS site, 'north' AS name`, "`"+site.url+"`"))
	if format == "parquet" {
		succeed(t, os.RemoveAll(filepath.Join(site.url, "_delta_log")))
	}
	admin(fmt.Sprintf("CREATE TABLE t USING %s LOCATION '%s'", format, site.url))
	files, err := filepath.Glob(filepath.Join(site.url, "day=2", "*.parquet"))
	succeed(t, err, os.WriteFile(files[0], []byte("damaged"), 0o666))
	return admin, query.New(site.lake.As("ann"), nil)
}

func wantSkipped(t *testing.T, conn *query.Conn, text string, skips bool) {
	t.Helper()
	rows, err := leveeAnswer(t, conn, text)
	if skips && (err != nil || !slices.Equal(rows[1:], []string{"1"})) || !skips && (err == nil || !strings.Contains(err.Error(), "withheld")) {
		t.Errorf("%s gives %q, %v; want skipping to be %t", text, rows, err, skips)
	}
}

func TestWhatCannotFailSkipsFilesUnderAFilter(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"delta", "parquet"} {
		admin, ann := newDays(t, format)
		admin("CREATE FUNCTION f(day bigint, site string) RETURN true; ALTER TABLE t SET ROW FILTER f ON (day, site)")
		for _, c := range []struct {
			filter, where string
			skips         bool
		}{
			{"site = 'a'", "day = 1", true},
			{"site = 'a'", "day % 2 = 1 AND lower(site) || 'x' LIKE 'a_'", true},
			{"site = 'a'", "day = 1 AND 1 / id > 0", true},
			{"site <> 'b'", "id = 0 OR day = 1", false},
			{"CASE WHEN is_member('admins') THEN true WHEN day = 1 THEN site = 'a' END", "true", true},
			{"day < 2 AND ascii(site) + 0 = 97", "true", true},
			{"ascii(site) + 0 = 97", "day = 1", false},
		} {
			admin("CREATE OR REPLACE FUNCTION f(day bigint, site string) RETURN " + c.filter)
			wantSkipped(t, ann, "SELECT id FROM t WHERE "+c.where+" -- "+format+", under "+c.filter, c.skips)
		}
	}
}

func TestAPredicateEntersAViewThatCannotFailOnHiddenRows(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"delta", "parquet"} {
		admin, ann := newDays(t, format)
		admin(`CREATE VIEW safe AS SELECT * FROM t WHERE site <> 'b'; CREATE VIEW brittle AS SELECT day, site, 1 div id AS id FROM t;
			CREATE FUNCTION inverse(id int) RETURN int(1 div id)`)
		for view, skips := range map[string]bool{
			"SELECT day, id FROM t WHERE site = 'a'":                                                        true,
			"SELECT day, 1 div id AS id FROM t WHERE id % 2 = 1":                                            true,
			"SELECT day, sum(id) AS id FROM safe GROUP BY day":                                              true,
			"SELECT day, id FROM t JOIN sites USING (site)":                                                 true,
			"SELECT day, id FROM t WHERE site IN (SELECT site FROM sites)":                                  true,
			"SELECT day, id FROM t QUALIFY row_number() OVER (PARTITION BY day ORDER BY id) = 1":            true,
			"SELECT day, min(id) AS id FROM t GROUP BY day HAVING count(*) > 1":                             true,
			"SELECT day, id FROM t WHERE 2 div id = 2":                                                      false,
			"SELECT day, id FROM (SELECT day, 1 div id AS id FROM t) WHERE id = 1":                          false,
			"SELECT day, id FROM brittle WHERE site <> 'b'":                                                 false,
			"SELECT day, min(id) AS id FROM t GROUP BY day HAVING sum(id) > 1":                              false,
			"SELECT day, id FROM t WHERE id = (SELECT length(site) FROM sites s WHERE s.site = t.site)":     false,
			"SELECT day, id FROM t JOIN (SELECT site FROM sites WHERE 9 div length(name) > 0) USING (site)": false,
		} {
			admin("CREATE OR REPLACE VIEW v AS " + view)
			wantSkipped(t, ann, "SELECT id FROM v WHERE day = 1 -- "+view, skips)
		}
		admin("ALTER TABLE t ALTER COLUMN id SET MASK inverse")
		wantSkipped(t, ann, "SELECT id FROM safe WHERE day = 1", false)
		wantSkipped(t, ann, "SELECT count(*) FROM safe WHERE day = 1", true)
	}
}

func TestSQLReadsThePastUnderThePresentPolicies(t *testing.T) {
	t.Parallel()
	admin, ann := newDays(t, "delta")
	admin(`CREATE TABLE p (id int, login string, ssn string) TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name');
		INSERT INTO p VALUES (1, 'ann', 'SECRET'), (2, 'bob', 'SECRET');
		CREATE FUNCTION own(login string) RETURN is_member('admins') OR login = current_user();
		CREATE FUNCTION stars(ssn string) RETURN if(is_member('admins'), ssn, '***');
		ALTER TABLE p SET ROW FILTER own ON (login); ALTER TABLE p ALTER COLUMN ssn SET MASK stars;
		UPDATE p SET ssn = 'SECRET too'; ALTER TABLE p RENAME COLUMN ssn TO tax; UPDATE p SET login = if(id = 1, 'bob', 'ann');
		CREATE VIEW earlier AS SELECT * FROM p VERSION AS OF 1`)
	for text, want := range map[string]string{
		"SELECT concat(id, ssn) FROM p VERSION AS OF 1":                                    "1***",
		"SELECT concat(id, ssn) FROM earlier":                                              "1***",
		"SELECT concat(_commit_version, _change_type, id, tax) FROM table_changes('p', 0)": "1insert1*** 4delete1*** 4insert2***",
	} {
		if rows, err := leveeAnswer(t, ann, text); err != nil || strings.ReplaceAll(strings.Join(rows[1:], " "), `"`, "") != want {
			t.Errorf("%s gives %q, %v", text, rows, err)
		}
	}
}
