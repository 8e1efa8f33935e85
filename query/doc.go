// Package query runs SQL statements and scripts through a levee.Session.
//
// [New] gives a [Conn]. [Conn.Exec] runs one statement with bound arguments, and
// [Conn.Script] runs many. The dialect is that of Databricks and Spark, with ANSI
// mode on and times in UTC; docs/sql.md describes it. Every statement has the
// rights of the session's principal, under its row filters and masks.
//
// [Conn.Register] and [RegisterRows] let SQL read a program's rows, and [NewConnector] serves database/sql.
//
// Levee parses and checks each statement itself. A query that only scans, filters,
// computes and limits runs in Go. Others run on an embedded DuckDB, which sees nothing
// but the rows that the session's scans hand it. DuckDB needs cgo: without it, a statement
// that has such a query fails with an error that matches errors.ErrUnsupported.
//
// To bound a statement's time, give its context a deadline. To bound its rows,
// stop reading and close the [Result]. [Options.MemoryLimit] bounds the rest.
package query
