package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/external"
	"github.com/levee/levee/internal/filesource"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
)

// A Source is the files that [Session.CopyInto] loads.
type Source struct {
	// Path is that of a file or a folder, or its URL.
	Path string
	// Format defaults to "csv". It and its Options are those of [external.Open].
	Format  string
	Options map[string]string
	// Credential is as in [metastore.PathOptions].
	Credential string
	// TableCredential is the same for the table that is loaded, which must then be a path.
	TableCredential string
	// Quarantine is the name or the path of the table for bad rows, as in [copyinto.Options].
	// One with a name shows its rows only to those who may read all that the loaded table stores.
	Quarantine string
}

func (s *Session) CopyInto(ctx context.Context, table string, from Source, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
	var load copyinto.LoadOptions
	if opts != nil {
		load = *opts
	}
	files, err := s.openSource(from, load.Columns)
	if err != nil {
		return nil, err
	}
	source := files.source
	if load.BadRecords == nil && source.BadRecordsPath() != "" {
		load.BadRecords, err = s.Path(source.BadRecordsPath(), nil)
	}
	if err != nil {
		return nil, err
	}
	if load.Quarantine != nil {
		return nil, metastore.Invalidf("a Session takes the quarantine table by its name or path, in Source.Quarantine")
	}
	if from.TableCredential != "" && !metastore.IsPath(table) {
		return nil, metastore.Invalidf("the table %s is reached by its name, and takes no credential", table)
	}
	t, err := s.resolveFor(ctx, table, from.TableCredential, "COPY INTO")
	if mayBeMissing(err) {
		result, createErr := s.createFrom(ctx, table, from.Quarantine, files, load)
		if !errors.Is(createErr, metastore.ErrExists) {
			return result, createErr
		}
		t, err = s.resolveFor(ctx, table, "", "COPY INTO")
	}
	if err != nil {
		return nil, err
	}
	if t.files != nil {
		return nil, t.needsDelta("COPY INTO")
	}
	hooks, err := guard{s, *t}.loadOptions(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.guardLoad(ctx, t, from, &load.Options); err != nil {
		return nil, err
	}
	if err := s.useQuarantine(ctx, from.Quarantine, t, files, &load.Options); err != nil {
		return nil, err
	}
	t.inheritOnCommit(hooks, files)
	var last *delta.CommitEvent
	if load.Table = *hooks; t.rules != nil {
		load.Table.Observer = countingOnlyLoads(hooks.Observer)
	}
	load.Table.AfterCommit = func(ctx context.Context, commit delta.CommitEvent) {
		if !isCompaction(commit) {
			last = &commit
		}
		if hooks.AfterCommit != nil {
			hooks.AfterCommit(ctx, commit)
		}
	}
	result, err := copyinto.Load(ctx, t.scope, (*external.Source)(source), &load)
	if err == nil && last != nil {
		s.recordLoad(ctx, t, finishedLoad{source, &load.Options, result, *last})
	}
	return result, t.concealAfter(ctx, seam.AddsRows, err)
}

// guardLoad holds what a load does with stored rows and with the ledger to the table's policies.
func (s *Session) guardLoad(ctx context.Context, t *target, from Source, opts *copyinto.Options) error {
	hooks := copyinto.Internal(opts)
	hooks.Conceal = func(ctx context.Context, err error) error { return t.concealAfter(ctx, seam.ChangesRows, err) }
	if t.rules != nil {
		hooks.AdmitWidening = func(ctx context.Context) error {
			return t.refuse(ctx, credentials.Write, "a change of its columns' types"+leaveToExempt)
		}
	}
	if t.rules != nil && t.rules.Filter != nil {
		// To take out only the visible rows would leave the others beside their corrections.
		hooks.AdmitReplacing = func(ctx context.Context) error {
			return t.refuse(ctx, credentials.Write, "replacing a file, as the filter may hide some of its rows; a principal from whom it hides nothing may do it")
		}
	}
	if opts.MovedFrom == "" {
		return nil
	}
	before, err := s.Path(opts.MovedFrom, &metastore.PathOptions{Credential: from.Credential})
	if err == nil && t.rules != nil { // whether a file was loaded from there may tell of hidden values
		_, err = before.Begin(ctx, credentials.Read)
	}
	if err != nil {
		return fmt.Errorf("movedFrom: %w", err)
	}
	return nil
}

// Watch makes each load as CopyInto does, so each meets the privileges and policies of its time.
func (s *Session) Watch(ctx context.Context, table string, from Source, opts *copyinto.WatchOptions) error {
	watch := *cmp.Or(opts, &copyinto.WatchOptions{})
	watch.Table = s.lake.tables
	watch.Table.Logger = s.lake.logger // so that a file which is set aside is never passed over in silence
	copyinto.Internal(&watch.Options).Load = func(ctx context.Context, opts *copyinto.LoadOptions) (*copyinto.Result, error) {
		return s.CopyInto(ctx, table, from, opts)
	}
	return copyinto.Watch(ctx, nil, nil, &watch)
}

func (s *Session) openSource(from Source, positions []string) (*loading, error) {
	if from.Path == "" {
		return nil, errors.New("levee: the source has no Path")
	}
	path, err := s.atPath(from.Path, from.Credential)
	if err != nil {
		return nil, err
	}
	source, err := filesource.Open(path.scope, cmp.Or(from.Format, "csv"), from.Options)
	return &loading{source, path, positions}, err
}

var errNoCommit = errors.New("the load made no table")

// createFrom loads a table before it has a name. AfterCommit hears of that only
// if it gets one, for otherwise the files are deleted.
func (s *Session) createFrom(ctx context.Context, table, quarantine string, files *loading, opts copyinto.LoadOptions) (result *copyinto.Result, err error) {
	var commits []delta.CommitEvent
	var last writing
	opts.Table = s.lake.tables
	checkCommits(&opts.Table, func(_ context.Context, commit delta.CommitEvent) error {
		last = s.unborn(table).committing(commit, files)
		return nil
	})
	opts.Table.AfterCommit = func(_ context.Context, commit delta.CommitEvent) { commits = append(commits, commit) }
	source := files.source
	inherited := func(ctx context.Context) (map[string][]metastore.Tag, error) { return last.heritage(ctx) }
	created, err := metastore.CreateFilled(ctx, s.client, table, metastore.TableDefinition{}, metastore.Fill{Inherited: inherited, Write: func(ctx context.Context, scope *credentials.Scope, _ *metastore.Creation) (err error) {
		if err := s.useQuarantine(ctx, quarantine, nil, files, &opts.Options); err != nil {
			return err
		}
		if result, err = copyinto.Load(ctx, scope, (*external.Source)(source), &opts); err == nil && len(commits) == 0 {
			return errNoCommit
		}
		return err
	}})
	if err != nil && !errors.Is(err, errNoCommit) {
		return nil, err
	}
	if hook := s.lake.tables.AfterCommit; hook != nil {
		for _, commit := range commits {
			hook(ctx, commit)
		}
	}
	if err == nil {
		s.recordLoad(ctx, &target{id: created.ID, name: created.Name}, finishedLoad{source, &opts.Options, result, commits[len(commits)-1]})
		s.deliverFirst(ctx, quarantine, created.Name, files, opts, result)
	}
	return result, nil
}
