package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

// A LineageKind says what stands at an end of a link.
type LineageKind string

// The kinds of ends. A link that records a mere read has no target, and one for
// rows that came from no table has no source; the kind is empty there.
const (
	LineageTable LineageKind = "TABLE"
	LineageView  LineageKind = "VIEW"
	LineagePath  LineageKind = "PATH"
	// LineageHidden is one that the caller may not see. Nothing else of it is set.
	LineageHidden LineageKind = "HIDDEN"
)

// A LineageNode is a table, a view or a path, or a column of one, as it is named now.
type LineageNode struct {
	Kind LineageKind
	// ID and the full Name are those of a table or a view.
	ID, Name string
	// Location is a path, or a table's files.
	Location storage.Location
	// Column is empty in the lineage of tables.
	Column string
	// Dropped marks a table that can still be brought back.
	Dropped bool
}

// A LineageRun is a query or a job that read or wrote.
type LineageRun struct {
	ID        string
	Principal credentials.Principal
	Time      time.Time
	// Job is the name that a program gave its work, if any.
	Job string
	// Statement is the start of the SQL, if any. It may hold values, so only its
	// principal and the metastore's owner get it.
	Statement string
}

// A LineageLink says that data went from one node to another.
type LineageLink struct {
	Source, Target LineageNode
	// Runs are the latest that took this way, newest first. A run that is repeated
	// takes the place of the earlier one. A link with a hidden end has none.
	Runs []LineageRun
}

// Lineage is what lies one step from a table, a view or a column.
type Lineage struct {
	Node LineageNode
	// Upstreams have Node as their target, and Downstreams as their source.
	Upstreams, Downstreams []LineageLink
}

// Lineage gives the links of a table or view, or of its column unless that is "".
func (c *Client) Lineage(ctx context.Context, table, column string) (*Lineage, error) {
	return nil, errors.ErrUnsupported
}

// TableLineage lists the links between tables of which the caller may see an end.
func (c *Client) TableLineage(ctx context.Context, opts *PageOptions) (*Page[LineageLink], error) {
	return nil, errors.ErrUnsupported
}

// ColumnLineage is TableLineage for columns.
func (c *Client) ColumnLineage(ctx context.Context, opts *PageOptions) (*Page[LineageLink], error) {
	return nil, errors.ErrUnsupported
}
