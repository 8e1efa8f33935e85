//go:build cgo

package duck

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/query/internal/duck/wire"
)

func refusal(conn duckdb.Connection, sql string) string {
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	duckdb.Query(conn, sql, &result)
	return duckdb.ResultError(&result)
}

// The statements go straight to the database, so that it is the lock that
// refuses them and not Run's check for a SELECT.
func TestTheDatabaseReachesNoFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"rows.csv", "local.duckdb_extension"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("a\n1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e := &execution{ctx: t.Context(), cancel: func() {}}
	defer e.close()
	if err := e.open(); err != nil {
		t.Fatal(err)
	}
	for want, statements := range map[string][]string{
		"disabled": {
			"FROM read_csv('DIR/rows.csv')", "FROM read_text('rows.csv')", "FROM read_blob('rows.csv')", "FROM 'DIR/rows.csv'",
			"FROM read_parquet('rows.csv')", "FROM read_json('rows.csv')", "FROM glob('DIR/*')",
			"COPY (SELECT 1) TO 'DIR/out.csv'", "COPY (SELECT 1) TO '.tmp/out.csv'", "EXPORT DATABASE 'DIR/export'",
			"ATTACH 'DIR/new.db'", "INSTALL 'DIR/local.duckdb_extension'", "LOAD 'DIR/local.duckdb_extension'",
		},
		"locked": {
			"SET enable_external_access = true", "SET lock_configuration = false", "RESET disabled_filesystems",
			"SET temp_directory = 'DIR'", "SET allowed_directories = ['DIR']", "SET memory_limit = '1TB'",
		},
	} {
		for _, sql := range statements {
			if got := refusal(e.conn, strings.ReplaceAll(sql, "DIR", dir)); !strings.Contains(got, want) {
				t.Errorf("%s: got %q, want %q", sql, got, want)
			}
		}
	}
	if entries := must(os.ReadDir(dir)); len(entries) != 2 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestSettings(t *testing.T) {
	checkRows(t, wire.Query{
		SQL: `SELECT name, value FROM duckdb_settings() WHERE name IN ('enable_external_access', 'lock_configuration',
			'autoload_known_extensions', 'autoinstall_known_extensions', 'temp_directory', 'TimeZone') ORDER BY name`,
		Schema: schemaOf(varchar, varchar),
	}, `"TimeZone" "UTC"`, `"autoinstall_known_extensions" "false"`, `"autoload_known_extensions" "false"`,
		`"enable_external_access" "false"`, `"lock_configuration" "true"`, `"temp_directory" ""`)
}

func TestOnlyOneSelectRuns(t *testing.T) {
	for _, sql := range []string{
		"", "FROM levee_input(0); SELECT 1", "CREATE TABLE t AS FROM levee_input(0)", "ATTACH ':memory:' AS other",
		"EXPLAIN ANALYZE FROM levee_input(0)", "SET VARIABLE v = (FROM levee_input(0) LIMIT 1)",
	} {
		c := &counter{batches: 1}
		if _, err := Run(t.Context(), over(c.input(t), sql)); !errors.Is(err, errNotOneSelect) || c.opened.Load() > 0 {
			t.Errorf("%q: got %v, and %d scans", sql, err, c.opened.Load())
		}
	}
}
