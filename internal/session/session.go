// Package session is one principal at work: it opens tables by name, applies their
// policies, decides what an error may show, and records lineage.
//
// Package levee is its public face, and documents the methods that it passes on. The
// rest is for packages query and server, which convert a *levee.Session to a *Session.
// Users must not reach it: whoever holds a [Statement] can read all that the owner of
// any view that they may select from can.
//
// Files call one way. From the bottom: lineage.go, conceal.go and writeback.go, then
// target.go, which opens a table, scan.go and guard.go, which apply its policies, and
// above those the operations, statements and jobs.
package session

import (
	"context"
	"log/slog"
	"sync"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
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
	// TakeOver says that the metastore of which this one is a copy is gone for good, as
	// after a move to another disk or server. Until then a copy purges none of its files.
	TakeOver bool
	// Providers open cloud storage, such as s3store's and azstore's.
	Providers []storage.Provider

	// Logger gets what goes wrong without failing an operation, and the kinds of
	// failure in filtered or masked tables, never with their values. Nil discards it,
	// except that the failures of a Watch with no OnError go to slog's default.
	Logger *slog.Logger
	// Audit is called with every decision and change, after it is stored.
	Audit func(context.Context, metastore.AuditEvent)
	// BeforeCommit and AfterCommit are those of [delta.Options], for the Delta
	// commits of a Session and of the handles from [Session.Table]. They do not hear
	// of CreateTable, nor of an insert into a folder of files; Audit does.
	BeforeCommit func(context.Context, delta.CommitEvent) error
	AfterCommit  func(context.Context, delta.CommitEvent)
	// Observer hears of each operation on a Delta table, each load and each SQL statement, for traces
	// and metrics. Unlike the hooks, it gets nothing that a filter, a mask or a view keeps from the principal.
	Observer delta.Observer
	// OpenLineage is called with an OpenLineage RunEvent in JSON: a START and then a
	// COMPLETE, for each read or write whose lineage is recorded. The caller of the
	// Session waits for it, and calls may overlap.
	OpenLineage func(ctx context.Context, event []byte)
}

func (opts *Options) ofMetastore() *metastore.Options {
	return &metastore.Options{
		StorageRoot:    opts.StorageRoot,
		RootCredential: opts.RootCredential,
		TakeOver:       opts.TakeOver,
		Providers:      opts.Providers,
		Audit:          opts.Audit,
	}
}

// A Lake is an open metastore, and the hooks of the host program.
type Lake struct {
	metastore   *metastore.Metastore
	tables      delta.Options
	logger      *slog.Logger                  // the host's, which may be nil
	discreet    *slog.Logger                  // for errors that may quote a protected row
	openLineage func(context.Context, []byte) // may be nil
	receivers   sync.Map                      // its keys are of type *structReceiver
}

func Open(ctx context.Context, address string, opts *Options) (*Lake, error) {
	return newLake(opts, func(opts *metastore.Options) (*metastore.Metastore, error) { return metastore.Open(ctx, address, opts) })
}

func OpenMemory(ctx context.Context, opts *Options) (*Lake, error) {
	return newLake(opts, func(opts *metastore.Options) (*metastore.Metastore, error) { return metastore.OpenMemory(ctx, opts) })
}

func newLake(opts *Options, open func(*metastore.Options) (*metastore.Metastore, error)) (*Lake, error) {
	if opts == nil {
		opts = &Options{}
	}
	m, err := open(opts.ofMetastore())
	if err != nil {
		return nil, err
	}
	tables := delta.Options{Logger: opts.Logger, BeforeCommit: opts.BeforeCommit, AfterCommit: opts.AfterCommit, Observer: opts.Observer}
	if tables.Logger == nil {
		tables.Logger = slog.New(slog.DiscardHandler)
	}
	return &Lake{metastore: m, tables: tables, logger: opts.Logger, discreet: slog.New(discreetHandler{tables.Logger.Handler()}), openLineage: opts.OpenLineage}, nil
}

func (l *Lake) As(principal credentials.Principal) *Session {
	return l.sessionOf(l.metastore.As(principal))
}

func (l *Lake) Authenticate(ctx context.Context, token string) (*Session, error) {
	client, err := l.metastore.Authenticate(ctx, token)
	if err != nil {
		return nil, err
	}
	return l.sessionOf(client), nil
}

func (l *Lake) sessionOf(client *metastore.Client) *Session {
	return &Session{client: client, lake: l, partial: &partialReads{}}
}

func (l *Lake) Close() error { return l.metastore.Close() }

// A Session acts for one principal.
type Session struct {
	*client
	lake      *Lake
	run       *run // nil outside a job or a statement
	partial   *partialReads
	statement *Statement // nil outside one
}

// client lends a Session its methods under an unexported field, so that nobody can
// assign to it. levee.Session has the same fields: export none.
type client = metastore.Client

func (s *Session) in(r *run) *Session {
	return &Session{client: s.client, lake: s.lake, run: r, partial: s.partial}
}

// FindPrincipal is [metastore.FindPrincipal] for the Session's principal.
func (s *Session) FindPrincipal(ctx context.Context, name credentials.Principal) (metastore.Principal, error) {
	return metastore.FindPrincipal(ctx, s.client, name)
}

// Observer is that of the lake's options.
func (s *Session) Observer() delta.Observer { return s.lake.tables.Observer }

// AdmitMetrics is [metastore.AdmitMetrics] for the Session's principal.
func (s *Session) AdmitMetrics(ctx context.Context) error {
	return metastore.AdmitMetrics(ctx, s.client)
}

// RecordCall is [metastore.RecordCall] for the Session's principal.
func (s *Session) RecordCall(ctx context.Context, call string, failure error) error {
	return metastore.RecordCall(ctx, s.client, call, failure)
}
