package session

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

// A guard is how package delta asks about each operation of a handle. It has the one
// list of what a protected table allows. Its methods get a copy of the target, whose
// rules they may bring up to a version.
type guard struct {
	session *Session
	target
}

// Table opens the handle that every operation on a Delta table goes through.
func (s *Session) Table(ctx context.Context, table string) (*delta.Table, error) {
	return s.open(ctx, table, "a handle")
}

// Writable is Table for an operation that takes MODIFY, such as "DELETE".
func (s *Session) Writable(ctx context.Context, table, operation string) (*delta.Table, error) {
	t, err := s.resolveFor(ctx, table, "", operation)
	if err != nil {
		return nil, err
	}
	return s.handle(ctx, t, operation)
}

// open is Table for a feature that only reads.
func (s *Session) open(ctx context.Context, table, feature string) (*delta.Table, error) {
	t, err := s.resolve(ctx, table, credentials.Read)
	if err != nil {
		return nil, err
	}
	return s.handle(ctx, t, feature)
}

func (s *Session) handle(ctx context.Context, t *target, feature string) (*delta.Table, error) {
	if t.files != nil {
		return nil, t.needsDelta(feature)
	}
	stored, err := t.openDelta(ctx, s.guardErase(t, s.guardReplace(t)))
	if err != nil {
		return nil, err
	}
	scope := t.scope
	if t.rules != nil {
		refuse := credentials.AuthorizerFunc(func(ctx context.Context, req credentials.Request) (credentials.Grant, error) {
			return credentials.Grant{}, t.refuse(ctx, req.Action, "access to its files")
		})
		scope = credentials.NewScope(refuse, scope.Principal(), scope.Location()).ForTable(t.name)
	}
	return delta.Internal(stored).Guarded(scope, guard{s, *t}), nil
}

// Write runs one operation on a handle of its own.
func Write[R any](ctx context.Context, s *Session, table, operation string, do func(*delta.Table) (*R, error)) (*R, error) {
	handle, err := s.Writable(ctx, table, operation)
	if err != nil {
		return nil, err
	}
	return do(handle)
}

func (g guard) Protects() bool { return g.rules != nil }

func (g guard) Admit(ctx context.Context, op seam.Op) (*credentials.Scope, error) {
	g.operation, g.scope = op.Operation(), g.scope.ForOperation(op.Operation()).ForRead(op.Reading)
	if g.rules != nil {
		if err := g.judge(ctx, op); err != nil {
			return nil, err
		}
	}
	// The metastore refuses this once a privilege is gone, or the policies are others.
	scope, err := g.scope.Begin(ctx, op.Action())
	if _, denied := errors.AsType[*metastore.DeniedError](err); denied {
		return nil, err
	} else if err == nil && op.Does == seam.Erases {
		return scope, g.startErasure(ctx)
	}
	return scope, g.conceal(ctx, err)
}

const leaveToExempt = "; a principal from whom they hide nothing may do it"

// judge refuses an operation on a protected table, unless it is known to tell of nothing
// hidden, and to leave the columns that the policies were checked against.
func (g guard) judge(ctx context.Context, op seam.Op) error {
	switch op.Does {
	case seam.ReadsDefinition, seam.ReadsRows, seam.ReadsHistory, seam.ReadsPast, seam.AddsRows, seam.ChangesVisibleRows, seam.AddsColumns, seam.Comments, seam.Sweeps:
		return nil
	case seam.Erases: // which takes MANAGE on any table
		return nil
	case seam.SetsProperties:
		return g.judgeProperties(ctx, op.Properties)
	case seam.Compacts:
		return g.judgeCompaction(ctx)
	}
	return g.refuse(ctx, op.Action(), op.Name+leaveToExempt)
}

func (g guard) judgeProperties(ctx context.Context, keys []string) (err error) {
	for _, key := range keys {
		switch key = strings.ToLower(key); {
		case strings.Contains(key, "rowtracking"): // it reads every file once, and what fails in that may name one
			return g.refuse(ctx, credentials.Write, "turning row tracking on or off"+leaveToExempt)
		case strings.HasPrefix(key, types.DerivedPrefix) && err == nil: // these say what a mask covers
			err = g.session.Check(ctx, metastore.Manage, metastore.Table(g.name))
		}
	}
	return err
}

