//go:build cgo

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/levee/levee/internal/test/testenv"
)

const (
	oddResult = `SELECT 1 AS a, 2 AS A, 3 AS a_1, 4 AS ` + "`x.y, é`" + `, 1 + 1, NULL AS void, array() AS nothing, array(NULL) AS nulls, map() AS empty,
		map('k', NULL) AS m, named_struct('f', 1, 'F', NULL) AS s, -12345678901234567890.123 AS wide, X'00ff' AS bytes,
		DATE '2024-02-29' AS day, TIMESTAMP '2024-02-29 12:00:00.000001' AS utc, TIMESTAMP_NTZ '2024-02-29 12:00:00' AS naive`

	oddResultCheck = `
import sys
from datetime import date, datetime, timezone
from decimal import Decimal
import duckdb, pyarrow as pa, pyarrow.parquet as pq

want = {"a": 1, "A_2": 2, "a_1": 3, "x.y, é": 4, "(1 + 1)": 2, "void": None, "nothing": [], "nulls": [None], "empty": [],
    "m": [("k", None)], "s": {"f": 1, "F_1": None}, "wide": Decimal("-12345678901234567890.123"), "bytes": b"\0\xff",
    "day": date(2024, 2, 29), "utc": datetime(2024, 2, 29, 12, 0, 0, 1, timezone.utc), "naive": datetime(2024, 2, 29, 12)}
for read in pq.read_table, lambda file: pa.table(duckdb.read_parquet(file)):
    got = read(sys.argv[1]).to_pylist()
    assert got == [want], got
    assert read(sys.argv[2]).column_names == list(want) and read(sys.argv[2]).num_rows == 0
assert pq.read_schema(sys.argv[1]).field("void").type == pa.null()
`
)

func TestOthersReadAnyResultAsParquet(t *testing.T) {
	testenv.Require(t, "LEVEE_PYTHON")
	t.Parallel()
	dir := t.TempDir()
	one, none := filepath.Join(dir, "one.parquet"), filepath.Join(dir, "none.parquet")
	writeFile(t, one, runLevee(t, "sql", oddResult, "--format", "parquet", "--metastore", filepath.Join(dir, "m")))
	writeFile(t, none, runLevee(t, "sql", oddResult+" WHERE false", "--format", "parquet", "--metastore", filepath.Join(dir, "m")))
	testenv.Python(t, oddResultCheck, one, none)
}

func TestAFailureLeavesNoWholeParquetFile(t *testing.T) {
	t.Parallel()
	metastore := t.TempDir()
	for script, whole := range map[string]bool{
		"CREATE TABLE t (n INT); INSERT INTO t VALUES (1); SELECT * FROM t": true,
		"SELECT 1 DIV (id - 2500000) FROM range(3000000)":                   false,
		"SELECT 1; SELECT * FROM missing":                                   false,
		"SELECT 1; USE default":                                             false,
	} {
		p := start(t, "sql", script, "--format", "parquet", "--metastore", metastore)
		if status := p.status(); whole != (status == 0) || whole != strings.HasSuffix(p.stdout.String(), "PAR1") {
			t.Errorf("%s exits with %d and %d bytes: %s", script, status, p.stdout.Len(), &p.stderr)
		}
	}
}
