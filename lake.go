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
	"log/slog"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/catalog"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/governed"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/storage"
)

// Options configure a Lake. The hooks and the logger are the host program's:
// no filter or mask applies to what they get.
type Options struct {
	// StorageRoot is where a new metastore keeps managed tables: a path or URL.
	// For SQLite it defaults to the metastore's own folder; PostgreSQL needs it.
	// An existing metastore must have the same, if it is set.
	StorageRoot string
	// RootCredential reaches the StorageRoot. Nil means the process's own identity.
	RootCredential *credentials.StorageCredential
	// Providers open cloud storage, such as s3store's and azstore's.
	Providers []storage.Provider

	// Logger gets what goes wrong without failing an operation, and the kinds of
	// failure in filtered or masked tables, never with their values. Nil discards it.
	Logger *slog.Logger
	// Audit is called with every decision and change, after it is stored.
	Audit func(context.Context, catalog.AuditEvent)
	// BeforeCommit and AfterCommit are those of [delta.Options], for the Delta
	// commits of a Session and of the handles from [Session.Table]. They do not hear
	// of CreateTable, nor of an insert into a folder of files; Audit does.
	BeforeCommit func(context.Context, delta.CommitEvent) error
	AfterCommit  func(context.Context, delta.CommitEvent)
	// OpenLineage is called with an OpenLineage RunEvent in JSON: a START and then a
	// COMPLETE, for each read or write whose lineage is recorded. The caller of the
	// Session waits for it, and calls may overlap.
	OpenLineage func(ctx context.Context, event []byte)
}

// A Lake is an open metastore. It is safe for concurrent use, also beside other
// processes. Whoever holds it can act as anyone, so give other code a Session.
type Lake struct {
	metastore   *catalog.Metastore
	door        metastoreDoor
	tables      delta.Options
	discreet    *slog.Logger                  // for errors that may quote a protected row
	openLineage func(context.Context, []byte) // may be nil
}

// A metastoreDoor is the part of the metastore that only this package may use.
// Package catalog documents it, as door.
type metastoreDoor interface {
	Locate(caller *catalog.Client, path string) (storage.Location, error)
	CreateFilled(ctx context.Context, caller *catalog.Client, name string, def catalog.TableDefinition, fill func(context.Context, *credentials.Scope, creation) error) (*catalog.Object, error)
	TableAt(ctx context.Context, caller *catalog.Client, loc storage.Location) (*catalog.Object, error)
	Replacing(ctx context.Context, caller *catalog.Client, table string, columns *arrow.Schema, filter *catalog.Policy, masks map[string]catalog.Policy) error
	Resolve(ctx context.Context, caller *catalog.Client, name string, action credentials.Action) (*resolvedTable, error)
	Relation(ctx context.Context, reader *catalog.Client, through []*catalog.Object, name string) (*resolvedTable, *governed.Relation, error)
	Path(ctx context.Context, reader *catalog.Client, through []*catalog.Object, path string) (scope *credentials.Scope, borrowed bool, err error)
	Function(ctx context.Context, reader *catalog.Client, through []*catalog.Object, name string) (*policy.Function, error)
	RecordCall(ctx context.Context, caller *catalog.Client, call string, failure error) error
	Record(context.Context, *lineage.Event) error
	Learn(context.Context, credentials.Principal, *lineage.Dataset) error
}

// A resolvedTable is package catalog's.
type resolvedTable = struct {
	*catalog.Object
	Scope  *credentials.Scope
	Rules  *policy.Rules
	Follow follower
}

type follower = func(context.Context, *delta.Table, *delta.Snapshot) (*policy.Rules, error)

// Open opens the metastore in a folder, or at a postgres:// URL. If there is none
// it makes one, with the user "admin" and the schema "main.default".
func Open(ctx context.Context, address string, opts *Options) (*Lake, error) {
	if opts == nil {
		opts = &Options{}
	}
	metastore, err := catalog.Open(ctx, address, &catalog.Options{
		StorageRoot:    opts.StorageRoot,
		RootCredential: opts.RootCredential,
		Providers:      opts.Providers,
		Audit:          opts.Audit,
	})
	if err != nil {
		return nil, err
	}
	tables := delta.Options{Logger: opts.Logger, BeforeCommit: opts.BeforeCommit, AfterCommit: opts.AfterCommit}
	if tables.Logger == nil {
		tables.Logger = slog.New(slog.DiscardHandler)
	}
	return &Lake{metastore, governed.Inside(metastore).(metastoreDoor), tables, slog.New(discreetHandler{tables.Logger.Handler()}), opts.OpenLineage}, nil
}

// As returns an embedded Session for a user or service principal. It does no I/O, and
// one that does not exist is refused everything.
func (l *Lake) As(principal credentials.Principal) *Session {
	return l.sessionOf(l.metastore.As(principal))
}

// Authenticate returns a remote Session for the bearer of a token, as
// [catalog.Metastore.Authenticate] describes. It is what a server hands its callers.
func (l *Lake) Authenticate(ctx context.Context, token string) (*Session, error) {
	client, err := l.metastore.Authenticate(ctx, token)
	if err != nil {
		return nil, err
	}
	return l.sessionOf(client), nil
}

func init() {
	governed.RecordCall = func(ctx context.Context, session any, call string, failure error) error {
		s := session.(*Session)
		return s.lake.door.RecordCall(ctx, s.client, call, failure)
	}
}

func (l *Lake) sessionOf(client *catalog.Client) *Session {
	return &Session{Client: client, client: client, lake: l, partial: &partialReads{}}
}

// Close closes the metastore. Its sessions and their tables stop working.
func (l *Lake) Close() error { return l.metastore.Close() }