// judgeCompaction keeps a writer from testing guesses, by adding rows and seeing what
// OPTIMIZE makes of them.
func (g guard) judgeCompaction(ctx context.Context) error {
	latest, err := g.latest(ctx)
	if err != nil {
		return err
	}
	// The guesses would end up next to the rows whose values they equal, or lie nearest to.
	if err := g.rules.CheckMasks(latest.Schema(), slices.Collect(maps.Keys(g.rules.Masks))); err != nil {
		return g.refuse(ctx, credentials.Write, fmt.Sprintf("OPTIMIZE: %v", err))
	}
	// What it conflicts with, and the order that it leaves, would tell if a guessed partition has hidden rows.
	if g.rules.Filter != nil && len(latest.PartitionColumns()) > 0 {
		if err := g.session.Check(ctx, metastore.Manage, metastore.Table(g.name)); err != nil {
			return fmt.Errorf("levee: OPTIMIZE of a partitioned table with a row filter: %w", err)
		}
	}
	return nil
}

func (t *target) refuse(ctx context.Context, action credentials.Action, feature string) error {
	// The metastore never grants such a table's files. Asking puts that in the audit log.
	request := credentials.Request{Principal: t.scope.Principal(), Action: action, Location: t.scope.Location(), Table: t.name, Operation: t.operation}
	if !t.inView { // the reader's own log must not name what lies behind a view
		_, _ = t.lake.metastore.Authorize(ctx, request)
	}
	return t.denial(feature)
}

func (t *target) denial(feature string) error {
	return &metastore.DeniedError{
		Principal: t.scope.Principal(),
		Object:    metastore.Table(t.name),
		Reason:    fmt.Sprintf("table %s has a row filter or a column mask, which rules out %s", t.name, feature),
	}
}

func (g guard) Conceal(ctx context.Context, op seam.Op, err error) error {
	return g.concealAfter(ctx, op.Does, err)
}

func (g guard) Govern(ctx context.Context, stored *delta.Table, first, last *delta.Snapshot, opts *ScanOptions) (*ScanOptions, error) {
	if err := g.followSince(ctx, stored, first, last); err != nil {
		return nil, err
	}
	return (&version{&g.target, last.Schema(), last}).govern(ctx, opts)
}

func (g guard) Checked(rows array.RecordReader) array.RecordReader {
	return g.session.checkedRows(&g.target, rows)
}

func (g guard) Scanned(rows array.RecordReader) func(any) error { return g.noteFirst(rows) }

func (g guard) Appending() func(any) error { return g.checkFirst() }

// loadOptions are for COPY INTO, which needs the files themselves for its ledger. Its
// commits are judged as an append's would be.
func (g guard) loadOptions(ctx context.Context) (*delta.Options, error) {
	opts := g.lake.tables
	if g.guardPolicies(&opts); g.rules == nil {
		return &opts, nil
	}
	snapshot, err := g.latest(ctx)
	if err != nil {
		return nil, err
	}
	checkCommits(&opts, func(ctx context.Context, commit delta.CommitEvent) error {
		if !types.OnlyAdds(snapshot.Schema(), commit.Schema) {
			return g.judge(ctx, seam.Op{Name: "a change of its columns' types", Does: seam.Redefines})
		}
		return nil
	})
	delta.Internal(nil).CompactThrough(&opts, func(ctx context.Context) (*delta.Table, error) { return g.session.handle(ctx, &g.target, "OPTIMIZE") })
	return &opts, nil
}

// guardReplace gives the options for a handle that can replace t, which then takes
// what replacing it by name does.
func (s *Session) guardReplace(t *target) *delta.Options {
	opts := s.lake.tables
	checkCommits(&opts, func(ctx context.Context, commit delta.CommitEvent) error {
		if strings.Contains(commit.Operation, "REPLACE") {
			return s.requireReplaceOf(ctx, t)
		}
		return nil
	})
	return &opts
}

func (s *Session) requireReplaceOf(ctx context.Context, t *target) (err error) {
	var named *metastore.Object
	if t.id != "" {
		named, err = s.GetByID(ctx, t.id)
	} else {
		named, err = metastore.TableAt(ctx, s.client, t.scope.Location())
	}
	if named == nil {
		return err
	}
	return s.requireReplace(ctx, named)
}

func (s *Session) requireReplace(ctx context.Context, table *metastore.Object) error {
	if err := s.Check(ctx, metastore.Manage, table.Securable); err != nil {
		return err
	}
	return s.Check(ctx, metastore.CreateTable, metastore.ParentOf(table.Securable))
}
