//go:build cgo

package main

import (
	"errors"
	"fmt"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// exportQueries takes the queries from the TPC extensions that are linked into
// Go's build of DuckDB. Python's build would have to download them.
func exportQueries(file string) error {
	var db duckdb.Database
	var conn duckdb.Connection
	defer duckdb.Close(&db)
	defer duckdb.Disconnect(&conn)
	if duckdb.Open(":memory:", &db) == duckdb.StateError || duckdb.Connect(db, &conn) == duckdb.StateError {
		return errors.New("DuckDB does not start")
	}
	script := fmt.Sprintf(`SET autoinstall_known_extensions = false;
		COPY (
			SELECT 'h' || query_nr AS name, query FROM tpch_queries()
			UNION ALL SELECT 'ds' || query_nr, query FROM tpcds_queries()
		) TO '%s' (FORMAT json, ARRAY)`, strings.ReplaceAll(file, "'", "''"))
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.Query(conn, script, &result) == duckdb.StateError {
		return errors.New(duckdb.ResultError(&result))
	}
	return nil
}
