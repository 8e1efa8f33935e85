package session

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/levee/levee/copyinto"
	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/storage"
)

// useQuarantine gives a load its quarantine table, if it names one. loaded is nil for a table that has no name yet.
func (s *Session) useQuarantine(ctx context.Context, name string, loaded *target, files *loading, opts *copyinto.Options) error {
	if name == "" {
		return nil
	}
	q, err := s.findQuarantine(ctx, name, loaded, files, opts)
	var hooks *delta.Options
	if err == nil {
		hooks, err = guard{s, *q}.loadOptions(ctx)
	}
	if err != nil {
		return fmt.Errorf("levee: the quarantine table: %w", err)
	}
	checkCommits(hooks, func(ctx context.Context, commit delta.CommitEvent) error {
		if commit.Operation != "COPY INTO" {
			return nil
		}
		// Asked again, as the load may have brought the tags that a policy goes by.
		if _, err := metastore.TieQuarantine(ctx, s.client, q.ref(), loaded.ref(), func() error { return nil }); err != nil {
			return err
		}
		// Before the commit, so that no crash leaves rows of which an erasure's receipt cannot tell.
		sources := []*lineage.Dataset{{Name: files.source.Location().URL()}, loaded.dataset(arrow.NewSchema(nil, nil), nil)}
		s.lake.record(ctx, s.Principal(), s.run, &lineage.Event{Target: q.dataset(commit.Schema, nil), Sources: sources})
		return nil
	})
	internal := copyinto.Internal(opts)
	opts.Quarantine, internal.QuarantineTable, internal.Unnamed = q.scope, hooks, loaded == nil
	return nil
}

func (t *target) ref() metastore.TableRef {
	return metastore.TableRef{ID: t.id, Location: t.scope.Location()}
}

// findQuarantine creates a missing one that has a name, and ties it to the policies of the loaded table.
func (s *Session) findQuarantine(ctx context.Context, name string, loaded *target, files *loading, opts *copyinto.Options) (*target, error) {
	resolve := func() (*target, error) { return s.resolveFor(ctx, name, "", "COPY INTO") }
	q, err := resolve()
	if mayBeMissing(err) {
		if _, err := files.path.scope.Begin(ctx, credentials.Read); err != nil { // a load that is refused makes no table
			return nil, err
		} else if opts.Validate != nil {
			return s.standIn(name)
		}
		definition := metastore.TableDefinition{Schema: copyinto.Internal(opts).QuarantineColumns(), IfNotExists: true}
		if _, err := s.CreateTable(ctx, name, definition); err != nil {
			return nil, err
		}
		q, err = resolve()
	}
	switch {
	case err != nil:
		return nil, err
	case q.files != nil:
		return nil, q.needsDelta("COPY INTO")
	case loaded == nil || opts.Validate != nil:
		return q, nil
	}
	// It is tied only once it is known for a quarantine table, since that hides its rows.
	fits := func() error {
		latest, err := q.latest(ctx)
		if err != nil {
			return err
		}
		return copyinto.Internal(opts).CheckQuarantine(q.name, latest.Schema())
	}
	if tied, err := metastore.TieQuarantine(ctx, s.client, q.ref(), loaded.ref(), fits); !tied || err != nil {
		return q, err
	}
	return resolve()
}

// standIn is a missing quarantine table in a trial, which writes nothing.
func (s *Session) standIn(name string) (*target, error) {
	loc, err := storage.Parse("memory://validate/quarantine")
	return &target{lake: s.lake, name: name, scope: credentials.Allow(storage.NewMemory(), loc)}, err
}

// deliverFirst sends on the bad rows of the load that made a table.
func (s *Session) deliverFirst(ctx context.Context, quarantine, table string, files *loading, opts copyinto.LoadOptions, result *copyinto.Result) {
	if result.RowsQuarantined == 0 {
		return
	}
	copyinto.Internal(&opts.Options).Deliver(ctx, &opts, result, func() (*credentials.Scope, error) {
		t, err := s.resolveFor(ctx, table, "", "COPY INTO")
		if err != nil {
			return nil, err
		}
		return t.scope, s.useQuarantine(ctx, quarantine, t, files, &opts.Options)
	})
}
