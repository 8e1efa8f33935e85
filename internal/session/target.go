package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
)

// A target is a table that a principal may act on. The scope of one with rules
// reaches the stored rows, and must never leave this package.
type target struct {
	lake  *Lake
	run   *run   // as in a Session
	id    string // empty for a path
	name  string // or path
	scope *credentials.Scope
	rules *policy.Rules        // nil unless they may hide something from the principal
	files *metastore.TableInfo // nil for Delta
	// protected says that it has policies, for anyone. waived are those from which the principal
	// is exempt, once they have been followed.
	protected bool
	waived    *policy.Rules
	track     func(context.Context, *delta.Table) // as in a Resolved
	// follow brings the rules up to some versions, and reads hears of the scans that they narrow.
	follow func(ctx context.Context, table *delta.Table, first, last *delta.Snapshot) (*policy.Rules, error)
	reads  *partialReads
	// tagged is that of a metastore.Resolved, and nil for a path.
	tagged func() *metastore.Tagged
	// functions gives what reads the mapping tables of its rules, for one operation.
	functions func() *policy.Functions
	// inView is set if it is reached by the rights of a view's owner.
	inView bool
	// operation is the write that it is wanted for, if that is known.
	operation string
}

func (s *Session) resolve(ctx context.Context, table string, action credentials.Action) (*target, error) {
	if metastore.IsPath(table) {
		return s.atPath(table, "")
	}
	found, err := metastore.ResolveTable(ctx, s.client, table, action)
	if errors.Is(err, metastore.ErrInvalid) && action == credentials.Read {
		if o, _ := s.Get(ctx, metastore.Table(table)); o != nil && o.Kind == metastore.KindView {
			return nil, fmt.Errorf("levee: %s is a view, which is read with SQL, through package query: %w", o.Name, errors.ErrUnsupported)
		}
	}
	if err != nil {
		return nil, err
	}
	return s.targetOf(found), nil
}

// resolveFor finds a table to write to, for an operation that the audit log is to name. It
// takes the storage credential by which a path is reached, if one is named.
func (s *Session) resolveFor(ctx context.Context, table, credential, operation string) (t *target, err error) {
	var found *metastore.Resolved
	if metastore.IsPath(table) {
		t, err = s.atPath(table, credential)
	} else if found, err = metastore.ResolveToWrite(ctx, s.client, table, operation); err == nil {
		t = s.targetOf(found)
	}
	if err != nil {
		return nil, err
	}
	t.operation, t.scope = operation, t.scope.ForOperation(operation)
	return t, nil
}

func (s *Session) atPath(path, credential string) (*target, error) {
	scope, err := s.Path(path, &metastore.PathOptions{Credential: credential})
	return &target{lake: s.lake, run: s.run, name: path, scope: scope}, err
}

func (s *Session) targetOf(found *metastore.Resolved) *target {
	t := &target{lake: s.lake, run: s.run, id: found.ID, name: found.Name, scope: found.Scope, rules: found.Rules, follow: found.Follow, tagged: found.Tagged, reads: s.partial, functions: s.policyFunctions}
	if t.protected, t.track = found.Protected, found.Track; found.Table.Format != "delta" {
		t.files = found.Table
	}
	return t
}

func mayBeMissing(err error) bool {
	denied, ok := errors.AsType[*metastore.DeniedError](err)
	return ok && denied.Hidden || errors.Is(err, metastore.ErrNotFound)
}

func (t *target) needsDelta(feature string) error {
	return fmt.Errorf("levee: %s is a %s table, and %s needs Delta: %w", t.name, t.files.Format, feature, errors.ErrUnsupported)
}

func (t *target) openFiles() (*filesource.Source, error) {
	return filesource.Open(t.scope, t.files.Format, t.files.Options)
}

