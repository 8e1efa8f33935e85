package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/exec"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/policy"
	"github.com/levee/levee/internal/table/seam"
	"github.com/levee/levee/internal/types"
)

func (s *Session) ReplaceTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	if err := spec.check(table); err != nil {
		return nil, err
	}
	if !spec.isDelta() || spec.IfNotExists {
		return nil, metastore.Invalidf("only a Delta table can be replaced, and not with IF NOT EXISTS")
	}
	var rows *exec.Rewinder
	if spec.Rows != nil {
		rows = exec.NewRewinder(spec.Rows, maxKeptBytes)
		defer rows.Forget()
		spec.Schema, spec.Rows = spec.columns(), rows // a try may fit the rows to the table, which changes their schema
	}
	for {
		started := time.Now()
		result, err := s.replaceOnce(ctx, table, spec)
		if err == nil || spec.ReadVersion != nil || !s.lostRace(ctx, table, err) {
			return result, err
		}
		// Two creations at one location overtake each other, until one waits for the other's end.
		pause := rand.N(20 * time.Millisecond)
		if errors.Is(err, metastore.ErrInUse) {
			pause += time.Since(started) + rand.N(4*time.Since(started)+1)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if rows != nil && !rows.Rewind() {
			return nil, fmt.Errorf("levee: %s was created or replaced meanwhile; run it again: %w", table, delta.ErrConflict)
		}
	}
}

const maxKeptBytes = 64 << 20

// lostRace reports whether a failure to replace a table is another definition's success.
func (s *Session) lostRace(ctx context.Context, table string, err error) bool {
	if conflict, ok := errors.AsType[*delta.ConflictError](err); ok {
		return conflict.Operation == "" || strings.Contains(conflict.Operation, "REPLACE")
	}
	if errors.Is(err, metastore.ErrExists) { // unless it is hidden, and was there all along
		_, err := s.Get(ctx, metastore.Table(table))
		return err == nil
	}
	return errors.Is(err, delta.ErrConflict) || metastore.IsPath(table) && errors.Is(err, delta.ErrTableExists)
}

func (s *Session) replaceOnce(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	if metastore.IsPath(table) {
		return s.replaceAtPath(ctx, table, spec)
	}
	old, err := s.Get(ctx, metastore.Table(table))
	if mayBeMissing(err) {
		return s.define(ctx, table, spec, spec.Rows != nil || spec.Schema != nil)
	}
	if err == nil {
		err = s.checkReplace(ctx, old, spec)
	}
	if err != nil {
		return nil, err
	}
	t, err := s.resolveFor(ctx, table, "", "REPLACE")
	if err != nil {
		return nil, err
	}
	result, err := s.replaceProtecting(ctx, t, old.Table, spec)
	if err == nil && old.Comment != spec.Comment {
		err = s.SetComment(ctx, old.Securable, spec.Comment)
	}
	return result, err
}

func (s *Session) replaceAtPath(ctx context.Context, path string, spec TableSpec) (*delta.WriteResult, error) {
	t, err := s.resolveFor(ctx, path, spec.Credential, "REPLACE")
	if err != nil {
		return nil, err
	}
	if named, err := metastore.TableAt(ctx, s.client, t.scope.Location()); err != nil {
		return nil, err
	} else if named != nil && named.Location.URL() == t.scope.Location().URL() {
		if _, err := t.scope.Begin(ctx, credentials.Write); err != nil { // the path must be open to the caller
			return nil, err
		}
		return s.replaceOnce(ctx, named.Name, spec)
	}
	table, err := t.openDelta(ctx, s.guardReplace(t))
	if errors.Is(err, delta.ErrNoTable) {
		return s.DefineTable(ctx, path, spec)
	} else if err != nil {
		return nil, err
	}
	if err := t.carryOver(ctx, &spec); err != nil {
		return nil, err
	}
	spec.Rows = s.checkedReplacement(t, spec)
	return replaceRows(ctx, table, spec)
}

