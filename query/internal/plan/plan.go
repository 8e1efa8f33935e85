// Package plan resolves the names of a Spark SQL query and writes it as one
// DuckDB query, in which every name is generated.
//
// Resolving gives a tree of operators over columns, each of which knows the
// columns that it is computed from. That graph decides what the inputs must
// read, and is the column lineage. Predicates, join keys and limits then move down
// the tree into the inputs, and the tree is written out last.
package plan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/internal/sql/expr"
	"github.com/levee/levee/internal/sql/syntax"
	"github.com/levee/levee/query/internal/duck/wire"
	"github.com/levee/levee/query/internal/pipeline"
)

// An Env is what a query knows besides its text.
type Env struct {
	Names
	expr.Options
}

// Names finds what a text refers to. Errors come back from Build in an [*Error].
type Names struct {
	// Table is called for each reference that is not to a CTE. Its version or
	// timestamp, if any, is an expression that the callee evaluates.
	Table func(*syntax.TableRef) (*Relation, error)
	// Changes is Table for table_changes(name, from [, to]). The bounds are both
	// of int64, string or time.Time, and to may be nil. Changes may be nil.
	Changes func(table string, from, to any) (*Relation, error)
	// Function is called for a name that is not built in. It gives nil, nil if
	// there is no such function, and may itself be nil.
	Function func(path []string) (*expr.Function, error)
}

// A Relation is a table, a view or anything else that gives rows.
type Relation struct {
	// Name is in full. Its last parts may qualify the relation's columns.
	Name   []string
	Schema *arrow.Schema
	// Filters promises that its scans apply Input.Where.
	Filters bool
	// CanFail, if set, reports whether a row may end a scan of some columns.
	CanFail func(columns []string) bool
	// Handle is the caller's.
	Handle any
}

// Options adjust a query's output. Nil options change nothing.
type Options struct {
	// Types, if set, has one for each of the query's columns. Values are stored
	// as these, by the rules of INSERT. A nil one leaves its column as it is.
	Types []arrow.DataType
	// Columns, if not nil, picks the query's columns to give, in order. If it is
	// empty, the plan has a single column of void.
	Columns []int
	// Where, if set, is that of an Input which reads this query as a view, and knows its
	// columns by Names. It may be ignored, with Limit.
	Where *Filter
	Names []string
	// Sealed says that the query hides rows from that reader. Where then only narrows its scans.
	Sealed bool
	// Limit, if above zero, is the most rows to give.
	Limit int64
}

// A Plan is a query that is ready for the engine.
type Plan struct {
	SQL     string
	Args    []arrow.Array
	Kernels []wire.Kernel
	Schema  *arrow.Schema
	// Pipeline, if set, gives the same rows as the SQL, and needs no DuckDB.
	Pipeline *pipeline.Plan
	// Inputs has one entry for each relation that Names gave, even if the SQL
	// turns out not to read it. The SQL names them by wire.InputName.
	Inputs []Input
	// Sources has, for each column of Schema, the columns in its expression.
	Sources [][]Source
	// CanFail reports whether a row may end the query.
	CanFail func() bool
}

// An Input is one scan of a relation.
type Input struct {
	Relation *Relation
	// Columns are the indexes in Relation.Schema of the columns to give,
	// ascending. It may be empty, and is never nil.
	Columns []int
	// Where may be nil. It cannot fail, and may use columns that are not in Columns.
	// Unless the relation Filters, the plan filters again, and the scan may ignore it.
	Where *Filter
	// Limit, if above zero, is how many rows suffice of those that pass Where. A
	// scan that ignores Where must ignore Limit too.
	Limit int64
	// Links let the scan leave out more rows, once other inputs have been read.
	Links []Link
	// Leaders may be nil.
	Leaders *Leaders
}

// Leaders says that a row which passes Where has no effect on the result if another has the same
// Keys, and comes before it by Order. Both are indexes in Relation.Schema, and among Columns.
// They are integers, dates or timestamps, and keys may be strings.
type Leaders struct {
	Keys                   []int
	Order                  int
	Descending, NullsFirst bool
}

// A Link says that a row has no effect on the result unless other inputs have the value
// of one of its columns. It stays true if any inputs lose rows by their own links.
type Link struct {
	// Column is an index in Relation.Schema.
	Column int
	// Readers has an entry for each way in which the query reads the row. To matter to
	// that reader, the value must be in all of the entry's keys.
	Readers [][]Key
}

// A Key is an index in Plan.Inputs, and one in the Columns of that input.
type Key struct{ Input, Column int }

// Schema has the input's Columns.
func (in Input) Schema() *arrow.Schema {
	fields := make([]arrow.Field, len(in.Columns))
	for i, index := range in.Columns {
		fields[i] = in.Relation.Schema.Field(index)
	}
	return arrow.NewSchema(fields, nil)
}

// A Source is a relation's column, by its name in the relation's schema, or else a user's function, which may read tables.
type Source struct {
	Relation *Relation
	Column   string
	Function *expr.Function
}

// An Error is one that Names or the memory budget gave, with its place.
type Error struct {
	Offset int // in bytes, in the text given to Build
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
