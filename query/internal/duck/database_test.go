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
	db := must(openDatabase())
	defer db.close()
	conn, _ := db.connectWith("")
	defer duckdb.Disconnect(&conn)
	for want, statements := range map[string][]string{
		"disabled": {
			"FROM read_csv('DIR/rows.csv')", "FROM read_text('rows.csv')", "FROM read_blob('rows.csv')", "FROM 'DIR/rows.csv'",
			"FROM read_parquet('rows.csv')", "FROM read_json('rows.csv')", "FROM glob('DIR/*')",
			"COPY (SELECT 1) TO 'DIR/out.csv'", "COPY (SELECT 1) TO '.tmp/out.csv'", "EXPORT DATABASE 'DIR/export'",
			"ATTACH 'DIR/new.db'", "FROM glob('" + filepath.Dir(db.blocks()) + "/../*')",
			"INSTALL 'DIR/local.duckdb_extension'", "LOAD 'DIR/local.duckdb_extension'",
		},
		"locked": {
			"SET enable_external_access = true", "SET lock_configuration = false", "RESET disabled_filesystems",
			"SET temp_directory = 'DIR'", "SET allowed_directories = ['DIR']", "SET allowed_configs = ['temp_directory']",
		},
	} {
		for _, sql := range statements {
			if got := failureOf(conn, strings.ReplaceAll(sql, "DIR", dir)); !strings.Contains(got, want) {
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
			'autoload_known_extensions', 'autoinstall_known_extensions', 'TimeZone') ORDER BY name`,
		Schema: schemaOf(varchar, varchar),
	}, `"TimeZone" "UTC"`, `"autoinstall_known_extensions" "false"`, `"autoload_known_extensions" "false"`,
		`"enable_external_access" "false"`, `"lock_configuration" "true"`)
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

func TestAQueryLeavesNothingForTheNext(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const place = "SELECT current_setting('temp_directory')"
	q := wire.Query{SQL: place, Kernels: []wire.Kernel{identity(bigint), identity(varchar)}, Schema: schemaOf(varchar)}
	first := must(rowsOf(t.Context(), q))
	q.Kernels = nil
	checkRows(t, q, first...) // it is the same database
	q.SQL = "SELECT function_name FROM duckdb_functions() WHERE function_name LIKE 'levee%' ORDER BY 1"
	checkRows(t, q, `"levee_input"`, `"levee_kernel_0"`) // which weighs the result
	if entries := must(os.ReadDir(os.TempDir())); len(entries) > 0 {
		t.Errorf("the temporary folder holds %v", entries)
	}

	q.SQL = "SELECT error('failed')::VARCHAR"
	if _, err := rowsOf(t.Context(), q); err == nil {
		t.Fatal("no error")
	}
	q.SQL = place
	if next := must(rowsOf(t.Context(), q)); next[0] == first[0] {
		t.Error("a database served again after a failure")
	}
}
