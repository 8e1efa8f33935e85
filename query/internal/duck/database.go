//go:build cgo

package duck

import (
	"fmt"
	"runtime"
	"strconv"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// confinement is in force from the moment that a database opens. Without a
// temporary directory nothing spills to disk, and no folder is left open to COPY.
var confinement = [][2]string{
	{"temp_directory", ""},
	{"autoinstall_known_extensions", "false"},
	{"autoload_known_extensions", "false"},
	{"allow_community_extensions", "false"},
	{"allow_persistent_secrets", "false"},
	{"enable_external_access", "false"},
}

// session holds the settings that need an open database. The lock comes last.
const session = `
	SET disabled_filesystems = 'LocalFileSystem';
	SET TimeZone = 'UTC';
	SET Calendar = 'gregorian';
	SET streaming_buffer_size = '1MB';
	SET errors_as_json = true;
	SET lock_configuration = true`

// open makes an empty database in memory that reaches nothing outside itself.
func (e *execution) open() error {
	var config duckdb.Config
	defer duckdb.DestroyConfig(&config)
	if duckdb.CreateConfig(&config) == duckdb.StateError {
		return startError("no configuration")
	}
	settings := [][2]string{
		{"threads", strconv.Itoa(runtime.GOMAXPROCS(0))},
		{"async_threads", "0"}, // they are for I/O
		{"pin_threads", "off"}, // every database would choose the same cores
	}
	if limit := e.query.MemoryLimit; limit > 0 {
		settings = append(settings, [2]string{"memory_limit", fmt.Sprintf("%dB", limit)})
	}
	for _, setting := range append(settings, confinement...) {
		if duckdb.SetConfig(config, setting[0], setting[1]) == duckdb.StateError {
			return startError("it refuses the setting " + setting[0])
		}
	}
	var problem string
	if duckdb.OpenExt(":memory:", &e.db, config, &problem) == duckdb.StateError {
		return e.explain(problem)
	}
	if duckdb.Connect(e.db, &e.conn) == duckdb.StateError {
		return startError("no connection")
	}
	var result duckdb.Result
	defer duckdb.DestroyResult(&result)
	if duckdb.Query(e.conn, session, &result) == duckdb.StateError {
		return e.explain(duckdb.ResultError(&result))
	}
	return nil
}

func startError(problem string) error {
	return fmt.Errorf("the query engine cannot start: %s", problem)
}
