package session

import (
	"context"
	"errors"
	"strings"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/internal/metastore"
	"github.com/levee/levee/internal/metastore/lineage"
	"github.com/levee/levee/internal/table/seam"
)

func (s *Session) DefineTable(ctx context.Context, table string, spec TableSpec) (*delta.WriteResult, error) {
	if err := spec.check(table); err != nil {
		return nil, err
	}
	return s.define(ctx, table, spec, spec.Rows != nil)
}

// define takes a checked spec. If it supersedes, it puts its own definition and rows in
// place of those that an earlier attempt left at its location.
func (s *Session) define(ctx context.Context, table string, spec TableSpec, supersedes bool) (*delta.WriteResult, error) {
	if metastore.IsPath(table) {
		return s.defineAtPath(ctx, table, spec)
	}
	def := spec.TableDefinition
	def.Schema, def.IfNotExists = spec.columns(), false
	// AfterCommit hears of the rows only if the table gets its name.
	var commits []delta.CommitEvent
	hooks := delta.Options{Logger: s.lake.tables.Logger, Observer: s.lake.tables.Observer}
	if spec.RowFilter != nil || len(spec.Masks) > 0 {
		hooks.Logger = s.lake.discreet
	}
	if spec.Rows != nil {
		if err := s.run.checkColumns(&lineage.Dataset{Name: strings.ToLower(table), Columns: lineage.ColumnsOf(spec.columns())}); err != nil {
			return nil, err
		}
		hooks.BeforeCommit = s.lake.tables.BeforeCommit
		hooks.AfterCommit = func(_ context.Context, commit delta.CommitEvent) { commits = append(commits, commit) }
	}
	var result *delta.WriteResult
	made, err := metastore.CreateFilled(ctx, s.client, table, def, metastore.Fill{
		Resumable: spec.Location != "" && supersedes,
		Write: func(ctx context.Context, scope *credentials.Scope, c *metastore.Creation) (err error) {
			switch {
			case !spec.isDelta():
				result, err = fillFolder(ctx, scope, c, spec)
			case c != nil:
				result, err = resumeLog(ctx, scope, c, spec, hooks)
			default:
				result, err = fillLog(ctx, scope, spec, spec.createOptions(hooks))
			}
			return err
		},
		Inherited: func(ctx context.Context) (map[string][]metastore.Tag, error) {
			if spec.Rows == nil {
				return nil, nil
			}
			return writing{Origins: seam.Origins{Rows: spec.Rows}, table: s.unborn(table), columns: spec.columns()}.heritage(ctx)
		},
	})
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, metastore.ErrExists), err)
	}
	if !spec.isDelta() && result.Files > 0 {
		s.lake.recordJobWrite(ctx, s.Principal(), s.run, (&target{id: made.ID, name: made.Name}).dataset(made.Table.Schema, nil))
	}
	for _, commit := range commits {
		s.lake.recordJobWrite(ctx, s.Principal(), s.run, (&target{id: made.ID, name: made.Name}).afterCommit(commit))
		if hook := s.lake.tables.AfterCommit; hook != nil {
			hook(ctx, commit)
		}
	}
	return result, nil
}

func keptIf(exists bool, err error) (*delta.WriteResult, error) {
	if exists {
		return &delta.WriteResult{Outcome: delta.Outcome{Version: -1}}, nil
	}
	return nil, err
}

func (s *Session) defineAtPath(ctx context.Context, path string, spec TableSpec) (*delta.WriteResult, error) {
	t, err := s.atPath(path, spec.Credential)
	if err != nil {
		return nil, err
	}
	if around, err := metastore.TableAt(ctx, s.client, t.scope.Location()); err != nil {
		return nil, err
	} else if around != nil && around.Location.URL() != t.scope.Location().URL() {
		return nil, metastore.Invalidf("%s lies inside the table %s, and no table may hold another", path, around.Name)
	}
	result := &delta.WriteResult{Outcome: delta.Outcome{Committed: true}}
	hooks := t.withLineage(s.lake.tables)
	t.inheritOnCommit(hooks, nil)
	if opts := spec.createOptions(*hooks); spec.Rows == nil {
		_, err = delta.Create(ctx, t.scope, spec.columns(), opts)
	} else {
		result, err = delta.CreateAs(ctx, t.scope, spec.columns(), spec.Rows, opts)
	}
	if err != nil {
		return keptIf(spec.IfNotExists && errors.Is(err, delta.ErrTableExists), err)
	}
	return result, nil
}
