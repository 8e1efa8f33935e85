//go:build cgo

package unittest

import (
	"database/sql"
	"testing"

	"github.com/levee/levee"
	"github.com/levee/levee/query"
)

func TestAnAnalystCountsOnlyEurope(t *testing.T) {
	t.Parallel()
	lake, err := levee.OpenMemory(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	admin, analyst := sql.OpenDB(query.NewConnector(lake.As("admin"), nil)), sql.OpenDB(query.NewConnector(lake.As("analyst"), nil))
	t.Cleanup(func() { _, _, _ = admin.Close(), analyst.Close(), lake.Close() })

	for _, statement := range []string{
		"CREATE TABLE orders (region string, total bigint)",
		"COPY INTO orders FROM 'testdata' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true')",
		"CREATE FUNCTION in_europe(region string) RETURN region = 'EU'",
		"ALTER TABLE orders SET ROW FILTER in_europe ON (region)",
		"CREATE USER analyst",
		"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO analyst",
	} {
		if _, err := admin.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	if total, err := revenue(t.Context(), analyst); err != nil || total != 170 {
		t.Errorf("revenue = %d, %v; want 170", total, err)
	}
}
