// Package stmt is what every SQL statement shares: the state it runs in, the
// meaning of its names, its result, and the place of its error.
package stmt

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/session"
	"github.com/levee/levee/internal/sql/syntax"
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
	Session *session.Session
	// Namespace completes names. USE assigns to it.
	Namespace
	// TempViews are by name, in lower case.
	TempViews map[string]*TempView
	// OnlyDuckDB has it run even the queries that need none, so that tests can compare the two.
	OnlyDuckDB bool
}

// A TempView is a query, or a program's rows, with a name on one connection.
type TempView struct {
	Name, Comment string
	// Rows, if set, take the place of a query.
	Rows *HeldRows
	// SQL is the query. Namespace completes its names.
	SQL       string
	Namespace Namespace
	// Schema has the view's columns, with their comments under schema.CommentKey.
	Schema *arrow.Schema
	// Seen and TempViews are those of its [Definition].
	Seen      map[string]*arrow.Schema
	TempViews map[string]bool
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
	// Governed pins the statement's tables, finds functions and records lineage.
	Governed *session.Statement
	// Session hides the connection's. It records lineage as this statement's.
	Session *session.Session
	Queries
	// Notify adds a notice to the result, also while its rows are read. It is safe
	// for concurrent use.
	Notify func(message string)
}

// Reader describes the principal to current_user() and its like.
func (s *State) Reader(ctx context.Context) (*policy.Rules, error) {
	principal := s.Session.Principal()
	groups, err := s.Session.Groups(ctx, principal)
	if err != nil {
		return nil, err
	}
	reader := &policy.Rules{User: string(principal)}
	for _, group := range groups {
		reader.Groups = append(reader.Groups, string(group))
	}
	return reader, nil
}

// Queries runs the queries of one statement. They all see one version of each table.
type Queries interface {
	// Query starts a query that was parsed from the statement's text. It
	// records no lineage.
	Query(ctx context.Context, q *syntax.Query, opts *QueryOptions) (*Rows, error)
	// Describe checks such a query, and gives its columns. It reads no rows, and
	// needs no DuckDB.
	Describe(ctx context.Context, q *syntax.Query) (*arrow.Schema, error)
	// Define is Describe for a query that is to be a view.
	Define(ctx context.Context, q *syntax.Query) (*Definition, error)
}

// A Definition is what a query's names mean at this moment.
type Definition struct {
	Schema *arrow.Schema
	Origin
	// Seen has the columns of each table, view and path that it names at the
	// latest version. A view is shown no others later, which fixes its stars.
	Seen map[string]*arrow.Schema
	// Functions are the stored ones that it calls, in order of their full names.
	Functions []string
	// TempViews are the temporary views that it names.
	TempViews map[string]bool
	// Views are all the views that it reaches, temporary or stored.
	Views []string
	// Unstorable, if set, says why only a temporary view can have this query.
	Unstorable error
}

// QueryOptions adjust a query that feeds a write.
type QueryOptions struct {
	// Types, if set, has one for each column. The values are stored as these,
	// by the rules of INSERT. A nil one leaves its column as it is.
	Types []arrow.DataType
}

// Rows are a query's output, and where it comes from. Release them when done.
type Rows struct {
	// RecordReader is what to give a write, which can then take its tasks.
	array.RecordReader
	Origin

	mu       sync.Mutex
	failures []error // each task may have one
}

// NewRows takes charge of a reader.
func NewRows(reader array.RecordReader, origin Origin) *Rows {
	r := &Rows{Origin: origin}
	r.RecordReader = exec.Explained(reader, func(err error) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, err)
		return err
	})
	return r
}

// FailureIn gives the failure of the rows that their consumer's error wraps, or nil.
func (r *Rows) FailureIn(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.failures, func(failure error) bool { return errors.Is(err, failure) }); i >= 0 {
		return r.failures[i]
	}
	return nil
}

// An Origin says what a query reads. A temporary view counts as what it reads.
type Origin struct {
	// Sources are the tables, stored views and paths that the query names.
	Sources []*session.Relation
	// Columns has, for each column of the output, those in its expression.
	Columns [][]session.Column
	// Scanned are the tables and paths that it reaches, through views too. The
	// name of a borrowed one must not be shown.
	Scanned []*session.Relation
}

// Flow gives the lineage of the output, whose columns have these names in order.
func (o *Origin) Flow(names []string) session.Flow {
	flow := session.Flow{Sources: o.Sources, Columns: map[string][]session.Column{}}
	for i, name := range names {
		flow.Columns[name] = append(flow.Columns[name], o.Columns[i]...)
	}
	return flow
}
