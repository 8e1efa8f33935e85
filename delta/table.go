package delta

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta/internal/action"
	"github.com/levee/levee/delta/internal/tabledef"
	"github.com/levee/levee/delta/internal/txlog"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/storage"
)

// Options configure a Table.
type Options struct {
	// Logger gets what goes wrong without failing an operation, such as a
	// checkpoint that could not be written. Nil discards it.
	Logger *slog.Logger
	// BeforeCommit is called before each try at a version, and its error stops
	// the commit. It must not commit to the table itself.
	BeforeCommit func(context.Context, CommitEvent) error
	// AfterCommit is called once for each version that is known to have landed.
	AfterCommit func(context.Context, CommitEvent)
	// Observer hears of each operation, for traces and metrics. It may be nil.
	Observer Observer

	guarded func(context.Context) (*Table, error) // from CompactThrough
}

// A CommitEvent describes a commit to a hook.
type CommitEvent struct {
	Commit
	Table storage.Location
	// Schema is the table's after the commit.
	Schema *arrow.Schema

	before, after *Snapshot // only for BeforeCommit
	origins       seam.Origins
}

// Sides gives the versions before and after the commit that BeforeCommit is asked about.
func (internalTable) Sides(e CommitEvent) (before, after *Snapshot) { return e.before, e.after }

// A Table is a handle on a Delta table. It holds nothing that needs closing, and
// is safe for concurrent use, also beside other processes and engines.
type Table struct {
	scope *credentials.Scope
	guard guard // nil unless it comes from a Session
	opts  Options
	apps  []*AppVersion // from Once
	note  string        // from Annotated
	step  *stepMark     // from Follow
	// withholds marks the handle of an erasure, whose warnings must quote nothing.
	withholds bool
	// firstDomains are those that a prepared table is created with.
	firstDomains []*action.DomainMetadata
	*progress
}

// progress is what handles that derive from one another share.
type progress struct {
	// committing is held for a commit, so that one handle does not race itself.
	committing chan struct{}

	tally        atomic.Pointer[tally] // of the handle's last commit
	logCleanedTo atomic.Int64          // the cut-off of the last cleanup, in Unix seconds

	mu     sync.Mutex
	newest *Snapshot // the last one seen; at version -1 until a prepared table exists
}

func newTable(scope *credentials.Scope, opts *Options) *Table {
	t := &Table{scope: scope, progress: &progress{committing: make(chan struct{}, 1)}}
	if opts != nil {
		t.opts = *opts
	}
	if t.opts.Logger == nil {
		t.opts.Logger = slog.New(slog.DiscardHandler)
	}
	return t
}

// Open opens the table at the scope's location, or fails with ErrNoTable.
func Open(ctx context.Context, scope *credentials.Scope, opts *Options) (*Table, error) {
	t := newTable(scope, opts)
	if _, err := t.Snapshot(ctx); err != nil {
		return nil, t.fail("open", err)
	}
	return t, nil
}

// Scope is the table's location, and who reaches it through this handle. It
// reaches no file of a table whose row filter or masks may hide anything from them.
func (t *Table) Scope() *credentials.Scope { return t.scope }

// Snapshot returns the latest version. It reads only the commits that the
// handle has not seen.
func (t *Table) Snapshot(ctx context.Context) (*Snapshot, error) {
	return produce(ctx, t, opRead, func(scope *credentials.Scope) (*Snapshot, error) { return t.refresh(ctx, scope) })
}

// Newest gives the latest version that the handle has seen, or nil. It reads nothing.
func (x internalTable) Newest() *Snapshot { return x.table.lastSeen() }

func (t *Table) lastSeen() *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.newest
}

func (t *Table) refresh(ctx context.Context, scope *credentials.Scope) (*Snapshot, error) {
	seen := t.lastSeen()
	var state *txlog.State
	var err error
	if seen != nil {
		state, err = seen.state.Refresh(ctx, scope)
	}
	if seen == nil || errors.Is(err, txlog.ErrReplaced) {
		state, err = txlog.Latest(ctx, scope)
	}
	if err != nil {
		return nil, err
	}
	if state.Version() < 0 {
		return seen, nil
	}
	snapshot, err := t.interpret(state, seen)
	if err == nil {
		t.remember(snapshot, seen)
	}
	return snapshot, err
}

// remember keeps a snapshot that followed from seen, unless a later one came first.
func (t *Table) remember(snapshot, seen *Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.newest == seen || t.newest.Version() < snapshot.Version() {
		t.newest = snapshot
	}
}

// interpret reuses the definition of an earlier snapshot if protocol and metadata are the same.
func (t *Table) interpret(state *txlog.State, earlier *Snapshot) (*Snapshot, error) {
	if earlier != nil && earlier.def.Protocol == state.Protocol() && earlier.def.Metadata == state.Metadata() {
		return &Snapshot{t, state, earlier.def}, nil
	}
	def, err := tabledef.New(state.Protocol(), state.Metadata())
	if err != nil {
		return nil, err
	}
	return &Snapshot{t, state, def}, nil
}
