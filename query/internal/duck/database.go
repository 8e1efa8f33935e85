//go:build cgo

package duck

import (
	"fmt"
	"os"
	"path/filepath"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/levee/levee/internal/exec/spill"
)

// A database is an empty DuckDB in memory, which serves one query at a time.
type database struct {
	handle duckdb.Database
	// scratch exists while a query runs, and is the only place that DuckDB can reach.
	scratch *spill.Folder
	limits  limits
}

// limits are the settings that differ from one query to the next.
type limits struct {
	threads int
	memory  int64
	scratch string // as DuckDB spells it
}

// atOpening is in force from the moment that a database opens.
var atOpening = [][2]string{
	{"threads", "1"},
	{"async_threads", "0"}, // they are for I/O
	{"pin_threads", "off"}, // every database would choose the same cores
	// Levee pushes the filters of a CTE's readers itself. DuckDB's way is cubic in a chain of CTEs.
	{"disabled_optimizers", "cte_filter_pusher"},
	{"autoinstall_known_extensions", "false"},
	{"autoload_known_extensions", "false"},
	{"allow_community_extensions", "false"},
	{"allow_persistent_secrets", "false"},
	{"enable_external_access", "false"},
}

// onceOpen holds the settings that need an open database. The lock comes last, and
// spares only what connect sets.
const onceOpen = `
	SET GLOBAL TimeZone = 'UTC';
	SET GLOBAL Calendar = 'gregorian';
	SET allowed_configs = ['threads', 'memory_limit', 'max_temp_directory_size', 'streaming_buffer_size', 'errors_as_json'];
	SET lock_configuration = true`

// onConnecting ends by starting a transaction that is never committed, so the functions
// that a query registers end with its connection.
const onConnecting = `
	SET streaming_buffer_size = '1MB';
	SET errors_as_json = true;
	BEGIN`

func openDatabase() (*database, error) {
	db := &database{scratch: spill.NameFolder()}
	var config duckdb.Config
	defer duckdb.DestroyConfig(&config)
	if duckdb.CreateConfig(&config) == duckdb.StateError {
		return nil, startError("no configuration")
	}
	for _, setting := range append([][2]string{{"temp_directory", db.blocks()}}, atOpening...) {
		if duckdb.SetConfig(config, setting[0], setting[1]) == duckdb.StateError {
			return nil, startError("it refuses the setting " + setting[0])
		}
	}
	var problem string
	if duckdb.OpenExt(":memory:", &db.handle, config, &problem) == duckdb.StateError {
		return nil, startError(problem)
	}
	conn, problem := db.connectWith(onceOpen)
	duckdb.Disconnect(&conn)
	if problem != "" {
		db.close()
		return nil, startError(problem)
	}
	return db, nil
}

// connect gives a query its connection, which must be closed even if there is a report of a failure.
func (db *database) connect(wanted limits) (_ duckdb.Connection, report string) {
	statements := onConnecting
	if wanted != db.limits {
		statements = fmt.Sprintf("SET threads = %d; SET max_temp_directory_size = '%s'; SET memory_limit = '%dB';%s",
			wanted.threads, wanted.scratch, wanted.memory, statements)
		db.limits = wanted
	}
	return db.connectWith(statements)
}

func (db *database) connectWith(statements string) (conn duckdb.Connection, report string) {
	if duckdb.Connect(db.handle, &conn) == duckdb.StateError {
		return conn, "no connection"
	}
	return conn, failureOf(conn, statements)
}

// failureOf runs statements, and gives DuckDB's report if one fails.
func failureOf(conn duckdb.Connection, statements string) string {
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	duckdb.Query(conn, statements, &result)
	return duckdb.ResultError(&result)
}

// blocks is the folder that DuckDB creates when it first spills.
func (db *database) blocks() string { return filepath.Join(db.scratch.Path, "blocks") }

func (db *database) hasSpilled() bool {
	_, err := os.Lstat(db.blocks())
	return err == nil
}

func (db *database) close() {
	duckdb.Close(&db.handle)
	db.scratch.Remove()
}

func startError(problem string) error {
	return fmt.Errorf("the query engine cannot start: %s", problem)
}
