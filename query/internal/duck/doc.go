// Package duck runs a SELECT on an embedded DuckDB, Arrow in and Arrow out. It
// is Levee's only cgo.
//
// A query has a database to itself, which reaches no network, no extension and no file
// but its own scratch files. It sees only the rows and functions that its [wire.Query] lists.
package duck
