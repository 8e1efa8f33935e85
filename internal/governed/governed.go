// Package governed is what package query needs of a levee.Session beyond its
// public methods: reading with the rights of a view's owner, and recording
// lineage. It is internal because whoever can call it can read all that the owner
// of any view that they may select from can.
package governed

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/internal/metastore/policy"
)

// Begin starts one statement of a *levee.Session, and does no I/O. Package levee
// sets it, as this package lies below that one.
var Begin func(session any, text string) Statement

// A Statement is one run of one SQL statement. It is safe for concurrent use, and
// holds nothing that needs closing.
//
// Read, Wrote and Defined record lineage. They are called once the work is done,
// so a failure goes to the lake's logger and not to the caller.
type Statement interface {
	// Session is a *levee.Session of the same principal, whose CopyInto and Scan
	// record their lineage as this statement's.
	Session() any

	// Open finds a table, a view or a path, and pins it: however often and by
	// whatever way the statement opens a Delta table, it gets one version.
	//
	// in is the view whose stored SQL has the reference, or nil if the statement
	// itself has. Nothing else may ever be opened in a view: it goes by the rights
	// of the view's owner. Open refuses cycles of views, and deep nesting.
	Open(ctx context.Context, ref Ref, in *Relation) (*Relation, error)
	// Function finds a function by its full name. It takes EXECUTE, of the owner of
	// in if that is not nil.
	Function(ctx context.Context, name string, in *Relation) (*policy.Function, error)
	// HidesPartOf reports whether the statement has so far read the table at a URL in a
	// way that may hide a row or a value. A Session asks that of rows that have the method.
	HidesPartOf(location string) bool

	// Read records a query as a consumer of the flow's sources.
	Read(ctx context.Context, flow Flow)
	// Wrote records that the statement has committed rows to a table or a path.
	Wrote(ctx context.Context, table string, flow Flow)
	// Defined records the lineage of a view that was just stored with this SQL.
	Defined(ctx context.Context, view, sql string, flow Flow)
}

// A Ref is a reference to a table in a query.
type Ref struct {
	// Table is as a Session takes it: a full name, or a path if it has a slash.
	Table string
	// Format and Options are those of a path. The default is Delta; the columns of
	// another format are inferred.
	Format  string
	Options map[string]string
	// Version, or else AsOf, reads a Delta table as it was.
	Version *int64
	AsOf    *time.Time
}

// A Relation is a table at one version, or a view.
type Relation struct {
	// Name is the full name in lower case, or the path.
	Name string
	// Location is the URL of a table's files, as storage.Location.URL spells it.
	Location string
	// Schema has the table's columns, or those that the view was stored with. A
	// masked column is nullable.
	Schema *arrow.Schema
	// View is nil for a table.
	View *View
	// Borrowed is set if the reader reaches the relation only by an owner's rights.
	// No error may then show its name, its columns or its values. Those of Open and
	// Scan do not.
	Borrowed bool

	// Source reads a table. A view's refuses to.
	Source
}

// A View is a stored query.
type View struct {
	SQL string
	// Catalog and Schema complete the names in SQL.
	Catalog, Schema string
	// Seen is that of the catalog.ViewDefinition.
	Seen map[string]*arrow.Schema
}

// A Source is the rows of a Relation. Each call is authorized afresh.
type Source interface {
	// Scan is levee.Session.Scan: the row filter and the masks come first, and they
	// and current_user() describe the reader. It records no lineage.
	Scan(ctx context.Context, opts ScanOptions) (array.RecordReader, error)
	// EstimateRows counts by the log. It has no answer under a row filter, or for
	// another format than Delta.
	EstimateRows(ctx context.Context) (rows int64, known bool)
}

// ScanOptions are those of levee.ScanOptions.
type ScanOptions struct {
	Columns []string
	Where   string
	Args    []any
	Limit   int64
}

// A Flow says where a statement's rows came from. Its relations are those that
// the statement opened itself: a stored view stands for what it reads, and a
// temporary one is replaced by that.
type Flow struct {
	// Sources are all that was read, for joins and filters too. Repeats do no harm,
	// and those in Columns need not be listed.
	Sources []*Relation
	// Columns has, for each column of the target or result by its name, the columns
	// in its expression.
	Columns map[string][]Column
	// Credential is the storage credential by which a path was written, if one was named.
	Credential string
}

// A Column is a top-level column of a relation.
type Column struct {
	Relation *Relation
	Name     string
}

// RecordCall puts one call to a server in the audit log, as the action "CALL" of a
// *levee.Session's principal. call is such as "GET /api/tables", and holds no secret.
// failure is how the call ended, or nil. The result is only whether it was logged.
// Package levee sets it.
var RecordCall func(ctx context.Context, session any, call string, failure error) error

// Inside gives package levee the methods of a *catalog.Metastore that are no part
// of the public API. Package catalog sets it.
var Inside func(metastore any) any
