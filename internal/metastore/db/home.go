package db

import (
	"context"
	"fmt"
	"time"
)

// A Home tells a database from its copies. It lasts through a rename of a SQLite
// file's folder or of a PostgreSQL database, and no dump or copy of a file has it.
type Home struct {
	ID string
	// Made is when a SQLite file was made, and zero if that is not known.
	Made time.Time
}

// Home identifies the database.
func (d *DB) Home(ctx context.Context) (home Home, err error) {
	if d.file != "" {
		return homeOfFile(d.file)
	} else if d.memory != "" {
		return Home{ID: "memory " + d.memory}, nil
	}
	var database, table, cluster int64
	var readable bool
	err = d.relaxed.QueryRowContext(ctx, `SELECT CAST(oid AS BIGINT), CAST(CAST('levee_state' AS regclass) AS BIGINT),
		has_function_privilege('pg_control_system()', 'EXECUTE') FROM pg_database WHERE datname = current_database()`).Scan(&database, &table, &readable)
	if err == nil && readable {
		err = d.relaxed.QueryRowContext(ctx, `SELECT system_identifier FROM pg_control_system()`).Scan(&cluster)
	} else if err == nil { // another cluster may give out the same numbers, but hardly at the same transaction too
		err = d.relaxed.QueryRowContext(ctx, `SELECT CAST(CAST(xmin AS TEXT) AS BIGINT) FROM pg_type WHERE typrelid = CAST('levee_state' AS regclass)`).Scan(&cluster)
	}
	return Home{ID: fmt.Sprintf("postgres %d %d %d", cluster, database, table)}, err
}
