// Package stmt is what every SQL statement shares: the state it runs in, the
// meaning of its names, its result, and the place of its error.
package stmt

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee"
	"github.com/levee/levee/internal/sqlsyntax"
)

// A Statement has been parsed to its end.
type Statement interface {
	// Run carries it out. A nil result is one without rows or notices.
	Run(ctx context.Context, s *State) (*Result, error)
}

// Func is a Statement that is a function.
type Func func(ctx context.Context, s *State) (*Result, error)

// Run calls the function.
func (f Func) Run(ctx context.Context, s *State) (*Result, error) { return f(ctx, s) }

// A Conn is what lasts from one statement to the next.
type Conn struct {
	Session *levee.Session
	// Namespace completes names. USE assigns to it.
	Namespace
	// TempViews are by name, in lower case.
	TempViews map[string]*TempView
	// Job names the connection's work in lineage. It may be empty.
	Job string
}

// A TempView is a query that has a name on one connection.
type TempView struct {
	Name, Comment string
	// SQL is the query. Namespace completes its names.
	SQL       string
	Namespace Namespace
	// Schema has the view's columns, with their comments under schema.CommentKey.
	Schema *arrow.Schema
}

// TempView returns the temporary view that a name means, or nil.
func (c *Conn) TempView(name []string) *TempView {
	if len(name) != 1 {
		return nil
	}
	return c.TempViews[fold(name[0])]
}

// A State is what one statement runs in.
type State struct {
	*Conn
	// Text is the statement alone, as its parser had it. Offsets count from its start.
	Text string
	// Args has a value for each ? in order, or a sql.NamedArg for each :name.
	Args []any
	// Now is the statement's current_timestamp().
	Now time.Time
	Queries
}

// Queries runs the queries of one statement. They all see one version of each table.
type Queries interface {
	// Query starts a query that was parsed from the statement's text.
	Query(ctx context.Context, q *sqlsyntax.Query, opts *QueryOptions) (*Rows, error)
	// Describe checks such a query, and gives its columns. It reads no rows, and
	// needs no DuckDB.
	Describe(ctx context.Context, q *sqlsyntax.Query) (*arrow.Schema, error)
}

// QueryOptions adjust a query that feeds a write.
type QueryOptions struct {
	// Types, if set, has one for each column. The values are stored as these,
	// by the rules of INSERT. A nil one leaves its column as it is.
	Types []arrow.DataType
}

// Rows are a query's output, and where it comes from. Release them when done.
type Rows struct {
	array.RecordReader
	// Tables are the tables, views and paths that the query names, as a Session
	// takes them. A temporary view counts as what it reads.
	Tables []string
	// Columns has, for each column of the output, those in its expression.
	Columns [][]Column
}

// A Column is one of a table, a view or a path.
type Column struct{ Table, Name string }