// openDelta gives a handle with no guard, which must never leave this package.
func (t *target) openDelta(ctx context.Context, opts *delta.Options) (*delta.Table, error) {
	opts = t.withLineage(*opts)
	if t.inView { // its name and its counts are not the principal's to know
		opts.Observer = nil
	}
	t.guardPolicies(opts)
	t.inheritOnCommit(opts, nil) // first, so that a change of columns is judged with their tags
	table, err := delta.Open(ctx, t.scope, opts)
	if err == nil && t.rules == nil && t.follow != nil { // an exemption goes by the columns' types, so the metastore must keep up
		newest := delta.Internal(table).Newest()
		t.waived, err = t.follow(ctx, table, newest, newest)
	} else if err == nil && t.track != nil {
		t.track(ctx, table)
	}
	return table, t.conceal(ctx, err)
}

// checkCommits has a check precede the BeforeCommit of opts.
func checkCommits(opts *delta.Options, check func(context.Context, delta.CommitEvent) error) {
	next := opts.BeforeCommit
	opts.BeforeCommit = func(ctx context.Context, commit delta.CommitEvent) error {
		if err := check(ctx, commit); err != nil || next == nil {
			return err
		}
		return next(ctx, commit)
	}
}

// withLineage has a table's commits record a job's flows, and tell the metastore of
// columns that were renamed, dropped or replaced.
func (t *target) withLineage(given delta.Options) *delta.Options {
	opts := given
	if t.run.isJob() {
		checkCommits(&opts, func(_ context.Context, commit delta.CommitEvent) error {
			if !bringsRows(commit) {
				return nil
			}
			return t.run.checkColumns(t.afterCommit(commit))
		})
	}
	opts.AfterCommit = func(ctx context.Context, commit delta.CommitEvent) {
		switch table := t.afterCommit(commit); {
		case t.run.isJob() && bringsRows(commit):
			t.lake.recordJobWrite(ctx, t.scope.Principal(), t.run, table)
		case !keepsColumns(commit):
			t.lake.note(ctx, func(ctx context.Context) error {
				return metastore.UpdateLineageColumns(ctx, t.lake.metastore.As(t.scope.Principal()), table)
			})
		}
		t.committing(commit, nil).recordFollowed(ctx, t.afterCommit(commit))
		if given.AfterCommit != nil {
			given.AfterCommit(ctx, commit)
		}
	}
	return &opts
}

// A version is the state of a table that a scan reads.
type version struct {
	*target
	columns  *arrow.Schema
	snapshot *delta.Snapshot // nil unless it is Delta
}

// openAt opens the version of a Delta table that pick gives.
func (t *target) openAt(ctx context.Context, pick func(*delta.Table, context.Context) (*delta.Snapshot, error)) (*version, error) {
	table, err := t.openDelta(ctx, &t.lake.tables)
	if err != nil {
		return nil, err
	}
	snapshot, err := pick(table, ctx)
	if err != nil {
		return nil, t.conceal(ctx, err)
	}
	return &version{t, snapshot.Schema(), snapshot}, t.followColumns(ctx, table, snapshot)
}

// followColumns has the rules name the columns as one version does.
func (t *target) followColumns(ctx context.Context, table *delta.Table, snapshot *delta.Snapshot) error {
	return t.followSince(ctx, table, snapshot, snapshot)
}

// followSince is followColumns for rows that come from earlier versions too.
func (t *target) followSince(ctx context.Context, table *delta.Table, first, last *delta.Snapshot) error {
	if t.rules == nil {
		return nil
	}
	rules, err := t.follow(ctx, table, first, last)
	if err == nil {
		t.rules = rules
	}
	return t.conceal(ctx, err)
}

func (t *target) latest(ctx context.Context) (*delta.Snapshot, error) {
	v, err := t.openAt(ctx, (*delta.Table).Snapshot)
	if err != nil {
		return nil, err
	}
	return v.snapshot, nil
}

// reader describes the principal to current_user and its like.
func (t *target) reader(ctx context.Context) (*policy.Rules, error) {
	principal := t.scope.Principal()
	groups, err := t.lake.metastore.As(principal).Groups(ctx, principal)
	if err != nil {
		return nil, err
	}
	reader := &policy.Rules{User: string(principal)}
	for _, group := range groups {
		reader.Groups = append(reader.Groups, string(group))
	}
	return reader, nil
}
