//go:build cgo

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// generate runs the dbgen that is linked into Go's build of DuckDB. Python's
// build would have to download it.
func generate(scale, folder string) error {
	factor, err := strconv.ParseFloat(scale, 64)
	if err != nil {
		return err
	}
	var db duckdb.Database
	var conn duckdb.Connection
	defer duckdb.Close(&db)
	defer duckdb.Disconnect(&conn)
	if duckdb.Open(":memory:", &db) == duckdb.StateError || duckdb.Connect(db, &conn) == duckdb.StateError {
		return errors.New("DuckDB does not start")
	}
	script := fmt.Sprintf(`SET autoinstall_known_extensions = false;
		CALL dbgen(sf = %g);
		EXPORT DATABASE '%s' (FORMAT parquet)`, factor, strings.ReplaceAll(folder, "'", "''"))
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.Query(conn, script, &result) == duckdb.StateError {
		return errors.New(duckdb.ResultError(&result))
	}
	return nil
}
