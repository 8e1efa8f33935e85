// Package duck runs a SELECT on an embedded DuckDB, Arrow in and Arrow out. It
// is Levee's only cgo.
//
// Each query has a database of its own, which reaches no file, network or
// extension, and sees only the rows and functions that its [wire.Query] lists.
package duck
