// Package levee is Delta Lake for Go programs, with governance built in.
//
// [Open] a metastore, and [Lake.As] gives a [Session] that reads and writes
// tables by name for one principal, under its grants, row filters and masks. A
// program that needs no catalog can use package delta alone.
//
// Inside one process this stops mistakes. It cannot stop code that holds the
// Lake, the metastore's files or the storage keys.
package levee

import (
	"context"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/session"
)

// ErrOutOfMemory matches the error of an operation that needs more memory than its limit.
var ErrOutOfMemory = exec.ErrOutOfMemory

// Options configure a Lake: its storage, its logger, and hooks for audit events,
// commits and lineage.
type Options = session.Options

// A Lake is an open metastore. It is safe for concurrent use, also beside other
// processes. Whoever holds it can act as anyone, so give other code a Session.
type Lake session.Lake

// Open opens the metastore in a folder, or at a postgres:// URL. If there is none
// it makes one, with the user "admin" and the schema "main.default".
func Open(ctx context.Context, address string, opts *Options) (*Lake, error) {
	lake, err := session.Open(ctx, address, opts)
	return (*Lake)(lake), err
}

// OpenMemory makes a new lake for a test. Its metastore and tables are in memory, apart
// from every other lake's, until Close discards them.
//
// So are its files at memory:// URLs, and at s3:// and abfss:// URLs that none of
// Options.Providers takes. Local paths are on disk, as for any lake.
func OpenMemory(ctx context.Context, opts *Options) (*Lake, error) {
	lake, err := session.OpenMemory(ctx, opts)
	return (*Lake)(lake), err
}

// As returns an embedded Session for a user or service principal. It does no I/O, and
// one that does not exist is refused everything.
func (l *Lake) As(principal credentials.Principal) *Session {
	return (*Session)((*session.Lake)(l).As(principal))
}

// Authenticate returns a remote Session for the bearer of a token, as
// [catalog.Metastore.Authenticate] describes. It is what a server hands its callers.
func (l *Lake) Authenticate(ctx context.Context, token string) (*Session, error) {
	made, err := (*session.Lake)(l).Authenticate(ctx, token)
	return (*Session)(made), err
}

// Close closes the metastore. Its sessions and their tables stop working.
func (l *Lake) Close() error {
	return (*session.Lake)(l).Close()
}

// A Session acts for one principal. It is safe for concurrent use, holds nothing
// that needs closing, and has every call judged afresh. It has the methods of
// [catalog.Client] too.
//
// The table of a call is a name, such as "main.sales.orders". If it has a slash
// it is the path or URL of a Delta table, under the rules of [catalog.Client.Path].
//
// Reading takes SELECT, and writing MODIFY too, each with USE CATALOG and USE
// SCHEMA. A refusal matches fs.ErrPermission. What a table's format cannot do
// matches errors.ErrUnsupported.
//
// A table with a row filter or a column mask is protected: a principal reads, changes
// and counts only the rows that it sees. The table can also be added to, replaced and
// maintained, within the limits that each method states. A principal from whom the
// policies hide nothing is exempt, and has the table as if it had none.
type Session session.Session

func (s *Session) impl() *session.Session { return (*session.Session)(s) }

// Table opens a Delta table for all that package delta can do. The Session's methods
// of the same names are that handle's. On a protected table it allows what they allow:
// its scans are filtered and masked, and all else is refused.
//
// Each operation of the handle is judged afresh, so it stops working when a grant is
// revoked, or a change of the policies or of the principal's groups may hide more. It follows the
// table through a rename, and it reads only new commits, where a Session's calls open
// the log each time.
// Its Replace takes what [Session.ReplaceTable] does.
func (s *Session) Table(ctx context.Context, table string) (*delta.Table, error) {
	return s.impl().Table(ctx, table)
}

// A Flow declares where the rows that a job writes to one table come from.
type Flow = session.JobFlow

// A SourceColumn is a column of a table, a view or the files at a path.
type SourceColumn = session.SourceColumn

// Job returns a Session of the same principal for one run of a named job. Its
// scans and loads are recorded in lineage as the job's. Whenever it commits rows to
// a flow's target, by its own methods or through a handle from [Session.Table],
// the flow is recorded; nothing else records it. Rows for any other table are
// recorded without a source. The target's columns inherit the tags of those that they are
// declared to be made of, or else of the sources' columns of their names.
//
// It takes MODIFY on each target, or CREATE TABLE for one that does not exist yet, and
// SELECT or READ FILES on each source. A source column that does not exist is an error
// here, and a target column that does not stops the commit. Without flows, Job does no I/O.
func (s *Session) Job(ctx context.Context, name string, flows ...Flow) (*Session, error) {
	made, err := s.impl().Job(ctx, name, flows...)
	return (*Session)(made), err
}