func (s *Session) checkReplace(ctx context.Context, old *metastore.Object, spec TableSpec) error {
	if old.Table == nil {
		return metastore.Invalidf("%s is a view, and a table cannot replace it", old.Name)
	}
	if err := s.requireReplace(ctx, old); err != nil {
		return err
	}
	if old.Table.Format != "delta" {
		return metastore.Invalidf("%s is a %s table, and only a Delta table can be replaced; drop it first", old.Name, old.Table.Format)
	}
	if spec.Location != "" {
		location, err := metastore.Locate(s.client, spec.Location)
		if err != nil {
			return err
		} else if old.Table.Managed || location.URL() != old.Location.URL() {
			return metastore.Invalidf("%s lies elsewhere, and keeps its location when it is replaced; drop it first", old.Name)
		}
	}
	if have := old.Table.RowFilter; have != nil && spec.RowFilter != nil && !samePolicy(*have, *spec.RowFilter) {
		return metastore.Invalidf("%s has another row filter, which it keeps when it is replaced; change that first", old.Name)
	}
	for column, mask := range spec.Masks {
		if have, ok := old.Table.Masks[strings.ToLower(column)]; ok && !samePolicy(have, mask) {
			return metastore.Invalidf("column %s of %s has another mask, which it keeps when the table is replaced; change that first", column, old.Name)
		}
	}
	return nil
}

func samePolicy(a, b metastore.Policy) bool {
	return strings.EqualFold(a.Function, b.Function) && slices.EqualFunc(a.Columns, b.Columns, strings.EqualFold)
}

// replaceProtecting sets the spec's new policies just before the commit, and takes
// them off again if that is known to have failed.
func (s *Session) replaceProtecting(ctx context.Context, t *target, old *metastore.TableInfo, spec TableSpec) (*delta.WriteResult, error) {
	// Faults of the definition come out here, where they need not be concealed.
	if _, err := delta.Prepare(ctx, t.scope, spec.columns(), spec.createOptions(delta.Options{})); err != nil {
		return nil, err
	}
	filter, masks := spec.RowFilter, maps.Clone(spec.Masks)
	if err := t.carryOver(ctx, &spec); err != nil {
		return nil, err
	}
	if old.RowFilter != nil {
		filter = nil
	}
	maps.DeleteFunc(masks, func(column string, _ metastore.Policy) bool {
		_, has := old.Masks[strings.ToLower(column)]
		return has
	})
	spec.Rows = s.checkedReplacement(t, spec)
	protected, hooks := false, s.lake.tables
	var vetoed error
	hooks.BeforeCommit = func(ctx context.Context, commit delta.CommitEvent) error {
		if hook := s.lake.tables.BeforeCommit; hook != nil {
			vetoed = hook(ctx, commit)
		}
		if vetoed == nil && !protected && (filter != nil || len(masks) > 0) {
			vetoed = metastore.ProtectReplacement(ctx, s.client, t.name, commit.Schema, filter, masks)
			protected = vetoed == nil
		}
		return vetoed
	}
	table, err := t.openDelta(ctx, &hooks)
	if err != nil {
		return nil, err
	}
	result, err := replaceRows(ctx, table, spec)
	if err == nil || vetoed != nil && !protected {
		return result, err
	}
	if spec.Rows == nil || spec.Rows.Err() == nil {
		err = t.concealAfter(ctx, seam.ChangesRows, err)
	}
	if protected && !errors.Is(err, delta.ErrOutcomeUnknown) {
		err = errors.Join(err, s.unprotect(context.WithoutCancel(ctx), t.name, filter != nil, masks))
	}
	return nil, err
}

// carryOver checks that a table's policies fit the spec that replaces it. Where the new rows
// may hold its derived columns, it adds the properties by which a mask still covers those.
func (t *target) carryOver(ctx context.Context, spec *TableSpec) error {
	if !t.protected && spec.ReadVersion == nil {
		return nil
	}
	old, err := t.latest(ctx)
	if err != nil {
		return err
	}
	if given := spec.Properties; spec.Rows != nil {
		spec.Properties = policy.ShapeOf(nil, nil, old.Properties()).Carry(old.Schema(), spec.columns())
		maps.Copy(spec.Properties, given)
	}
	rules := cmp.Or(t.rules, t.waived)
	if rules == nil {
		return nil
	}
	kept := *rules
	kept.Shape, kept.Masks = policy.Shape{}, maps.Clone(kept.Masks)
	maps.DeleteFunc(kept.Masks, func(column string, mask policy.Call) bool {
		return mask.ByTags && types.ColumnIndex(spec.columns(), column) < 0
	})
	if _, err := kept.Compile(spec.columns()); err != nil {
		return metastore.Invalidf("%s keeps its row filter and masks, which do not fit the new columns (%v); drop the one in question first", t.name, err)
	}
	return spec.checkMasks(t.name, slices.Collect(maps.Keys(kept.Masks)))
}

func (s *Session) unprotect(ctx context.Context, table string, filter bool, masks map[string]metastore.Policy) (err error) {
	if filter {
		err = s.DropRowFilter(ctx, table)
	}
	for column := range masks {
		err = errors.Join(err, s.DropColumnMask(ctx, table, column))
	}
	return err
}
